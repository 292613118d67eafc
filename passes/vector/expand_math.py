import math
from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.rewriting import blocks_in, replace
from glow.dialects.types import F32, I32, element_type, is_tensor, like
from glow.lowering.linalg_to_vector.lanes import CONTRACT
from glow.passes.base import FunctionPass


@dataclass(frozen=True)
class ExpandMath(FunctionPass):
    """Replaces `exp`, `tanh` and `erf` on f32 by polynomials, which unlike the C library work on whole vectors.

    The relative error is below 5e-7, infinities and NaN keep their meaning, and `exp` gives 0 below 2e-38. Other
    functions and other types stay.

        %0 = math.tanh %x : vector<16xf32>
    becomes
        ... arith.mulf, arith.addf, arith.divf and arith.select on vector<16xf32> ...
    """

    name = "expand-math"

    def run(self, function: FuncOp) -> None:
        for block in blocks_in(function):
            emit = Emitter(block)
            for op in [op for op in block.ops if op.name in _EXPANSIONS]:
                type = op.results[0].type
                if element_type(type) == F32 and not is_tensor(type):
                    emit.move_to(op)
                    replace(op, [_EXPANSIONS[op.name](_Arithmetic(emit, op.operands[0]))])


@dataclass(frozen=True)
class _Arithmetic:
    """Emits ops on values of the type of `x`. A number stands for a constant."""

    emit: Emitter
    x: SSAValue

    def value(self, operand: SSAValue | float) -> SSAValue:
        return operand if isinstance(operand, SSAValue) else self.emit.constant(operand, self.x.type)

    def __call__(self, name: str, a: SSAValue | float, b: SSAValue | float) -> SSAValue:
        return self.emit.pure(f"arith.{name}", [self.value(a), self.value(b)], fastmath=CONTRACT)

    def where(self, a: SSAValue, predicate: str, b: float, chosen: SSAValue | float, otherwise: SSAValue) -> SSAValue:
        return self.emit.select(self.emit.compare(predicate, a, self.value(b)), self.value(chosen), otherwise)

    def polynomial(self, x: SSAValue, coefficients: Sequence[float]) -> SSAValue:
        """Horner's rule. The constant term comes first."""
        total = self.value(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            total = self("addf", self("mulf", total, x), coefficient)
        return total


# The coefficients are minimax fits for relative error, found by iteratively reweighted least squares.
_EXP = (1.0, 1.0, 0.49999994, 0.1666652, 0.041668396, 0.008368797, 0.0013814433)
_EXP_UNDERFLOW, _EXP_OVERFLOW = -86.9, 89.0
_LN2_HIGH = 355 / 512
"""Has few enough bits that its product with any exponent is exact."""
_ROUNDER = 1.5 * 2**23
"""Adding it rounds a float to an integer, which is then in the low bits of the sum."""


def _exp(do: _Arithmetic) -> SSAValue:
    """exp(x) = 2^n exp(r), where x = n ln 2 + r."""
    emit, integers = do.emit, like(do.x.type, I32)
    x = do.where(do.x, "olt", _EXP_UNDERFLOW, _EXP_UNDERFLOW, do.where(do.x, "ogt", _EXP_OVERFLOW, _EXP_OVERFLOW, do.x))
    rounded = do("addf", do("mulf", x, 1 / math.log(2)), _ROUNDER)
    n = do("subf", rounded, _ROUNDER)
    r = do("addf", do("mulf", n, _LN2_HIGH - math.log(2)), do("addf", do("mulf", n, -_LN2_HIGH), x))
    # 2^128 is no float, so the scale is 2^(n - 1) and the polynomial is doubled.
    exponent = emit.pure("arith.addi", [emit.pure("arith.bitcast", [rounded], integers), emit.constant(126, integers)])
    scale = emit.pure("arith.bitcast", [emit.pure("arith.shli", [exponent, emit.constant(23, integers)])], x.type)
    return do.where(do.x, "olt", _EXP_UNDERFLOW, 0, do("mulf", do.polynomial(r, [2 * c for c in _EXP]), scale))


_TANH_TOP = (1.0, 0.13381024, 0.0034955868, 2.060906e-05, 1.33546365e-08)
_TANH_BOTTOM = (1.0, 0.4671434, 0.025876977, 0.00032856327, 7.7765475e-07)
_TANH_LIMIT = 9.0


def _tanh(do: _Arithmetic) -> SSAValue:
    """x P(x^2) / Q(x^2) up to the limit, and beyond it exactly 1 or -1."""
    square = do("mulf", do.x, do.x)
    ratio = do("divf", do("mulf", do.x, do.polynomial(square, _TANH_TOP)), do.polynomial(square, _TANH_BOTTOM))
    saturated = do.where(square, "ogt", _TANH_LIMIT**2, do.x, ratio)
    return do.where(saturated, "olt", -1, -1, do.where(saturated, "ogt", 1, 1, saturated))


_ERF_NEAR = (1.1283791, -0.37612325, 0.1128018, -0.02671131, 0.0049175494, -0.0005631415)
_ERF_FAR = (1.0002007, -0.07142375, -0.035585314, -0.0055095064, 0.0035677527, -0.0004343552, 1.557252e-05)
_ERF_LIMIT = 4.0


def _erf(do: _Arithmetic) -> SSAValue:
    """x P(x^2) up to 1, and then 1 - Q(|x|)^16, which is exact enough near -1 for the tail of GELU."""
    size = do.emit.pure("math.absf", [do.x])
    size = do.where(size, "ogt", _ERF_LIMIT, _ERF_LIMIT, size)
    near, rest = do("mulf", size, do.polynomial(do("mulf", size, size), _ERF_NEAR)), do.polynomial(size, _ERF_FAR)
    for _ in range(4):
        rest = do("mulf", rest, rest)
    return do.emit.pure("math.copysign", [do.where(size, "olt", 1, near, do("subf", 1, rest)), do.x])


_EXPANSIONS = {"math.erf": _erf, "math.exp": _exp, "math.tanh": _tanh}
