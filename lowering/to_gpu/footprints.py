"""The memory that launches touch."""

import math
from collections.abc import Iterator, Sequence

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from glow.analysis.addresses import element_count, storage_of
from glow.analysis.aliasing import VIEWS, accesses_of, may_write, root_of
from glow.dialects.index import bounds, is_nonnegative
from glow.dialects.rewriting import free_values
from glow.dialects.shapes import LOOPS, Window, loop_ranges
from glow.dialects.structured import Structured
from glow.dialects.types import element_bytes, is_memref, is_static, is_vector
from glow.transforms.gpu.blocks import trip_counts


def storage_used_by(launches: Sequence[Operation]) -> list[SSAValue]:
    return list(dict.fromkeys(storage_of(buffer) for launch in launches for buffer, _, _ in _uses(launch)))


def bytes_moved(loop: Operation) -> int:
    """To and from the host's buffers, if caches and shared memory serve every read of an element but the first."""
    moved: dict[tuple[SSAValue, bool], float] = {}
    for buffer, op, writes in _uses(loop):
        if is_static(buffer.type):
            size = min(element_count(buffer), _most_touched(op)) * element_bytes(buffer.type)
            moved[buffer, writes] = max(size, moved.get((buffer, writes), 0))
    return int(sum(moved.values()))


def _most_touched(op: Operation) -> float:
    """The elements of its vector, times the steps of each loop on whose counter it depends."""
    if Structured.of(op) is not None:
        return math.inf
    stored = op.operands[-1 if op.name == "vector.scatter" else 0]
    moved = op.results[0] if op.results else stored
    count: float = element_count(moved) if is_vector(moved.type) else 1
    values = dict.fromkeys(operand for operand in op.operands if operand is not moved)
    waiting = list(values)
    while waiting:
        value, sources = waiting.pop(), list[SSAValue]()
        owner = value.block.parent_op() if isinstance(value, BlockArgument) else None
        if isinstance(value, OpResult):
            sources += value.op.operands
        elif (
            isinstance(value, BlockArgument) and owner and owner.name in LOOPS and value.index < len(loop_ranges(owner))
        ):
            count *= bounds(trip_counts(owner)[value.index])[1]
            sources += owner.operands[:1] if owner.name == "scf.for" else ()
        waiting += [source for source in dict.fromkeys(sources) if source not in values]
        values |= dict.fromkeys(sources)
    return count


def are_independent(first: Operation, second: Operation) -> bool:
    """Whether they can run at once, as the border of a pad and its inside can, or the parts of a concatenation."""
    ours, theirs = ({(buffer, writes) for buffer, _, writes in _uses(launch)} for launch in (first, second))
    return all(_are_apart(a, b) for a, a_writes in ours for b, b_writes in theirs if a_writes or b_writes)


def _uses(launch: Operation) -> Iterator[tuple[SSAValue, Operation, bool]]:
    """Each of the host's buffers with each op that touches it, and whether that writes."""
    for buffer in free_values([launch]):
        if is_memref(buffer.type):
            for use in accesses_of(buffer):
                if launch.is_ancestor(use.operation) and use.operation.name != "memref.dim":
                    yield buffer, use.operation, may_write(use)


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
