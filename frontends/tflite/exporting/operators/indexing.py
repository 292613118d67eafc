"""Operators that gather, scatter and select. LiteRT takes no negative indices."""

import numpy as np

from glow.frontends.tflite.exporting.operators.shapes import item, positions, product
from glow.frontends.tflite.exporting.operators.slicing import concat, sliced
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.values import (
    INT32,
    INT64,
    Value,
    as_value,
    emit,
    emit_all,
    expand,
    joined,
    move,
    sizes_of,
)
from glow.support.errors import UnsupportedError

COMBINING = {
    "mul": ("UNSORTED_SEGMENT_PROD", "MUL"),
    "max": ("UNSORTED_SEGMENT_MAX", "MAXIMUM"),
    "min": ("UNSORTED_SEGMENT_MIN", "MINIMUM"),
}
"""For a scatter's reduction, what combines its updates with each other, and what combines them with the data."""


def _from_front(indices: Value, sizes: Value) -> Value:
    known, lengths = indices.array, sizes.array
    if known is not None and (lengths is not None or known.min(initial=0) >= 0):
        return Value.of(np.where(known < 0, known + (0 if lengths is None else lengths), known).astype(INT32))
    indices = indices.astype(INT32)
    return (indices < 0).where(indices + sizes, indices)


def _size(x: Value, axis: int) -> Value:
    return sizes_of(x, axis, axis + 1).reshape([])


@exports("Gather")
def gather(x: Value, indices: Value, *, axis: int) -> Value:
    axis, q = x.axis(axis), x.quantization
    places = _from_front(indices, _size(x, axis))
    if q and q.axis is not None and x.is_constant and x.codes.dtype == np.int8 and not q.zero.any():
        # A large table stays in its integers, and only the rows that are picked are scaled.
        scales = Value.of(q.scale).unsqueeze(*(other for other in range(x.rank) if other != q.axis))
        scales = (
            gather(scales, places, axis=axis)
            if q.axis == axis
            else scales.squeeze(axis).unsqueeze(*range(axis, axis + places.rank))
        )
        return gather(x.codes, places, axis=axis).astype("float32") * scales
    if places.rank == 1:
        return move("GATHER", x.as_stored(), places, axis=x.order[axis]).transpose(*x.order)
    return move("GATHER", x, places, axis=axis)


def _coordinates(indices: Value, axes: range | list[int]) -> list[Value]:
    """Each element's own subscript along these axes."""
    shape = sizes_of(indices)
    return [expand(positions(item(shape, axis), axis, indices.rank), shape) for axis in axes]


def _element_places(x: Value, indices: Value, axis: int) -> Value:
    columns = _coordinates(indices, [other for other in range(x.rank) if other != axis])
    columns.insert(axis, _from_front(indices, _size(x, axis)))
    return concat(*(column.unsqueeze(-1) for column in columns), axis=-1)


@exports("GatherElements")
def gather_elements(x: Value, indices: Value, *, axis: int) -> Value:
    axis = x.axis(axis)
    if axis == x.rank - 1 and x.shape[:-1] == indices.shape[:-1] and None not in x.shape[:-1]:
        return move("GATHER", x, _from_front(indices, _size(x, axis)), axis=axis, batch_dims=axis)
    return move("GATHER_ND", x, _element_places(x, indices, axis))


@exports("GatherND")
def gather_nd(x: Value, indices: Value, *, batch_dims: int) -> Value:
    places = _from_front(indices, sizes_of(x, batch_dims, batch_dims + (indices.shape[-1] or 0)))
    first = sliced(places, [-1], as_value([0]), as_value([1])) if batch_dims else places
    return move("GATHER_ND", x, concat(*_coordinates(first, range(batch_dims)), places, axis=-1))


def _scatter(x: Value, places: Value, updates: Value, reduction: str) -> Value:
    """SCATTER_ND adds into zeros, so it finds which update each element gets, if any. No two may have the same."""
    if reduction == "add":
        return x + emit("SCATTER_ND", places, updates, sizes_of(x), dtype=x.dtype)
    if reduction not in ("none", *COMBINING):
        raise UnsupportedError(f"is not supported with reduction = {reduction}")
    depth = places.shape[-1] or 0
    rows, flat = places.reshape([-1, depth]), updates.reshape(joined([-1], sizes_of(x, depth)))
    if reduction in COMBINING:
        segments, combine = COMBINING[reduction]
        strides = joined(*(product(sizes_of(x, axis + 1, depth)) for axis in range(depth)))
        count = product(sizes_of(x, 0, depth)).reshape([])
        return x.apply(combine, emit(segments, flat, emit("SUM", rows * strides, [1]), count).reshape(sizes_of(x)))
    numbers = emit("SCATTER_ND", rows, positions(sizes_of(rows, 0, 1)) + 1, sizes_of(x, 0, depth))
    chosen = move("GATHER", flat, numbers.clip(1, sizes_of(rows, 0, 1).reshape([])) - 1)
    return (numbers > 0).unsqueeze(*range(depth, x.rank)).where(chosen, x)


@exports("ScatterND")
def scatter_nd(x: Value, indices: Value, updates: Value, *, reduction: str) -> Value:
    return _scatter(x, _from_front(indices, sizes_of(x, 0, indices.shape[-1])), updates, reduction)


@exports("ScatterElements")
def scatter_elements(x: Value, indices: Value, updates: Value, *, axis: int, reduction: str) -> Value:
    return _scatter(x, _element_places(x, indices, x.axis(axis)), updates, reduction)


@exports("OneHot")
def one_hot(indices: Value, depth: Value, values: Value, *, axis: int) -> Value:
    count, axis = depth.astype(INT32).reshape([]), indices.axis(axis, extra=1)
    is_on = _from_front(indices.astype(INT32), count).unsqueeze(axis).equals(positions(count, axis, indices.rank + 1))
    return is_on.where(item(values, 1), item(values, 0))


@exports("NonZero")
def non_zero(x: Value) -> Value:
    return emit("WHERE", x.astype(bool), dtype=INT64).transpose(1, 0)


@exports("Compress")
def compress(x: Value, condition: Value, *, axis: int | None) -> Value:
    return gather(x.reshape([-1]) if axis is None else x, non_zero(condition).reshape([-1]), axis=axis or 0)


@exports("TopK", ignoring=("sorted",))
def top_k(x: Value, k: Value, *, axis: int, largest: int) -> list[Value]:
    def mirrored(y: Value) -> Value:
        return y if largest else -y if y.is_float else -1 - y

    order = [*(other for other in range(x.rank) if other != x.axis(axis)), x.axis(axis)]
    rows = mirrored(x.astype(x.dtype if x.dtype.itemsize >= 4 else INT32)).transpose(*order)
    best, places = emit_all("TOPK_V2", [rows.dtype, INT32], rows, k.astype(INT32).reshape([]))
    return [y.transpose(*map(order.index, range(x.rank))) for y in (mirrored(best), places)]
