"""Cuts a contraction into tiles that fit the scratchpad.

Its loops fall into three groups, which make it a matrix product: M reaches the data and the result, K the data and the
weights, and N the weights and the result. For a convolution, K is the channels and the window, so the DMA engine's
strides do the work of im2col.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from glow_systolic.isa import ARRAY_SIZE, SCALING_BYTES, SUM_BYTES
from glow_systolic.simulator import LINE_BYTES

ALIGNMENT = LINE_BYTES
"""Two buffers in one line would wait for each other."""
LIMITS = tuple(ARRAY_SIZE * factor for factor in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48))
"""The sizes of a tile that are tried along each of M, K and N."""

Extents = Mapping[int, int]
"""By the number of each loop of a group, from the outermost in."""
Box = Mapping[int, range]


def aligned(size: int) -> int:
    return math.ceil(size / ALIGNMENT) * ALIGNMENT


@dataclass(frozen=True)
class Tile:
    m: int
    k: int
    n: int

    def buffers(self) -> dict[str, int]:
        """The bytes of each."""
        m, k, n = self.m, self.k, self.n
        sizes = {
            "data": m * k,
            "weights": k * n,
            "sums": SUM_BYTES * m * n,
            "codes": m * n,
            "scaling": SCALING_BYTES * n,
        }
        return {name: aligned(size) for name, size in sizes.items()}

    def footprint(self, copies: int) -> int:
        """With two copies of each buffer, the DMA engine can work on one while the array has the other."""
        return copies * sum(self.buffers().values())


def boxes(extents: Extents, limit: int) -> list[Box]:
    """Each has at most `limit` points, and the first has the most. The inner loops stay whole while they can."""
    parts: list[list[range]] = []
    for extent in reversed(list(extents.values())):
        step = math.ceil(extent / math.ceil(extent / limit))
        parts.insert(0, [range(start, min(start + step, extent)) for start in range(0, extent, step)])
        limit //= step
    return [dict(zip(extents, ranges)) for ranges in itertools.product(*parts)]


def points(box: Box) -> int:
    return math.prod(map(len, box.values()))


@dataclass(frozen=True)
class Tiling:
    rows: Sequence[Box]
    depth: Sequence[Box]
    columns: Sequence[Box]

    @property
    def tile(self) -> Tile:
        return Tile(points(self.rows[0]), points(self.depth[0]), points(self.columns[0]))


def tilings(rows: Extents, depth: Extents, columns: Extents) -> Iterator[Tiling]:
    cuts = ({points((cut := boxes(group, limit))[0]): cut for limit in LIMITS} for group in (rows, depth, columns))
    return itertools.starmap(Tiling, itertools.product(*(cut.values() for cut in cuts)))
