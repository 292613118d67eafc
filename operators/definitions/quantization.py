"""Quantizing and dequantizing, and products of quantized tensors, whose integer sums are exact."""

from collections.abc import Callable, Sequence

import numpy as np

from glow.dialects.index import Dim, bounds, ceildiv, product
from glow.operators.definitions.casts import POWER_OF_TWO, convert
from glow.operators.definitions.matrices import matmul
from glow.operators.definitions.windows import Ints, conv
from glow.operators.registry import lowers
from glow.operators.scalars import FLOAT32, Operand, Scalar
from glow.operators.tensor import (
    Tensor,
    broadcast_to,
    elementwise,
    generate,
    reduce_axes,
    replaced,
    require_shape,
)
from glow.support.arrays import DType
from glow.support.dtypes import bits_of, dtype_numbered, finite_range, kind_of
from glow.support.errors import ModelError
from glow.support.interface import format_shape

UINT8, INT32, FLOAT64 = map(np.dtype, ("uint8", "int32", "float64"))
LARGEST_PRODUCT = 255 * 255
"""Of two bytes without their zero points."""
ROUNDER = 1.5 * 2**23
"""Floats near it are 1 apart. So adding it to a small one rounds that, and leaves the integer in the low bits."""


def _parameter(values: Tensor, x: Tensor, axis: int, block_size: int) -> Callable[..., Scalar]:
    """Gives the scale or the zero point that belongs to the element of `x` at some subscripts."""
    if values.size == 1 and values.rank <= 1:
        return lambda *_: values.item()
    if block_size < 0:
        raise ModelError(f"has the negative block_size {block_size}")
    axis = x.axis(axis)
    message = f"has a scale or zero point of shape {format_shape(values.shape)} for {format_shape(x.shape)}"
    if block_size:
        blocks = replaced(x.shape, axis, ceildiv(x.shape[axis], block_size))
        require_shape(values, blocks, f"{message} in blocks of {block_size} along axis {axis}")
        return lambda *i: values[replaced(i, axis, i[axis] // block_size)]
    # A length that is only known at run time may turn out to be 1, and then serves the whole tensor.
    is_static = isinstance(values.size, int)
    require_shape(values, [x.shape[axis] if is_static else None], f"{message} along axis {axis}")
    spread = broadcast_to(values, [x.shape[axis]])
    return lambda *i: spread[i[axis]]


def _origin(zero: Scalar | None) -> int | Scalar:
    """An integer zero point, as a plain number where it is known."""
    return 0 if zero is None else zero.astype("int32") if zero.integer is None else zero.integer


def _clamped(steps: Scalar, least: float | Scalar, most: float | Scalar) -> Scalar:
    """Unlike Clip, it takes NaN to the lower limit."""
    raised = (steps > least).where(steps, least)
    return (raised < most).where(raised, most)


def _quantized(steps: Scalar, zero: Scalar | None, target: DType, saturate: int = 1) -> Scalar:
    """Rounds a number of steps from the zero point. To an integer type, NaN is the lowest value."""
    if kind_of(target) == "f":
        return convert(steps if zero is None else steps + zero.astype(steps.dtype), target, saturate)
    low, high = finite_range(target)
    if steps.dtype == FLOAT32 and bits_of(target) <= 16:
        origin = _origin(zero)
        least, most = (limit - (origin if isinstance(origin, int) else origin.astype(FLOAT32)) for limit in (low, high))
        clamped = _clamped(steps, least, most)
        if isinstance(origin, int) and origin % 2 == 0:
            # Adding an even number first does not change which way a tie goes.
            return (clamped + (ROUNDER + origin)).bitcast("int32").astype(target)
        return ((clamped + ROUNDER).bitcast("int32") + origin).astype(target)
    code = steps.math("roundeven") if zero is None else steps.math("roundeven") + zero.astype(steps.dtype)
    return (code > low).where((code < high).where(code, high), low).astype(target)


def _centered(code: Scalar, zero: Scalar | None) -> Scalar:
    if code.is_float:
        return code.astype(FLOAT32) if zero is None else code.astype(FLOAT32) - zero.astype(FLOAT32)
    return code.astype("int32") if (origin := _origin(zero)) == 0 else code.astype("int32") - origin


@lowers("QuantizeLinear")
def quantize(
    x: Tensor,
    scale: Tensor,
    zero: Tensor | None,
    *,
    axis: int,
    block_size: int,
    output_dtype: int,
    precision: int,
    saturate: int,
) -> Tensor:
    target = dtype_numbered(output_dtype) if output_dtype else UINT8 if zero is None else zero.dtype
    if zero is not None and zero.dtype != target:
        raise ModelError(f"has the output_dtype {target}, but a zero point of type {zero.dtype}")
    working = dtype_numbered(precision) if precision else scale.dtype
    if working.name == POWER_OF_TWO or kind_of(working) != "f":
        working = FLOAT32 if working.name == POWER_OF_TWO else np.dtype("float64")
    scale_at, zero_at = _parameter(scale, x, axis, block_size), zero and _parameter(zero, x, axis, block_size)

    is_in_steps = scale.array is not None and bool((scale.array == 1).all())

    def element(*i: Dim) -> Scalar:
        steps = x[i].astype(working) if is_in_steps else x[i].astype(working) / scale_at(*i).astype(working)
        return _quantized(steps.widened(), zero_at(*i) if zero_at else None, target, saturate)

    return generate(x.shape, element)


@lowers("DequantizeLinear")
def dequantize(
    x: Tensor, scale: Tensor, zero: Tensor | None, *, axis: int, block_size: int, output_dtype: int
) -> Tensor:
    target = dtype_numbered(output_dtype) if output_dtype else scale.dtype
    if target.name == POWER_OF_TWO or kind_of(target) != "f":
        raise ModelError(f"cannot give elements of type {target}; set output_dtype to a float type")
    scale_at, zero_at = _parameter(scale, x, axis, block_size), zero and _parameter(zero, x, axis, block_size)
    return generate(
        x.shape,
        lambda *i: (_centered(x[i], zero_at(*i) if zero_at else None).astype(FLOAT32) * scale_at(*i).widened()).astype(
            target
        ),
    )


@lowers("glow.Saturate")
def saturate(steps: Tensor, *, low: int, high: int) -> Tensor:
    """What `fold-requantization` leaves of quantizing and dequantizing: the nearest whole number within the limits."""
    return elementwise(lambda x: _clamped(x, low, high) + ROUNDER - ROUNDER, steps)


@lowers("DynamicQuantizeLinear")
def dynamic_quantize(x: Tensor) -> Sequence[Tensor]:
    """The range always includes 0."""
    low, high = (reduce_axes(x, range(x.rank), pick, 0).reshape(()) for pick in (Operand.minimum, Operand.maximum))
    scale = elementwise(lambda a, b: a.equals(b).where(1, (b - a) / finite_range(UINT8)[1]), low, high)
    zero = elementwise(lambda a, step: _quantized(-a / step, None, UINT8), low, scale)
    return elementwise(lambda e, step, z: _quantized(e / step, z, UINT8), x, scale, zero), scale, zero


def _along(values: Tensor, x: Tensor, axis: int) -> Tensor:
    """A scale or zero point in the shape of `x`. A vector lies along `axis`, which counts from the back."""
    if values.size == 1:
        return values.reshape(())
    return broadcast_to(values.reshape([*values.shape, *[1] * (-1 - axis)]) if values.rank == 1 else values, x.shape)


def _without_zero(x: Tensor, zero: Tensor | None, axis: int) -> Tensor:
    return elementwise(_centered, x, None if zero is None else _along(zero, x, axis))


def _sum_type(codes: Tensor, terms: Dim, bias: Tensor | None) -> DType:
    """int32 if no sum of so many products can overflow it, and otherwise float64, which is as exact."""
    if codes.is_float:
        return codes.dtype
    biases = np.zeros(()) if bias is None else bias.array
    largest_bias = np.inf if biases is None else np.abs(biases.astype(np.int64)).max(initial=0)
    fits = bounds(terms)[1] * LARGEST_PRODUCT + largest_bias <= finite_range(INT32)[1]
    return INT32 if fits else FLOAT64


def exact_sums(
    a: Tensor, b: Tensor, a_zero: Tensor | None, b_zero: Tensor | None, bias: Tensor | None = None
) -> Tensor:
    """MatMulInteger and a bias, for an operator whose result is not an integer and so must not wrap."""
    a, b = _without_zero(a, a_zero, -2), _without_zero(b, b_zero, -1)
    if a.dtype != b.dtype:
        a, b = a.astype(FLOAT32), b.astype(FLOAT32)
    dtype = _sum_type(a, product(a.shape[-1:]), bias)
    sums = matmul(a.astype(dtype), b.astype(dtype))
    return sums if bias is None else sums + broadcast_to(bias.astype(dtype), sums.shape)


def _requantized(sums: Tensor, first: Tensor, second: Tensor, scale: Tensor, zero: Tensor) -> Tensor:
    def element(total: Scalar, a: Scalar, b: Scalar, step: Scalar, origin: Scalar) -> Scalar:
        return _quantized(total.astype(FLOAT32) * (a.widened() * b.widened() / step.widened()), origin, zero.dtype)

    return elementwise(element, sums, first, second, scale, zero)


@lowers("MatMulInteger")
def matmul_integer(a: Tensor, b: Tensor, a_zero: Tensor | None, b_zero: Tensor | None) -> Tensor:
    return matmul(_without_zero(a, a_zero, -2), _without_zero(b, b_zero, -1))


@lowers("QLinearMatMul")
def qlinear_matmul(
    a: Tensor, a_scale: Tensor, a_zero: Tensor, b: Tensor, b_scale: Tensor, b_zero: Tensor, scale: Tensor, zero: Tensor
) -> Tensor:
    sums = exact_sums(a, b, a_zero, b_zero)
    rows, columns = _along(a_scale, sums, -2), _along(b_scale, sums, -1)
    return _requantized(sums, rows, columns, _along(scale, sums, -1), _along(zero, sums, -1))


@lowers("ConvInteger", ignoring=("kernel_shape",))
def conv_integer(
    x: Tensor,
    w: Tensor,
    x_zero: Tensor | None,
    w_zero: Tensor | None,
    *,
    auto_pad: str,
    dilations: Ints,
    group: int,
    pads: Ints,
    strides: Ints,
) -> Tensor:
    """The padding stands for the zero point, so that is taken off first."""
    x, w = _without_zero(x, x_zero and x_zero.reshape(()), -1), _without_zero(w, w_zero, -w.rank)
    return conv(x, w, None, auto_pad=auto_pad, dilations=dilations, group=group, pads=pads, strides=strides)


@lowers("QLinearConv", ignoring=("kernel_shape",))
def qlinear_conv(
    x: Tensor,
    x_scale: Tensor,
    x_zero: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero: Tensor,
    scale: Tensor,
    zero: Tensor,
    bias: Tensor | None,
    *,
    auto_pad: str,
    dilations: Ints,
    group: int,
    pads: Ints,
    strides: Ints,
) -> Tensor:
    x, w = _without_zero(x, x_zero.reshape(()), -1), _without_zero(w, w_zero, -w.rank)
    dtype = _sum_type(x, product(w.shape[1:]), bias)
    x, w, bias = x.astype(dtype), w.astype(dtype), bias and bias.astype(dtype)
    sums = conv(x, w, bias, auto_pad=auto_pad, dilations=dilations, group=group, pads=pads, strides=strides)
    per_filter = _along(w_scale, sums, 1 - sums.rank)
    return _requantized(sums, x_scale.reshape(()), per_filter, scale.reshape(()), zero.reshape(()))
