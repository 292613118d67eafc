from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation

from glow.analysis.dependences import MemoryAccess, accesses_in, dependences, may_conflict
from glow.analysis.overlap import Overlap
from glow.dialects.affine_values import Range, counter_of
from glow.dialects.branches import splice
from glow.dialects.remarks import remark
from glow.dialects.rewriting import replace
from glow.passes.base import FunctionPass
from glow.transforms.base import Refused, require


@dataclass(frozen=True)
class AffineLoopFusion(FunctionPass):
    """Joins two `affine.for` loops that use the same buffer, and then the loops inside them, as deep as is legal.

    With `mode=producer` the first must write the buffer, and with `mode=sibling` only read it. Loops stay apart if
    their bounds differ, if they have results, or if fusing could reorder two accesses to one element. Nothing is
    computed twice, so `maximal` changes nothing. `affine-scalrep` then removes the buffers that are no longer needed.

        affine.for %i = 0 to 8 { affine.store %0, %t[%i] }
        affine.for %j = 0 to 8 { %1 = affine.load %t[%j] }
    becomes
        affine.for %j = 0 to 8 { affine.store %0, %t[%j]; %1 = affine.load %t[%j] }
    """

    name = "affine-loop-fusion"

    mode: Literal["greedy", "producer", "sibling"] = "greedy"
    maximal: bool = False

    def run(self, function: FuncOp) -> None:
        overlap = Overlap(function)
        for block in function.body.blocks:
            self._fuse_in(block, overlap)

    def _fuse_in(self, block: Block, overlap: Overlap) -> None:
        for loop in [op for op in reversed(block.ops) if op.name == "affine.for"]:
            try:
                self._sink(loop, overlap)
            except Refused as reason:
                remark(loop, f"is not fused into the next loop that uses its buffers: {reason}")
        for op in block.ops:
            for inner in (inner for region in op.regions for inner in region.blocks):
                self._fuse_in(inner, overlap)

    def _sink(self, loop: Operation, overlap: Overlap) -> None:
        """Moves the loop's body into the first later loop that suits it, if it can pass all the ops in between."""
        own, later = accesses_in(loop), loop.next_op
        obstacle = None
        while own is not None and later is not None and (theirs := accesses_in(later)) is not None:
            if later.name == "affine.for" and self._share_a_buffer(own, theirs):
                obstacle = _obstacle(loop, later, own, theirs, overlap)
                if obstacle is None:
                    assert later.regions[0].block.first_op is not None
                    splice(loop.regions[0].block, [counter_of(later)], later.regions[0].block.first_op)
                    return replace(loop)
            if may_conflict(own, theirs, overlap):
                break
            later = later.next_op
        return require(obstacle is None, obstacle or "")

    def _share_a_buffer(self, firsts: Sequence[MemoryAccess], seconds: Sequence[MemoryAccess]) -> bool:
        written = {access.buffer for access in firsts if access.writes}
        shared = {access.buffer for access in firsts} & {access.buffer for access in seconds}
        return bool({"greedy": shared, "producer": shared & written, "sibling": shared - written}[self.mode])


def _obstacle(
    first: Operation, second: Operation, own: Sequence[MemoryAccess], theirs: Sequence[MemoryAccess], overlap: Overlap
) -> str | None:
    if first.results or second.results:
        return "one of them has results"
    if Range.of(first) != Range.of(second):
        return "their bounds differ"
    if any(x.is_possible(-x.distance(first, second) - 1) for x in dependences(own, theirs, overlap)):
        return "that could reorder two accesses to one element"
    return None
