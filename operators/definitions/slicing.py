"""Operators that cut, join and pad tensors."""

from collections.abc import Sequence

from glow.dialects.index import Dim, ceildiv, maximum, minimum
from glow.operators.axes import Axes
from glow.operators.registry import lowers
from glow.operators.scalars import Scalar
from glow.operators.sizes import TOO_LARGE, as_shape, as_size, compact, if_negative, require_different
from glow.operators.tensor import Tensor, concatenate, generate, require_at_least, require_equal
from glow.support.errors import ModelError, UnsupportedError
from glow.support.interface import format_shape

FAR = 2**31 - 1
"""Exporters write a limit of this size or more to mean the end of an axis."""


@lowers("Slice")
def slice_(x: Tensor, starts: Tensor, ends: Tensor, axes: Tensor | None, steps: Tensor | None) -> Tensor:
    firsts = starts.dims()
    sliced = Axes.of(range(len(firsts)) if axes is None else axes.dims(), x.rank).distinct()
    strides = [1] * len(firsts) if steps is None else steps.dims()
    for step in strides:
        require_different(step, 0, "has a step of 0")
    per_axis = zip(sliced.spread(firsts, 0), sliced.spread(ends.dims(), TOO_LARGE), sliced.spread(strides, 1))
    shape: list[Dim] = []
    walks: list[tuple[Dim, Dim]] = []
    for axis, (start, end, step) in enumerate(per_axis):
        first, length = _span(x.shape[axis], start, end, step)
        if isinstance(step, int) and 0 < step < FAR:
            x, first, step = x.slice(axis, first, length, step), 0, 1
        shape.append(length)
        walks.append((first, step))
    if all(walk == (0, 1) for walk in walks):
        return x
    return generate(shape, lambda *i: x[[first + j * step for j, (first, step) in zip(i, walks)]])


def _span(size: Dim, start: Dim, end: Dim, step: Dim) -> tuple[Dim, Dim]:
    """The first element that a slice takes along an axis, and how many it takes."""
    start, end = _from_front(start, size), _from_front(end, size)
    lowest, highest = maximum(start, 0), minimum(maximum(start, 0), size - 1)
    distance = if_negative(step, highest - maximum(end, -1), minimum(end, size) - lowest)
    length = ceildiv(maximum(distance, 0), maximum(step, -step))
    return compact(if_negative(step, highest, lowest)), as_size(length)


def _from_front(bound: Dim, size: Dim) -> Dim:
    if isinstance(bound, int) and abs(bound) >= FAR and not isinstance(size, int):
        return size if bound > 0 else -1
    return if_negative(bound, bound + size, bound)


@lowers("Split")
def split(x: Tensor, split: Tensor | None, *, axis: int, num_outputs: int | None) -> Sequence[Tensor]:
    axis = x.axis(axis)
    size = x.shape[axis]
    message = f"cannot split axis {axis} of shape {format_shape(x.shape)} into these parts"
    if split is not None:
        lengths = [as_size(length) for length in split.dims()]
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
    padded = Axes.of(range(x.rank) if axes is None else axes.dims(), x.rank).distinct()
    amounts, count = pads.dims(), len(padded.positions)
    if len(amounts) != 2 * count:
        raise ModelError(f"has {len(amounts)} pads for {count} axes")
    befores, afters = padded.spread(amounts[:count], 0), padded.spread(amounts[count:], 0)
    shape = as_shape(map(sum, zip(x.shape, befores, afters)))
    low: list[Dim] = []
    high: list[Dim] = []
    for axis, (before, after) in enumerate(zip(befores, afters)):
        # A negative amount crops.
        kept = compact(maximum(x.shape[axis] + minimum(before, 0) + minimum(after, 0), 0))
        low.append(compact(minimum(maximum(before, 0), shape[axis])))
        high.append(compact(shape[axis] - kept - low[axis]))
        if mode != "constant":
            require_at_least(kept, minimum(shape[axis], 1), "leaves nothing to pad")
        x = x.slice(axis, compact(maximum(-before, 0)), kept)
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
        return (i - before) % maximum(size, 1) if mode == "wrap" else minimum(maximum(i - before, 0), size - 1)

    return generate(shape, lambda *i: x[map(source, i, x.shape, low, high)])


@lowers("Trilu")
def trilu(x: Tensor, k: Tensor | None, *, upper: int) -> Tensor:
    if x.rank < 2:
        raise ModelError("needs an input of rank 2 or more")
    diagonal = 0 if k is None else k.reshape(()).dims()[0]

    def element(*i: Dim) -> Scalar:
        above = Scalar.of(i[-1] - i[-2] - diagonal)
        kept: Scalar = above >= 0 if upper else above <= 0
        return kept.where(x[i], 0)

    return generate(x.shape, element)
