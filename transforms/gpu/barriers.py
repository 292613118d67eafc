"""Removes each barrier that no two threads need, since they touch nothing in common on its two sides.

    memref.store %0, %tile[%thread] {glow.owners = 0}; gpu.barrier; memref.load %tile[%thread] {glow.owners = 0}
becomes
    memref.store %0, %tile[%thread] {glow.owners = 0}; memref.load %tile[%thread] {glow.owners = 0}
"""

from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue

from glow.analysis.aliasing import VIEWS, may_overlap, root_of
from glow.dialects.attributes import get
from glow.dialects.extensions.nvgpu import COPY, LOAD_MATRICES, WAIT
from glow.dialects.gpu_schedule import OWNERS_ATTRIBUTE
from glow.dialects.index import is_nonnegative
from glow.dialects.rewriting import READS, ops_in, replace
from glow.dialects.shapes import loop_ranges
from glow.dialects.types import is_memref
from glow.transforms.base import transformation

_NO_ACCESS = (*VIEWS, "memref.dim")


@dataclass(frozen=True)
class _Access:
    buffer: SSAValue
    writes: bool
    owners: int | None

    def races_with(self, other: "_Access") -> bool:
        has_same_owners = self.owners is not None and self.owners == other.owners
        return (self.writes or other.writes) and not has_same_owners and may_overlap(self.buffer, other.buffer)


@transformation("glow.eliminate_barriers", on="gpu.launch", consumes=False)
def eliminate_barriers(launch: Operation) -> None:
    """Where either of two would do, the one in fewer loops stays, and else the later one."""
    targets = {root_of(op.operands[0]) for op in ops_in(launch) if op.name == COPY}
    for barrier in sorted((op for op in ops_in(launch) if op.name == "gpu.barrier"), key=_depth, reverse=True):
        before, after = (_Walk(forwards, targets).away_from(barrier, launch) for forwards in (False, True))
        if not any(first.races_with(second) for first in before for second in after):
            replace(barrier)


def _depth(op: Operation | None) -> int:
    return 0 if op is None else 1 + _depth(op.parent_op())


class _Walk:
    """Collects the accesses that a thread can reach in one direction without passing a barrier."""

    def __init__(self, forwards: bool, targets: set[SSAValue]) -> None:
        """`targets` are the buffers of the asynchronous copies."""
        self.forwards, self.targets = forwards, targets
        self.found: set[_Access] = set()

    def away_from(self, op: Operation, launch: Operation) -> set[_Access]:
        while op is not launch and self._gets_through(self._following(op)):
            parent = op.parent_op()
            assert parent is not None
            if parent.name != "scf.if" and parent is not launch:
                for region in parent.regions:
                    self._gets_through(self._entry(region.block))
            op = parent
        return self.found

    def _following(self, op: Operation) -> Operation | None:
        return op.next_op if self.forwards else op.prev_op

    def _entry(self, block: Block) -> Operation | None:
        return block.first_op if self.forwards else block.last_op

    def _gets_through(self, op: Operation | None) -> bool:
        """From this op to the end of its block."""
        while op is not None:
            if op.name == "gpu.barrier":
                return False
            self.found.update(self._accesses(op))
            passable = [self._gets_through(self._entry(block)) for region in op.regions for block in region.blocks]
            if not all(passable) and _always_runs(op):
                return False
            op = self._following(op)
        return True

    def _accesses(self, op: Operation) -> list[_Access]:
        """A copy may write at once, so it must wait for earlier accesses. Later ones need only follow its wait."""
        buffers = [root_of(operand) for operand in op.operands if is_memref(operand.type) and op.name not in _NO_ACCESS]
        if op.name == COPY:
            target, source = buffers
            return [_Access(source, False, None), *([_Access(target, True, None)] if self.forwards else [])]
        if op.name == WAIT and not self.forwards:
            return [_Access(target, True, None) for target in self.targets]
        return [_Access(x, op.name not in (*READS, LOAD_MATRICES), get(op, OWNERS_ATTRIBUTE)) for x in buffers]


def _always_runs(op: Operation) -> bool:
    return op.name == "scf.for" and all(is_nonnegative(stop - start - 1) for start, stop, _ in loop_ranges(op))
