from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from glow.analysis.dependences import MemoryAccess, accesses_in, dependences, equal
from glow.analysis.overlap import Overlap
from glow.dialects.affine_values import Range, counter_of, open_affine_for, set_range, values_in
from glow.dialects.emitter import Emitter
from glow.dialects.index import symbol
from glow.dialects.remarks import remark
from glow.dialects.types import element_bytes, rank
from glow.passes.base import FunctionPass
from glow.support.errors import PipelineError
from glow.transforms.base import Refused, require
from glow.transforms.editing import is_defined_in

DEFAULT_SIZE = 4
"""Upstream's, for the loops that `tile-sizes` leaves out."""


@dataclass(frozen=True)
class AffineLoopTile(FunctionPass):
    """Tiles each outermost nest of `affine.for` loops that hold nothing but each other.

    `tile-size` is for all loops, and `tile-sizes` for each in turn. With neither, the tiles of all buffers together fit
    in `cache-size` KiB. A nest stays if tiling could reorder two accesses to one element, if it has other effects or
    results, or if the bounds of one loop depend on another.

        affine.for %i = 0 to 100 { ... }
    becomes
        affine.for %t = 0 to 100 step 32 { affine.for %i = %t to min(%t + 32, 100) { ... } }
    """

    name = "affine-loop-tile"

    tile_size: int = 0
    tile_sizes: tuple[int, ...] = ()
    cache_size: int = 512

    def run(self, function: FuncOp) -> None:
        if self.tile_size < 0 or min((*self.tile_sizes, self.cache_size)) < 1:
            raise PipelineError(f"{self.name} needs sizes that are positive")
        overlap = Overlap(function)
        for loop in [op for block in function.body.blocks for op in block.ops if op.name == "affine.for"]:
            nest = _perfect_nest(loop)
            try:
                accesses = _require_permutable(nest, overlap)
            except Refused as reason:
                remark(loop, f"is not tiled: {reason}")
            else:
                _tile(nest, self._sizes(len(nest), accesses))

    def _sizes(self, depth: int, accesses: Sequence[MemoryAccess]) -> list[int]:
        if self.tile_size:
            return [self.tile_size] * depth
        if self.tile_sizes:
            return [*self.tile_sizes, *[DEFAULT_SIZE] * depth][:depth]
        types = [buffer.type for buffer in {access.buffer for access in accesses}]

        def tile_bytes(size: int) -> int:
            return max(sum(element_bytes(type) * size ** min(rank(type), depth) for type in types), size)

        size = 1
        while tile_bytes(2 * size) <= 1024 * self.cache_size:
            size *= 2
        return [size] * depth


def _perfect_nest(loop: Operation) -> list[Operation]:
    first, *others = loop.regions[0].block.ops
    return [loop, *_perfect_nest(first)] if first.name == "affine.for" and len(others) == 1 else [loop]


def _require_permutable(nest: Sequence[Operation], overlap: Overlap) -> list[MemoryAccess]:
    """The loops may run in any order if no dependence goes forward in one of them and backward in a later one."""
    require(not any(loop.results for loop in nest), "it has results")
    for bounds in map(Range.of, nest):
        require(bounds.is_affine, "its bounds are not affine")
        inputs = values_in([*bounds.starts, *bounds.stops])
        require(not any(is_defined_in(x, nest[0]) for x in inputs), "the bounds of one loop depend on another")
    accesses = accesses_in(nest[0])
    require(accesses is not None, "it holds an op whose effects are not known")
    assert accesses is not None
    for dependence in dependences(accesses, accesses, overlap, nest[0]):
        distances = [dependence.distance(loop, loop) for loop in nest]
        for outer, inner in combinations(range(len(nest)), 2):
            same = [fact for distance in distances[:outer] for fact in equal(distance)]
            is_reversed = dependence.is_possible(*same, distances[outer] - 1, -distances[inner] - 1)
            require(not is_reversed, "that could reorder two accesses to one element")
    return accesses


def _tile(nest: Sequence[Operation], sizes: Sequence[int]) -> None:
    emit = Emitter.at(nest[0])
    for loop, size in zip(nest, sizes):
        bounds = Range.of(loop)
        size = min(size, bounds.trips or size)
        tiles, emit = open_affine_for(emit, Range(bounds.starts, bounds.stops, size * bounds.step))
        start = symbol(counter_of(tiles))
        is_whole = bounds.trips is not None and bounds.trips % size == 0
        stops = (start + size * bounds.step, *(() if is_whole else bounds.stops))
        set_range(loop, Range((start,), stops, bounds.step))
    nest[0].detach()
    emit.insert(nest[0])
