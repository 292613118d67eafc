from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.patterns import Declined, Outcome, apply_patterns, pattern
from glow.dialects.rewriting import ops_in, replace, users
from glow.dialects.shapes import producer
from glow.dialects.types import element_type
from glow.dialects.weights import constant_array, constant_attribute
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, copy_of, is_ranked, number_of
from glow.passes.onnx.quantized import BYTES, Quantization, dequantization_of, dequantized

REARRANGING = (
    *("onnx.Concat", "onnx.DepthToSpace", "onnx.Flatten", "onnx.Reshape"),
    *("onnx.SpaceToDepth", "onnx.Squeeze", "onnx.Transpose", "onnx.Unsqueeze"),
)
SELECTING = ("onnx.Expand", "onnx.Gather", "onnx.MaxPool", "onnx.Pad", "onnx.Resize", "onnx.Slice", "onnx.Split")


@dataclass(frozen=True)
class SinkDequantize(FunctionPass):
    """Makes the ops that only move or choose elements work on integer codes, instead of their values in f32.

    A DequantizeLinear sinks below them and a QuantizeLinear rises above them, and where the two meet with the same
    scale and zero point, they cancel. That needs one constant scale for the whole tensor. Each user of a
    DequantizeLinear gets a copy of its own, which fusion then computes in registers.

        %0 = "onnx.DequantizeLinear"(%x, %scale, %zero)
        %1 = "onnx.MaxPool"(%0)
        %2 = "onnx.QuantizeLinear"(%1, %scale, %zero)
    becomes
        %2 = "onnx.MaxPool"(%x)
    """

    name = "sink-dequantize"

    def run(self, function: FuncOp) -> None:
        apply_patterns(function, [cancel_pair, raise_quantize, transpose_weights, sink_dequantize])
        for op in ops_in(function):
            if op.name == "onnx.DequantizeLinear" and constant_attribute(op.operands[0]) is None:
                _copy_to_users(op)


@pattern("onnx.QuantizeLinear")
def cancel_pair(op: OnnxOp) -> Outcome:
    quantization = Quantization.of(op)
    source = dequantization_of(op.operands[0])
    if quantization is None or source is None or not source.is_like(quantization):
        return None
    return source.codes


@pattern("onnx.QuantizeLinear")
def raise_quantize(op: OnnxOp) -> Outcome:
    move = producer(op.operands[0], *REARRANGING)
    if not isinstance(move, OnnxOp) or not move.results[0].has_one_use():
        return None
    quantization = Quantization.of(op)
    if quantization is None or not quantization.is_uniform or not all(map(is_ranked, _moved_operands(move))):
        return None
    codes = [quantization.applied_to(op, operand) for operand in _moved_operands(move)]
    return _on_codes(op, move, codes).results


@pattern("onnx.Transpose")
def transpose_weights(op: OnnxOp) -> Outcome:
    """Constant codes are transposed here and now, which works with a scale for each channel too."""
    source = dequantization_of(op.operands[0])
    if source is None or not is_ranked(op.results[0]):
        return None
    weights = constant_array(source.codes)
    if weights is None:
        return None
    order = op.attribute("perm") or list(reversed(range(weights.ndim)))
    axis = order.index(source.axis or 0) if order else 0
    codes = constant(op, weights.transpose(order), source.codes)
    return dequantized(op, codes, source.scale, source.zero, axis=axis)


@pattern(*REARRANGING, *SELECTING)
def sink_dequantize(op: OnnxOp) -> Outcome:
    operands = _moved_operands(op)
    sources = [source for source in map(dequantization_of, operands) if source is not None]
    if len(sources) < len(operands) or not all(map(is_ranked, op.results)):
        return None
    first = sources[0]
    if not all(source.is_like(first) for source in sources):
        raise Declined("stays in f32: its data does not have one constant, positive scale and one constant zero point")
    _require_same_codes(op, first)
    moved = _on_codes(op, op, [source.codes for source in sources])
    if op.operator == "Pad":
        zero = constant(moved, np.array(first.origin, first.dtype))
        moved.operands = [*moved.operands[:2], zero, *moved.operands[3:]]
    return [first.applied_to(op, result) for result in moved.results]


def _require_same_codes(op: OnnxOp, source: Quantization) -> None:
    """Every element of the result must be one of the operand's, or else 0."""
    match op.operator:
        case "MaxPool":
            if len(op.results) > 1:
                raise Declined("stays in f32: it also gives the indices of its maxima")
            if source.dtype.name not in BYTES:
                raise Declined("stays in f32: ONNX pools no integers but those of 8 bits")
        case "Pad":
            if op.operand(2) is not None and number_of(op.operands[2]) != 0:
                raise Declined("stays in f32: it pads with another value than 0")
        case "Resize":
            if op.attribute("mode") != "nearest":
                raise Declined("stays in f32: it interpolates")
            if op.attribute("coordinate_transformation_mode") == "tf_crop_and_resize":
                raise Declined("stays in f32: it may fill its result with the extrapolation value")


def _moved_operands(op: OnnxOp) -> list[SSAValue]:
    return list(op.operands) if op.operator == "Concat" else [op.operands[0]]


def _on_codes(before: Operation, op: OnnxOp, codes: list[SSAValue]) -> Operation:
    return copy_of(before, op, [*codes, *op.operands[len(codes) :]], element_type(codes[0].type))


def _copy_to_users(op: Operation) -> None:
    for user in users(op.results[0]):
        own = Emitter.at(user).insert(op.clone()).results[0]
        user.operands = [own if operand is op.results[0] else operand for operand in user.operands]
    replace(op)
