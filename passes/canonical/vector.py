"""Folds of the vector dialect."""

import numpy as np
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Operation

from glow.analysis.transfers import READ, WRITE, Transfer
from glow.dialects.attributes import get, int_array, to_attribute
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import CHANGED_IN_PLACE, Outcome
from glow.dialects.shapes import constant_int
from glow.dialects.types import is_vector, rank, sizes, static_sizes
from glow.passes.canonical.constants import constant_of, constant_result
from glow.passes.canonical.matching import plain_pattern, plain_producer, skip_casts
from glow.transforms.simplification import forward_written_vector, skip_overwritten_write


@plain_pattern("vector.broadcast", "vector.shape_cast", "vector.bitcast", "vector.extract_strided_slice")
def skip_same_type(op: Operation) -> Outcome:
    return op.operands[0] if op.operands[0].type == op.results[0].type else None


@plain_pattern("vector.broadcast", "vector.shape_cast", "vector.bitcast")
def join_repeated_op(op: Operation) -> Outcome:
    inner = plain_producer(op.operands[0], op.name)
    return None if inner is None else Emitter.at(op).value(op.name, inner.operands, op.results[0].type)


@plain_pattern("vector.broadcast")
def broadcast_constant(op: Operation) -> Outcome:
    return constant_result(op, constant_of(op.operands[0]))


@plain_pattern("vector.shape_cast", "vector.transpose", "vector.extract", "vector.extract_strided_slice")
def rearrange_splat(op: Operation) -> Outcome:
    splat, type = plain_producer(op.operands[0], "vector.broadcast"), op.results[0].type
    if splat is None or is_vector(splat.operands[0].type):
        return None
    return Emitter.at(op).value("vector.broadcast", splat.operands, type) if is_vector(type) else splat.operands[0]


@plain_pattern("vector.transpose")
def fold_transpose(op: Operation) -> Outcome:
    source, order = op.operands[0], get(op, "permutation")
    if order == sorted(order):
        return source
    if (array := constant_of(source)) is not None:
        return constant_result(op, array.transpose(order))
    inner = plain_producer(source, op.name)
    if inner is None:
        return None
    joined = int_array(get(inner, "permutation")[axis] for axis in order)
    return Emitter.at(op).value(op.name, inner.operands, op.results[0].type, permutation=joined)


@plain_pattern("vector.extract", "vector.insert")
def make_position_static(op: Operation) -> Outcome:
    first = 1 if op.name == "vector.extract" else 2
    given, old = [constant_int(operand) for operand in op.operands[first:]], get(op, "static_position")
    if not given or None in given:
        return None
    new = [given.pop(0) or 0 if entry == DYNAMIC_INDEX else entry for entry in old]
    if not all(0 <= entry < size for entry, size in zip(new, static_sizes(op.operands[first - 1].type))):
        return None
    op.properties["static_position"], op.operands = int_array(new), op.operands[:first]
    return CHANGED_IN_PLACE


def _position_of(op: Operation) -> list[int] | None:
    """None if it is dynamic or poison."""
    position: list[int] = get(op, "static_position")
    return position if min(position, default=0) >= 0 else None


@plain_pattern("vector.extract")
def extract_known_part(op: Operation) -> Outcome:
    source, position, type = op.operands[0], _position_of(op), op.results[0].type
    if position is None:
        return None
    if source.type == type:
        return source
    if (array := constant_of(source)) is not None:
        return constant_result(op, array[tuple(position)].reshape(static_sizes(type)))
    if (listed := plain_producer(source, "vector.from_elements")) is not None and not is_vector(type):
        return listed.operands[int(np.ravel_multi_index(position, static_sizes(source.type))) if position else 0]
    insertion = plain_producer(source, "vector.insert")
    written = None if insertion is None else _position_of(insertion)
    if insertion is None or written is None:
        return None
    if written == position and insertion.operands[0].type == type:
        return insertion.operands[0]
    if all(a == b for a, b in zip(written, position)):
        return None
    op.operands[0] = insertion.operands[1]
    return CHANGED_IN_PLACE


@plain_pattern("vector.extract")
def join_extractions(op: Operation) -> Outcome:
    inner = plain_producer(op.operands[0], op.name)
    if inner is None:
        return None
    first, second = _position_of(inner), _position_of(op)
    if first is None or second is None:
        return None
    position = int_array(first + second)
    return Emitter.at(op).value(op.name, inner.operands, op.results[0].type, static_position=position)


@plain_pattern("vector.insert")
def insert_constant(op: Operation) -> Outcome:
    part, whole, position = constant_of(op.operands[0]), constant_of(op.operands[1]), _position_of(op)
    if part is None or whole is None or position is None:
        return None
    result = whole.copy()
    result[tuple(position)] = part
    return constant_result(op, result)


@plain_pattern("vector.extract_strided_slice")
def slice_constant(op: Operation) -> Outcome:
    array = constant_of(op.operands[0])
    box = tuple(slice(start, start + size) for start, size in zip(get(op, "offsets"), get(op, "sizes")))
    return None if array is None else constant_result(op, array[box])


@plain_pattern("vector.shuffle")
def fold_shuffle(op: Operation) -> Outcome:
    (first, second), mask = op.operands, get(op, "mask")
    if rank(first.type) == 0 or min(mask) < 0:
        return None
    for source, start in ((first, 0), (second, static_sizes(first.type)[0])):
        if mask == list(range(start, start + static_sizes(source.type)[0])):
            return source
    a, b = constant_of(first), constant_of(second)
    return None if a is None or b is None else constant_result(op, np.concatenate([a, b])[mask])


@plain_pattern("vector.constant_mask")
def fold_uniform_mask(op: Operation) -> Outcome:
    """A mask that a `vector.mask` or a transfer uses stays, since their lowering reads it as a box."""
    box = get(op, "mask_dim_sizes")
    if any(use.operation.name in ("vector.mask", READ, WRITE) for use in op.results[0].uses):
        return None
    is_full = tuple(box) == (static_sizes(op.results[0].type) or (1,))
    return constant_result(op, is_full) if is_full or 0 in box else None


@plain_pattern("vector.insert", "vector.insert_strided_slice")
def skip_whole_insertion(op: Operation) -> Outcome:
    return op.operands[0] if op.operands[0].type == op.results[0].type else None


@plain_pattern("vector.create_mask")
def make_mask_static(op: Operation) -> Outcome:
    type, counts = op.results[0].type, [count for count in map(constant_int, op.operands) if count is not None]
    if len(counts) != len(op.operands):
        return None
    clamped = [min(max(count, 0), size) for count, size in zip(counts, static_sizes(type) or [1])]
    box = int_array([0] * len(clamped) if 0 in clamped else clamped)
    return Emitter.at(op).value("vector.constant_mask", (), type, mask_dim_sizes=box)


@plain_pattern(READ, WRITE)
def mark_in_bounds(op: Operation) -> Outcome:
    transfer, old = Transfer.of(op), get(op, "in_bounds")
    assert transfer is not None
    new = list(old)
    for position, (axis, length) in enumerate(zip(transfer.axes, transfer.shape)):
        if axis is not None:
            start, size = transfer.start[axis], sizes(transfer.array.type)[axis]
            new[position] |= isinstance(start, int) and size is not None and 0 <= start <= size - length
    if new == old:
        return None
    op.properties["in_bounds"] = to_attribute(new)
    return CHANGED_IN_PLACE


@plain_pattern(READ)
def read_before_cast(op: Operation) -> Outcome:
    return skip_casts(op, range(1))


PATTERNS = (
    *(skip_same_type, join_repeated_op, broadcast_constant, rearrange_splat, fold_transpose, make_position_static),
    *(extract_known_part, skip_whole_insertion, make_mask_static, mark_in_bounds, read_before_cast),
    *(join_extractions, insert_constant, slice_constant, fold_shuffle, fold_uniform_mask),
    *(plain_pattern(READ)(forward_written_vector), plain_pattern(WRITE)(skip_overwritten_write)),
)
