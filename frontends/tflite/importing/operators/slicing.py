"""Operators that take or replace a regular part of a tensor."""

from glow.frontends.tflite.importing.registry import imports
from glow.frontends.tflite.importing.values import Value, as_value, elementwise, joined, op, sizes_of
from glow.support.errors import ModelError

FAR = 2**62
"""Beyond either end of any axis."""


def _item(vector: Value, position: int) -> Value:
    """As a vector of one int64."""
    known = vector.array
    return joined(op("Slice", vector, [position], [position + 1]) if known is None else [int(known[position])])


def _sum(a: Value, b: Value) -> Value:
    return a + b if a.array is None or b.array is None else as_value(a.array + b.array)


def _slice(x: Value, starts: list[Value], ends: list[Value], axes: list[int], steps: list[int]) -> Value:
    if not axes:
        return x
    stored = [x.order[axis] for axis in axes]
    return op("Slice", x.as_stored(), joined(*starts), joined(*ends), stored, steps).transpose(*x.order)


@imports("SLICE", codes=True)
def slice_(x: Value, begin: Value, size: Value) -> Value:
    """A size of -1 takes the rest."""
    if begin.shape != (x.rank,) or size.shape != (x.rank,):
        raise ModelError(f"needs a start and a size for each of {x.rank} axes")
    starts, ends = [_item(begin, axis) for axis in range(x.rank)], []
    for axis, start in enumerate(starts):
        length = _item(size, axis)
        if length.array is None:
            ends.append((length < 0).where(FAR, start + length))
        else:
            ends.append(as_value([FAR]) if length.array[0] < 0 else _sum(start, length))
    return _slice(x, starts, ends, list(range(x.rank)), [1] * x.rank)


def _span(x: Value, axis: int, start: Value, stop: Value | None, step: int, is_offset: bool) -> Value:
    """`x[start:stop:step]` along an axis. An offset counts from the first element that is taken."""
    if step < 0:
        # Backwards from before the first element, ONNX takes that one, and numpy nothing. Forwards they agree.
        flipped = _slice(x, [as_value([-1])], [as_value([-FAR])], [axis], [-1])
        mirrored = stop and (0 if is_offset else -1) - stop
        return _span(flipped, axis, -1 - start, mirrored, -step, is_offset)
    if is_offset and stop is not None:
        x = _slice(x, [start], [as_value([FAR])], [axis], [1])
        start, stop = as_value([0]), elementwise("Max", stop, 0)
    return _slice(x, [start], [stop or as_value([FAR])], [axis], [step])


@imports("STRIDED_SLICE", codes=True)
def strided_slice(
    x: Value,
    begin: Value,
    end: Value,
    strides: Value,
    *,
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
    offset: bool,
) -> Value:
    """It is numpy's indexing. Each mask has a bit for each subscript, which says what kind that is."""
    given = strides.ints("strides")
    consuming = sum(not (ellipsis_mask | new_axis_mask) >> position & 1 for position in range(len(given)))
    if consuming > x.rank or begin.shape != (len(given),) or end.shape != (len(given),):
        raise ModelError(f"has subscripts that do not fit a tensor of rank {x.rank}")
    if ellipsis_mask.bit_count() > 1:
        raise ModelError("has more than one ellipsis")
    picks: dict[int, Value] = {}
    added: list[int] = []
    axis = 0
    for position, step in enumerate(given):
        bit = 1 << position
        if ellipsis_mask & bit:
            axis += x.rank - consuming
            continue
        if new_axis_mask & bit:
            added.append(axis + len(added) - len(picks))
            continue
        start = as_value([0 if step > 0 else -1]) if begin_mask & bit else _item(begin, position)
        if shrink_axis_mask & bit:
            picks[axis] = start.reshape([])
        elif not (begin_mask & end_mask & bit and step == 1):
            stop = None if end_mask & bit else _item(end, position)
            x = _span(x, axis, start, stop, step, offset)
        axis += 1
    for axis, index in reversed(picks.items()):
        x = op("Gather", x, index, axis=axis)
    return x.unsqueeze(*added)


@imports("REVERSE_V2", codes=True)
def reverse(x: Value, axes: Value) -> Value:
    flipped = [x.axis(axis) for axis in axes.ints("axes")]
    return _slice(x, [as_value([-1] * len(flipped))], [as_value([-FAR] * len(flipped))], flipped, [-1] * len(flipped))


@imports("REVERSE_SEQUENCE", codes=True)
def reverse_sequence(x: Value, lengths: Value, *, seq_dim: int, batch_dim: int) -> Value:
    order = [x.axis(seq_dim), x.axis(batch_dim)]
    order += [axis for axis in range(x.rank) if axis not in order]
    return op("ReverseSequence", x.transpose(*order), joined(lengths)).transpose(*map(order.index, range(x.rank)))


def positions(size: Value, axis: int, rank: int) -> Value:
    """The numbers below `size`, along one axis of a tensor of this rank."""
    return op("Range", 0, size.reshape([]), 1).unsqueeze(*(other for other in range(rank) if other != axis))


@imports("DYNAMIC_UPDATE_SLICE", codes=True)
def dynamic_update_slice(x: Value, update: Value, begin: Value) -> Value:
    """The start is moved so that the update fits."""

    def updated(whole: Value, axes: list[int]) -> Value:
        if not axes:
            return update
        axis, length = axes[0], sizes_of(update, axes[0], axes[0] + 1)
        start = elementwise("Min", elementwise("Max", _item(begin, axis), 0), sizes_of(x, axis, axis + 1) - length)
        slab = updated(op("Gather", whole, positions(length, 0, 1) + start, axis=axis), axes[1:])
        places = op("Expand", positions(length, axis, x.rank) + start, sizes_of(slab))
        return op("ScatterElements", whole, places, slab, axis=axis)

    sizes = zip(x.shape, update.with_rank(x.rank).shape)
    return updated(x, [axis for axis, (size, part) in enumerate(sizes) if size is None or size != part])


def _diagonal(rows: Value, columns: Value) -> Value:
    return positions(rows, 0, 2).equals(positions(columns, 1, 2))


@imports("MATRIX_DIAG", codes=True)
def matrix_diag(x: Value) -> Value:
    return _diagonal(sizes_of(x, -1), sizes_of(x, -1)).where(x.unsqueeze(-1), 0)


@imports("MATRIX_SET_DIAG", codes=True)
def matrix_set_diag(x: Value, diagonal: Value) -> Value:
    rows, columns = sizes_of(x, -2, -1), sizes_of(x, -1)
    nearest = elementwise("Min", positions(rows, 0, 1), sizes_of(diagonal, -1) - 1)
    return _diagonal(rows, columns).where(op("Gather", diagonal, nearest, axis=-1).unsqueeze(-1), x)
