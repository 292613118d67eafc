"""Operators that pick, join and pad elements."""

from collections.abc import Sequence

from glow.dialects.index import Dim, ceildiv, is_nonnegative, maximum, minimum
from glow.lowering.onnx_to_linalg.operators.shapes import choose, sizes_in
from glow.lowering.onnx_to_linalg.registry import lowers
from glow.lowering.onnx_to_linalg.scalars import INT64, Scalar
from glow.lowering.onnx_to_linalg.tensor import (
    Tensor,
    concatenate,
    elementwise,
    generate,
    replaced,
    require_all,
    require_at_least,
    require_equal,
)
from glow.support.errors import ModelError, UnsupportedError
from glow.support.interface import format_shape

FAR = 2**31 - 1
"""Exporters write a limit of this size or more to mean the end of an axis."""


def _checked(indices: Tensor, size: Dim) -> Tensor:
    """Indices counted from the front, once they are known to be in range."""
    message = "an index is out of range" + (f" for an axis of size {size}" if isinstance(size, int) else "")
    if (array := indices.array) is not None:
        if array.size:
            require_at_least(size, max(int(array.max()) + 1, -int(array.min())), message)
        if not (array < 0).any():
            return indices
    else:
        require_all(elementwise(lambda i: (i >= -size) & (i < size), indices.astype(INT64)), message)
    return elementwise(lambda i: (i < 0).where(i + size, i), indices.astype(INT64))


@lowers("Gather")
def gather(x: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    axis = x.axis(axis)
    positions = _checked(indices, x.shape[axis])
    shape = replaced(x.shape, axis, *indices.shape)
    if indices.size == 1 and indices.array is not None:
        position = int(indices.array.item())
        return x.slice(axis, position + x.shape[axis] if position < 0 else position, 1).reshape(shape)
    end = axis + indices.rank
    return generate(shape, lambda *i: x[*i[:axis], positions[i[axis:end]], *i[end:]])


@lowers("GatherElements")
def gather_elements(x: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    axis = x.axis(axis)
    message = f"has indices of shape {format_shape(indices.shape)}, which do not fit {format_shape(x.shape)}"
    require_equal(indices.rank, x.rank, message)
    for size, wanted in zip(replaced(x.shape, axis), replaced(indices.shape, axis)):
        require_at_least(size, wanted, message)
    for other in range(x.rank):
        x = x if other == axis else x.slice(other, 0, indices.shape[other])
    positions = _checked(indices, x.shape[axis])
    return generate(indices.shape, lambda *i: x[replaced(i, axis, positions[i])])


def _slice_bound(bound: Dim, size: Dim, low: Dim, high: Dim) -> Dim:
    """Counts a negative bound from the end, and clamps it."""
    if isinstance(bound, int) and abs(bound) >= FAR and not (isinstance(size, int) and size >= FAR):
        return high if bound > 0 else low
    if not is_nonnegative(bound):
        bound = bound + size if isinstance(bound, int) else choose(bound, "slt", 0, bound + size, bound)
    return minimum(maximum(bound, low), high)


@lowers("Slice")
def slice_(x: Tensor, starts: Tensor, ends: Tensor, axes: Tensor | None, steps: Tensor | None) -> Tensor:
    firsts, limits = starts.dims(), ends.dims()
    sliced = range(len(firsts)) if axes is None else axes.ints("axes")
    strides = [1] * len(firsts) if steps is None else steps.ints("steps")
    if not len(firsts) == len(limits) == len(sliced) == len(strides) or 0 in strides:
        raise ModelError("needs starts, ends, axes and steps of one length, and no step of 0")
    for axis, first, limit, step in zip(map(x.axis, sliced), firsts, limits, strides):
        size = x.shape[axis]
        if step > 0:
            first, limit = (_slice_bound(bound, size, 0, size) for bound in (first, limit))
        else:
            # Going backwards is going forwards through the reversed axis.
            x = _reversed(x, axis)
            first = size - 1 - _slice_bound(first, size, 0, size - 1)
            limit = size - 1 - _slice_bound(limit, size, -1, size - 1)
        step = min(abs(step), FAR)
        x = x.slice(axis, first, ceildiv(maximum(limit - first, 0), step), step)
    return x


def _reversed(x: Tensor, axis: int) -> Tensor:
    return generate(x.shape, lambda *i: x[replaced(i, axis, x.shape[axis] - 1 - i[axis])])


@lowers("Split")
def split(x: Tensor, split: Tensor | None, *, axis: int, num_outputs: int | None) -> Sequence[Tensor]:
    axis = x.axis(axis)
    size = x.shape[axis]
    message = f"cannot split axis {axis} of shape {format_shape(x.shape)} into these parts"
    if split is not None:
        lengths = sizes_in(split)
        require_equal(sum(lengths), size, message)
    elif num_outputs is not None and num_outputs > 0:
        part = ceildiv(size, num_outputs)
        lengths = [*[part] * (num_outputs - 1), size - part * (num_outputs - 1)]
        require_at_least(lengths[-1], 0, message)
    else:
        raise ModelError("needs either split or num_outputs")
    return [x.slice(axis, sum(lengths[:position]), length) for position, length in enumerate(lengths)]


@lowers("Concat")
def concat(*inputs: Tensor, axis: int) -> Tensor:
    return concatenate(inputs, inputs[0].axis(axis))


@lowers("Pad")
def pad(x: Tensor, pads: Tensor, value: Tensor | None, axes: Tensor | None, *, mode: str) -> Tensor:
    padded = list(range(x.rank)) if axes is None else [x.axis(axis) for axis in axes.ints("axes")]
    amounts = pads.dims()
    if len(amounts) != 2 * len(padded):
        raise ModelError(f"has {len(amounts)} pads for {len(padded)} axes")
    low: list[Dim] = [0] * x.rank
    high: list[Dim] = [0] * x.rank
    for axis, before, after in zip(padded, amounts, amounts[len(padded) :]):
        # A negative amount crops.
        low[axis], high[axis] = maximum(before, 0), maximum(after, 0)
        kept = x.shape[axis] - maximum(-before, 0) - maximum(-after, 0)
        require_at_least(kept, 0 if mode == "constant" or before == after == 0 else 1, "leaves nothing to pad")
        x = x.slice(axis, maximum(-before, 0), kept)
    if mode == "constant":
        return x.pad(low, high, 0 if value is None else value.item())
    if mode not in ("edge", "reflect", "wrap"):
        raise UnsupportedError(f"is not supported with mode = {mode}")

    def source(i: Dim, size: Dim, before: Dim, after: Dim) -> Dim:
        if before == after == 0 or size == 1:
            return 0 if size == 1 else i
        if mode == "reflect":
            period = maximum(2 * size - 2, 1)
            return minimum((i - before) % period, period - (i - before) % period)
        return (i - before) % size if mode == "wrap" else minimum(maximum(i - before, 0), size - 1)

    shape = [size + before + after for size, before, after in zip(x.shape, low, high)]
    return generate(shape, lambda *i: x[map(source, i, x.shape, low, high)])


@lowers("Trilu")
def trilu(x: Tensor, k: Tensor | None, *, upper: int) -> Tensor:
    if x.rank < 2:
        raise ModelError("needs an input of rank 2 or more")
    diagonal = None if k is None else k.reshape(())

    def element(*i: Dim) -> Scalar:
        above = Scalar.of(i[-1] - i[-2]) - (0 if diagonal is None else diagonal[()])
        kept: Scalar = above >= 0 if upper else above <= 0
        return kept.where(x[i], 0)

    return generate(x.shape, element)
