"""Brings nodes of older opsets to the pinned opset's form, so that passes know one form of each operator."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from xdsl.dialects.builtin import TensorType, UnrankedTensorType
from xdsl.ir import Attribute, SSAValue

from glow.dialects.onnx.schemas import schema_of
from glow.dialects.types import I64, dtype_of, element_type, rank
from glow.support.arrays import Array

OLDEST_OPSET = 7


@dataclass
class Node:
    """A node on its way into the dialect. An omitted input is None."""

    operator: str
    inputs: list[SSAValue | None]
    attributes: dict[str, Any]
    types: list[Attribute]


class Graph(Protocol):
    def constant(self, array: Array) -> SSAValue: ...

    def add(self, node: Node) -> list[SSAValue]: ...


def upgraded(node: Node, opset: int, graph: Graph) -> Node:
    """The node that takes its place. Any that must come before it are added to `graph`."""
    _move_attributes_to_inputs(node, graph)
    changed_in, adapter = _ADAPTERS.get(node.operator, (0, None))
    return adapter(node, graph) if adapter and opset < changed_in and node.inputs and node.inputs[0] else node


_INPUT_NAMES = {("Pad", "value"): "constant_value", ("TopK", "k"): "K"}


def _move_attributes_to_inputs(node: Node, graph: Graph) -> None:
    """Most changes of form made an attribute, such as `axes`, into an input of the same name."""
    schema = schema_of(node.operator)
    if schema is None or not node.inputs or node.inputs[0] is None:
        return
    data_type = dtype_of(element_type(node.inputs[0].type))
    positions = {parameter.name: position for position, parameter in enumerate(schema.inputs)}
    for name in [name for name in node.attributes if name not in schema.attributes]:
        position = positions.get(_INPUT_NAMES.get((node.operator, name), name))
        if position is None:
            continue
        array = np.array(node.attributes.pop(name))
        if array.dtype.kind == "f" and array.size:
            with np.errstate(over="ignore"):
                array = array.astype(data_type if schema.inputs[position].type == schema.inputs[0].type else "float32")
        else:
            array = array.astype("int64").reshape(-1 if node.operator == "TopK" else array.shape)
        node.inputs += [None] * (position + 1 - len(node.inputs))
        node.inputs[position] = graph.constant(array)


def _softmax(node: Node, graph: Graph) -> Node:
    """It used to work on all the axes from `axis` on at once, and `axis` used to be 1."""
    x, axis = node.inputs[0], node.attributes.get("axis", 1)
    assert x is not None
    if axis == -1 or (isinstance(x.type, TensorType) and axis == rank(x.type) - 1):
        return replace(node, attributes={"axis": -1})
    unranked = UnrankedTensorType(element_type(x.type))
    flat = graph.add(Node("Flatten", [x], {"axis": axis}, [unranked]))
    result = graph.add(Node(node.operator, [*flat], {"axis": -1}, [unranked]))
    shape = graph.add(Node("Shape", [x], {}, [UnrankedTensorType(I64)]))
    return Node("Reshape", [*result, *shape], {"allowzero": 1}, node.types)


def _split(node: Node, graph: Graph) -> Node:
    if not any(node.inputs[1:]):
        node.attributes["num_outputs"] = len(node.types)
    return node


def _batch_normalization(node: Node, graph: Graph) -> Node:
    # Without `spatial` the statistics have more axes, which the shapes of the inputs show anyway.
    node.attributes.pop("spatial", None)
    return node


_ADAPTERS: dict[str, tuple[int, Callable[[Node, Graph], Node]]] = {
    "BatchNormalization": (9, _batch_normalization),
    "Hardmax": (13, _softmax),
    "LogSoftmax": (13, _softmax),
    "Softmax": (13, _softmax),
    "Split": (18, _split),
}
"""By operator: the opset that changed it, and what adapts a node from before."""
