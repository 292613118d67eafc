"""Reads a tensor between its elements.

Interpolation is separable, so each axis gets a table of the neighbours to read and of their weights. The tables are
small beside the result, because all channels share them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from glow.dialects.index import Dim
from glow.operators.scalars import INT64, Scalar
from glow.operators.tensor import Tensor, elementwise, generate, reduce_axes

FAR = 2.0**31
"""Coordinates are limited to this before they become integers, since converting one out of range is undefined."""


@dataclass(frozen=True)
class Filter:
    radius: int
    weight: Callable[[Scalar], Scalar]
    """Of a neighbour at a distance, which is not negative."""


LINEAR = Filter(1, lambda distance: (1 - distance).maximum(0))


def cubic(a: float) -> Filter:
    """Keys's cubic convolution, in factors so that the weights at whole distances are exactly 0."""

    def weight(d: Scalar) -> Scalar:
        outer = (d < 2).where(a * (d - 1) * (d - 2) * (d - 2), 0)
        return (d <= 1).where((d - 1) * (((a + 2) * d - 1) * d - 1), outer)

    return Filter(2, weight)


def to_integer(x: Scalar) -> Scalar:
    """Rounds towards zero. NaN counts as very negative."""
    return (x > -FAR).where((x < FAR).where(x, FAR), -FAR).astype(INT64)


def clamped(positions: Tensor, size: Dim) -> Tensor:
    """Whole positions as indices, with those outside an axis moved to its ends."""
    return elementwise(lambda position: to_integer(position).minimum(size - 1).maximum(0), positions)


@dataclass(frozen=True)
class Taps:
    """The neighbours of some coordinates along one axis. Both tables are (neighbour, *coordinates)."""

    positions: Tensor
    """Whole numbers, which may lie outside the axis."""
    weights: Tensor

    @staticmethod
    def around(coordinates: Tensor, filter: Filter, radius: Dim = 0, squeeze: float | Scalar = 1) -> Taps:
        """With a larger `radius`, distances are multiplied by `squeeze` to fit the filter."""
        radius = radius or filter.radius

        def position(tap: Dim, *i: Dim) -> Scalar:
            return coordinates[i].math("floor") + (tap - radius + 1)

        positions = generate([2 * radius, *coordinates.shape], position)
        return Taps(positions, elementwise(lambda p, c: filter.weight(abs(p - c) * squeeze), positions, coordinates))

    @property
    def count(self) -> Dim:
        return self.weights.shape[0]

    def only(self, kept: Tensor) -> Taps:
        return replace(self, weights=kept.where(self.weights, 0))

    def within(self, size: Dim) -> Taps:
        """Reads zeros outside the axis."""
        return self.only(elementwise(lambda p: (p >= 0) & (p < size), self.positions))

    def normalized(self) -> Taps:
        total = reduce_axes(self.weights, [0])
        return replace(self, weights=self.weights / total.equals(0).where(1, total))


def weighted(element: Scalar, weights: Sequence[Scalar]) -> Scalar:
    """A neighbour without weight adds nothing, even if it is infinite."""
    weight, *others = weights
    for other in others:
        weight *= other
    return weight.equals(0).where(0, element * weight)


def real(x: Tensor) -> Tensor:
    """In a type that can be interpolated."""
    return x if x.is_float else x.astype("float32" if x.dtype.itemsize < 4 else "float64")
