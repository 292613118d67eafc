"""Pack and Unpack, which store small codes as a stream of bits, the least significant first."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np

from glow.dialects.index import Dim, ceildiv, maximum, minimum
from glow.operators.registry import lowers
from glow.operators.scalars import Scalar
from glow.operators.tensor import Tensor, constant, generate, replaced, require_at_least, require_equal
from glow.support.dtypes import bits_of, dtype_numbered
from glow.support.errors import ModelError

WIDE = "uint64"
WIDE_BITS = 64


@dataclass(frozen=True)
class _Grouping:
    """`size` codes are the digits of one number, which takes `bits` bits in the stream."""

    radix: int
    size: int

    @classmethod
    def of(cls, bits: int | None, radix: int | None, size: int | None) -> Self:
        if bits is not None and radix is None and size is None and 1 <= bits <= 8:
            return cls(2**bits, 1)
        if bits is None and radix and size and 2 <= radix <= 256 and 0 < size < WIDE_BITS and radix**size < 2**63:
            return cls(radix, size)
        raise ModelError(
            "needs either bits from 1 to 8, or a radix from 2 to 256 whose group_size-th power is an int64"
        )

    @property
    def bits(self) -> int:
        return int(self.radix**self.size - 1).bit_length()

    def words(self, codes: Dim, word_bits: int) -> Dim:
        return ceildiv(ceildiv(codes, self.size) * self.bits, word_bits)


def _element_or_zero(x: Tensor, i: tuple[Dim, ...], axis: int, position: Dim) -> Scalar:
    """A row continues with zeros past its end."""
    inside = minimum(position, maximum(x.shape[axis] - 1, 0))
    return (Scalar.of(position) < x.shape[axis]).where(x[replaced(i, axis, inside)].astype(WIDE), 0)


def _regrouped(x: Tensor, axis: int, bits: int, count: Dim, new_bits: int) -> Tensor:
    """Reads each row as a stream of `bits`-bit numbers, and cuts that into `count` numbers of `new_bits`."""

    def number(*i: Dim) -> Scalar:
        first, skipped = i[axis] * new_bits // bits, Scalar.of(i[axis] * new_bits % bits, WIDE)
        total = _element_or_zero(x, i, axis, first) >> skipped
        for later in range(1, (bits + new_bits - 2) // bits + 1):
            shift = later * bits - skipped
            total |= (shift < new_bits).where(_element_or_zero(x, i, axis, first + later) << (shift & WIDE_BITS - 1), 0)
        return total & (1 << new_bits) - 1

    return generate(replaced(x.shape, axis, count), number)


@lowers("Pack")
def pack(
    x: Tensor, *, axis: int, bits: int | None, group_size: int | None, output_type: int, radix: int | None
) -> Tensor:
    group, axis, word = _Grouping.of(bits, radix, group_size), x.axis(axis), dtype_numbered(output_type)
    if word not in ("uint8", "uint32"):
        raise ModelError(f"packs into uint8 or uint32, not {word}")

    def number(*i: Dim) -> Scalar:
        digits = [_element_or_zero(x, i, axis, i[axis] * group.size + j) for j in range(group.size)]
        return functools.reduce(lambda total, digit: total * group.radix + digit, reversed(digits))

    numbers = generate(replaced(x.shape, axis, ceildiv(x.shape[axis], group.size)), number)
    return _regrouped(numbers, axis, group.bits, group.words(x.shape[axis], bits_of(word)), bits_of(word)).astype(word)


@lowers("Unpack")
def unpack(
    x: Tensor, count: Tensor, *, axis: int, bits: int | None, group_size: int | None, radix: int | None
) -> Tensor:
    group, axis, (length,) = _Grouping.of(bits, radix, group_size), x.axis(axis), count.reshape(()).dims()
    require_at_least(length, 0, "needs a count that is not negative")
    # This check comes first so that the next cannot overflow.
    mismatch = "has a count that does not fit the number of packed words"
    require_at_least(x.shape[axis] * bits_of(x.dtype) * group.size, length, mismatch)
    require_equal(x.shape[axis], group.words(length, bits_of(x.dtype)), mismatch)
    numbers = _regrouped(x, axis, bits_of(x.dtype), ceildiv(length, group.size), group.bits)
    weights = constant(np.array([group.radix**j for j in range(group.size)], WIDE))

    def code(*i: Dim) -> Scalar:
        number = numbers[replaced(i, axis, i[axis] // group.size)]
        return (number / weights[i[axis] % group.size] % group.radix).astype("uint8")

    return generate(replaced(x.shape, axis, length), code)
