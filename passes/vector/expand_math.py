import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from xdsl.dialects.func import FuncOp
from xdsl.dialects.vector import CombiningKindAttr, CombiningKindFlag
from xdsl.ir import Operation, SSAValue

from glow.dialects.emitter import CONTRACT, Emitter, uniform_attribute
from glow.dialects.rewriting import blocks_in, replace
from glow.dialects.shapes import producer
from glow.dialects.types import F32, F64, I1, I32, element_type, is_tensor, is_vector, like, rank
from glow.passes.base import FunctionPass


@dataclass(frozen=True)
class ExpandMath(FunctionPass):
    """Replaces `exp`, `log`, `log1p`, `sin`, `cos`, `tanh` and `erf` on f32 by polynomials on whole vectors.

    The relative error is below 5e-7, infinities and NaN keep their meaning, and `exp` gives 0 below 2e-38. For
    `1 + erf(x)`, that bound is on the absolute error. Angles beyond a million still go to the C library, as do other
    functions and other types.

        %0 = math.tanh %x : vector<16xf32>
    becomes
        ... arith.mulf, arith.addf, arith.divf and arith.select on vector<16xf32> ...
    """

    name = "expand-math"

    def run(self, function: FuncOp) -> None:
        expand_math(function)


def expand_math(root: Operation, names: Collection[str] | None = None) -> None:
    """Expands the ops of these names, by default all that have a polynomial."""
    for block in blocks_in(root):
        emit = Emitter(block)
        for op in [op for op in block.ops if op.name in _EXPANSIONS and (names is None or op.name in names)]:
            type = op.results[0].type
            if element_type(type) == F32 and not is_tensor(type) and not (is_vector(type) and rank(type) != 1):
                emit.move_to(op)
                arithmetic = _Arithmetic(emit, op.operands[0])
                if op.name == "math.erf" and (total := _adds_one(op.results[0])):
                    replace(total, [_erf_plus_one(arithmetic)])
                    replace(op)
                else:
                    replace(op, [_EXPANSIONS[op.name](arithmetic)])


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
_EXP_UNDERFLOW, _EXP_OVERFLOW = -87.3, 89.0
_LN2_HIGH = 355 / 512
"""Has few enough bits that its product with any exponent is exact."""
_ROUNDER = 1.5 * 2**23
"""Adding it rounds a float to an integer, which is then in the low bits of the sum."""


def _exp(do: _Arithmetic) -> SSAValue:
    """exp(x) = 2^n exp(r), where x = n ln 2 + r."""
    emit, integers = do.emit, like(do.x.type, I32)
    x = do.where(do.x, "olt", _EXP_UNDERFLOW, _EXP_UNDERFLOW, do.where(do.x, "ogt", _EXP_OVERFLOW, _EXP_OVERFLOW, do.x))
    # 2^128 is no float, so the scale is 2^(n - 1) and the polynomial is doubled. At the lower limit, the scale is 0.
    rounded = do("addf", do("mulf", x, 1 / math.log(2)), _ROUNDER + 126)
    n = do("subf", rounded, _ROUNDER + 126)
    r = do("addf", do("mulf", n, _LN2_HIGH - math.log(2)), do("addf", do("mulf", n, -_LN2_HIGH), x))
    scale = emit.pure("arith.shli", [emit.pure("arith.bitcast", [rounded], integers), emit.constant(23, integers)])
    return do("mulf", do.polynomial(r, [2 * c for c in _EXP]), emit.pure("arith.bitcast", [scale], x.type))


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


_ERFC_ROOT = (
    *(1.0, -0.14104728, -0.06963192, -0.0020816494, 0.006573419),
    *(0.00020390122, -0.0005229589, 9.182244e-05, -5.1381066e-06),
)
"""The eighth root of erfc, fitted for the absolute error of its power, and 0 at the limit."""
_ERFC_LIMIT = 5.75


def _erf_plus_one(do: _Arithmetic) -> SSAValue:
    """As in GELU. The sum has no digits to keep near x = 0, so one polynomial does."""
    size = do.emit.pure("math.absf", [do.x])
    rest = do.polynomial(do.where(size, "ogt", _ERFC_LIMIT, _ERFC_LIMIT, size), _ERFC_ROOT)
    for _ in range(3):
        rest = do("mulf", rest, rest)
    return do.where(do.x, "olt", 0, rest, do("subf", 2, rest))


def _adds_one(value: SSAValue) -> Operation | None:
    """The value's only user, if that is an addition of 1."""
    user = value.get_user_of_unique_use()
    if user is None or user.name != "arith.addf":
        return None
    other = user.operands[user.operands[0] is value]
    broadcast = producer(other, "vector.broadcast")
    constant = producer(broadcast.operands[0] if broadcast else other, "arith.constant")
    return user if constant and constant.properties["value"] == uniform_attribute(1, constant.results[0].type) else None


_SMALLEST_NORMAL = 2.0**-126
_ROOT_OF_HALF_BITS = 0x3F3504F3


def _log(do: _Arithmetic) -> SSAValue:
    """log(x) = n ln 2 + 2 atanh((m - 1) / (m + 1)), where x = 2^n m, and m is within a factor of sqrt(2) of 1."""
    emit, integers = do.emit, like(do.x.type, I32)

    def on_bits(name: str, a: SSAValue, b: int) -> SSAValue:
        return emit.pure(f"arith.{name}", [a, emit.constant(b, integers)])

    normal = do.where(do.x, "olt", _SMALLEST_NORMAL, do("mulf", do.x, 2.0**23), do.x)
    bits = on_bits("subi", emit.pure("arith.bitcast", [normal], integers), _ROOT_OF_HALF_BITS)
    n = emit.pure("arith.sitofp", [on_bits("shrsi", bits, 23)], do.x.type)
    n = do.where(do.x, "olt", _SMALLEST_NORMAL, do("subf", n, 23), n)
    m = emit.pure("arith.bitcast", [on_bits("addi", on_bits("andi", bits, 2**23 - 1), _ROOT_OF_HALF_BITS)], do.x.type)
    ratio = do("divf", do("subf", m, 1), do("addf", m, 1))
    series = do.polynomial(do("mulf", ratio, ratio), [2 / power for power in range(1, 11, 2)])
    result = do("addf", do("mulf", n, math.log(2)), do("mulf", ratio, series))
    result = do.where(do.x, "ult", 0, math.nan, do.where(do.x, "oeq", 0, -math.inf, result))
    return do.where(do.x, "oeq", math.inf, math.inf, result)


def _log1p(do: _Arithmetic) -> SSAValue:
    """The logarithm of the rounded sum, corrected for what the rounding lost."""
    total = do("addf", do.x, 1)
    lost = do("divf", do("subf", do.x, do("subf", total, 1)), total)
    lost = do.emit.select(do.emit.compare("uno", lost, lost), do.value(0), lost)
    return do.where(do.x, "oeq", 0, do.x, do("addf", _log(_Arithmetic(do.emit, total)), lost))


_PI_HIGH, _PI_LOW = 3.1415926534682512, 1.2154201013012384e-10
"""The first has few enough bits that its product with any number of half turns up to the limit is exact."""
_ANGLE_LIMIT = 2.0**20
_SINE = [(-1) ** term / math.factorial(2 * term + 1) for term in range(7)]


def _wave(name: str, do: _Arithmetic) -> SSAValue:
    """sin(x) is sin(x - n pi) and cos(x) is sin(x + pi / 2 - n pi), both negated for odd n. That is reduced in f64."""
    emit, integers, phase = do.emit, like(do.x.type, I32), 0.5 * (name == "math.cos")
    wide = _Arithmetic(emit, emit.pure("arith.extf", [do.x], like(do.x.type, F64)))
    rounded = do("addf", do("addf", do("mulf", do.x, 1 / math.pi), phase), _ROUNDER)
    turns = emit.pure("arith.extf", [do("subf", do("subf", rounded, _ROUNDER), phase)], wide.x.type)
    rest = wide("subf", wide("subf", wide.x, wide("mulf", turns, _PI_HIGH)), wide("mulf", turns, _PI_LOW))
    angle = emit.pure("arith.truncf", [rest], do.x.type)
    sine = emit.pure("arith.bitcast", [do("mulf", angle, do.polynomial(do("mulf", angle, angle), _SINE))], integers)
    sign = emit.pure("arith.shli", [emit.pure("arith.bitcast", [rounded], integers), emit.constant(31, integers)])
    near = emit.pure("arith.bitcast", [emit.pure("arith.xori", [sine, sign])], do.x.type)
    any_far = is_far = emit.compare("ogt", emit.pure("math.absf", [do.x]), do.value(_ANGLE_LIMIT))
    if is_vector(is_far.type):
        any_far = emit.pure("vector.reduction", [is_far], I1, kind=CombiningKindAttr(CombiningKindFlag.OR))

    def exactly(inner: Emitter) -> list[SSAValue]:
        return [inner.select(is_far, inner.value(name, [do.x], do.x.type), near)]

    return emit.branch(any_far, exactly, lambda _: [near])[0]


_EXPANSIONS: dict[str, Callable[[_Arithmetic], SSAValue]] = {
    "math.erf": _erf,
    "math.exp": _exp,
    "math.log": _log,
    "math.log1p": _log1p,
    "math.tanh": _tanh,
    **{name: partial(_wave, name) for name in ("math.sin", "math.cos")},
}
