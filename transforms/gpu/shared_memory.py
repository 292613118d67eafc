"""A buffer that a block allocates lies in its shared memory. Buffers that are not needed at once can be the same one.

    %scores = memref.alloc(); %weights = memref.alloc()
    scf.for %j ... { %0 = vector.transfer_read %scores[%j]; ...; vector.transfer_write %1, %weights[%j] }
becomes
    %scores = memref.alloc()
    scf.for %j ... { %0 = vector.transfer_read %scores[%j]; ...; vector.transfer_write %1, %scores[%j] }
"""

from collections.abc import Sequence

from xdsl.dialects.builtin import AffineMapAttr, MemRefType, NoneAttr
from xdsl.ir import Attribute, Operation, SSAValue

from glow.analysis.aliasing import accesses_of, escapes, root_of
from glow.analysis.transfers import READ, WRITE, Transfer, through_slices
from glow.dialects.affine import from_map, to_map
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.extensions.gpu import WORKGROUP
from glow.dialects.index import Shape, is_nonnegative
from glow.dialects.rewriting import ancestor_in, replace
from glow.dialects.shapes import dim_of, loop_ranges, shape_of
from glow.dialects.structured import Access
from glow.transforms.base import transformation
from glow.transforms.gpu.launches import require_block_code


def allocate_shared(emit: Emitter, shape: Sequence[int], element: Attribute, order: Shape = ()) -> SSAValue:
    """`order` says at which subscripts an element is stored, if not at its own."""
    type = MemRefType(element, shape, to_map(len(shape), order) if order else NoneAttr(), WORKGROUP)
    return emit.value("memref.alloc", (), type, operandSegmentSizes=segment_sizes(0, 0))


def is_shared(buffer: SSAValue) -> bool:
    return isinstance(buffer.type, MemRefType) and buffer.type.memory_space == WORKGROUP


def order_of(buffer: SSAValue) -> Shape:
    """That which `allocate_shared` was given."""
    layout = getattr(buffer.type, "layout", None)
    return from_map(layout.data) if isinstance(layout, AffineMapAttr) else ()


@transformation("glow.reuse_shared_memory", on="gpu.launch", consumes=False)
def reuse_shared_memory(launch: Operation) -> None:
    """A buffer takes the place of one of its shape that is dead, or that one loop overwrites as it reads it."""
    require_block_code(launch)
    body = launch.regions[0].block
    positions: dict[Operation | None, int] = {op: position for position, op in enumerate(body.ops)}

    def uses_of(buffer: SSAValue) -> dict[Operation, int]:
        ops = (use.operation for use in accesses_of(buffer) if use.operation.name != "memref.dim")
        return {op: positions[ancestor_in(body, op)] for op in ops}

    def can_share(old: SSAValue, new: SSAValue) -> bool:
        earlier, later = uses_of(old), uses_of(new)
        if old.type != new.type or shape_of(old) != shape_of(new) or not earlier or not later:
            return False
        last, first = max(earlier.values()), min(later.values())
        meeting = ([op for op in uses if uses[op] == first] for uses in (earlier, later))
        return last < first or (last == first and _overwrites_in_step(*meeting))

    kept: list[SSAValue] = []
    for allocation in [op for op in body.ops if op.name == "memref.alloc"]:
        (buffer,) = allocation.results
        if any(use.operation.name == "memref.dealloc" or escapes(use) for use in accesses_of(buffer)):
            continue
        if (free := next((old for old in kept if can_share(old, buffer)), None)) is not None:
            replace(allocation, [free])
        else:
            kept.append(buffer)


def _overwrites_in_step(reads: Sequence[Operation], writes: Sequence[Operation]) -> bool:
    """Whether each step of a loop writes a box of its own, after it has read no more than that box."""
    write, loop = Transfer.of(writes[0]), writes[0].parent_op()
    if write is None or [op.name for op in writes] != [WRITE] or loop is None or loop.name != "scf.for":
        return False
    body, ((_, _, step),) = loop.regions[0].block, loop_ranges(loop)
    if (corner := _corner(write)) is None:
        return False
    lengths = dict.fromkeys(range(len(write.start)), 1) | dict(zip(write.axes, write.shape))
    moves_on = any(x == dim_of(body.args[0]) and is_nonnegative(step - lengths[a]) for a, x in enumerate(corner))
    if not moves_on or getattr(loop.parent_op(), "name", "") != "gpu.launch":
        return False
    for op in reads:
        read, holder = Transfer.of(op), ancestor_in(body, op)
        if read is None or op.name != READ or holder is None or not holder.is_before_in_block(write.op):
            return False
        if (_corner(read), read.axes, read.shape) != (corner, write.axes, write.shape):
            return False
    return True


def _corner(transfer: Transfer) -> Shape | None:
    """In the allocation. None if a view has other axes than that, or leaves gaps."""
    first, second = (through_slices(Access(transfer.array, tuple(x + n for x in transfer.start))) for n in (0, 1))
    is_dense = all(b - a == 1 for a, b in zip(first.subscripts, second.subscripts))
    return first.subscripts if is_dense and first.value is root_of(transfer.array) else None
