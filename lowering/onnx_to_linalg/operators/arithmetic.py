"""Elementwise arithmetic, comparisons, logic and casts."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from glow.lowering.onnx_to_linalg.registry import lowers
from glow.lowering.onnx_to_linalg.scalars import Operand, Scalar
from glow.lowering.onnx_to_linalg.tensor import Tensor, broadcast_shapes, broadcast_to, elementwise, require_all
from glow.support.errors import UnsupportedError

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
    **{name: name.lower() for name in ("Ceil", "Erf", "Exp", "Floor", "Log", "Sqrt")},
    **{name: name.lower() for name in ("Acos", "Asin", "Atan", "Cos", "Sin", "Tan")},
    **{name: name.lower() for name in ("Acosh", "Asinh", "Atanh", "Cosh", "Sinh", "Tanh")},
}
_ELEMENT_TYPES = {
    1: "float32",
    11: "float64",
    9: "bool",
    3: "int8",
    5: "int16",
    6: "int32",
    7: "int64",
    2: "uint8",
    4: "uint16",
    12: "uint32",
    13: "uint64",
}
"""By their numbers in TensorProto."""

for _name, _function in _OPERATORS.items():
    lowers(_name)(_function)
for _name, _math_name in _MATH_FUNCTIONS.items():
    lowers(_name)(lambda x, name=_math_name: x.math(name))


def _divide_integers(a: Tensor, b: Tensor, divide: Callable[[Scalar, Scalar], Scalar], sign: int) -> Tensor:
    """Hardware traps on dividing by 0, and on dividing the lowest integer by -1, for which `a * sign` stands in."""
    if b.array is None or not b.array.all():
        require_all(b.differs(0), "integer division by zero")
    if a.dtype.kind == "u":
        return elementwise(divide, a, b)
    return elementwise(lambda x, y: y.equals(-1).where(x * sign, divide(x, y.equals(-1).where(1, y))), a, b)


@lowers("Div")
def div(a: Tensor, b: Tensor) -> Tensor:
    return a / b if a.is_float else _divide_integers(a, b, operator.truediv, -1)


@lowers("Mod")
def mod(a: Tensor, b: Tensor, *, fmod: int) -> Tensor:
    if a.is_float:
        raise UnsupportedError("is not supported on floats")
    rest = _divide_integers(a, b, operator.mod, 0)
    return rest if fmod else (rest.differs(0) & (rest < 0).differs(b < 0)).where(rest + b, rest)


@lowers("Pow")
def power(base: Tensor, exponent: Tensor) -> Tensor:
    """Squares and cubes, which norms and GELU use, become multiplications."""
    if exponent.size == 1 and exponent.array is not None and (count := exponent.array.item()) in (1, 2, 3, 4):
        base = broadcast_to(base, broadcast_shapes(base.shape, exponent.shape))
        return elementwise(lambda x: functools.reduce(operator.mul, [x] * int(count)), base)
    wide = base.dtype if base.is_float else "float64"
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


@lowers("Cast", ignoring=("saturate", "round_mode"))
def cast(x: Tensor, *, to: int) -> Tensor:
    if to not in _ELEMENT_TYPES:
        raise UnsupportedError(f"is not supported with to = {to}")
    return x.astype(_ELEMENT_TYPES[to])


@lowers("CastLike", ignoring=("saturate", "round_mode"))
def cast_like(x: Tensor, like: Tensor) -> Tensor:
    return x.astype(like.dtype)
