"""What the tensors of the importer and of the exporter share: layouts that cost nothing until they must."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np

from glow.frontends.tflite.model import Quantization, Shape
from glow.support.arrays import Array, DType
from glow.support.dtypes import kind_of
from glow.support.errors import ModelError, UnsupportedError

Stored = TypeVar("Stored")
Value = TypeVar("Value", bound="Deferred[Any]")

MAX_LISTED = 2**16
"""Axes, sizes and the like are read into lists."""


@dataclass(frozen=True, eq=False)
class Deferred(ABC, Generic[Stored]):
    """A tensor whose transposition and dequantization wait until an operator reads it.

    Transpositions therefore cancel, fold into constants, and otherwise come before the dequantization.
    """

    stored: Stored | Array
    order: tuple[int, ...]
    """Axis `i` is axis `order[i]` of what is stored."""
    quantization: Quantization | None = None
    name: str = "constant"

    @property
    @abstractmethod
    def stored_shape(self) -> Shape: ...

    @property
    @abstractmethod
    def dtype(self) -> DType: ...

    @property
    @abstractmethod
    def array(self) -> Array | None: ...

    @abstractmethod
    def unsqueeze(self, *axes: int) -> Self: ...

    @property
    def rank(self) -> int:
        return len(self.order)

    @property
    def shape(self) -> Shape:
        return tuple(self.stored_shape[axis] for axis in self.order)

    @property
    def is_in_place(self) -> bool:
        """Whether its elements are stored in their order. Axes of one element can move without moving any."""
        wide = [axis for axis, size in zip(self.order, self.shape) if size != 1]
        return wide == sorted(wide)

    @property
    def is_float(self) -> bool:
        return kind_of(self.dtype) == "f"

    @property
    def codes(self) -> Self:
        """The integers that a quantized tensor is stored as."""
        return replace(self, quantization=None)

    def with_quantization(self, quantization: Quantization | None) -> Self:
        return replace(self, quantization=quantization)

    def axis(self, axis: int, extra: int = 0) -> int:
        """Counted from the front, in a tensor with `extra` more axes."""
        if not -self.rank - extra <= axis < self.rank + extra:
            raise ModelError(f"has the axis {axis} for a tensor of rank {self.rank}")
        return axis % (self.rank + extra)

    def with_rank(self, *ranks: int) -> Self:
        if self.rank not in ranks:
            raise ModelError(f"has an operand of rank {self.rank}, and needs {' or '.join(map(str, ranks))}")
        return self

    def transpose(self, *order: int) -> Self:
        if sorted(order) != list(range(self.rank)):
            raise ModelError(f"cannot put the axes of a tensor of rank {self.rank} in the order {list(order)}")
        q = self.quantization
        moved = q.along(order.index(q.axis or 0)) if q and order else q
        return replace(self, order=tuple(self.order[axis] for axis in order), quantization=moved)

    def as_stored(self, like: Self | None = None) -> Self:
        """With its axes in the order in which it, or `like`, is stored. Transposing by that one's `order` undoes it."""
        return self.transpose(*map((like or self).order.index, range(self.rank)))

    def ints(self, what: str) -> list[int]:
        if (array := self.array) is None:
            raise UnsupportedError(f"is only supported with constant {what}")
        if kind_of(array.dtype) not in "iu" or array.size > MAX_LISTED:
            raise ModelError(f"needs its {what} to be a few integers")
        return [int(item) for item in array.reshape(-1)]


def aligned(values: Sequence[Value]) -> tuple[list[Value], Sequence[int]]:
    """The operands of an elementwise operator in the layout that one is stored in, and the `order` of its result."""
    rank = max(x.rank for x in values)
    moved = (x for x in values if x.rank == rank and list(x.order) != sorted(x.order))
    leader = next((x for x in moved if not isinstance(x.stored, np.ndarray)), None)
    if leader is None:
        return list(values), range(rank)
    return [x.unsqueeze(*range(rank - x.rank)).as_stored(leader) if x.rank else x for x in values], leader.order
