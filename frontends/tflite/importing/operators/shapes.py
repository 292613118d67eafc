"""Operators that read shapes, change them, or make tensors of a given shape."""

from collections.abc import Sequence

import numpy as np

from glow.frontends.tflite.importing.nodes import Node
from glow.frontends.tflite.importing.registry import imports
from glow.frontends.tflite.importing.values import Complex, Value, as_value, elementwise, joined, op, ops, sizes_of
from glow.support.errors import ModelError
from glow.support.limits import MAX_RANK


def only_axis(x: Value, axis: Value, extra: int = 0) -> int:
    """The axis of `x` that a tensor of one element names."""
    (given,) = axis.ints("axis")
    return x.axis(given, extra)


def _shape_operand(shape: Value) -> Value:
    return joined(shape.with_rank(1))


@imports("SHAPE", codes=True)
def shape(x: Value) -> Value:
    return sizes_of(x)


@imports("RANK", codes=True)
def rank(x: Value) -> Value:
    return as_value(x.rank)


@imports("RESHAPE", codes=True)
def reshape(x: Value | Complex, shape: Value | None, *, new_shape: Sequence[int] | None) -> Value | Complex:
    if shape is None or shape.rank != 1:
        # Old converters write [0] for a scalar.
        shape = as_value([] if new_shape == [0] else new_shape or [])
    return Complex(x.parts.reshape(joined(shape, [2]))) if isinstance(x, Complex) else x.reshape(shape)


@imports("SQUEEZE", codes=True)
def squeeze(x: Value | Complex, *, squeeze_dims: Sequence[int] | None) -> Value | Complex:
    whole, rank = (x.parts, x.parts.rank - 1) if isinstance(x, Complex) else (x, x.rank)
    y = op("Squeeze", whole, sorted({axis + rank * (axis < 0) for axis in squeeze_dims}) if squeeze_dims else None)
    return Complex(y) if isinstance(x, Complex) else y


@imports("EXPAND_DIMS", codes=True)
def expand_dims(x: Value, axis: Value) -> Value:
    return x.unsqueeze(only_axis(x, axis, extra=1))


@imports("TRANSPOSE", codes=True)
def transpose(x: Value, order: Value) -> Value:
    return x.transpose(*map(x.axis, order.ints("permutation")))


@imports("CONCATENATION")
def concatenation(first: Value, *others: Value, axis: int) -> Value:
    q = first.quantization
    is_alike = q is not None and q.axis is None and all(q.equals(x.quantization) for x in others)
    parts = [(x.codes if is_alike else x).with_rank(first.rank) for x in (first, *others)]
    if first.rank == 0:
        return pack(*parts, axis=0).with_quantization(q if is_alike else None)
    whole = op("Concat", *(x.as_stored(first) for x in parts), axis=first.order[first.axis(axis)])
    return whole.transpose(*first.order).with_quantization(q if is_alike else None)


@imports("PACK", codes=True)
def pack(first: Value, *others: Value, axis: int) -> Value:
    axis = first.axis(axis, extra=1)
    return op("Concat", *(x.unsqueeze(axis) for x in (first, *others)), axis=axis)


@imports("UNPACK", codes=True)
def unpack(x: Value, *, axis: int, node: Node) -> list[Value]:
    count = len(node.operator.outputs)
    return [op("Squeeze", part, [axis]) for part in ops("Split", count, x, [1] * count, axis=x.axis(axis))]


def _split(x: Value, axis: int, lengths: Value, node: Node) -> list[Value]:
    parts = ops("Split", len(node.operator.outputs), x.as_stored(), lengths, axis=x.order[axis])
    return [part.transpose(*x.order) for part in parts]


@imports("SPLIT", codes=True)
def split(axis: Value, x: Value, *, node: Node) -> list[Value]:
    along, count = only_axis(x, axis), len(node.operator.outputs)
    if (size := x.shape[along]) is not None:
        return _split(x, along, as_value([size // count] * count), node)
    return _split(x, along, sizes_of(x, along, along + 1) / as_value([count] * count), node)


@imports("SPLIT_V", codes=True)
def split_v(x: Value, lengths: Value, axis: Value, *, node: Node) -> list[Value]:
    """One length may be -1, which takes what is left."""
    along, given = only_axis(x, axis), _shape_operand(lengths)
    if (known := given.array) is not None and ((size := x.shape[along]) is not None or known.min() >= 0):
        return _split(x, along, as_value(np.where(known < 0, (size or 0) - known.sum() - 1, known)), node)
    rest = sizes_of(x, along, along + 1) - op("ReduceSum", given) - 1
    return _split(x, along, (given < 0).where(rest, given), node)


@imports("TILE", codes=True)
def tile(x: Value, repeats: Value) -> Value:
    return op("Tile", x, _shape_operand(repeats))


@imports("FILL", codes=True)
def fill(shape: Value, value: Value) -> Value:
    return op("Expand", value.reshape([]), _shape_operand(shape))


@imports("BROADCAST_TO", codes=True)
def broadcast_to(x: Value, shape: Value) -> Value:
    return op("Expand", x, _shape_operand(shape))


@imports("BROADCAST_ARGS")
def broadcast_args(a: Value, b: Value) -> Value:
    lengths = [x.with_rank(1).shape[0] or 0 for x in (a, b)]
    if max(lengths) > MAX_RANK:
        raise ModelError(f"has a shape of {max(lengths):,} sizes")
    a, b = (joined([1] * (max(lengths) - length), x) for x, length in zip((a, b), lengths))
    return a.equals(1).where(b, a)


@imports("RANGE")
def range_(start: Value, limit: Value, step: Value) -> Value:
    """LiteRT rounds the number of steps to float32 before it rounds that up, and ONNX does not."""
    start, limit, step = (x.reshape([]) for x in (start, limit, step))
    if not start.is_float:
        return op("Range", start, limit, step)
    zero, one = (np.array(number, start.dtype) for number in (0, 1))
    return op("Range", zero, (limit - start) / step, one) * step + start


def _pad(x: Value, paddings: Value, fill: Value | None, mode: str = "constant") -> Value:
    """`paddings` has a row for each axis."""
    if paddings.shape != (x.rank, 2):
        raise ModelError(f"has paddings of shape {list(paddings.shape)} for a tensor of rank {x.rank}")
    rows, known = [x.order.index(axis) for axis in range(x.rank)], paddings.array
    picked = op("Gather", paddings, rows) if known is None else as_value(known[rows])
    return op("Pad", x.as_stored(), joined(picked.transpose(1, 0).reshape([-1])), fill, mode=mode).transpose(*x.order)


@imports("PAD", "PADV2")
def pad(x: Value, paddings: Value, fill: Value | None) -> Value:
    q = x.quantization
    if q and q.axis is None and (fill is None or q.equals(fill.quantization)):
        return _pad(x.codes, paddings, fill.codes.reshape([]) if fill else Value.of(q.zero)).with_quantization(q)
    return _pad(x, paddings, fill and fill.reshape([]))


@imports("MIRROR_PAD", codes=True)
def mirror_pad(x: Value, paddings: Value, *, mode: str) -> Value:
    if mode == "REFLECT":
        return _pad(x, paddings, None, "reflect")
    # SYMMETRIC repeats the edge, which no mode of ONNX's does.
    amounts = paddings.ints("paddings")
    for axis, (before, after) in enumerate(zip(amounts[::2], amounts[1::2])):
        if before or after:
            size = sizes_of(x, axis, axis + 1).reshape([])
            places = op("Range", -before, size + after, 1)
            mirrored = elementwise("Min", elementwise("Max", places, -1 - places), size * 2 - 1 - places)
            x = op("Gather", x, mirrored, axis=axis)
    return x


@imports("SPACE_TO_DEPTH", codes=True)
def space_to_depth(x: Value, *, block_size: int) -> Value:
    return op("SpaceToDepth", x.transpose(0, 3, 1, 2), blocksize=block_size).transpose(0, 2, 3, 1)


@imports("DEPTH_TO_SPACE", codes=True)
def depth_to_space(x: Value, *, block_size: int) -> Value:
    return op("DepthToSpace", x.transpose(0, 3, 1, 2), blocksize=block_size).transpose(0, 2, 3, 1)


@imports("SPACE_TO_BATCH_ND")
def space_to_batch_nd(x: Value, block_shape: Value, paddings: Value) -> Value:
    block = block_shape.ints("block shape")
    count, none = len(block), np.zeros((1, 2), paddings.dtype)
    x = pad(x.with_rank(count + 2), op("Concat", none, paddings, none, axis=0), None)
    coarse = [sizes_of(x, axis, axis + 1) / size for axis, size in enumerate(block, 1)]
    cut = [part for outer, size in zip(coarse, block) for part in (outer, [size])]
    tiles = x.reshape(joined(sizes_of(x, 0, 1), *cut, sizes_of(x, -1)))
    moved = tiles.transpose(*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count + 2, 2))
    return moved.reshape(joined(sizes_of(x, 0, 1) * int(np.prod(block)), *coarse, sizes_of(x, -1)))


@imports("BATCH_TO_SPACE_ND", codes=True)
def batch_to_space_nd(x: Value, block_shape: Value, crops: Value) -> Value:
    block = block_shape.ints("block shape")
    count, batch = len(block), sizes_of(x, 0, 1) / int(np.prod(block))
    tiles = x.with_rank(count + 2).reshape(joined(block, batch, sizes_of(x, 1)))
    moved = tiles.transpose(count, *(axis for n in range(count) for axis in (count + 1 + n, n)), 2 * count + 1)
    fine = sizes_of(x, 1, -1) * as_value(block)
    starts, cut = (joined(op("Gather", crops, side, axis=1)) for side in (0, 1))
    whole = moved.reshape(joined(batch, fine, sizes_of(x, -1)))
    return op("Slice", whole, starts, fine - cut, list(range(1, count + 1)))
