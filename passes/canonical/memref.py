"""Folds of the memref dialect. Those that it shares with tensor are in arrays.py."""

from xdsl.ir import Operation

from glow.dialects.patterns import Outcome, pattern
from glow.dialects.shapes import producer
from glow.dialects.types import sizes
from glow.passes.canonical.matching import plain_pattern, skip_casts

_BUFFER_POSITIONS = {"memref.store": 1, "affine.store": 1, "memref.dealloc": 0}


@plain_pattern(
    *("memref.load", "memref.store", "memref.copy", "memref.dealloc", "affine.load", "affine.store"),
    *("vector.load", "vector.store"),
)
def access_before_cast(op: Operation) -> Outcome:
    is_store = op.name.endswith(".store")
    return skip_casts(op, range(1 if is_store else 0, len(op.operands)))


@plain_pattern("memref.copy")
def erase_idle_copy(op: Operation) -> Outcome:
    source, target = op.operands
    return [] if source is target or 0 in sizes(source.type) else None


@pattern(*_BUFFER_POSITIONS)
def erase_unread_write(op: Operation) -> Outcome:
    """The stores to a buffer that nothing reads go, and its deallocation, and then the buffer itself."""
    buffer = op.operands[_BUFFER_POSITIONS[op.name]]
    if producer(buffer, "memref.alloc", "memref.alloca") is None:
        return None
    return [] if all(_BUFFER_POSITIONS.get(use.operation.name) == use.index for use in buffer.uses) else None


PATTERNS = (access_before_cast, erase_idle_copy, erase_unread_write)
