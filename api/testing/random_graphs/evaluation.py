"""Evaluates one node with ONNX Runtime."""

from collections.abc import Mapping
from typing import Any

import onnx
from onnx import helper

from glow.support.arrays import Array
from glow.testing.oracle import reference

OPSET = 21


def info_of(name: str, array: Array, shape: Any = None) -> onnx.ValueInfoProto:
    """Without a shape, only the rank is declared."""
    element = helper.np_dtype_to_tensor_dtype(array.dtype)
    return helper.make_tensor_value_info(name, element, [None] * array.ndim if shape is None else shape)


def model_of(nodes: Any, inputs: Any, outputs: Any, initializers: Any = ()) -> onnx.ModelProto:
    graph = helper.make_graph(nodes, "random", inputs, outputs, initializers)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", OPSET)])


def evaluate(node: onnx.NodeProto, operands: Mapping[str, Array]) -> list[Array]:
    inputs = [info_of(name, array) for name, array in operands.items()]
    outputs = [helper.make_empty_tensor_value_info(name) for name in node.output]
    return reference(model_of([node], inputs, outputs), operands)
