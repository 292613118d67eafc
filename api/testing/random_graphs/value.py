"""A tensor of a random graph: its elements in each run, and how far a correct implementation may be from them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from glow.support.arrays import Array

Shape = list[Any]
"""Each size is an int, or a pair with its value in each run."""


@dataclass(frozen=True)
class Estimate:
    """The elements of a tensor in one run. The other two arrays have the same shape, and are of float64."""

    array: Array
    error: Array
    """0 where every correct implementation gives the same bits, and infinite where any result is right."""
    terms: Array
    """The sum of the magnitudes of an element's terms, to which its rounding errors are in proportion."""

    @staticmethod
    def exact(array: Array) -> Estimate:
        return Estimate(array, np.zeros(array.shape), magnitudes(array))

    def check(self, actual: Array, subject: str, slack: float = 1) -> None:
        """Raises an AssertionError that names the first element that is wrong."""
        assert (actual.dtype, actual.shape) == (self.array.dtype, self.array.shape), subject
        expected, got = self.array.astype(np.float64), actual.astype(np.float64)
        with np.errstate(invalid="ignore"):
            is_near = (np.abs(got - expected) <= slack * self.error) & (self.error > 0)
        is_same = (actual == self.array) | (np.isnan(got) & np.isnan(expected))
        wrong = np.argwhere(~(is_same | is_near | np.isinf(self.error)))
        if len(wrong):
            place = tuple(wrong[0].tolist())
            difference = f"{actual[place]}, not {self.array[place]} within {slack * self.error[place]:.1e}"
            raise AssertionError(f"{subject}: {len(wrong)} of {actual.size} are wrong; at {place} it is {difference}")


def magnitudes(array: Array) -> Array:
    """With 0 for NaN, which a result either has or has not, whatever the rounding."""
    return np.asarray(np.nan_to_num(np.abs(array.astype(np.float64)), nan=0, posinf=np.inf))


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    runs: tuple[Estimate, ...]

    @staticmethod
    def exact(name: str, arrays: tuple[Array, ...]) -> Value:
        return Value(name, tuple(map(Estimate.exact, arrays)))

    @property
    def arrays(self) -> tuple[Array, ...]:
        return tuple(run.array for run in self.runs)

    @property
    def dtype(self) -> str:
        return self.arrays[0].dtype.name

    @property
    def shape(self) -> Shape:
        """A size that differs between the runs is a pair."""
        return [a if a == b else (a, b) for a, b in zip(*(array.shape for array in self.arrays))]

    @property
    def rank(self) -> int:
        return self.arrays[0].ndim

    @property
    def is_exact(self) -> bool:
        return not any(run.error.any() for run in self.runs)

    @property
    def is_finite(self) -> bool:
        return all(np.isfinite(array).all() for array in self.arrays)

    def least(self, axis: int) -> int:
        return int(min(array.shape[axis] for array in self.arrays))

    def within(self, low: float, high: float) -> bool:
        """Apart from NaN."""
        return not any(((array < low) | (array > high)).any() for array in map(np.float64, self.arrays))
