"""Operators that read shapes, change them, or make tensors of a given shape."""

from collections.abc import Sequence

import numpy as np

from glow.dialects.onnx.ops import OnnxOp
from glow.frontends.tflite.exporting.nodes import result_dtype, result_shape
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.values import INT32, Value, as_value, emit, expand, joined, move, sizes_of
from glow.frontends.tflite.model import Shape
from glow.support.arrays import Array


def item(vector: Value, position: int) -> Value:
    """As a vector of one element."""
    known = vector.array
    return emit("GATHER", vector, [position]) if known is None else Value.of(known[position : position + 1])


def product(sizes: Value) -> Value:
    known = sizes.array
    return emit("REDUCE_PROD", sizes, [0], keep_dims=True) if known is None else as_value([int(known.prod())])


def with_static(sizes: Value, shape: Shape) -> Value:
    """The same sizes, but with those that are static as constants."""
    return joined(*(item(sizes, axis) if size is None else [size] for axis, size in enumerate(shape)))


def positions(size: Value, axis: int = 0, rank: int = 1) -> Value:
    """The numbers below `size`, along one axis of a tensor of this rank."""
    known = size.array
    line = emit("RANGE", 0, size.reshape([]), 1) if known is None else Value.of(np.arange(known.item(), dtype=INT32))
    return line.unsqueeze(*(other for other in range(rank) if other != axis))


@exports("Shape")
def shape(x: Value, *, start: int, end: int | None) -> Value:
    return sizes_of(x, start, end)


@exports("Size")
def size(x: Value) -> Value:
    return product(sizes_of(x)).reshape([])


def _is_implied(shape: Shape) -> bool:
    """Whether the number of elements gives the size that is not static."""
    return None not in shape or (shape.count(None) == 1 and 0 not in shape)


@exports("Reshape")
def reshape(x: Value, shape: Value, *, allowzero: int, node: OnnxOp) -> Value:
    if _is_implied(wanted := result_shape(node)):
        return x.reshape(wanted)

    def size(axis: int) -> Value:
        given = item(shape, axis).astype(INT32)
        if allowzero or axis >= x.rank or (given.array is not None and given.array.all()):
            return given
        own = sizes_of(x, axis, axis + 1)
        return given.equals(0).where(own, given) if given.array is None else own

    return x.reshape(joined(*(size(axis) if known is None else [known] for axis, known in enumerate(wanted))))


@exports("Flatten")
def flatten(x: Value, *, axis: int, node: OnnxOp) -> Value:
    if _is_implied(wanted := result_shape(node)):
        return x.reshape(wanted)
    return x.reshape(joined(product(sizes_of(x, 0, axis)), product(sizes_of(x, axis))))


@exports("Squeeze")
def squeeze(x: Value, axes: Value | None) -> Value:
    given = axes.ints("axes") if axes else []
    return x.squeeze(*given or (axis for axis, size in enumerate(x.shape) if size == 1))


@exports("Unsqueeze")
def unsqueeze(x: Value, axes: Value) -> Value:
    return x.unsqueeze(*axes.ints("axes"))


@exports("Transpose")
def transpose(x: Value, *, perm: Sequence[int] | None) -> Value:
    return x.transpose(*map(x.axis, perm or reversed(range(x.rank))))


@exports("Expand")
def expand_(x: Value, shape: Value, *, node: OnnxOp) -> Value:
    wanted = result_shape(node)
    if None not in wanted:
        return expand(x, wanted)
    return expand(x, with_static(emit("BROADCAST_ARGS", sizes_of(x), shape.astype(INT32)), wanted))


@exports("ConstantOfShape")
def constant_of_shape(shape: Value, *, value: Array | None, node: OnnxOp) -> Value:
    element = Value.of(np.zeros((), result_dtype(node)) if value is None else value.reshape(()))
    return emit("FILL", with_static(shape, result_shape(node)), element, dtype=element.dtype)


def _step_count(start: Value, limit: Value, step: Value) -> Value:
    """ONNX counts in float64, which LiteRT lacks. Knuth's two-sum and a remainder give what float32 rounds away."""
    sign, stride = step.apply("SIGN"), step.apply("ABS")
    distance = limit - start
    moved = distance - limit
    lost = (limit - (distance - moved)) - (start + moved)
    ahead = (distance * sign).apply("MAXIMUM", 0)
    rest = ahead.apply("FLOOR_MOD", stride)
    whole = ((ahead - rest) / stride).apply("ROUND")
    beyond = (rest + lost * sign > 0).astype(INT32) + (rest - stride + lost * sign > 0).astype(INT32)
    return (ahead > 0).where(whole.astype(INT32) + beyond, 0)


@exports("Range", ignoring=("stash_type",))
def range_(start: Value, limit: Value, step: Value) -> Value:
    """LiteRT refuses a range that is empty because it runs the wrong way."""
    dtype = start.dtype if start.dtype.itemsize >= 4 else INT32
    start, limit, step = (x.reshape([]).astype(dtype) for x in (start, limit, step))
    if start.is_float and not (start.array == 0 and step.array == 1):
        return positions(_step_count(start, limit, step)).astype(dtype) * step + start
    if step.array is None:
        return emit("RANGE", start, ((limit - start) * step < 0).where(start, limit), step)
    return emit("RANGE", start, limit.apply("MAXIMUM" if step.array > 0 else "MINIMUM", start), step)


@exports("Tile")
def tile(x: Value, repeats: Value) -> Value:
    return move("TILE", x, repeats.astype(INT32))


@exports("Trilu")
def trilu(x: Value, k: Value | None, *, upper: int) -> Value:
    above = positions(sizes_of(x, -1), 1, 2) - positions(sizes_of(x, -2, -1), 0, 2)
    return above.apply("GREATER_EQUAL" if upper else "LESS_EQUAL", 0 if k is None else k.astype(INT32)).where(x, 0)


@exports("EyeLike", ignoring=("dtype",))
def eye_like(x: Value, *, k: int) -> Value:
    return positions(sizes_of(x, 1), 1, 2).equals(positions(sizes_of(x, 0, 1), 0, 2) + k)


def _regrouped(x: Value, blocksize: int, is_by_channel: bool) -> Value:
    """With the channels in the order of TFLite's blocks, or back."""
    order = np.arange(x.shape[-1] or 0, dtype=INT32).reshape(
        (-1, blocksize**2) if is_by_channel else (blocksize**2, -1)
    )
    return move("GATHER", x, order.T.reshape(-1), axis=3)


@exports("DepthToSpace")
def depth_to_space(x: Value, *, blocksize: int, mode: str) -> Value:
    x = x.transpose(0, 2, 3, 1)
    x = _regrouped(x, blocksize, True) if mode == "CRD" else x
    return move("DEPTH_TO_SPACE", x, block_size=blocksize).transpose(0, 3, 1, 2)


@exports("SpaceToDepth")
def space_to_depth(x: Value, *, blocksize: int, mode: str = "DCR") -> Value:
    y = move("SPACE_TO_DEPTH", x.transpose(0, 2, 3, 1), block_size=blocksize)
    return (_regrouped(y, blocksize, False) if mode == "CRD" else y).transpose(0, 3, 1, 2)
