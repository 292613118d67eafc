"""The memory that nests touch."""

from collections.abc import Collection, Iterator, Sequence

from xdsl.ir import Operation, OpResult, SSAValue

from glow.analysis.addresses import element_count, storage_of, trips_of
from glow.analysis.aliasing import VIEWS, root_of
from glow.dialects.affine import identity
from glow.dialects.index import is_nonnegative
from glow.dialects.shapes import Window
from glow.dialects.types import element_bytes
from glow.lowering.to_gpu.nests import gathered_by, reads_of, writes_of
from glow.lowering.to_gpu.oldnest import Nest


def storage_used_by(nests: Sequence[Nest]) -> list[SSAValue]:
    return list(dict.fromkeys(storage_of(array) for nest in nests for array, _ in _uses(nest)))


def bytes_moved(nests: Sequence[Nest], storage: Collection[SSAValue]) -> int:
    """To and from this storage, if caches and shared memory serve every read of an element but the first."""
    moved: dict[tuple[SSAValue, bool], int] = {}
    for nest in nests:
        loops = range(len(nest.root.extents))
        point = identity(len(loops))
        reads = [(x.value, False, x.loops) for x in reads_of(nest, point)]
        writes = [(x.value, True, x.loops) for x in writes_of(nest, point)]
        for array, is_written, moving in (*reads, *writes, *((x, False, set(loops)) for x in gathered_by(nest))):
            if storage_of(array) in storage:
                size = min(element_count(array), trips_of(nest.root, list(moving))) * element_bytes(array.type)
                moved[array, is_written] = max(size, moved.get((array, is_written), 0))
    return sum(moved.values())


def are_independent(first: Sequence[Nest], second: Sequence[Nest]) -> bool:
    """Whether they can run at once, as the border of a pad and its inside can, or the parts of a concatenation."""
    ours, theirs = ([use for nest in nests for use in _uses(nest)] for nests in (first, second))
    return all(_are_apart(a, b) for a, a_writes in ours for b, b_writes in theirs if a_writes or b_writes)


def _uses(nest: Nest) -> Iterator[tuple[SSAValue, bool]]:
    """Each buffer, and whether it is written."""
    point = identity(len(nest.root.extents))
    yield from ((access.value, False) for access in reads_of(nest, point))
    yield from ((array, False) for array in gathered_by(nest))
    yield from ((access.value, True) for access in writes_of(nest, point))


def _are_apart(a: SSAValue, b: SSAValue) -> bool:
    if root_of(a) is not root_of(b):
        return True
    siblings = ((x, y) for x in _subviews(a) for y in _subviews(b) if x.operands[0] is y.operands[0])
    return any(_ends_before(x, y) or _ends_before(y, x) for x, y in siblings)


def _subviews(buffer: SSAValue) -> Iterator[Operation]:
    while isinstance(buffer, OpResult) and buffer.op.name in VIEWS:
        if buffer.op.name == "memref.subview":
            yield buffer.op
        buffer = buffer.op.operands[0]


def _ends_before(first: Operation, second: Operation) -> bool:
    """Along some axis."""
    a, b = Window.of(first), Window.of(second)
    if not all(map(is_nonnegative, (*a.steps, *b.steps))):
        return False
    lasts = (offset + (size - 1) * step for offset, size, step in zip(a.offsets, a.sizes, a.steps))
    return any(is_nonnegative(start - last - 1) for last, start in zip(lasts, b.offsets))
