"""Tidies up after tiling and vectorising, above all so that a tile goes from one op to the next in registers.

    %0 = vector.transfer_write %sums, %tile[%c0, %c0]
    %1 = vector.transfer_read %0[%c0, %c0]
    %2 = arith.maximumf %1, %zero
becomes
    %2 = arith.maximumf %sums, %zero
"""

from xdsl.ir import Operation, OpResult, SSAValue

from glow.analysis.transfers import READ, WRITE, Transfer
from glow.dialects.attributes import int_array
from glow.dialects.emitter import Emitter, Values
from glow.dialects.patterns import CHANGED_IN_PLACE, Outcome, apply_patterns, pattern
from glow.dialects.rewriting import replace_uses
from glow.dialects.shapes import Window, dim_of, loop_arguments, loop_inits, loop_ranges, producer, shape_of
from glow.dialects.tracing import remembering_traces
from glow.dialects.types import INDEX, element_type, vector_type
from glow.transforms.editing import add_result, drop_result, terminator_of
from glow.transforms.slicing import region_of

__all__ = ["simplify"]


@remembering_traces()
def simplify(parent: Operation) -> None:
    """Tidies up inside an op after other transformations. It is what `transform.apply_patterns` does.

    >>> _, first = peel(loop, peel_front=True)
    >>> simplify(function)
    >>> first in ops_in(function)
    False
    """
    apply_patterns(parent, PATTERNS)


def _written_before(transfer: Transfer, tensor: SSAValue) -> Transfer | None:
    """The write that made the tensor, if it has the same elements as the transfer."""
    write = Transfer.of(producer(tensor, WRITE))
    return write if write is not None and write.box == transfer.box else None


@pattern(READ)
def forward_written_vector(op: Operation) -> Outcome:
    read = Transfer.of(op)
    assert read is not None
    write = _written_before(read, read.array)
    if write is None or read.shows_padding:
        return None
    return rearranged(Emitter.at(op), write.op.operands[0], write, read)


@pattern("tensor.extract")
def forward_written_element(op: Operation) -> Outcome:
    """From a vector of one element, as the statistics of a single row are."""
    write = Transfer.of(producer(op.operands[0], WRITE))
    if write is None or write.mask is not None or set(write.shape) != {1} or write.counts != write.shape:
        return None
    if write.start != tuple(map(dim_of, op.operands[1:])):
        return None
    position = int_array([0] * len(write.shape))
    return Emitter.at(op).value("vector.extract", write.op.operands[:1], op.results[0].type, static_position=position)


def rearranged(emit: Emitter, vector: SSAValue, given: Transfer, wanted: Transfer) -> SSAValue:
    """The vector of one transfer, as another with the same box has it."""
    if (given.axes, given.shape) == (wanted.axes, wanted.shape):
        return vector
    element = element_type(vector.type)
    own = {axis: size for axis, size in zip(given.axes, given.shape) if size != 1}
    order = [list(own).index(axis) for axis in wanted.axes if axis in own]

    def cast(value: SSAValue, shape: tuple[int, ...]) -> SSAValue:
        type = vector_type(shape, element)
        return value if value.type == type else emit.value("vector.shape_cast", [value], type)

    if order != sorted(order):
        type = vector_type(tuple(list(own.values())[position] for position in order), element)
        vector = emit.value("vector.transpose", [cast(vector, tuple(own.values()))], type, permutation=int_array(order))
    vector = cast(vector, tuple(own.get(axis, 1) for axis in wanted.axes))
    type = vector_type(wanted.shape, element)
    return vector if vector.type == type else emit.value("vector.broadcast", [vector], type)


@pattern(READ)
def read_inside_branches(op: Operation) -> Outcome:
    """So that each branch's write can be forwarded."""
    read, branch = Transfer.of(op), producer(op.operands[0], "scf.if")
    assert read is not None
    if branch is None or branch.parent is not op.parent:
        return None
    assert isinstance(read.array, OpResult)
    yields = [terminator_of(branch, region) for region in range(2)]
    tensors = [terminator.operands[read.array.index] for terminator in yields]
    if not all(_written_before(read, tensor) for tensor in tensors) or not _lift_above(branch, op.operands[1:]):
        return None
    for terminator, tensor in zip(yields, tensors):
        inner = Emitter.at(terminator).insert(op.clone({read.array: tensor}))
        forwarded = forward_written_vector(inner)
        terminator.operands = [*terminator.operands, forwarded if isinstance(forwarded, SSAValue) else inner.results[0]]
    result = add_result(branch, op.results[0].type)
    if read.array.has_one_use():
        op.operands[0] = tensors[0]
        drop_result(branch, read.array.index)
    return result


def _lift_above(op: Operation, values: Values) -> bool:
    """Moves constants and masks that come later in the op's block before it."""
    for value in values:
        maker = value.owner
        if isinstance(maker, Operation) and maker.parent is op.parent and not maker.is_before_in_block(op):
            if maker.name not in ("arith.constant", "ub.poison", "vector.create_mask"):
                return False
            if not _lift_above(op, maker.operands):
                return False
            maker.detach()
            Emitter.at(op).insert(maker)
    return True


@pattern(WRITE)
def skip_overwritten_write(op: Operation) -> Outcome:
    write = Transfer.of(op)
    assert write is not None
    earlier = _written_before(write, write.array)
    # Another user needs the earlier tensor, and then two versions of one buffer would be live.
    if earlier is None or not write.array.has_one_use():
        return None
    op.operands[1] = earlier.array
    return CHANGED_IN_PLACE


@pattern("tensor.extract_slice", "tensor.insert_slice")
def fold_whole_slice(op: Operation) -> Outcome:
    source, window = op.operands[0], Window.of(op)
    whole = op.operands[0 if op.name == "tensor.extract_slice" else 1]
    is_whole = not region_of(window, shape_of(whole)) and set(window.steps) <= {1}
    return source if is_whole and source.type == op.results[0].type else None


@pattern("scf.for")
def inline_single_step(loop: Operation) -> Outcome:
    """A loop that takes no step, or just one, is no loop."""
    if loop.operands[0].type != INDEX:
        return None
    ((start, stop, step),) = loop_ranges(loop)
    length = stop - start
    if not isinstance(length, int) or not isinstance(step, int) or length > step:
        return None
    if length <= 0:
        return loop_inits(loop)
    body, emit = loop.regions[0].block, Emitter.at(loop)
    for argument, value in zip(body.args, (loop.operands[0], *loop_inits(loop))):
        replace_uses(argument, value)
    *ops, terminator = body.ops
    for op in ops:
        op.detach()
        emit.insert(op)
    return list(terminator.operands)


@pattern("scf.for")
def drop_unchanged_values(loop: Operation) -> Outcome:
    return CHANGED_IN_PLACE if stop_carrying_unchanged(loop) else None


def stop_carrying_unchanged(loop: Operation) -> bool:
    """Gives whether the loop carried anything that it does not change."""
    carried = zip(loop_arguments(loop), loop_inits(loop), loop.results, terminator_of(loop).operands)
    unchanged = [(argument, init, result) for argument, init, result, yielded in carried if yielded in (argument, init)]
    for argument, init, result in unchanged:
        replace_uses(argument, init)
        replace_uses(result, init)
        drop_result(loop, result.index)
    return bool(unchanged)


PATTERNS = (
    forward_written_vector,
    forward_written_element,
    read_inside_branches,
    skip_overwritten_write,
    fold_whole_slice,
    inline_single_step,
    drop_unchanged_values,
)
