"""Operators that read shapes, change them, or make tensors of a given shape."""

from collections.abc import Sequence

import numpy as np

from glow.dialects.index import Dim, ceildiv, is_nonnegative, maximum, product, symbol
from glow.lowering.onnx_to_linalg.registry import lowers
from glow.lowering.onnx_to_linalg.scalars import Scalar
from glow.lowering.onnx_to_linalg.site import site
from glow.lowering.onnx_to_linalg.tensor import (
    Tensor,
    broadcast_shapes,
    broadcast_to,
    from_dims,
    full,
    generate,
    require_all,
    require_at_least,
    require_equal,
)
from glow.support.arrays import Array
from glow.support.errors import ModelError, UnsupportedError
from glow.support.interface import format_shape


def choose(dim: Dim, predicate: str, other: Dim, chosen: Dim, otherwise: Dim) -> Dim:
    """Decides at run time between two dims."""
    emit = site().outer
    condition = emit.compare(predicate, emit.index(dim), emit.index(other))
    return symbol(emit.select(condition, emit.index(chosen), emit.index(otherwise)))


def sizes_in(shape: Tensor) -> list[Dim]:
    """The elements of an operand that gives a shape."""
    return [_size(dim) for dim in shape.dims()]


def _size(dim: Dim) -> Dim:
    require_at_least(dim, 0, "is given a negative size")
    return dim if is_nonnegative(dim) else symbol(site().outer.index(dim), nonnegative=True)


@lowers("Identity")
def identity(x: Tensor) -> Tensor:
    return x


@lowers("Shape")
def shape(x: Tensor, *, start: int, end: int | None) -> Tensor:
    return from_dims(x.shape[start:end])


@lowers("Size")
def size(x: Tensor) -> Tensor:
    return from_dims([x.size]).reshape(())


@lowers("Reshape")
def reshape(x: Tensor, shape: Tensor, *, allowzero: int) -> Tensor:
    """A 0 copies the input's size, and one -1 takes what is left."""
    wanted, from_data = shape.dims(), [dim is None for dim in shape.known_dims()]
    if wanted.count(-1) > 1 or any(isinstance(dim, int) and dim < -1 for dim in wanted):
        raise ModelError(f"cannot reshape {format_shape(x.shape)} to {format_shape(wanted)}")
    for axis, size in enumerate(() if allowzero else x.shape[: len(wanted)]):
        if from_data[axis]:
            wanted[axis] = choose(wanted[axis], "eq", 0, size, wanted[axis])
        elif wanted[axis] == 0:
            wanted[axis] = size
    given = [choose(d, "eq", -1, 1, d) if unknown else 1 if d == -1 else d for d, unknown in zip(wanted, from_data)]
    rest = x.size // (product(given) or 1)
    sizes = [
        choose(d, "eq", -1, rest, d) if unknown else rest if d == -1 else d for d, unknown in zip(wanted, from_data)
    ]
    return x.reshape([_size(size) for size in sizes])


@lowers("Flatten")
def flatten(x: Tensor, *, axis: int) -> Tensor:
    axis = axis if axis == x.rank else x.axis(axis)
    return x.reshape([product(x.shape[:axis]), product(x.shape[axis:])])


@lowers("Squeeze")
def squeeze(x: Tensor, axes: Tensor | None) -> Tensor:
    dropped = [] if axes is None else [x.axis(axis) for axis in axes.ints("axes")]
    if not dropped:
        if len(x.static_shape) < x.rank:
            raise UnsupportedError("needs axes, or a static shape, for its result to have a known rank")
        dropped = [axis for axis, size in enumerate(x.shape) if size == 1]
    for axis in dropped:
        require_equal(x.shape[axis], 1, f"cannot squeeze axis {axis} of shape {format_shape(x.shape)}")
    return x.reshape([size for axis, size in enumerate(x.shape) if axis not in dropped])


@lowers("Unsqueeze")
def unsqueeze(x: Tensor, axes: Tensor) -> Tensor:
    given = axes.ints("axes")
    shape = list(x.shape)
    for axis in sorted({x.axis(axis, extra=len(given)) for axis in given}):
        shape.insert(axis, 1)
    if len(shape) != x.rank + len(given):
        raise ModelError(f"has the axes {given}, which repeat")
    return x.reshape(shape)


@lowers("Transpose")
def transpose(x: Tensor, *, perm: Sequence[int] | None) -> Tensor:
    return x.transpose(list(reversed(range(x.rank))) if perm is None else perm)


@lowers("Expand")
def expand(x: Tensor, shape: Tensor) -> Tensor:
    return broadcast_to(x, broadcast_shapes(x.shape, sizes_in(shape)))


@lowers("Tile")
def tile(x: Tensor, repeats: Tensor) -> Tensor:
    counts = sizes_in(repeats)
    if len(counts) != x.rank:
        raise ModelError(f"has {len(counts)} repeats for shape {format_shape(x.shape)}")
    pairs = list(zip(counts, x.shape))
    tiled = generate([size for pair in pairs for size in pair], lambda *i: x[i[1::2]])
    return tiled.reshape([count * size for count, size in pairs])


@lowers("ConstantOfShape")
def constant_of_shape(shape: Tensor, *, value: Array | None) -> Tensor:
    value = np.zeros(1, np.float32) if value is None else value
    if value.size != 1:
        raise ModelError("needs a value with one element")
    return full(sizes_in(shape), value.item(), value.dtype)


@lowers("Range", ignoring=("stash_type",))
def arange(start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    start, limit, delta = (x.reshape(()) for x in (start, limit, delta))
    require_all(delta.differs(0), "the step is 0")
    count: Dim
    if start.array is not None and limit.array is not None and delta.array is not None and delta.array != 0:
        count = int(np.ceil((limit.array - start.array).astype("float64") / delta.array))
    elif not start.is_float and isinstance(step := delta.dims()[0], int) and step != 0:
        distance = limit.dims()[0] - start.dims()[0]
        count = ceildiv(distance if step > 0 else -distance, abs(step))
    else:
        count = ((limit - start).astype("float64") / delta.astype("float64")).math("ceil").item().as_index()
    return generate([maximum(count, 0)], lambda i: start[()] + Scalar.of(i, start.dtype) * delta[()])
