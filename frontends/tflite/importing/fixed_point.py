"""The integer arithmetic of LiteRT's LSTM, to the last bit. A state feeds back any other rounding, and that grows.

Its sigmoid and tanh follow gemmlowp's method on 16 bits. They are computed here for every argument, and looked up.
"""

import math
from functools import cache

import numpy as np

from glow.frontends.tflite.importing.values import Value, elementwise, op
from glow.support.arrays import Array
from glow.support.errors import ModelError

FRACTION = 15
"""Bits after the point, in a number that has none before it."""
ONE = 2**FRACTION - 1
LOWEST = -(2**FRACTION)
GATE_BITS = 3
"""Before the point, in the sum that a gate's activation takes."""
MAX_INTEGER_BITS = 6
NEWTON_STEPS = 3


def shifted(x: Value, divisor: Value | int) -> Value:
    """Divides by a power of two. Halves are rounded away from zero."""
    half = divisor // 2 if isinstance(divisor, int) else divisor / 2
    return (x + elementwise("Sign", x) * half) / divisor


def rescaled(x: Value, factors: Array) -> Value:
    """Multiplies by the 31 leading bits of each factor and rounds, then divides by its exponent and rounds again."""
    if not ((factors >= 0) & (factors < 2**16)).all():
        raise ModelError("has scales that are out of range")
    fractions, exponents = np.frexp(factors.astype(np.float64))
    multipliers = np.floor(fractions * 2**31 + 0.5).astype(np.int64) * (exponents > -32)
    product = x.astype("int64") * Value.of(np.asarray(multipliers << exponents.clip(0))) + 2**30
    high = (product < 0).where(product - (2**31 - 1), product) / 2**31
    return shifted(high, Value.of(np.asarray(np.int64(1) << (-exponents).clip(0, 31)))).astype("int32")


def saturated(x: Value) -> Value:
    return x.clip(LOWEST, ONE)


def sigmoid(x: Value) -> Value:
    y = _looked_up(_sigmoid_table(), x)
    return (x < 0).where(ONE - y, y)


def tanh(x: Value, bits: int) -> Value:
    """`x` has this many bits before the point."""
    if not 0 <= bits <= MAX_INTEGER_BITS:
        raise ModelError("has a cell state whose scale is out of range")
    return _looked_up(_tanh_table(bits), x) * elementwise("Sign", x)


def _looked_up(table: Array, x: Value) -> Value:
    return op("Gather", Value.of(table, name="activation"), elementwise("Abs", x)).astype("int32")


def _number(value: float, bits: int = 0) -> int:
    return round(math.ldexp(value, FRACTION - bits))


def _times(a: Array | int, b: Array | int) -> Array:
    return np.asarray(a * b + 2 ** (FRACTION - 1) >> FRACTION)


def _halved(x: Array, count: int) -> Array:
    return np.asarray(np.sign(x) * (np.abs(x) + 2 ** (count - 1) >> count))


def _exp_of_negatives(bits: int) -> Array:
    """For each magnitude. A series gives the part within a quarter, and each higher bit is one more factor."""
    x, point = -np.arange(-LOWEST + 1), FRACTION - bits
    quarter = 1 << point - 2
    near = (x & quarter - 1) - quarter
    t = (near << bits) + _number(1 / 8)
    square = _times(t, t)
    higher = _halved(_times(_halved(_times(square, square), 2) + _times(square, t), _number(1 / 3)) + square, 1)
    centre = _number(math.exp(-1 / 8))
    y = np.minimum(centre + _times(centre, t + higher), ONE)
    for power in range(-2, min(bits, 5)):
        y = np.where(near - x >> point + power & 1, _times(y, _number(math.exp(-(2.0**power)))), y)
    return np.where(x < -32 << point, 0, y)


def _two_over_one_plus(x: Array) -> Array:
    """By Newton's method, with two bits before the point."""
    half = x + ONE + 1 >> 1
    y = _number(48 / 17, 2) + _times(half, _number(-32 / 17, 2))
    for _ in range(NEWTON_STEPS):
        y = y + (_times(y, _number(1, 2) - _times(half, y)) << 2)
    return y


@cache
def _sigmoid_table() -> Array:
    table: Array = np.minimum(_two_over_one_plus(_exp_of_negatives(GATE_BITS)) << 1, ONE).astype(np.int16)
    table[0] = _number(1 / 2)
    return table


@cache
def _tanh_table(bits: int) -> Array:
    table: Array = np.minimum(_two_over_one_plus(_exp_of_negatives(bits + 1)) - _number(1, 2) << 2, ONE)
    return table.astype(np.int16)
