"""Axes of a tensor, which may be run-time values.

An operator does not ask which axes it was given. It spreads its arguments over all the axes, with a neutral value for
the others, and treats every axis alike. With constant axes each choice is made at compile time, and nothing is left of
this in the IR.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from glow.dialects.index import Dim, Shape
from glow.operators.sizes import if_equal, if_negative, require_at_least, require_equal
from glow.support.errors import ModelError


@dataclass(frozen=True)
class Axes:
    positions: Shape
    """Counted from the front."""
    rank: int

    @staticmethod
    def of(axes: Iterable[Dim], rank: int) -> Axes:
        """Checks the axes, of which negative ones count from the back."""
        positions = []
        for axis in axes:
            message = f"has axis {axis}, which is" if isinstance(axis, int) else "has an axis that is"
            for a, b in ((axis, -rank), (rank - 1, axis)):
                require_at_least(a, b, f"{message} out of range for rank {rank}")
            positions.append(if_negative(axis, axis + rank, axis))
        return Axes(tuple(positions), rank)

    def distinct(self) -> Axes:
        """The same axes, of which none may come twice."""
        require_equal(sum(self.either(1, 0)), len(self.positions), "has axes that repeat")
        return self

    def spread(self, values: Sequence[Dim], default: Dim) -> Shape:
        """For every axis of the tensor, the value that goes with it, or `default` if it is not one of these."""
        if len(values) != len(self.positions):
            raise ModelError(f"has {len(values)} values for {len(self.positions)} axes")
        result = [default] * self.rank
        for position, value in zip(self.positions, values):
            result = [if_equal(position, axis, value, old) for axis, old in enumerate(result)]
        return tuple(result)

    def either(self, chosen: Dim | Shape, otherwise: Dim | Shape) -> Shape:
        """For every axis of the tensor, `chosen` if it is one of these. A shape gives each axis its own value."""
        flags = self.spread([1] * len(self.positions), 0)
        sides = (side if isinstance(side, tuple) else (side,) * self.rank for side in (otherwise, chosen))
        return tuple(if_equal(flag, 0, a, b) for flag, a, b in zip(flags, *sides))

    def pick(self, dims: Sequence[Dim]) -> Shape:
        """The entries at these axes."""
        result = [dims[-1] for _ in self.positions]
        for axis, dim in enumerate(dims[:-1]):
            result = [if_equal(position, axis, dim, old) for position, old in zip(self.positions, result)]
        return tuple(result)

    def others(self) -> Axes:
        """The remaining axes, in order."""
        unique = Axes(tuple(dict.fromkeys(self.positions)), self.rank).distinct()
        seen = list(accumulate(unique.either(0, 1)))
        count = self.rank - len(unique.positions)
        # The nth of them comes after all the axes by which no more than n of them have been seen.
        return Axes(tuple(sum(if_negative(n - so_far, 0, 1) for so_far in seen) for n in range(count)), self.rank)
