"""Rewrites a model so that ONNX Runtime computes its 8-bit products exactly on every CPU.

On x86 without VNNI it multiplies unsigned by signed bytes with an instruction that saturates at 16 bits. Two unsigned
operands take an exact path, and adding 128 to both the codes and their zero point leaves the values as they are.
"""

from collections.abc import Iterator
from itertools import count
from typing import Any

import onnx
from onnx import TensorProto, helper

from glow.frontends.onnx.graph import every_node, subgraphs

_Operand = tuple[int, int]
"""Where the codes and their zero point stand among a node's inputs."""

_PRODUCTS: dict[str, tuple[_Operand, ...]] = {
    "MatMulInteger": ((0, 2), (1, 3)),
    "ConvInteger": ((0, 2), (1, 3)),
    "QLinearMatMul": ((0, 2), (3, 5)),
    "QLinearConv": ((0, 2), (3, 5)),
    "QGemm": ((0, 2), (3, 5)),
    "MatMulIntegerToFloat": ((0, 4), (1, 5)),
    # It makes unsigned codes of its float data.
    "DynamicQuantizeMatMul": ((1, 3),),
}


def with_exact_products(serialized: bytes) -> bytes:
    """An equivalent model, in which no product has one signed and one unsigned operand, as far as types are known."""
    model = onnx.load_model_from_string(serialized)
    if not any(node.op_type in _PRODUCTS for node in every_node(model.graph.node)):
        return serialized
    inferred = onnx.shape_inference.infer_shapes(model)
    graphs = list(_graphs(model.graph))
    taken = {name for graph in graphs for node in graph.node for name in (*node.input, *node.output)}
    taken |= {value.name for graph in graphs for value in (*graph.input, *graph.initializer)}
    _rewrite(model.graph, inferred.graph, {}, (name for i in count() if (name := f"unsigned/{i}") not in taken))
    return bytes(model.SerializeToString())


def _graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for inner in subgraphs(node):
            yield from _graphs(inner)


def _rewrite(graph: onnx.GraphProto, inferred: onnx.GraphProto, outer: dict[str, int], names: Iterator[str]) -> None:
    values = (*inferred.input, *inferred.value_info, *inferred.output)
    types = outer | {value.name: value.type.tensor_type.elem_type for value in values}
    types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
    for position in reversed(range(len(graph.node))):
        node = graph.node[position]
        for inner, typed in zip(subgraphs(node), subgraphs(inferred.node[position])):
            _rewrite(inner, typed, types, names)
        if operand := _lone_signed_operand(node, types):
            for added in reversed(_make_unsigned(node, operand, names)):
                graph.node.insert(position, added)


def _lone_signed_operand(node: onnx.NodeProto, types: dict[str, int]) -> _Operand | None:
    def has_type(operand: _Operand, wanted: int) -> bool:
        return any(types.get(node.input[i]) == wanted for i in operand if i < len(node.input))

    others = [x for x in _PRODUCTS.get(node.op_type, ()) if not has_type(x, TensorProto.UINT8)]
    return others[0] if len(others) == 1 and has_type(others[0], TensorProto.INT8) else None


def _make_unsigned(node: onnx.NodeProto, operand: _Operand, names: Iterator[str]) -> list[onnx.NodeProto]:
    """Gives the nodes that must come before this one."""
    added: list[onnx.NodeProto] = []

    def emit(op_type: str, *inputs: str, **attributes: Any) -> str:
        added.append(helper.make_node(op_type, inputs, [name := next(names)], **attributes))
        return name

    offset = emit("Constant", value=helper.make_tensor("", TensorProto.INT32, [], [128]))
    node.input.extend([""] * (max(operand) + 1 - len(node.input)))
    for i in operand:
        wide = emit("Add", emit("Cast", node.input[i], to=TensorProto.INT32), offset) if node.input[i] else offset
        node.input[i] = emit("Cast", wide, to=TensorProto.UINT8)
    return added
