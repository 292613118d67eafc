import math
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue

from glow.dialects.onnx.ops import NONE, OnnxOp
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, made_by, node, number_of, only_user
from glow.passes.onnx.quantized import Quantization, dequantization_of

LINEAR = ("Add", "Sub", "Relu", "Clip")
"""Dividing all the operands of one of these by a positive number divides its result by that."""
MAX_DEPTH = 8
MODERATE = 2.0**40
"""With a constant of more steps than this, or of fewer than its inverse, the arithmetic might overflow or underflow."""


@dataclass(frozen=True)
class FoldRequantization(FunctionPass):
    """Shortens the arithmetic between integer tensors: requantization, residual additions and activations.

    The division in a QuantizeLinear goes into the scales of the DequantizeLinears before it, which can move a result by
    one step. A Relu or a Clip that saturation implies is dropped. Codes that are dequantized again at once stay in f32.
    A value that does not come from codes is quantized exactly as ONNX says, and so is one with extreme scales.

        %0 = "onnx.DequantizeLinear"(%sums, %a)
        %1 = "onnx.Relu"(%0)
        %y = "onnx.QuantizeLinear"(%1, %b, %lowest_code)
    becomes
        %0 = "onnx.DequantizeLinear"(%sums, %a_over_b)
        %y = "onnx.QuantizeLinear"(%0, %one, %lowest_code)
    """

    name = "fold-requantization"

    def run(self, function: FuncOp) -> None:
        positions = {op: position for position, op in enumerate(ops_in(function))}
        found = (Quantization.of(op) for op in positions if op.name == "onnx.QuantizeLinear")
        folded = [quantization for quantization in filter(None, found) if _fold_division(quantization)]
        if not folded:
            return
        erase_dead_ops(function)
        for quantization in [x for x in folded if x.op.parent is not None and _goes_straight_on(x, positions)]:
            _skip_codes(quantization)
        erase_dead_ops(function)


def _limits(quantization: Quantization) -> tuple[int, int]:
    """In steps from the zero point."""
    info, origin = np.iinfo(quantization.dtype), quantization.origin or 0
    return info.min - origin, info.max - origin


def _fold_division(quantization: Quantization) -> bool:
    op, step = quantization.op, quantization.step
    if step is None or quantization.origin is None:
        return False
    steps = _divided(op, _unclipped(op.operands[0], step, *_limits(quantization)), step, MAX_DEPTH)
    if steps is not None:
        op.operands = [steps, constant(op, np.ones((), np.float32)), *op.operands[2:]]
    return steps is not None


def _unclipped(value: SSAValue, step: np.float32, lowest: int, highest: int) -> SSAValue:
    op = made_by(value, "Relu", "Clip")
    if op is None or not value.has_one_use():
        return value
    limits = [0.0 if op.operator == "Relu" else -math.inf, math.inf]
    low, high = (limit if (x := op.operand(at)) is None else number_of(x) for at, limit in enumerate(limits, 1))
    is_implied = low is not None and high is not None and low / step < lowest + 0.5 and high / step > highest - 0.5
    return op.operands[0] if is_implied else value


def _divided(before: Operation, value: SSAValue, step: np.float32, depth: int) -> SSAValue | None:
    """`value / step`, if that takes no more ops than `value` does. What it made before giving up is dead."""
    if (source := dequantization_of(value)) is not None:
        scales = _constant_over(before, source.scale, step)
        return scales and source.applied_to(before, source.codes, scales)
    op = made_by(value, *LINEAR, "Mul")
    if op is None or depth == 0 or not value.has_one_use():
        return None
    operands: list[SSAValue | None] = list(op.operands)
    for position, operand in enumerate(op.operands):
        if op.operator != "Mul" and operand.type != NONE:
            operands[position] = _constant_over(before, operand, step) or _divided(before, operand, step, depth - 1)
        elif op.operator == "Mul" and (factor := _divided(before, operand, step, depth - 1)) is not None:
            operands[position] = factor
            break
    if None in operands or operands == list(op.operands):
        return None
    return node(before, op.operator, list(filter(None, operands)), op.result_types).results[0]


def _constant_over(before: Operation, value: SSAValue, step: np.float32) -> SSAValue | None:
    if (array := constant_array(value)) is None:
        return None
    with np.errstate(all="ignore"):
        quotient = array / step
    is_moderate = (array == 0) | ((abs(quotient) >= 1 / MODERATE) & (abs(quotient) <= MODERATE))
    return constant(before, quotient, value) if is_moderate.all() else None


def _goes_straight_on(quantization: Quantization, positions: dict[Operation, int]) -> bool:
    """Whether the codes need never be stored. Of two that meet, those that are computed first must be."""
    reader = Quantization.of(only_user(quantization.codes, "DequantizeLinear"))
    if reader is None or reader.step is None or reader.origin != quantization.origin:
        return False
    user = only_user(reader.op.results[0], *LINEAR, "Mul")
    if user is None:
        return False
    sources = (found.codes if (found := dequantization_of(x)) else x for x in user.operands)
    return all(_position(x, positions) <= positions[quantization.op] for x in sources)


def _position(value: SSAValue, positions: dict[Operation, int]) -> int:
    """An op that this pass has made counts as its latest operand."""
    if not isinstance(value, OpResult) or not isinstance(value.op, OnnxOp):
        return -1
    if value.op in positions:
        return positions[value.op]
    return max(_position(operand, positions) for operand in value.op.operands)


def _skip_codes(quantization: Quantization) -> None:
    reader = only_user(quantization.codes, "DequantizeLinear")
    assert reader is not None
    (low, high), types = _limits(quantization), reader.result_types
    attributes = {"domain_name": "glow", "function_name": "Saturate", "low": low, "high": high}
    steps = node(reader, "Custom", quantization.op.operands[:1], types, **attributes).results[0]
    # A scale of shape [1] must not give a scalar an axis.
    scale = constant(reader, np.array(number_of(reader.operands[1]), np.float32))
    replace(reader, node(reader, "Mul", [steps, scale], types).results)
