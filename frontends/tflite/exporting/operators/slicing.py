"""Operators that cut, join and pad tensors, each in the layout that they are stored in."""

import math
from collections.abc import Sequence

import numpy as np

from glow.dialects.onnx.ops import OnnxOp
from glow.frontends.tflite.deferred import aligned
from glow.frontends.tflite.exporting.kernels import max_rank
from glow.frontends.tflite.exporting.operators.shapes import item, positions
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.values import INT32, Value, as_value, joined, move, move_all, sizes_of, tagged
from glow.support.dtypes import finite_range

FAR = 2**30
"""Beyond either end of any axis, and still far from overflowing 32 bits."""


def as_limits(vector: Value) -> Value:
    known = vector.array
    return (vector.clip(-FAR, FAR) if known is None else Value.of(np.asarray(known.clip(-FAR, FAR)))).astype(INT32)


def _spread(x: Value, axes: Sequence[int], given: Value, default: int) -> Value:
    """A vector with an element for each stored axis."""
    places = {x.order[x.axis(axis)]: position for position, axis in enumerate(axes)}
    return joined(*(item(given, places[axis]) if axis in places else [default] for axis in range(x.rank)))


def sliced(x: Value, axes: Sequence[int], starts: Value, ends: Value, steps: Sequence[int] | None = None) -> Value:
    if x.rank > max_rank("STRIDED_SLICE") and None not in x.shape:
        # One axis at a time needs only three.
        for n, axis in enumerate(map(x.axis, axes)):
            outer, inner = x.shape[:axis], x.shape[axis + 1 :]
            rows = x.reshape([math.prod(size or 0 for size in outer), x.shape[axis], -1])
            x = sliced(rows, [1], item(starts, n), item(ends, n), steps and steps[n : n + 1]).reshape(
                [*outer, -1, *inner]
            )
        return x
    whole = sum(1 << axis for axis in range(x.rank)) - sum(1 << x.order[x.axis(axis)] for axis in axes)
    strides = as_value(np.clip(steps or [1] * len(axes), -FAR, FAR).astype(INT32))
    vectors = (_spread(x, axes, *pair) for pair in ((starts, 0), (ends, 0), (strides, 1)))
    return move("STRIDED_SLICE", x.as_stored(), *vectors, begin_mask=whole, end_mask=whole).transpose(*x.order)


def part(x: Value, axis: int, start: int, end: int = FAR, step: int = 1) -> Value:
    return sliced(x, [axis], as_value([start]), as_value([end]), [step])


def _not_before(start: Value, size: Value) -> Value:
    """Backwards from before the first element, ONNX takes that one, and LiteRT nothing."""
    if start.array is not None and size.array is not None:
        return as_value(np.maximum(start.array, -size.array))
    return start if start.array is not None and start.array[0] >= -1 else start.apply("MAXIMUM", -size)


@exports("Slice")
def slice_(x: Value, starts: Value, ends: Value, axes: Value | None, steps: Value | None) -> Value:
    along = axes.ints("axes") if axes else range(starts.shape[0] or 0)
    strides = steps.ints("steps") if steps else [1] * len(along)
    firsts = as_limits(starts)
    if min(strides, default=1) < 0:
        parts = [item(firsts, position) for position in range(len(along))]
        sizes = [sizes_of(x, axis, axis + 1) for axis in map(x.axis, along)]
        firsts = joined(*(_not_before(n, size) if step < 0 else n for n, size, step in zip(parts, sizes, strides)))
    return sliced(x, along, firsts, as_limits(ends), strides) if along else x


def split(x: Value, axis: int, lengths: Value) -> list[Value]:
    count = lengths.shape[0] or 0
    parts = move_all("SPLIT_V", count, [x.as_stored()], lengths, x.order[x.axis(axis)], num_splits=count)
    return [each.transpose(*x.order) for each in parts]


@exports("Split", ignoring=("num_outputs",))
def split_(x: Value, lengths: Value | None, *, axis: int, node: OnnxOp) -> list[Value]:
    if lengths is not None:
        return split(x, axis, lengths.astype(INT32))
    count, size = len(node.results), sizes_of(x, x.axis(axis), x.axis(axis) + 1)
    each = (size + (count - 1)) / count if size.array is None else as_value(-(-size.array // count))
    return split(x, axis, joined(*[each] * (count - 1), [-1]))


@exports("Concat")
def concat(*parts: Value, axis: int) -> Value:
    along = parts[0].axis(axis)
    stored, order = aligned([x for x in parts if x.shape[along] != 0] or parts[:1])
    return move_all("CONCATENATION", 1, stored, axis=order[along])[0].transpose(*order)


def padded(x: Value, axes: Sequence[int], before: Value, after: Value, fill: Value | float = 0) -> Value:
    """The amounts are not negative. Integers are padded as integers if they can stand for the number."""
    amounts = _amounts(x, axes, before, after)
    if amounts.array is not None and not amounts.array.any():
        return x
    known, q = fill.array if isinstance(fill, Value) else np.array(fill), x.quantization
    if q and q.axis is None and known is not None and known in (0, -np.inf):
        code = q.zero if known == 0 else finite_range(q.zero.dtype)[0]
        codes = Value.of(tagged(x.codes.as_stored().tensor, q)).transpose(*x.order)
        return padded(codes, axes, before, after, float(code)).with_quantization(q)
    source = x.as_stored().tensor
    tag = source.quantization
    if known is not None and known == (tag.zero if tag else 0):
        return move("PAD", Value.of(source), amounts).transpose(*x.order)
    element = fill if isinstance(fill, Value) else Value.of(np.array(fill, x.dtype))
    return move("PADV2", Value.of(source), amounts, tagged(element.reshape([]).tensor, tag)).transpose(*x.order)


def _amounts(x: Value, axes: Sequence[int], before: Value, after: Value) -> Value:
    both = joined(_spread(x, axes, before, 0), _spread(x, axes, after, 0)).reshape([2, x.rank]).transpose(1, 0)
    return both if both.is_constant else Value.of(both.tensor)


@exports("Pad")
def pad(x: Value, pads: Value, fill: Value | None, axes: Value | None, *, mode: str) -> Value:
    along = [x.axis(axis) for axis in axes.ints("axes")] if axes else list(range(x.rank))
    before, after = (joined(*(item(pads, start + n) for n in range(len(along)))) for start in (0, len(along)))
    if pads.array is not None and pads.array.min(initial=0) >= 0:
        return _grown(x, along, before, after, fill, mode)
    # A negative amount cuts. With a constant, that may reach into the other side's padding.
    more = (v.apply("MAXIMUM", 0) if v.array is None else as_value(v.array.clip(0)) for v in (before, after))

    def cut(y: Value) -> Value:
        sizes = joined(*(sizes_of(y, axis, axis + 1) for axis in along))
        return sliced(y, along, (-before).apply("MAXIMUM", 0), sizes + after.apply("MINIMUM", 0))

    low, high = more
    return (
        cut(_grown(x, along, low, high, fill, mode))
        if mode == "constant"
        else _grown(cut(x), along, low, high, fill, mode)
    )


def _grown(x: Value, along: Sequence[int], before: Value, after: Value, fill: Value | None, mode: str) -> Value:
    if mode == "constant":
        return padded(x, along, before, after, 0 if fill is None else fill.reshape([]))
    sizes = np.array([x.shape[axis] or FAR for axis in along])
    if mode == "reflect" and all(side.array is not None and (side.array < sizes).all() for side in (before, after)):
        return move("MIRROR_PAD", x.as_stored(), _amounts(x, along, before, after), mode="REFLECT").transpose(*x.order)
    for position, axis in enumerate(along):
        low, high, size = item(before, position), item(after, position), sizes_of(x, axis, axis + 1)
        if low.array is None or high.array is None or low.array.any() or high.array.any():
            places = _folded(positions(size + low + high) - low, size, mode)
            x = move("GATHER", x.as_stored(), places, axis=x.order[axis]).transpose(*x.order)
    return x


def _folded(places: Value, size: Value, mode: str) -> Value:
    """Where elements outside an axis are taken from."""
    if mode == "reflect":
        period = (size * 2 - 2).apply("MAXIMUM", 1)
        return places.apply("FLOOR_MOD", period).apply("MINIMUM", (-places).apply("FLOOR_MOD", period))
    return places.apply("FLOOR_MOD", size) if mode == "wrap" else places.clip(0, size - 1)


@exports("ReverseSequence")
def reverse_sequence(x: Value, lengths: Value, *, batch_axis: int, time_axis: int) -> Value:
    return move("REVERSE_SEQUENCE", x, lengths, seq_dim=time_axis, batch_dim=batch_axis)
