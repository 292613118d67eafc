"""Keeps in registers the part of an array that every iteration of a loop reads and writes again.

    scf.for ... iter_args(%tile) { %0 = vector.transfer_read %tile; %1 = ...; vector.transfer_write %1, %tile }
becomes
    %first = vector.transfer_read %tile
    %last = scf.for ... iter_args(%0 = %first) { %1 = ... }
    vector.transfer_write %last, %tile
"""

from xdsl.ir import Operation, SSAValue

from glow.analysis.aliasing import accesses_of, root_of
from glow.analysis.transfers import READ, WRITE, Transfer
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import apply_patterns
from glow.dialects.rewriting import ops_in, replace, users
from glow.dialects.shapes import Window, loop_arguments, loop_inits
from glow.dialects.types import is_memref, is_tensor
from glow.transforms.base import transformation
from glow.transforms.editing import add_carried, hoist_out_of, is_speculatable, terminator_of
from glow.transforms.simplification import (
    forward_written_vector,
    skip_overwritten_write,
    stop_carrying_unchanged,
)


@transformation("loop.hoist_loop_invariant_subsets", on="scf.for", consumes=False)
def hoist_subsets(loop: Operation) -> None:
    """A subset is a slice of a tensor that the loop carries, or a vector of that or of a buffer.

    The loops inside come first, so a subset leaves all the loops in which it is invariant.
    """
    for inner in list(loop.regions[0].block.ops):
        if inner.name == "scf.for":
            hoist_subsets(inner)
    if sum(op.name == WRITE for op in loop.regions[0].block.ops) > 1:
        apply_patterns(loop, [forward_written_vector, skip_overwritten_write])
    while (pair := _pair_on_tensor(loop) or _pair_on_buffer(loop)) is not None:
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
    """Moves the ops that have no effects, cannot fail and do not depend on the iteration before the loop."""
    for op in [op for region in loop.regions for block in region.blocks for op in block.ops]:
        if op.results and op.name != "tensor.empty" and is_speculatable(op):
            hoist_out_of(loop, op.results)


def _pair_on_tensor(loop: Operation) -> tuple[Operation, Operation] | None:
    for argument, yielded in zip(loop_arguments(loop), terminator_of(loop).operands):
        write = yielded.owner
        if not is_tensor(argument.type) or not isinstance(write, Operation) or not yielded.has_one_use():
            continue
        reads = [user for user in users(argument) if user is not write]
        is_update = write.name in (WRITE, "tensor.insert_slice") and write.operands[1] is argument
        if is_update and len(reads) == 1 and _is_invariant_pair(loop, reads[0], write):
            return reads[0], write
    return None


def _pair_on_buffer(loop: Operation) -> tuple[Operation, Operation] | None:
    """Buffers with different roots are taken not to overlap, unless the loop calls a function."""
    if any(op.name == "func.call" for op in ops_in(loop)):
        return None
    for write in loop.regions[0].block.ops:
        if write.name == WRITE and is_memref((buffer := write.operands[1]).type):
            uses = {use.operation for use in accesses_of(root_of(buffer)) if loop.is_ancestor(use.operation)}
            reads = [op for op in uses if op is not write and op.name != "memref.dim"]
            is_pair = len(reads) == 1 and reads[0].operands[0] is buffer and reads[0].parent is write.parent
            if is_pair and reads[0].is_before_in_block(write) and _is_invariant_pair(loop, reads[0], write):
                return reads[0], write
    return None


def _is_invariant_pair(loop: Operation, read: Operation, write: Operation) -> bool:
    """Whether the two touch the same elements in the same way. If so, what says which ones is moved out of the loop."""
    if read.parent is not write.parent or read.results[:1] == () or read.results[0].type != write.operands[0].type:
        return False
    if write.name == WRITE:
        first, second = Transfer.of(read), Transfer.of(write)
        if read.name != READ or first is None or second is None or (first.box, first.axes) != (second.box, second.axes):
            return False
        if first.padding is not None and (first.counts != first.shape or first.mask is not None):
            return False
    elif read.name != "tensor.extract_slice" or Window.of(read) != Window.of(write):
        return False
    buffers: list[SSAValue] = [] if write.results else [write.operands[1]]
    return hoist_out_of(loop, [*buffers, *read.operands[1:], *write.operands[2:]])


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
