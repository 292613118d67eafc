import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue

from glow.analysis.order import by_depth
from glow.dialects.onnx.ops import NONE, OnnxOp
from glow.dialects.patterns import CHANGED_IN_PLACE, Outcome, apply_patterns, pattern
from glow.dialects.rewriting import blocks_in
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, made_by, node, number_of, only_user
from glow.passes.onnx.quantized import Quantization, dequantization_of

LINEAR = ("Add", "Sub", "Relu", "Clip")
"""Dividing all the operands of one of these by a positive number divides its result by that."""
MAX_DEPTH = 8
"""How many ops a division rises through."""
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
        # The QuantizeLinears that no longer divide, by their codes.
        folded: dict[SSAValue, Quantization] = {}

        @pattern("onnx.QuantizeLinear")
        def fold_division(op: OnnxOp) -> Outcome:
            if op.results[0] in folded:
                return None
            quantization = Quantization.of(op)
            if quantization is None or (steps := _in_steps(quantization)) is None:
                return None
            op.operands = [steps, constant(op, np.ones((), np.float32)), *op.operands[2:]]
            folded[op.results[0]] = quantization
            return CHANGED_IN_PLACE

        @pattern("onnx.DequantizeLinear")
        def skip_codes(reader: OnnxOp) -> Outcome:
            writer = folded.get(reader.operands[0])
            if writer is None or not _need_no_storing(writer, ranks):
                return None
            return _saturated(writer, reader)

        if apply_patterns(function, [fold_division]):
            ops = [op for block in blocks_in(function) for op in by_depth(block)]
            ranks = {op: rank for rank, op in enumerate(ops)}
            apply_patterns(function, [skip_codes])


def _limits(quantization: Quantization) -> tuple[int, int]:
    """Of the codes, in steps from the zero point."""
    info = np.iinfo(quantization.dtype)
    assert quantization.origin is not None
    return info.min - quantization.origin, info.max - quantization.origin


def _in_steps(quantization: Quantization) -> SSAValue | None:
    """What a QuantizeLinear rounds: its operand over its scale."""
    step = quantization.step
    if step is None or quantization.origin is None:
        return None
    op = quantization.op
    return _divided(op, _unclipped(op.operands[0], step, *_limits(quantization)), step, MAX_DEPTH)


def _unclipped(value: SSAValue, step: np.float32, lowest: int, highest: int) -> SSAValue:
    """The value before a Relu or a Clip that saturation implies."""
    op = made_by(value, "Relu", "Clip")
    if op is None or not value.has_one_use():
        return value
    low = _bound(op, 1, default=0.0 if op.operator == "Relu" else -math.inf)
    high = _bound(op, 2, default=math.inf)
    if low is None or high is None:
        return value
    if low / step < lowest + 0.5 and high / step > highest - 0.5:
        return op.operands[0]
    return value


def _bound(op: OnnxOp, position: int, default: float) -> float | None:
    given = op.operand(position)
    return default if given is None else number_of(given)


def _divided(before: Operation, value: SSAValue, step: np.float32, depth: int) -> SSAValue | None:
    """`value / step`, if that takes no more ops than `value` does."""
    if (source := dequantization_of(value)) is not None:
        scales = _constant_over(before, source.scale, step)
        return None if scales is None else source.applied_to(before, source.codes, scales)
    op = made_by(value, *LINEAR, "Mul")
    if op is None or depth == 0 or not value.has_one_use():
        return None
    divide = _with_one_divided if op.operator == "Mul" else _with_all_divided
    operands = divide(before, list(op.operands), step, depth - 1)
    return None if operands is None else node(before, op.operator, operands, op.result_types).results[0]


def _with_one_divided(
    before: Operation, factors: list[SSAValue], step: np.float32, depth: int
) -> list[SSAValue] | None:
    for position, factor in enumerate(factors):
        if (quotient := _divided(before, factor, step, depth)) is not None:
            return [*factors[:position], quotient, *factors[position + 1 :]]
    return None


def _with_all_divided(before: Operation, terms: list[SSAValue], step: np.float32, depth: int) -> list[SSAValue] | None:
    quotients = []
    for term in terms:
        if term.type == NONE:
            quotients.append(term)
        elif quotient := _constant_over(before, term, step) or _divided(before, term, step, depth):
            quotients.append(quotient)
        else:
            return None
    return quotients


def _constant_over(before: Operation, value: SSAValue, step: np.float32) -> SSAValue | None:
    if (array := constant_array(value)) is None:
        return None
    with np.errstate(all="ignore"):
        quotient = array / step
    magnitudes = np.abs(quotient)[array != 0]
    if not (magnitudes >= 1 / MODERATE).all() or not (magnitudes <= MODERATE).all():
        return None
    return constant(before, quotient, value)


def _need_no_storing(writer: Quantization, ranks: Mapping[Operation, int]) -> bool:
    """Whether arithmetic takes these codes at once. Of several that meet, all but the deepest must be stored."""
    reader = Quantization.of(only_user(writer.codes, "DequantizeLinear"))
    if reader is None or reader.step is None or reader.origin != writer.origin:
        return False
    user = only_user(reader.op.results[0], *LINEAR, "Mul")
    return user is not None and all(_rank(operand, ranks) <= ranks[writer.op] for operand in user.operands)


def _rank(value: SSAValue, ranks: Mapping[Operation, int]) -> float:
    """That of the op which computes the value or its codes. One that has taken the place of codes comes last."""
    source = dequantization_of(value)
    stored = value if source is None else source.codes
    return ranks.get(stored.op, math.inf) if isinstance(stored, OpResult) else -math.inf


def _saturated(writer: Quantization, reader: OnnxOp) -> SSAValue:
    """What the reader gives, without the codes in between."""
    low, high = _limits(writer)
    attributes = {"domain_name": "glow", "function_name": "Saturate", "low": low, "high": high}
    steps = node(reader, "Custom", [writer.op.operands[0]], reader.result_types, **attributes).results[0]
    # A scale of shape [1] must not give a scalar an axis.
    scale = constant(reader, np.array(number_of(reader.operands[1]), np.float32))
    return node(reader, "Mul", [steps, scale], reader.result_types).results[0]
