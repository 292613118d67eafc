"""The arithmetic of Winograd's minimal filtering, F(m x m, 3 x 3), built by the Toom-Cook construction."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyfromroots, polyval
from xdsl.ir import SSAValue

from glow.dialects.emitter import CONTRACT, Emitter, Values
from glow.dialects.index import Dim
from glow.dialects.weights import Deferred
from glow.support.arrays import Array

TAPS = 3
PAIRS = {2: (1.0,), 4: (0.625, 1.5)}
"""By tile size. The interpolation points are 0, plus and minus each of these, and infinity.

For tiles of 4, the usual 1 and 2 would give over three times the rounding error.
"""
KERNELS_AT_ONCE = 8192
"""Weights are transformed in f64, in parts that fit the cache."""


@dataclass(frozen=True)
class Transform:
    size: int
    """The side of a tile of outputs."""

    @property
    def points(self) -> int:
        return self.size + TAPS - 1

    @property
    def _roots(self) -> list[float]:
        return [0.0, *(sign * point for point in PAIRS[self.size] for sign in (1, -1))]

    def _basis(self) -> list[Array]:
        """For each point, the coefficients of the polynomial that is 0 at all the other finite ones."""
        others = [[root for root in self._roots if root != point] for point in (*self._roots, None)]
        return [polyfromroots(roots) for roots in others]

    def of_weights(self, weights: Array) -> Deferred:
        """From [filters, channels, 3, 3] to [points, points, channels, filters]."""
        rows = [root ** np.arange(TAPS) / polyval(root, basis) for root, basis in zip(self._roots, self._basis())]
        matrix = np.array([*rows, np.eye(TAPS)[-1]])
        both_ways = np.kron(matrix, matrix)
        filters, channels = weights.shape[:2]
        step = max(1, KERNELS_AT_ONCE // filters)

        def write(out: Array) -> None:
            for start in range(0, channels, step):
                taps = weights[:, start : start + step].transpose(2, 3, 1, 0).astype(np.float64, order="C")
                transformed = both_ways @ taps.reshape(TAPS**2, -1)
                out[:, :, start : start + step] = transformed.reshape(self.points, self.points, -1, filters)

        return Deferred((self.points, self.points, channels, filters), weights.dtype, write)

    def of_input(self, emit: Emitter, patch: Sequence[Values], row: Dim, column: Dim) -> SSAValue:
        """One element of a transformed patch."""

        def line(values: Values) -> Values:
            # Opposite points share their even terms, and their odd terms but for the sign.
            halves = [[list(zip(basis[first::2], values[first::2])) for first in (0, 1)] for basis in self._basis()]
            return [_signed_sum(emit, half) for half in halves]

        return _both_ways(emit, line, patch, row, column)

    def of_output(self, emit: Emitter, patch: Sequence[Values], row: Dim, column: Dim) -> SSAValue:
        """One element of a tile of outputs, from the patch of products."""

        def line(values: Values) -> Values:
            first, *middle, last = values
            results = []
            for power in range(self.size):
                name = "arith.subf" if power % 2 else "arith.addf"
                pairs = (emit.pure(name, pair) for pair in zip(middle[::2], middle[1::2]))
                ends = [(float(power == 0), first), (float(power == self.size - 1), last)]
                results.append(_weighted_sum(emit, [*zip((p**power for p in PAIRS[self.size]), pairs), *ends]))
            return results

        return _both_ways(emit, line, patch, row, column)


Terms = Sequence[tuple[float, SSAValue]]


def _fusible(emit: Emitter, name: str, *operands: SSAValue) -> SSAValue:
    return emit.pure(name, operands, fastmath=CONTRACT)


def _weighted_sum(emit: Emitter, terms: Terms) -> SSAValue:
    scaled = [x if w == 1 else _fusible(emit, "arith.mulf", x, emit.constant(float(w), x.type)) for w, x in terms if w]
    return functools.reduce(lambda total, term: _fusible(emit, "arith.addf", total, term), reversed(scaled))


def _signed_sum(emit: Emitter, halves: Sequence[Terms]) -> SSAValue:
    """The sum of even and odd terms. The odd ones are summed with their last weight positive."""
    even, odd = ([(weight, value) for weight, value in half if weight] for half in halves)
    if not (even and odd):
        return _weighted_sum(emit, even or odd)
    sign = 1 if odd[-1][0] > 0 else -1
    parts = [_weighted_sum(emit, even), _weighted_sum(emit, [(sign * weight, value) for weight, value in odd])]
    return _fusible(emit, "arith.addf" if sign > 0 else "arith.subf", *parts)


def _both_ways(
    emit: Emitter, line: Callable[[Values], Values], patch: Sequence[Values], row: Dim, column: Dim
) -> SSAValue:
    """Transforms the columns and picks a row, then transforms that and picks an element."""

    def pick(values: Values, position: Dim) -> SSAValue:
        picked = values[0]
        for candidate, value in enumerate(values[1:], 1):
            picked = emit.select(emit.compare("eq", *emit.indices((position, candidate))), value, picked)
        return picked

    return pick(line([pick(line(values), row) for values in zip(*patch)]), column)
