"""Finds the tiles on which Winograd's algorithm would change more than the last bits of an output.

The transforms mix all the pixels of a tile, so each output gets a rounding error in proportion to the largest of them.
That is harmless where the output's own terms are about as large. It is not next to a NaN, a huge value or a hole of
zeros, and such a tile is computed directly.

Each pixel gets two sizes, both sums over its channels of the magnitude times a factor. The upper size has the largest
weights that any filter gives a channel, and bounds the error. The lower size has the smallest, and bounds the terms.
A tile passes if the lower sizes under each of its windows, without the largest, add up to its largest upper size. The
error then stays near 2e-6 of an output's own terms. On photographs, 1 in 2,000 of ResNet-50's tiles does not pass.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np
from xdsl.ir import SSAValue

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, Shape, as_loop
from glow.dialects.schedule import Schedule
from glow.dialects.shapes import shape_of
from glow.dialects.structured import Access, Tracer
from glow.dialects.types import F32, I1
from glow.passes.linalg.winograd import TAPS, Transform
from glow.support.arrays import Array
from glow.transforms.rebuilding import started_from

UPPER, LOWER = 0, 1
LARGEST_PIXEL, LARGEST_WEIGHT = 2.0**60, 2.0**20
SMALLEST_UPPER_FACTOR, SMALLEST_FILTER = 2.0**-20, 2.0**-100
"""Within these four limits, no transform overflows or underflows."""
TAP_RANGE = 4096
"""By chance, the smallest of a channel's weights is about this much smaller than its smallest kernel."""
FACTOR_RANGE = 64
"""The most by which the upper factors may outweigh the lower ones. Trained filters have 10 to 30."""
COARSE_MANTISSA = np.uint32(2**20 - 1)
"""Weights without these bits, such as small integers, often give exact sums, which the transforms would spoil."""


@dataclass(frozen=True)
class Guard:
    factors: Array
    """The upper and the lower factor of each channel."""

    @staticmethod
    def of(weights: Array) -> Guard | None:
        """None for weights that are sparse, extreme, coarse or of one sign, which are best multiplied directly."""
        magnitudes = np.abs(weights).reshape(*weights.shape[:2], -1)
        scales = magnitudes.max((1, 2))
        is_live = scales != 0
        if not (is_live.any() and scales[is_live].min() >= SMALLEST_FILTER and scales.max() <= LARGEST_WEIGHT):
            return None
        has_both_signs = (weights.max((1, 2, 3)) > 0) & (weights.min((1, 2, 3)) < 0)
        if not has_both_signs[is_live].all() or not (weights.view(np.uint32) & COARSE_MANTISSA).any():
            return None
        kernels = magnitudes.max(2)[is_live] / scales[is_live, None]
        taps = magnitudes.min(2)[is_live] / scales[is_live, None]
        upper = np.maximum(kernels.max(0), SMALLEST_UPPER_FACTOR)
        lower = np.minimum(kernels.min(0), TAP_RANGE * taps.min(0))
        if upper.sum() > FACTOR_RANGE * lower.sum():
            return None
        return Guard(np.stack([upper, lower * (upper.sum() / lower.sum())]).astype(np.float32))

    def direct_tiles(
        self, emit: Emitter, image: SSAValue, transform: Transform, tiles: Shape, outputs: Shape, lanes: int
    ) -> SSAValue:
        """A flag for each tile of a padded NHWC image. `outputs` are the height and width without the overhang."""
        sizes = self._pixel_sizes(emit, image, lanes)
        limits = _smallest_windows(emit, sizes, transform.size, tiles, outputs)
        return _exceeds(emit, sizes, limits, transform)

    def _pixel_sizes(self, emit: Emitter, image: SSAValue, lanes: int) -> SSAValue:
        batch, height, width, channels = shape_of(image)
        factors = shaped.constant_tensor(emit, self.factors, F32, "channel_factors")
        shape = (batch, height, len(self.factors), width)
        tracer = Tracer(emit, shape, [channels])
        n, y, which, x, c = tracer.point
        body = tracer.body
        magnitude = body.pure("math.absf", [tracer.read(Access(image, (n, y, x, c)))])
        term = body.pure("arith.mulf", [magnitude, tracer.read(Access(factors, (which, c)))])
        total = body.pure("arith.addf", [tracer.accumulator(F32), term])
        op = tracer.finish([Access(started_from(emit, shape, 0, F32), tracer.point[:-1])], [total])
        # Both sizes of a pixel share its loads.
        rows = (_position(which),)
        Schedule(_position(c), lanes, row_loops=rows, rows=len(self.factors), parallel=True).attach(op)
        return op.results[0]


def _position(variable: Dim) -> int:
    position = as_loop(variable)
    assert position is not None
    return position


def _smallest_windows(emit: Emitter, sizes: SSAValue, side: int, tiles: Shape, outputs: Shape) -> SSAValue:
    """For each tile, the least that the lower sizes of one of its windows add up to.

    A window's largest pixel does not count, since one pixel may meet nothing but small weights.
    """
    tracer = Tracer(emit, tiles, (side, side))
    n, y, x, i, j = tracer.point
    body, row, column = tracer.body, y * side + i, x * side + j
    pixels = [tracer.read(Access(sizes, (n, row + a, LOWER, column + b))) for b in range(TAPS) for a in range(TAPS)]
    total = functools.reduce(lambda a, b: body.pure("arith.addf", [a, b]), pixels)
    largest = functools.reduce(lambda a, b: body.select(body.compare("ogt", a, b), a, b), pixels)
    rest, least = body.pure("arith.subf", [total, largest]), tracer.accumulator(F32)
    counts = body.compare("olt", rest, least)
    for position, limit in zip((row, column), outputs):
        if limit % side:
            counts = body.pure("arith.andi", [counts, body.compare("ult", *body.indices((position, limit)))])
    start = started_from(emit, tiles, LARGEST_PIXEL, F32)
    op = tracer.finish([Access(start, (n, y, x))], [body.select(counts, rest, least)])
    Schedule(unrolled_loops=(_position(j),)).attach(op)
    return op.results[0]


def _exceeds(emit: Emitter, sizes: SSAValue, limits: SSAValue, transform: Transform) -> SSAValue:
    """For each tile, whether the upper size of one of its pixels is NaN or above the tile's limit."""
    tiles, side = shape_of(limits), transform.size
    tracer = Tracer(emit, tiles, (transform.points, transform.points))
    n, y, x, a, b = tracer.point
    size = tracer.read(Access(sizes, (n, y * side + a, UPPER, x * side + b)))
    is_above = tracer.body.compare("ugt", size, tracer.read(Access(limits, (n, y, x))))
    found = tracer.body.pure("arith.ori", [tracer.accumulator(I1), is_above])
    op = tracer.finish([Access(started_from(emit, tiles, 0, I1), (n, y, x))], [found])
    Schedule(unrolled_loops=(_position(b),)).attach(op)
    return op.results[0]
