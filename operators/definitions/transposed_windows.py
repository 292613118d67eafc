"""Operators that add overlapping windows back into an image."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from glow.dialects.index import Dim, ceildiv, dot, maximum, minimum, product, row_major_strides
from glow.operators.definitions.shapes import sizes_in
from glow.operators.definitions.windows import (
    Ints,
    add_bias,
    group_of,
    slides,
    split_padding,
    window_attributes,
)
from glow.operators.registry import lowers
from glow.operators.scalars import Scalar
from glow.operators.sizes import as_shape
from glow.operators.tensor import (
    Tensor,
    concatenate,
    constant,
    generate,
    reduce,
    require_at_least,
    require_equal,
)
from glow.operators.validation import require_rank
from glow.support.errors import ModelError, UnsupportedError
from glow.support.interface import format_shape

MAX_PHASES = 2**20
"""The product of the strides. Each phase is stored, whether or not the output is long enough to use it."""


@dataclass(frozen=True)
class _Spread:
    """How a transposed convolution spreads its input along one axis.

    Input `i` and tap `k` add to place `i * stride + k * dilation`, so the taps that reach one place are `period` apart.
    Each such set of taps, a phase, is a plain convolution, whose step `q` goes to `q * stride + phase * dilation`.
    """

    size: Dim
    taps: int
    stride: int
    dilation: int
    before: Dim
    """How many places are cropped from the start."""
    length: Dim
    """Of the output."""

    @property
    def spacing(self) -> int:
        """Only the places that are multiples of this get anything."""
        return math.gcd(self.stride, self.dilation)

    @property
    def period(self) -> int:
        return self.stride // self.spacing

    @property
    def first_step(self) -> Dim:
        return ceildiv(self.before - (self.period - 1) * self.dilation, self.stride)

    @property
    def steps(self) -> Dim:
        return maximum((self.before + self.length - 1) // self.stride - self.first_step + 1, 1)

    def source(self, step: Dim, tap: Dim) -> Dim:
        """The input that a phase's tap reads, with steps counted from the first."""
        return self.first_step + step - tap * (self.dilation // self.spacing)

    @property
    def padding(self) -> tuple[Dim, Dim]:
        least, greatest = self.source(0, ceildiv(self.taps, self.period) - 1), self.source(self.steps - 1, 0)
        return maximum(-least, 0), maximum(greatest + 1 - self.size, 0)

    def locate(self, output: Dim) -> tuple[Dim, Dim]:
        """The phase and the step that give an output, or else the nearest place before it."""
        gap, place = self.dilation // self.spacing, (output + self.before) // self.spacing
        phase = place * pow(gap, -1, self.period) % self.period
        step = (place // self.period if gap == 1 else (place - phase * gap) // self.period) - self.first_step
        return phase, step if self.spacing == 1 else maximum(step, 0)


def _rearranged(w: Tensor, shape: Sequence[Dim], source: Callable[..., tuple[Any, ...]]) -> Tensor:
    """Constant weights stay constants, which later passes can pack."""
    if (array := w.array) is None:
        return generate(shape, lambda *i: w[source(*i)])
    return constant(array[source(*np.indices([size for size in shape if isinstance(size, int)], sparse=True))])


def _convolve_phases(
    x: Tensor, padded: Tensor | None, w: Tensor, group: int, axes: Sequence[_Spread], phases: list[range]
) -> Tensor:
    """A tensor of (batch, *phases, filters, *steps). Phases with equally many taps share one contraction.

    Without a padded input, the products of each tap are padded instead, and then added up.
    """
    count, chosen = len(axes), len(phases)
    if chosen < count:
        period = axes[chosen].period
        longer = axes[chosen].taps % period
        runs = filter(None, (range(longer), range(longer, period)))
        return concatenate([_convolve_phases(x, padded, w, group, axes, [*phases, run]) for run in runs], 1 + chosen)

    channels, filters = w.shape[0] // group, w.shape[1] * group
    taps = [ceildiv(axis.taps - run.start, axis.period) for axis, run in zip(axes, phases)]

    def weight(f: Any, c: Any, *i: Any) -> tuple[Any, ...]:
        own = (run.start + phase + tap * axis.period for axis, run, phase, tap in zip(axes, phases, i, i[count:]))
        return (group_of(f, filters, group) * channels + c, f % (w.shape[1] or 1) if group > 1 else f, *own)

    weights = _rearranged(w, (filters, channels, *map(len, phases), *taps), weight)

    low, high = zip(*(axis.padding for axis in axes))
    outer = (x.shape[0], *map(len, phases), filters)
    shape = (*outer, *(axis.steps for axis in axes))

    def places(step: Sequence[Dim], tap: Sequence[Dim]) -> list[Dim]:
        return [axis.source(q, t) + before for axis, q, t, before in zip(axes, step, tap, low)]

    def product_at(image: Tensor, i: Sequence[Dim], place: Sequence[Dim], tap: Sequence[Dim], c: Dim) -> Scalar:
        n, *phase, f = i[: len(outer)]
        return image[n, group_of(f, filters, group) * channels + c, *place] * weights[f, c, *phase, *tap]

    if padded is not None:

        def term(*i: Dim) -> Scalar:
            step, tap = i[len(outer) : len(shape)], i[len(shape) : -1]
            return product_at(padded, i, places(step, tap), tap, i[-1])

        return reduce(shape, (*taps, channels), term)

    def tap_term(*i: Dim) -> Scalar:
        return product_at(x, i, i[len(shape) : -1], i[len(outer) : len(shape)], i[-1])

    none = [0] * len(shape)
    products = reduce((*outer, *taps, *x.shape[2:]), [channels], tap_term).pad([*none, *low], [*none, *high])

    def spread_term(*i: Dim) -> Scalar:
        step, tap = i[len(outer) : len(shape)], i[len(shape) :]
        return products[*i[: len(outer)], *tap, *places(step, tap)]

    return reduce(shape, taps, spread_term)


@lowers("ConvTranspose", ignoring=("kernel_shape",))
def conv_transpose(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None,
    *,
    auto_pad: str,
    dilations: Ints,
    group: int,
    output_padding: Ints,
    output_shape: Ints,
    pads: Ints,
    strides: Ints,
) -> Tensor:
    mismatch = f"cannot spread {format_shape(x.shape)} with weights {format_shape(w.shape)} in {group} group(s)"
    if x.rank != w.rank or x.rank < 3 or group < 1:
        raise ModelError(mismatch)
    require_equal(x.shape[1], w.shape[0], mismatch)
    require_equal(w.shape[0] % group, 0, mismatch)
    kernel, count = [taps for taps in w.shape[2:] if isinstance(taps, int)], x.rank - 2
    if len(kernel) < count:
        raise UnsupportedError("needs the size of its kernel at compile time")
    pads, strides, dilations = window_attributes(x.shape, kernel, auto_pad, pads, strides, dilations)
    if math.prod(strides) > MAX_PHASES:
        raise UnsupportedError(f"is not supported with strides whose product is over {MAX_PHASES}")
    extra = output_padding or [0] * count
    if len(extra) != count or min(extra) < 0 or (output_shape and len(output_shape) not in (count, x.rank)):
        raise ModelError(f"has an output_padding or output_shape that does not fit shape {format_shape(x.shape)}")

    axes = []
    for axis, (size, taps, stride, dilation) in enumerate(zip(x.shape[2:], kernel, strides, dilations)):
        whole = (size - 1) * stride + (taps - 1) * dilation + 1 + extra[axis]
        before: Dim = pads[axis]
        length = whole - before - pads[count + axis]
        if output_shape or auto_pad.startswith("SAME"):
            length = output_shape[axis - count] if output_shape else minimum(size * stride, whole)
            before = split_padding(maximum(whole - length, 0), auto_pad)[0]
        require_at_least(length, 1, "has pads that leave no output")
        axes.append(_Spread(size, taps, stride, dilation, before, length))

    low, high = zip(*(axis.padding for axis in axes))
    # The definition has no padding. Zeros stand in for it only if no weight can make a NaN of them.
    is_finite = not w.is_float or (w.array is not None and np.isfinite(w.array).all())
    may_pad = is_finite or not any((*low, *high))
    phases = _convolve_phases(x, x.pad([0, 0, *low], [0, 0, *high]) if may_pad else None, w, group, axes, [])

    def interleaved(n: Dim, f: Dim, *i: Dim) -> Scalar:
        phase, step = zip(*map(_Spread.locate, axes, i))
        skipped = sum((output + axis.before) % axis.spacing for axis, output in zip(axes, i))
        element = phases[n, *phase, f, *step]
        return element if skipped == 0 else Scalar.of(skipped).equals(0).where(element, 0)

    shape = as_shape([x.shape[0], w.shape[1] * group, *(axis.length for axis in axes)])
    return add_bias(generate(shape, interleaved), bias)


@lowers("Col2Im")
def col2im(
    columns: Tensor, image_shape: Tensor, block_shape: Tensor, *, dilations: Ints, pads: Ints, strides: Ints
) -> Tensor:
    require_rank(columns, 3)
    block = sizes_in(block_shape)
    require_at_least(product(block), 1, "has an empty block")
    shape = as_shape([columns.shape[0], columns.shape[1] // product(block), *sizes_in(image_shape)])
    axes = slides(shape, block, "NOTSET", pads, strides, dilations)
    windows = [slide.positions for slide in axes]
    mismatch = f"has columns of shape {format_shape(columns.shape)}, which do not fit the image and the block"
    require_equal(columns.shape[1], shape[1] * product(block), mismatch)
    require_equal(columns.shape[2], product(windows), mismatch)

    def term(n: Dim, c: Dim, *i: Dim) -> Scalar:
        """Of the windows, at most one has a given tap on a given pixel."""
        taps, nearest, missed = i[len(axes) :], [], Scalar.of(0, bool)
        for slide, pixel, tap in zip(axes, i, taps):
            window = maximum(pixel - slide.source(0, tap), 0) // slide.stride
            nearest.append(minimum(window, slide.positions - 1))
            missed |= Scalar.of(slide.source(nearest[-1], tap)).differs(pixel)
        row = c * product(block) + dot(taps, row_major_strides(block))
        return missed.where(0, columns[n, row, dot(nearest, row_major_strides(windows))])

    return reduce(shape, block, term)
