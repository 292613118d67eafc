"""Cuts a contraction into tiles that fit the scratchpad.

Its loops fall into three groups, which make it a matrix product: M reaches the data and the result, K the data and the
weights, and N the weights and the result. For a convolution, K is the channels and the window, so the DMA engine's
strides do the work of im2col.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from glow_systolic.isa import ARRAY_SIZE, SCALING_BYTES, SUM_BYTES
from glow_systolic.simulator import BUS_BYTES, DMA_LATENCY, LINE_BYTES, multiply_cycles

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


def _steps(extents: Extents, limit: int) -> dict[int, int]:
    """For each loop, its size in a box of at most `limit` points. The inner loops stay whole while they can."""
    steps = {}
    for loop in reversed(list(extents)):
        steps[loop] = math.ceil(extents[loop] / math.ceil(extents[loop] / limit))
        limit //= steps[loop]
    return steps


def boxes(extents: Extents, limit: int) -> Iterator[Box]:
    steps = _steps(extents, limit)
    parts = ([range(x, min(x + steps[loop], end)) for x in range(0, end, steps[loop])] for loop, end in extents.items())
    return (dict(zip(extents, ranges)) for ranges in itertools.product(*parts))


def points(box: Box) -> int:
    return math.prod(map(len, box.values()))


def choose_tile(groups: tuple[Extents, Extents, Extents], scratchpad: int, copies: int) -> tuple[Tile, Tile] | None:
    """The limits that promise the fewest cycles, and the size of the largest tile. None if no tile fits."""

    def cuts(extents: Extents) -> dict[tuple[int, int], int]:
        """By the points of a box and the number of boxes, a limit that gives them."""
        steps = {limit: _steps(extents, limit) for limit in LIMITS}
        counts = {limit: math.prod(math.ceil(extents[x] / step[x]) for x in step) for limit, step in steps.items()}
        return {(math.prod(steps[limit].values()), counts[limit]): limit for limit in LIMITS}

    choices = []
    for choice in itertools.product(*(cuts(extents).items() for extents in groups)):
        (m, rows), (k, depth), (n, columns) = (cut for cut, _ in choice)
        if (tile := Tile(m, k, n)).footprint(copies) <= scratchpad:
            steps = rows * depth * columns
            # Weights that are whole along K stay where they are while the rows go by.
            moved = steps * m * k + (steps if depth > 1 else columns) * k * n + rows * columns * m * n
            dma, array = moved / BUS_BYTES + 2 * steps * DMA_LATENCY, steps * multiply_cycles(m, k, n)
            # What overlaps still takes time for the first tile and the last.
            cycles = max(dma, array) + min(dma, array) / steps if copies > 1 else dma + array
            choices.append((cycles, Tile(*(limit for _, limit in choice)), tile))
    return min(choices, key=lambda choice: choice[0])[1:] if choices else None
