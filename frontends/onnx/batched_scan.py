"""Opset 8's Scan, whose inputs and outputs all have a batch axis in front, as one Scan inside another."""

import itertools
from collections.abc import Sequence
from typing import Any

import onnx
from onnx import helper

from glow.dialects.onnx.schemas import pinned_opset
from glow.frontends.onnx.functions import OPSET_KEY
from glow.support.arrays import DType


class _Body:
    def __init__(self) -> None:
        self.graph = onnx.GraphProto(name="one_of_the_batch")
        self._names = (f"scan.{number}" for number in itertools.count())

    def value(self, code: int, place: Any) -> str:
        place.append(helper.make_tensor_value_info(next(self._names), code, None))
        return str(place[-1].name)

    def add(self, operator: str, inputs: list[str], codes: Sequence[int], **attributes: Any) -> list[str]:
        """`codes` are the element types of the results."""
        outputs = [self.value(code, self.graph.value_info) for code in codes]
        self.graph.node.append(helper.make_node(operator, inputs, outputs, **attributes))
        self.graph.node[-1].metadata_props.add(key=OPSET_KEY, value=str(pinned_opset()))
        return outputs

    def index(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.add(operator, list(inputs), [onnx.TensorProto.INT64], **attributes)[0]


def one_of_the_batch(
    inputs: list[DType], outputs: list[DType], has_lengths: bool, scanned: int, attributes: dict[str, Any]
) -> onnx.GraphProto:
    """The outer body, whose last input is the sequence's length if it has one. Short outputs are padded with zeros."""
    body, states = _Body(), len(inputs) - scanned
    given, wanted = ([helper.np_dtype_to_tensor_dtype(dtype) for dtype in dtypes] for dtypes in (inputs, outputs))
    values = [body.value(code, body.graph.input) for code in given]
    if has_lengths:
        zero = body.index("Constant", value_ints=[0])
        length = body.index("Unsqueeze", body.value(onnx.TensorProto.INT64, body.graph.input), zero)
        pads = body.index("Concat", zero, body.index("Sub", body.index("Shape", values[-1], end=1), length), axis=0)
        for position in range(states, len(values)):
            (values[position],) = body.add("Slice", [values[position], zero, length], [given[position]])
    results = body.add("Scan", values, wanted, num_scan_inputs=scanned, **attributes)
    for position in range(states, len(results)) if has_lengths else ():
        (results[position],) = body.add("Pad", [results[position], pads, "", zero], [wanted[position]])
    body.graph.output.extend(helper.make_tensor_value_info(name, code, None) for name, code in zip(results, wanted))
    return body.graph
