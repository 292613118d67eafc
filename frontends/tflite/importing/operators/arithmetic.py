"""Operators that work on each element alone."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from glow.frontends.tflite.importing.nodes import Node, activated
from glow.frontends.tflite.importing.registry import imports
from glow.frontends.tflite.importing.values import FLOAT32, Value, elementwise, op, sizes_of
from glow.support.arrays import DType
from glow.support.dtypes import DTYPES, bits_of, finite_range, kind_of
from glow.support.errors import ModelError, UnsupportedError

UNARY = {
    **{name.upper(): name for name in ("Abs", "Ceil", "Cos", "Elu", "Exp", "Floor", "Log", "Round")},
    **{name.upper(): name for name in ("Sign", "Sin", "Sqrt", "Tanh")},
    "HARD_SWISH": "HardSwish",
    "LOGICAL_NOT": "Not",
    "LOGISTIC": "Sigmoid",
}
BINARY = {
    **{name.upper(): name for name in ("Add", "Sub", "Mul", "Div", "Pow", "Equal", "Greater", "Less")},
    "BITWISE_XOR": "BitwiseXor",
    "GREATER_EQUAL": "GreaterOrEqual",
    "LESS_EQUAL": "LessOrEqual",
    "LOGICAL_AND": "And",
    "LOGICAL_OR": "Or",
    "MAXIMUM": "Max",
    "MINIMUM": "Min",
}
"""The operators that ONNX has under another name."""


@imports(*UNARY)
def unary(x: Value, *, node: Node) -> Value:
    return elementwise(UNARY[node.operator.name], x)


@imports("NEG", codes=True)
def negative(x: Value) -> Value:
    return elementwise("Neg", x)


@imports(*BINARY)
def binary(a: Value, b: Value, *, node: Node) -> Value:
    if a.dtype == b.dtype == bool and node.operator.name == "MUL":
        return a & b
    return elementwise(BINARY[node.operator.name], a, b)


@imports("ADD_N")
def add_n(first: Value, *others: Value) -> Value:
    return reduce(Value.__add__, others, first)


@imports("NOT_EQUAL")
def not_equal(a: Value, b: Value) -> Value:
    return elementwise("Not", a.equals(b))


@imports("SQUARE")
def square(x: Value) -> Value:
    return x * x


@imports("SQUARED_DIFFERENCE")
def squared_difference(a: Value, b: Value) -> Value:
    return square(a - b)


@imports("RSQRT")
def rsqrt(x: Value) -> Value:
    return elementwise("Reciprocal", elementwise("Sqrt", x))


@imports("FLOOR_MOD", codes=True)
def floor_mod(a: Value, b: Value) -> Value:
    if not a.is_float:
        return elementwise("Mod", a, b)
    rest = elementwise("Mod", a, b, fmod=1)
    return (elementwise("Sign", rest) * b < 0).where(rest + b, rest)


@imports("FLOOR_DIV", codes=True)
def floor_div(a: Value, b: Value) -> Value:
    """LiteRT divides floats in float64. The remainder, which is exact, tells where float32 rounds up to an integer."""
    quotient, rest = a / b, floor_mod(a, b)
    if not a.is_float:
        return (a - quotient * b).equals(rest).where(quotient, quotient - 1)
    whole = elementwise("Floor", quotient)
    return (whole.equals(quotient) & (rest / b > 0.5)).where(whole - 1, whole)


@imports("ATAN2")
def atan2(y: Value, x: Value) -> Value:
    def is_negative(z: Value) -> Value:
        """It is true of -0."""
        return z + elementwise("Reciprocal", z) < 0

    # The quotient of two infinities is that of their signs.
    is_diagonal = elementwise("Abs", y).equals(elementwise("Abs", x))
    slope = is_diagonal.where(elementwise("Sign", y) * elementwise("Sign", x), y / x)
    angle = elementwise("Atan", y.equals(0).where(y, slope))
    return is_negative(x).where(is_negative(y).where(angle - np.pi, angle + np.pi), angle)


@imports("RIGHT_SHIFT")
def right_shift(x: Value, count: Value) -> Value:
    """It keeps the sign, and takes a count that is out of range for the nearest that is not."""
    if bits_of(x.dtype) > 32:
        raise UnsupportedError(f"is not supported with elements of type {x.dtype}")
    places = count.astype("int64").clip(0, bits_of(x.dtype) - 1).astype("uint64")
    return floor_div(x.astype("int64"), elementwise("BitShift", 1, places, direction="LEFT").astype("int64"))


@imports("RELU", "RELU6", "RELU_N1_TO_1")
def relu(x: Value, *, node: Node) -> Value:
    return activated(x, node.operator.name)


@imports("RELU_0_TO_1")
def relu_0_to_1(x: Value) -> Value:
    return x.clip(0, 1)


@imports("LEAKY_RELU")
def leaky_relu(x: Value, *, alpha: float) -> Value:
    return elementwise("LeakyRelu", x, alpha=alpha)


@imports("PRELU")
def prelu(x: Value, slope: Value) -> Value:
    return elementwise("PRelu", x, slope)


@imports("GELU")
def gelu(x: Value, *, approximate: bool) -> Value:
    return elementwise("Gelu", x, approximate="tanh" if approximate else "none")


@imports("SELECT_V2", codes=True)
def select_v2(condition: Value, chosen: Value, otherwise: Value) -> Value:
    return condition.where(chosen, otherwise)


@imports("SELECT", codes=True)
def select(condition: Value, chosen: Value, otherwise: Value) -> Value:
    """A vector of conditions chooses whole rows."""
    return (condition.unsqueeze(*range(1, chosen.rank)) if condition.rank == 1 else condition).where(chosen, otherwise)


def _saturated(x: Value, target: DType) -> Value:
    """A float beyond the integers' range becomes the nearest of them, and NaN becomes the greatest."""
    x = x if x.dtype == np.float64 else x.astype(FLOAT32)
    low, high = finite_range(target)
    fits, raised = x < float(high), elementwise("Max", x, low)
    if bits_of(target) < 32:
        return fits.where(raised, high).astype(target)
    # No float32 is the greatest of these integers.
    return fits.where(raised.astype(target), high)


@imports("CAST", codes=True)
def cast(x: Value, *, node: Node) -> Value:
    target = node.output.dtype
    return _saturated(x, target) if x.is_float and kind_of(target) in "iu" else x.astype(target)


@imports("BITCAST", codes=True)
def bitcast(x: Value, *, node: Node) -> Value:
    """Between types of different widths, the last axis holds the narrow parts of a wide element, the lowest first."""
    source, target = x.dtype, node.output.dtype

    def as_bits(y: Value, dtype: Any) -> Value:
        return y if y.dtype == dtype else op("BitCast", y, to=next(n for n, known in DTYPES.items() if known == dtype))

    if source.itemsize == target.itemsize:
        return as_bits(x, target)
    narrow, wide = (np.dtype(f"u{size}") for size in sorted((source.itemsize, target.itemsize)))
    places = Value.of(np.arange(0, 8 * wide.itemsize, 8 * narrow.itemsize, dtype=np.uint64))
    if source.itemsize > target.itemsize:
        parts = elementwise("BitShift", as_bits(x, wide).astype("uint64").unsqueeze(-1), places, direction="RIGHT")
        return as_bits(parts.astype(narrow), target)
    parts = elementwise("BitShift", as_bits(x, narrow).astype("uint64"), places, direction="LEFT").astype("int64")
    return as_bits(op("ReduceSum", parts, [-1], keepdims=0).astype(wide), target)


@imports("QUANTIZE", "DEQUANTIZE", "DENSIFY")
def convert(x: Value) -> Value:
    """Reading a tensor and storing a result do all that these ask for."""
    return x


@imports("FAKE_QUANT")
def fake_quant(x: Value, *, min: float, max: float, num_bits: int, narrow_range: bool) -> Value:
    """The range is nudged so that it holds 0 exactly."""
    if not (2 <= num_bits <= 16 and min < max):
        raise ModelError(f"cannot spread {num_bits} bits from {min} to {max}")
    first, last = int(narrow_range), 2**num_bits - 1
    step = float(np.float32(max - min) / np.float32(last - first))
    zero = float(np.clip(np.floor(first - np.float32(min) / np.float32(step) + 0.5), first, last))
    low, high = (first - zero) * step, (last - zero) * step
    return elementwise("Floor", (x.clip(low, high) - low) * (1 / step) + 0.5) * step + low


@imports("ZEROS_LIKE", codes=True)
def zeros_like(x: Value) -> Value:
    return op("Expand", np.zeros((), x.dtype), sizes_of(x))


@imports("BUCKETIZE")
def bucketize(x: Value, *, boundaries: Sequence[float] | None) -> Value:
    """NaN is below no boundary."""
    numbers = x if x.is_float else x.astype(FLOAT32)
    is_below = numbers.unsqueeze(-1) < Value.of(np.array(boundaries or [], numbers.dtype))
    return op("ReduceSum", elementwise("Not", is_below).astype("int32"), [-1], keepdims=0)
