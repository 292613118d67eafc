"""Elementwise arithmetic, comparisons and logic."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from glow.operators.registry import lowers
from glow.operators.scalars import Operand, Scalar
from glow.operators.tensor import Tensor, broadcast_shapes, broadcast_to, elementwise, require_all
from glow.support.dtypes import bits_of, kind_of
from glow.support.errors import ModelError

_OPERATORS: dict[str, Callable[..., Any]] = {
    "Abs": abs,
    "Add": operator.add,
    "And": operator.and_,
    "BitwiseAnd": operator.and_,
    "BitwiseNot": operator.invert,
    "BitwiseOr": operator.or_,
    "BitwiseXor": operator.xor,
    "Equal": Operand.equals,
    "Greater": operator.gt,
    "GreaterOrEqual": operator.ge,
    "Less": operator.lt,
    "LessOrEqual": operator.le,
    "Mul": operator.mul,
    "Neg": operator.neg,
    "Not": operator.invert,
    "Or": operator.or_,
    "Sub": operator.sub,
    "Where": Operand.where,
    "Xor": operator.xor,
}
_MATH_FUNCTIONS = {
    "Round": "roundeven",
    **{name: name.lower() for name in ("Ceil", "Erf", "Exp", "Expm1", "Floor", "Log", "Log1p", "Sqrt")},
    **{name: name.lower() for name in ("Acos", "Asin", "Atan", "Cos", "Sin", "Tan")},
    **{name: name.lower() for name in ("Acosh", "Asinh", "Atanh", "Cosh", "Sinh", "Tanh")},
}

for _name, _function in _OPERATORS.items():
    lowers(_name)(_function)
for _name, _math_name in _MATH_FUNCTIONS.items():
    lowers(_name)(lambda x, name=_math_name: x.math(name))


def _divide_integers(a: Tensor, b: Tensor, divide: Callable[[Scalar, Scalar], Scalar], sign: int) -> Tensor:
    """Hardware traps on dividing by 0, and on dividing the lowest integer by -1, for which `a * sign` stands in."""
    if b.array is None or not b.array.all():
        require_all(b.differs(0), "integer division by zero")
    if kind_of(a.dtype) == "u":
        return elementwise(divide, a, b)
    return elementwise(lambda x, y: y.equals(-1).where(x * sign, divide(x, y.equals(-1).where(1, y))), a, b)


@lowers("Div")
def div(a: Tensor, b: Tensor) -> Tensor:
    return a / b if a.is_float else _divide_integers(a, b, operator.truediv, -1)


@lowers("Mod")
def mod(a: Tensor, b: Tensor, *, fmod: int) -> Tensor:
    """With `fmod` the result has the sign of `a`, and otherwise that of `b`."""
    if fmod not in (0, 1):
        raise ModelError(f"needs fmod to be 0 or 1, not {fmod}")
    rest = a % b if a.is_float else _divide_integers(a, b, operator.mod, 0)
    if fmod or kind_of(a.dtype) == "u":
        return rest
    rest = elementwise(lambda r, y: (r.differs(0) & (r < 0).differs(y < 0)).where(r + y, r), rest, b)
    return rest.math("copysign", b) if a.is_float else rest


@lowers("BitShift")
def bit_shift(x: Tensor, count: Tensor, *, direction: str) -> Tensor:
    """A count that is negative, or not below the width, shifts out every bit."""
    if direction not in ("LEFT", "RIGHT"):
        raise ModelError(f"needs the direction LEFT or RIGHT, not '{direction}'")
    shift, last = operator.lshift if direction == "LEFT" else operator.rshift, bits_of(x.dtype) - 1

    def shifted(value: Scalar, places: Scalar) -> Scalar:
        return (places & last).equals(places).where(shift(value, places & last), shift(shift(value, last), 1))

    return elementwise(shifted, x, count)


def _integer_power(base: Scalar, exponent: Scalar) -> Scalar:
    """Exact, by repeated squaring. Only 0, 1 and -1 bear a higher exponent, and for them its parity is enough."""
    limit = bits_of(base.dtype)
    small = ((exponent >= 0) & (exponent < limit)).where(exponent, (exponent & 1) | limit - 2)
    result, square = Scalar.of(1, base.dtype), base
    for bit in range(limit.bit_length() - 1):
        result, square = (small & 2**bit).differs(0).where(result * square, result), square * square
    return ((exponent < 0) & abs(base).differs(1)).where(0, result)


@lowers("Pow")
def power(base: Tensor, exponent: Tensor) -> Tensor:
    """Squares and cubes, which norms and GELU use, become multiplications."""
    if exponent.size == 1 and exponent.array is not None and (count := exponent.array.item()) in (1, 2, 3, 4):
        base = broadcast_to(base, broadcast_shapes(base.shape, exponent.shape))
        return elementwise(lambda x: functools.reduce(operator.mul, [x] * int(count)), base)
    if not base.is_float and not exponent.is_float:
        if exponent.array is None or (exponent.array < 0).any():
            require_all(base.differs(0) | (exponent >= 0), "integer division by zero: 0 has a negative exponent")
        return elementwise(_integer_power, base, exponent)
    # An exponent of a wider type would lose digits, and an integer its parity.
    wide = base.dtype if base.dtype == exponent.dtype else "float64"
    return base.astype(wide).math("powf", exponent.astype(wide)).astype(base.dtype)


@lowers("Reciprocal")
def reciprocal(x: Tensor) -> Tensor:
    return 1 / x


@lowers("Sign")
def sign(x: Tensor) -> Tensor:
    return elementwise(lambda e: (e > 0).where(1, (e < 0).where(-1, e)), x)


@lowers("IsNaN")
def is_nan(x: Tensor) -> Tensor:
    return x.differs(x)


@lowers("IsInf")
def is_inf(x: Tensor, *, detect_negative: int, detect_positive: int) -> Tensor:
    return (x.equals(-float("inf")) & detect_negative) | (x.equals(float("inf")) & detect_positive)


@lowers("Max")
def maximum(*inputs: Tensor) -> Tensor:
    return functools.reduce(Operand.maximum, inputs)


@lowers("Min")
def minimum(*inputs: Tensor) -> Tensor:
    return functools.reduce(Operand.minimum, inputs)


@lowers("Sum")
def total(*inputs: Tensor) -> Tensor:
    return functools.reduce(operator.add, inputs)


@lowers("Mean")
def mean(*inputs: Tensor) -> Tensor:
    return total(*inputs) / len(inputs)
