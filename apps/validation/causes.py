"""The usual reasons why two forms of a model disagree. One is named only if undoing it makes them agree."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from glow.apps.validation.layers import Trace
from glow.apps.validation.matching import layouts
from glow.apps.validation.measures import Errors, Tolerance
from glow.apps.validation.pairing import SIDES
from glow.data.fitting import Feed
from glow.data.preprocessing import NORMALIZATIONS
from glow.support.arrays import Array
from glow.support.dtypes import kind_of
from glow.support.errors import GlowError

PREPARING = ("add", "sub", "mul", "div", "cast", "batchnormalization")
MOVING = ("transpose", "identity", "gather", "slice", "split", "concat", "unsqueeze", "reverse_v2")
CAFFE_MEAN = (123.68, 116.779, 103.939)
MIN_FITTED = 8
"""Fewer values than this lie near some line by chance."""
GAIN = 10
"""Undoing a cause must make the error this many times smaller, unless it then passes."""

Change = tuple[str, Array]
"""A fault, and the input that makes up for it. In the fault, {side} gets that input and {other} does not."""


def explains(error: float, before: float, tolerance: Tolerance) -> bool:
    return error <= tolerance.passes or error <= min(tolerance.fails, before / GAIN)


def input_cause(
    feeds: Sequence[Feed], traces: Sequence[Trace | None], is_mended: Callable[[int, Feed], bool]
) -> str | None:
    """`is_mended` runs one side on other inputs, and says whether it then agrees with what the other side gave."""
    for changes_of in (_usual_changes, _own_changes):
        for side in (1, 0):
            for name, array in feeds[side].items():
                is_real = isinstance(array, np.ndarray) and (kind_of(array.dtype) == "f" or array.itemsize == 1)
                for fault, changed in changes_of(array, traces[1 - side]) if is_real else ():
                    with suppress(GlowError), np.errstate(all="ignore"):
                        if is_mended(side, feeds[side] | {name: changed.astype(array.dtype, order="C")}):
                            return f"{fault.format(side=SIDES[side], other=SIDES[1 - side])} (input '{name}')"
    return None


def _usual_changes(x: Array, _: Trace | None) -> Iterator[Change]:
    if x.ndim > 2:
        for source, target in ((1, -1), (-1, 1)):
            moved = np.moveaxis(x, source, target).reshape(x.shape)
            yield "NCHW against NHWC: they agree once {side} gets its input with the channels moved", moved
        if x.shape[-1] == x.shape[-2]:
            yield "height against width: they agree once {side} gets its input transposed", x.swapaxes(-1, -2)
    axes = [axis for axis in dict.fromkeys((x.ndim - 3, x.ndim - 1)) if x.ndim > 2 and x.shape[axis] == 3]
    for axis in axes:
        yield "RGB against BGR: they agree once {side} gets its input with the channels reversed", np.flip(x, axis)
    for formula, y in _normalisations(x, axes) if kind_of(x.dtype) == "f" else ():
        fault = f"a missing normalisation: they agree once {{side}} gets {formula} in place of x"
        yield fault, y
        for axis in axes:
            yield f"RGB against BGR, and {fault}, with the channels reversed", np.flip(y, axis)


def _normalisations(x: Array, axes: Sequence[int]) -> Iterator[tuple[str, Array]]:
    yield from (("x / 255", x / 255), ("x / 127.5 - 1", x / 127.5 - 1), ("2 x - 1", 2 * x - 1))
    imagenet = NORMALIZATIONS["imagenet"]
    for axis in axes:
        shape = (3, *[1] * (x.ndim - 1 - axis))
        mean, std, caffe = (np.reshape(numbers or (), shape) for numbers in (imagenet.mean, imagenet.std, CAFFE_MEAN))
        yield "(x - mean) / std, with ImageNet's,", (x - mean) / std
        yield "(x / 255 - mean) / std, with ImageNet's,", (x / 255 - mean) / std
        yield "x - mean, with Caffe's,", x - caffe


def _own_changes(x: Array, other: Trace | None) -> Iterator[Change]:
    """The other side may begin by normalising its input, with any numbers."""
    steps: list[str] = []
    for layer in other.layers if other else ():
        if layer.operator.lower() not in (*PREPARING, *MOVING):
            return
        steps += [str(layer).replace("{", "{{").replace("}", "}}")] * (layer.operator.lower() in PREPARING)
        if steps and layer.value is not None and layer.value.size == x.size:
            for layout in layouts(x.shape, layer.value.shape):
                fault = f"a missing normalisation: {{side}} lacks what {{other}} does in {', '.join(steps)}"
                yield fault, layout.aligned(x, layer.value)


def relation(own: Array, other: Array, tolerance: Tolerance) -> str | None:
    """How two results that disagree are the same after all."""
    if own.size != other.size or own.size < 2 or kind_of(own.dtype) != "f":
        return None
    before = tolerance.error(Errors.between(own, other))
    with np.errstate(all="ignore"):
        for fault, a, b in _relations(own.astype(np.float64), other.astype(np.float64)):
            if explains(tolerance.error(Errors.between(a, b)), before, tolerance):
                return fault
    return None


def _relations(a: Array, b: Array) -> Iterator[tuple[str, Array, Array]]:
    for layout in layouts(a.shape, b.shape):
        yield "the same values in another layout, such as NCHW against NHWC", a, layout.aligned(a, b)
    if a.shape != b.shape:
        return
    for source, target in ((1, -1), (-1, 1)) if a.ndim > 2 else ():
        yield "the same values in another order, NCHW against NHWC", a, np.moveaxis(b, source, target).reshape(a.shape)
    for axis in (axis for axis, size in enumerate(a.shape) if size == 3 and a.ndim > 2):
        yield "the same values with the channels reversed, RGB against BGR", a, np.flip(b, axis)
    for x, y in ((a, b), (b, a)):
        yield "the same but for a Softmax on one side", x, np.exp(y - np.logaddexp.reduce(y, axis=-1, keepdims=True))
        yield "the same but for a Sigmoid on one side", x, 1 / (1 + np.exp(-y))
    if a.size >= MIN_FITTED and (slope := np.mean((a - a.mean()) * (b - b.mean())) / a.var()):
        offset = b.mean() - slope * a.mean()
        shown = round(offset / b.std(), 4) * b.std() + 0
        yield f"the same but for a factor of {slope:.4g} and an offset of {shown:.3g}", a, (b - offset) / slope
