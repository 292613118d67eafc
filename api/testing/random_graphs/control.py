"""Steps that add what depends on data to a random graph: branches, loops and sizes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import GraphProto, TensorProto, helper

from glow.testing.random_graphs.graph import Graph, require
from glow.testing.random_graphs.value import Value

CARRIED = ("float32", "int32", "int64", "float64")


def _subgraph(g: Graph, lines: Sequence[str], inputs: Mapping[str, Any], outputs: Sequence[str]) -> GraphProto:
    """Each line is a result, an operator and its operands. The subgraph's own names get a prefix."""
    prefix = g.name("s")
    names = {word: prefix + word for word in (*inputs, *(line.split()[0] for line in lines))}
    nodes = []
    for result, operator, *operands in map(str.split, lines):
        nodes.append(helper.make_node(operator, [names.get(name, name) for name in operands], [names[result]]))
    declared = [helper.make_tensor_value_info(names[name], *type) for name, type in inputs.items()]
    return helper.make_graph(nodes, prefix, declared, [helper.make_empty_tensor_value_info(names[n]) for n in outputs])


def _per_run(g: Graph, values: Sequence[int], dtype: str) -> Value:
    remaining = iter(values)
    return g.input([], dtype, lambda *_: np.array(next(remaining), dtype))


def branch(g: Graph) -> None:
    """Each run takes another branch."""
    x = g.pick(CARRIED)
    y = g.weights(x.shape[-1:], x.dtype)
    options = [
        [f"r Add {x.name} {y.name}"],
        [f"r Identity {x.name}"],
        [f"a Abs {x.name}", f"r Max a {y.name}"],
        [f"r Neg {x.name}"],
    ]
    branches = {name: _subgraph(g, g.choose(*options), {}, ["r"]) for name in ("then_branch", "else_branch")}
    g.add("If", _per_run(g, [True, False], "bool"), captures=[x, y], **branches)


def loop(g: Graph) -> None:
    """Carries two values, which change places at times, and which also have users outside."""
    x = g.pick(CARRIED)
    y = g.weights(x.shape, x.dtype)
    type = (helper.np_dtype_to_tensor_dtype(np.dtype(x.dtype)), [None] * x.rank)
    inputs = {"i": (TensorProto.INT64, []), "go": (TensorProto.BOOL, []), "a": type, "b": type}
    lines = ["more Identity go", g.choose("p Add a b", f"p Sub a {x.name}", "p Identity b")]
    lines += [g.choose("q Identity a", "q Max p b", "q Identity b"), "seen Neg p"]
    is_stacked = x.rank < 4 and g.chance(2)
    body = _subgraph(g, lines, inputs, ["more", "p", "q", *["seen"] * is_stacked])
    count = g.constant(3) if g.chance(2) else _per_run(g, [2, int(is_stacked)], "int64")
    g.add("Loop", count, g.constant(True, "bool"), x, y, body=body, results=2 + is_stacked)


def selection(g: Graph) -> None:
    x = g.pick(("float32", "int32", "int64"), range(1, 5), exact=True)
    axis = g.axis(x)
    require(all(map(x.least, range(x.rank))) and x.is_finite)
    if (operator := g.choose("TopK", "Compress", "NonZero")) == "TopK":
        count = g.constant([g.random.randint(1, min(x.least(axis), 9))])
        g.add(operator, x, count, axis=axis, largest=g.choose(1, 0), results=2)
    elif operator == "Compress":
        g.add(operator, x, g.input([x.shape[axis]], "bool"), axis=axis)
    else:
        g.add(operator, x)


STEPS = (branch, loop, selection)
