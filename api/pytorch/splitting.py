"""Divides a functional ATen graph between Glow and PyTorch.

Glow computes. PyTorch keeps what has no meaning outside it: its random generators, its views and strides, writes to the
inputs, Python's arithmetic on numbers, and its fixed-point blending of integer pixels. A stage ends where one of those
needs a result, so most graphs have one.
"""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node

from glow.pytorch.corrections.resampling import ANTIALIASED, SMOOTH
from glow.pytorch.stages import Stage, example_of
from glow.pytorch.translation import NUMBER_TYPES

aten = torch.ops.aten
_READING_STRIDES = (aten.as_strided, aten.as_strided_copy, aten.as_strided_scatter)
_CHECKS = (aten._assert_async, aten._assert_scalar, aten.sym_constrain_range, aten.sym_constrain_range_for_size)
_BLANKS = (aten.empty, aten.empty_strided, aten.empty_permuted)
_SIZE_ARITHMETIC = (operator.add, operator.sub, operator.mul)
_RANDOMNESS_SWITCHES = ("train", "training", "dropout", "dropout_p")


def split(
    module: GraphModule, weights: Collection[Node], options: Mapping[str, Any]
) -> tuple[GraphModule, list[Stage]]:
    """A graph that does the same by calling the stages, and the stages."""
    nodes = [x for x in module.graph.nodes if x.target is not aten._assert_tensor_metadata.default]
    kept = {node for node in nodes if _is_for_pytorch(node, module)}
    computed = {node for node in nodes if node not in kept and not _is_free(node)}
    kept = _with_free_operands(kept, kept | computed)
    turns = _turns(nodes, kept, computed)
    graph, stages = Graph(), []
    values: dict[Node, Node] = {}
    pinned = {x for x in nodes if x in computed or not _is_free(x)}
    for turn in sorted(set(turns.values())):
        members = [node for node in nodes if turns[node] == turn]
        if own := computed.intersection(members):
            inside = _with_free_operands(own, pinned)
            results = [x for x in members if x in own and any(_leaves(user, inside, kept) for user in x.users)]
            if results:
                stages.append(Stage(module, [x for x in nodes if x in inside], results, weights, options))
                call = graph.call_function(_function_of(stages[-1]), tuple(values[x] for x in stages[-1].inputs))
                values |= {x: graph.call_function(operator.getitem, (call, i)) for i, x in enumerate(results)}
        for node in members:
            if node in kept:
                values[node] = graph.node_copy(node, values.__getitem__)
    return GraphModule(module, graph), stages


def _function_of(stage: Stage) -> Any:
    """A graph can call a function, and not a method."""

    def run_stage(*operands: Any) -> list[torch.Tensor]:
        return stage.run(*operands)

    return run_stage


def _turns(nodes: Iterable[Node], kept: Collection[Node], computed: Collection[Node]) -> dict[Node, int]:
    """A turn is a stage, and then the nodes that PyTorch can run after it. Effects stay in their order."""
    turns: dict[Node, int] = {}
    first_stage: dict[Node, int] = defaultdict(int)
    """The first turn whose stage can use the node."""
    last_effect = 0
    for node in nodes:
        first_stage[node] = max((first_stage[x] for x in node.all_input_nodes), default=0)
        turns[node] = max((turns[x] for x in node.all_input_nodes), default=0)
        if node in computed:
            turns[node] = first_stage[node] = max(first_stage[node], 1)
        elif node.op == "output" or node.target is aten.copy_.default:
            turns[node] = max(turns.values())
        elif not _is_free(node):
            if node.op == "call_function" and node.is_impure():
                turns[node] = last_effect = max(turns[node], last_effect)
            first_stage[node] = turns[node] + 1
    return turns


def _leaves(user: Node, inside: Collection[Node], kept: Collection[Node]) -> bool:
    """Whether a value that this node uses is needed outside the stage."""
    if user in kept or user not in inside:
        return True
    return _is_free(user) and any(_leaves(x, inside, kept) for x in user.users)


def _with_free_operands(nodes: Collection[Node], pinned: Collection[Node]) -> set[Node]:
    found, pending = set(nodes), list(nodes)
    while pending:
        for operand in pending.pop().all_input_nodes:
            if operand not in found and operand not in pinned:
                found.add(operand)
                pending.append(operand)
    return found


def _packet_of(node: Node) -> Any:
    return getattr(node.target, "overloadpacket", None)


def _is_free(node: Node) -> bool:
    """Whether the node costs nothing, so that each side that needs it has a copy."""
    if node.target is operator.getitem:
        return _is_free(node.all_input_nodes[0])
    if node.target in _SIZE_ARITHMETIC:
        return all(isinstance(example_of(x), int | torch.SymInt) for x in (node, *node.all_input_nodes))
    if node.op == "get_attr":
        return not isinstance(example_of(node), torch.Tensor)
    if getattr(node.target, "is_view", False) and _packet_of(node) not in _READING_STRIDES:
        return not example_of(node.all_input_nodes[0]).is_complex()
    return _packet_of(node) in _BLANKS


def _is_for_pytorch(node: Node, module: GraphModule) -> bool:
    if _is_free(node):
        return False
    if node.op != "call_function" or node.target is aten.copy_.default or type(example_of(node)) in NUMBER_TYPES:
        return True
    if node.target is operator.getitem:
        return _is_for_pytorch(node.all_input_nodes[0], module)
    if _packet_of(node) in (*SMOOTH, *ANTIALIASED):
        # How eager rounds integer pixels depends on the CPU and on the strides.
        return not example_of(node).is_floating_point()
    return _packet_of(node) in (*_READING_STRIDES, *_CHECKS) or _is_random(node, module)


def _is_random(node: Node, module: GraphModule) -> bool:
    if isinstance(node.target, torch._ops.HigherOrderOperator):
        bodies = [getattr(module, str(x.target)) for x in node.all_input_nodes if x.op == "get_attr"]
        return any(_is_random(x, body) for body in bodies if isinstance(body, GraphModule) for x in body.graph.nodes)
    if not isinstance(node.target, torch._ops.OpOverload) or torch.Tag.nondeterministic_seeded not in node.target.tags:
        return False
    parameters = node.target._schema.arguments
    given = {x.name: x.default_value for x in parameters} | dict(zip((x.name for x in parameters), node.args))
    return all((given | dict(node.kwargs)).get(name) != 0 for name in _RANDOMNESS_SWITCHES)
