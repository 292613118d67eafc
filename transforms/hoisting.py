"""Keeps in registers the part of an array that every iteration of a loop reads and writes again.

    scf.for ... iter_args(%tile) { %0 = vector.transfer_read %tile; %1 = ...; vector.transfer_write %1, %tile }
becomes
    %first = vector.transfer_read %tile
    %last = scf.for ... iter_args(%0 = %first) { %1 = ... }
    vector.transfer_write %last, %tile
"""

from xdsl.ir import Operation, SSAValue

from glow.analysis.aliasing import VIEWS, may_overlap
from glow.analysis.transfers import WRITE, Transfer
from glow.dialects.emitter import Emitter
from glow.dialects.index import Size, Symbol, leaves
from glow.dialects.patterns import apply_patterns
from glow.dialects.rewriting import ops_in, replace, users
from glow.dialects.shapes import ALL_LOOPS, Window, dim_of, loop_arguments, loop_inits, producer
from glow.dialects.tracing import remembering_traces
from glow.dialects.types import is_memref
from glow.transforms.base import require, transformation
from glow.transforms.editing import add_carried, hoist_out_of, is_defined_in, terminator_of
from glow.transforms.simplification import (
    forward_written_vector,
    skip_overwritten_write,
    stop_carrying_unchanged,
)

__all__ = ["hoist_invariant_code", "hoist_subsets"]


@transformation("loop.hoist_loop_invariant_subsets", on="scf.for", consumes=False)
@remembering_traces()
def hoist_subsets(loop: Operation) -> None:
    """A subset is a slice of a tensor that the loop carries, or a vector of that or of a buffer.

    The loops inside come first, so a subset leaves all the loops in which it is invariant.

    >>> step, steps = tile_using_for(Structured.of(matmul), [0, 0, 1])
    >>> vectorize(Structured.of(step))
    >>> hoist_subsets(steps)
    >>> "vector.transfer_write" in [op.name for op in ops_in(steps)]
    False
    """
    for inner in list(loop.regions[0].block.ops):
        if inner.name == "scf.for":
            hoist_subsets(inner)
    if sum(op.name == WRITE for op in loop.regions[0].block.ops) > 1:
        apply_patterns(loop, [forward_written_vector, skip_overwritten_write])
    _hoist_sizes(loop)
    while (pair := _pair_on_tensor(loop) or _pair_on_buffer(loop)) is not None:
        _hoist(loop, *pair)
    stop_carrying_unchanged(loop)


def hoist_tensor_subsets(loop: Operation) -> None:
    """Of this loop alone, and of no buffer, since nothing says that two buffers are apart."""
    while (pair := _pair_on_tensor(loop)) is not None:
        _hoist(loop, *pair)
    stop_carrying_unchanged(loop)


@transformation("structured.hoist_redundant_vector_transfers", on="any")
def hoist_all_subsets(parent: Operation) -> Operation:
    for loop in reversed(ops_in(parent)):
        if loop.name == "scf.for":
            hoist_subsets(loop)
    return parent


@transformation("apply_licm", on="any", consumes=False)
def hoist_invariant_code(loop: Operation) -> None:
    """Moves the ops that have no effects, cannot fail and do not depend on the iteration before the loop.

    >>> square = Emitter.at(store).pure("arith.mulf", [x, x])
    >>> hoist_invariant_code(loop)
    >>> square.owner in ops_in(loop)
    False
    """
    require(loop.name in ALL_LOOPS, "it is not a loop")
    for op in [op for region in loop.regions for block in region.blocks for op in block.ops]:
        if op.name != "tensor.empty":
            hoist_out_of(loop, op.results)


def _hoist_sizes(loop: Operation) -> None:
    """The size of a slice may be the same in each iteration although its place is not. Masks are made from those."""
    for query in [op for op in loop.regions[0].block.ops if op.name in ("tensor.dim", "memref.dim")]:
        size = dim_of(query.results[0])
        if not any(is_defined_in(leaf.value, loop) for leaf in leaves(size) if isinstance(leaf, Symbol | Size)):
            replace(query, [Emitter.at(loop).index(size)])


def _pair_on_tensor(loop: Operation) -> tuple[Operation, Operation] | None:
    for argument, yielded in zip(loop_arguments(loop), terminator_of(loop).operands):
        write = producer(yielded, WRITE, "tensor.insert_slice")
        if write is None or write.operands[1] is not argument or not yielded.has_one_use():
            continue
        reads = [user for user in users(argument) if user is not write]
        if len(reads) == 1 and _is_invariant_pair(loop, reads[0], write):
            return reads[0], write
    return None


def _pair_on_buffer(loop: Operation) -> tuple[Operation, Operation] | None:
    """A function that the loop calls may touch any buffer."""
    writes = [op for op in loop.regions[0].block.ops if op.name == WRITE and not op.results]
    if not writes or any(op.name == "func.call" for op in ops_in(loop)):
        return None
    for write in writes:
        buffer = write.operands[1]
        reads = [op for op in loop.walk() if op is not write and _may_touch(op, buffer)]
        if len(reads) != 1 or reads[0].operands[0] is not buffer or not reads[0].is_before_in_block(write):
            continue
        if _is_invariant_pair(loop, reads[0], write):
            return reads[0], write
    return None


def _may_touch(op: Operation, buffer: SSAValue) -> bool:
    if op.name in (*VIEWS, "memref.dim", "memref.prefetch"):
        return False
    return any(is_memref(operand.type) and may_overlap(operand, buffer) for operand in op.operands)


def _is_invariant_pair(loop: Operation, read: Operation, write: Operation) -> bool:
    """Whether the two touch the same elements in the same way. If so, what says which ones is moved out of the loop."""
    if read.parent is not write.parent or read.result_types != (write.operands[0].type,):
        return False
    if not (_is_same_transfer(read, write) if write.name == WRITE else _is_same_slice(read, write)):
        return False
    buffers = [operand for operand in write.operands if is_memref(operand.type)]
    return hoist_out_of(loop, [*buffers, *read.operands[1:], *write.operands[2:]])


def _is_same_transfer(read: Operation, write: Operation) -> bool:
    first, second = Transfer.of(read), Transfer.of(write)
    assert second is not None
    return first is not None and first.box == second.box and first.axes == second.axes and not first.shows_padding


def _is_same_slice(read: Operation, write: Operation) -> bool:
    return read.name == "tensor.extract_slice" and Window.of(read) == Window.of(write)


def _hoist(loop: Operation, read: Operation, write: Operation) -> None:
    assert loop.next_op is not None
    array, updated = write.operands[1], write.operands[0]
    position = list(loop_arguments(loop)).index(array) if write.results else None
    before, after = (array, array) if position is None else (loop_inits(loop)[position], loop.results[position])
    later = list(after.uses) if write.results else []

    first = Emitter.at(loop).insert(read.clone({array: before}))
    argument, result = add_carried(loop, first.results[0])
    terminator_of(loop).operands[result.index] = updated
    last = Emitter.at(loop.next_op).insert(write.clone({array: after, updated: result}))
    replace(write, [array])
    replace(read, [argument])
    for use in later:
        use.operation.operands[use.index] = last.results[0]
