from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace, users
from glow.dialects.types import element_type, like
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, made_by, node, number_of
from glow.passes.onnx.quantized import BYTES, Quantization, dequantization_of, dequantized

REARRANGING = ("Concat", "DepthToSpace", "Flatten", "Reshape", "SpaceToDepth", "Squeeze", "Transpose", "Unsqueeze")
SELECTING = ("Expand", "Gather", "MaxPool", "Pad", "Resize", "Slice", "Split")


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
        if not any(op.name == "onnx.DequantizeLinear" for op in ops_in(function)):
            return
        for op in ops_in(function):
            if isinstance(op, OnnxOp) and op.parent is not None:
                if op.operator == "QuantizeLinear" and (quantization := Quantization.of(op)) is not None:
                    if (codes := _raised(quantization, op.operands[0])) is not None:
                        replace(op, [codes])
                elif op.operator in (*REARRANGING, *SELECTING):
                    _sink_below(op)
        erase_dead_ops(function)
        for op in ops_in(function):
            if op.name == "onnx.DequantizeLinear" and constant_array(op.operands[0]) is None:
                for user in users(op.results[0]):
                    own = Emitter.at(user).insert(op.clone()).results[0]
                    user.operands = [own if operand is op.results[0] else operand for operand in user.operands]
                replace(op)


def _moved_operands(op: OnnxOp) -> list[SSAValue]:
    return list(op.operands if op.operator == "Concat" else op.operands[:1])


def _on_codes(before: Operation, op: OnnxOp, codes: list[SSAValue]) -> Operation:
    types = [like(type, element_type(codes[0].type)) for type in op.result_types]
    copy = node(before, op.operator, [*codes, *op.operands[len(codes) :]], types)
    copy.attributes.update(op.attributes)
    return copy


def _raised(quantization: Quantization, value: SSAValue) -> SSAValue | None:
    """The codes of `value`, if there is a better way to them than quantizing it."""
    if (source := dequantization_of(value)) is not None and source.is_like(quantization):
        return source.codes
    op = made_by(value, *REARRANGING)
    if op is None or not value.has_one_use() or quantization.step is None or quantization.origin is None:
        return None
    if not all(isinstance(operand.type, TensorType) for operand in _moved_operands(op)):
        return None
    # The op may come before the constants that the QuantizeLinear uses.
    codes = [_raised(quantization, x) or quantization.applied_to(quantization.op, x) for x in _moved_operands(op)]
    return _on_codes(quantization.op, op, codes).results[0]


def _sink_below(op: OnnxOp) -> None:
    first, *others = map(dequantization_of, _moved_operands(op))
    if first is None or not all(isinstance(type, TensorType) for type in op.result_types):
        return
    if op.operator == "Transpose" and (weights := constant_array(first.codes)) is not None:
        order = op.attribute("perm") or list(reversed(range(weights.ndim)))
        codes, axis = constant(op, weights.transpose(order), first.codes), order.index(first.axis or 0) if order else 0
        return replace(op, [dequantized(op, codes, first.scale, first.zero, axis=axis)])
    if first.step is None or first.origin is None or not all(x and x.is_like(first) for x in others):
        return
    if _keeps_codes(op, first):
        moved = _on_codes(op, op, [x.codes for x in (first, *others) if x])
        if op.operator == "Pad":
            zero = constant(moved, np.array(first.origin, first.dtype))
            moved.operands = [*moved.operands[:2], zero, *moved.operands[3:]]
        replace(op, [first.applied_to(op, result) for result in moved.results])


def _keeps_codes(op: OnnxOp, source: Quantization) -> bool:
    """Whether every element of the result is one of the operand's, or else 0."""
    match op.operator:
        case "MaxPool":
            return len(op.results) == 1 and source.dtype.name in BYTES
        case "Pad":
            return (fill := op.operand(2)) is None or number_of(fill) == 0
        case "Resize":
            is_nearest: bool = op.attribute("mode") == "nearest"
            return is_nearest and op.attribute("coordinate_transformation_mode") != "tf_crop_and_resize"
    return True
