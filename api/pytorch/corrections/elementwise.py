"""Elementwise operators whose textbook formula loses a sign, an integer's low bits, or a small result."""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor

from glow.pytorch.corrections.table import aten, corrects, widened

prims = torch.ops.prims
FRACTION_START, FRACTION_TERMS = 3.0, 30
"""From there on, that many terms of the continued fraction of erfcx are as exact as 64 bits can be."""


def _promoted(first: Any, second: Any) -> list[Tensor]:
    dtype = torch.result_type(first, second)
    return [x.to(dtype) if isinstance(x, Tensor) else torch.scalar_tensor(x, dtype=dtype) for x in (first, second)]


def _floating(x: Tensor) -> Tensor:
    return x if x.is_floating_point() else x.to(torch.get_default_dtype())


@corrects(aten.ceil.default, aten.floor.default, aten.round.default, aten.trunc.default)
def rounded(x: Tensor) -> Any:
    return NotImplemented if x.is_floating_point() else x.clone()


@corrects(aten.signbit.default, prims.signbit.default)
def signbit(x: Tensor) -> Tensor:
    return (x < 0) | (1 / x < 0) if x.is_floating_point() else x < 0


@corrects(aten.isnan.default)
def isnan(x: Tensor) -> Any:
    return NotImplemented if x.is_floating_point() else x != x


@corrects(aten.isinf.default)
def isinf(x: Tensor) -> Tensor:
    return x.abs() == math.inf if x.is_floating_point() else torch.zeros_like(x, dtype=torch.bool)


@corrects(aten.angle.default)
def angle(x: Tensor) -> Any:
    if x.is_complex():
        return atan2(x.imag, x.real)
    x = _floating(x)
    return torch.where(x.isnan(), x, (x < 0).to(x.dtype) * math.pi)


@corrects(aten.atan2.default)
def atan2(first: Tensor, second: Tensor) -> Tensor:
    operands = list(map(_floating, _promoted(first, second)))
    y, x = map(widened, operands)
    slope = torch.where(y.abs() == x.abs(), (y != 0).to(y.dtype), y.abs() / x.abs())
    size = torch.where(signbit(x), math.pi - slope.atan(), slope.atan())
    return torch.where(signbit(y), -size, size).to(operands[0].dtype)


def _is_short_of(remainder: Tensor, divisor: Tensor) -> Tensor:
    """Whether division towards zero gave one more than division downwards would."""
    return (remainder != 0) & ((remainder < 0) != (divisor < 0))


@corrects(aten.remainder.Tensor, aten.remainder.Scalar, aten.remainder.Scalar_Tensor)
def remainder(first: Any, second: Any) -> Tensor:
    x, y = _promoted(first, second)
    rest = torch.fmod(x, y)
    return torch.where(_is_short_of(rest, y), rest + y, rest)


@corrects(aten.floor_divide.default, aten.floor_divide.Scalar)
def floor_divide(first: Any, second: Any) -> Tensor:
    x, y = _promoted(first, second)
    if not x.is_floating_point():
        quotient: Tensor = prims.div(*torch.broadcast_tensors(x, y))
        return quotient - _is_short_of(torch.fmod(x, y), y).to(x.dtype)
    dtype, x, y = x.dtype, widened(x), widened(y)
    rest = torch.fmod(x, y)
    quotient = ((x - rest) / y - _is_short_of(rest, y).to(x.dtype)).round()
    return torch.where(y == 0, x / y, quotient).to(dtype)


@corrects(aten.div.Tensor_mode, aten.div.Scalar_mode)
def divide(first: Any, second: Any, *, rounding_mode: str | None) -> Any:
    if rounding_mode == "floor":
        return floor_divide(first, second)
    x, y = _promoted(first, second)
    if rounding_mode is None:
        return x / y
    return (x / y).trunc() if x.is_floating_point() else prims.div(*torch.broadcast_tensors(x, y))


@corrects(aten.log1p.default)
def log1p(operand: Tensor) -> Tensor:
    """The quotient undoes the rounding of the sum."""
    x = widened(_floating(operand))
    total = 1 + x
    result = torch.where((total == 1) | (total == math.inf), x, total.log() * (x / (total - 1)))
    return result.to(_floating(operand).dtype)


@corrects(aten.expm1.default)
def expm1(operand: Tensor) -> Tensor:
    x = widened(_floating(operand))
    power = x.exp()
    small = torch.where(power == 1, x, (power - 1) * (x / power.log()))
    return torch.where(x.abs() < 1, small, power - 1).to(_floating(operand).dtype)


@corrects(aten.log2.default)
def log2(x: Tensor) -> Tensor:
    return _logarithm(x, 2)


@corrects(aten.log10.default)
def log10(x: Tensor) -> Tensor:
    return _logarithm(x, 10)


def _logarithm(x: Tensor, base: int) -> Tensor:
    """That of a power of the base is whole."""
    result = x.double().log() / math.log(base)
    if x.dtype == torch.float64:
        result = torch.where(base ** result.round() == x, result.round(), result)
    return result.to(_floating(x).dtype)


def _erfcx_of_large(x: Tensor) -> Tensor:
    fraction = x
    for term in range(FRACTION_TERMS, 0, -1):
        fraction = x + term / 2 / fraction
    return 1 / math.sqrt(math.pi) / fraction


@corrects(aten.erfc.default)
def erfc(operand: Tensor) -> Tensor:
    x = operand.double()
    return torch.where(x > FRACTION_START, (-x * x).exp() * _erfcx_of_large(x), 1 - x.erf()).to(
        _floating(operand).dtype
    )


@corrects(aten.special_erfcx.default)
def erfcx(operand: Tensor) -> Tensor:
    x = operand.double()
    return torch.where(x > FRACTION_START, _erfcx_of_large(x), (x * x).exp() * (1 - x.erf())).to(
        _floating(operand).dtype
    )


@corrects(aten.sign.default)
def sign(x: Tensor) -> Any:
    """That of NaN is 0."""
    return (x > 0).to(x.dtype) - (x < 0).to(x.dtype) if x.is_floating_point() else NotImplemented


@corrects(aten.add.Tensor, aten.add.Scalar)
def add(first: Any, second: Any, alpha: Any = 1) -> Any:
    if torch.result_type(first, second) != torch.bool:
        return NotImplemented
    x, y = _promoted(first, second)
    return x | (y & bool(alpha))


@corrects(prims.fmax.default)
def fmax(x: Tensor, y: Tensor) -> Tensor:
    return torch.where((x > y) | (y != y), x, y)


@corrects(prims.fmin.default)
def fmin(x: Tensor, y: Tensor) -> Tensor:
    return torch.where((x < y) | (y != y), x, y)


def _shift(operator: Any, first: Any, second: Any) -> Any:
    """The exporter takes every integer for a signed one."""
    x, y = _promoted(first, second)
    return operator(x.short(), y.short()).to(torch.uint8) if x.dtype == torch.uint8 else NotImplemented


for _operator in (aten.bitwise_left_shift, aten.bitwise_right_shift):
    corrects(_operator.Tensor, _operator.Tensor_Scalar, _operator.Scalar_Tensor)(partial(_shift, _operator))
corrects(aten.__lshift__.Scalar, aten.__lshift__.Tensor)(torch.bitwise_left_shift)
corrects(aten.__rshift__.Scalar, aten.__rshift__.Tensor)(torch.bitwise_right_shift)


@corrects(aten.rrelu_with_noise_functional.default)
def rrelu(x: Tensor, noise: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False) -> Any:
    return NotImplemented if training else (aten.leaky_relu(x, (lower + upper) / 2), noise.clone())


@corrects(prims.scalar_tensor.default)
def scalar_tensor(number: Any, *, dtype: torch.dtype | None = None, **placement: Any) -> Tensor:
    return torch.scalar_tensor(number, dtype=dtype)
