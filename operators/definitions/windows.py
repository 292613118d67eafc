"""Sliding windows and convolution, in any number of spatial dimensions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from glow.dialects.index import Dim, Shape, ceildiv, maximum, minimum
from glow.operators.definitions.activations import swish
from glow.operators.registry import lowers
from glow.operators.scalars import Scalar
from glow.operators.tensor import (
    Tensor,
    concatenate,
    full,
    generate,
    reduce,
    require_at_least,
    require_equal,
    require_shape,
)
from glow.operators.validation import require_choice, require_positive, require_rank
from glow.support.errors import ModelError, UnsupportedError
from glow.support.interface import format_shape

Ints = Sequence[int] | None


@dataclass(frozen=True)
class Slide:
    """How a window slides along one spatial axis."""

    size: Dim
    taps: Dim
    stride: int
    dilation: int
    before: Dim
    after: Dim
    positions: Dim

    def subscript(self, position: Dim, tap: Dim) -> Dim:
        """Into the padded input."""
        return position * self.stride + tap * self.dilation

    def source(self, position: Dim, tap: Dim) -> Dim:
        """Into the input itself, and so out of range in the padding."""
        return self.subscript(position, tap) - self.before

    @property
    def overhang(self) -> Dim:
        """How far the last window reaches past the input, which with `ceil_mode` can be more than `after`."""
        return maximum(self.subscript(self.positions - 1, self.taps - 1) + 1 - self.before - self.size, 0)

    def trimmed(self) -> "Slide":
        """Without the taps that lie past the input in every window. A huge window often stands for all of an image."""
        reach = ceildiv(self.before + self.size, self.dilation)
        return replace(self, taps=minimum(self.taps, max(reach, 1))) if isinstance(reach, int) else self

    def taps_within(self, position: Dim, start: Dim, stop: Dim) -> Dim:
        """How many taps of a window have subscripts from `start` to before `stop`."""
        first, last = (ceildiv(limit - position * self.stride, self.dilation) for limit in (start, stop))
        return minimum(last, self.taps) - maximum(first, 0)


def window_attributes(
    shape: Shape, kernel: Sequence[Dim], auto_pad: str, pads: Ints, strides: Ints, dilations: Ints
) -> tuple[Sequence[int], Sequence[int], Sequence[int]]:
    """The pads, strides and dilations, checked and with their defaults."""
    count = len(kernel)
    pads, strides, dilations = pads or [0] * 2 * count, strides or [1] * count, dilations or [1] * count
    if not len(shape) - 2 == count == len(strides) == len(dilations) == len(pads) / 2 or not count:
        raise ModelError(f"has a kernel, pads, strides or dilations that do not fit shape {format_shape(shape)}")
    if min(*strides, *dilations) < 1 or min(pads) < 0 or any(isinstance(k, int) and k < 1 for k in kernel):
        raise ModelError("needs positive kernel sizes, strides and dilations, and pads that are not negative")
    require_choice("auto_pad", auto_pad or "NOTSET", ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"))
    return [0] * 2 * count if auto_pad == "VALID" else pads, strides, dilations


def split_padding(total: Dim, auto_pad: str) -> tuple[Dim, Dim]:
    """How much goes before and how much after."""
    before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
    return before, total - before


def slides(
    shape: Shape, kernel: Sequence[Dim], auto_pad: str, pads: Ints, strides: Ints, dilations: Ints, ceil_mode: int = 0
) -> list[Slide]:
    pads, strides, dilations = window_attributes(shape, kernel, auto_pad, pads, strides, dilations)
    result = []
    for axis, (size, taps, stride, dilation) in enumerate(zip(shape[2:], kernel, strides, dilations)):
        span = (taps - 1) * dilation + 1
        before: Dim = pads[axis]
        after: Dim = pads[len(kernel) + axis]
        if auto_pad.startswith("SAME"):
            before, after = split_padding(maximum((ceildiv(size, stride) - 1) * stride + span - size, 0), auto_pad)
        room = size + before + after - span
        require_at_least(room, 1 - stride if ceil_mode else 0, "the window is larger than the padded input")
        positions = room // stride + 1
        if ceil_mode:
            # The last window may not start in the padding after the input.
            positions = minimum(ceildiv(room, stride) + 1, ceildiv(size + before, stride))
        result.append(Slide(size, taps, stride, dilation, before, after, positions))
    return result


def padding_for(axes: Sequence[Slide]) -> tuple[Shape, Shape]:
    """How much goes before each axis of the input, and how much after."""
    return (0, 0, *(slide.before for slide in axes)), (0, 0, *(slide.overhang for slide in axes))


def pad_for(x: Tensor, axes: Sequence[Slide], fill: float) -> Tensor:
    return x.pad(*padding_for(axes), fill)


def tap_subscripts(axes: Sequence[Slide], i: Sequence[Dim]) -> Shape:
    """`i` holds the window's position along each axis, and then the tap along each."""
    return tuple(slide.subscript(position, tap) for slide, position, tap in zip(axes, i, i[len(axes) :]))


def group_of(member: Dim, members: Dim, groups: Dim) -> Dim:
    """Which of so many equal groups of neighbours a filter, a channel or a head is in."""
    return 0 if groups == 1 else member // (members // (groups or 1) or 1)


def require_filters(x: Tensor, w: Tensor, group: int) -> None:
    mismatch = f"cannot convolve {format_shape(x.shape)} with weights {format_shape(w.shape)} in {group} group(s)"
    if x.rank != w.rank or x.rank < 3 or group < 1:
        raise ModelError(mismatch)
    filters, channels = w.shape[:2]
    if group > 1 and not isinstance(filters, int):
        raise UnsupportedError("needs the number of filters of a grouped convolution at compile time")
    require_equal(x.shape[1], channels * group, mismatch)
    require_equal(filters % group, 0, mismatch)


@lowers("Conv", ignoring=("kernel_shape",))
def conv(
    x: Tensor, w: Tensor, bias: Tensor | None, *, auto_pad: str, dilations: Ints, group: int, pads: Ints, strides: Ints
) -> Tensor:
    require_filters(x, w, group)
    axes = slides(x.shape, w.shape[2:], auto_pad, pads, strides, dilations)
    return convolve(pad_for(x, axes, 0), w, bias, axes, group)


def convolve(
    padded: Tensor,
    w: Tensor,
    bias: Tensor | None,
    axes: Sequence[Slide],
    group: int,
    factor: Callable[[Scalar], Scalar] = lambda element: element,
) -> Tensor:
    filters, channels, *kernel = w.shape

    def term(n: Dim, f: Dim, *i: Dim) -> Scalar:
        *window, c = i
        element = padded[n, group_of(f, filters, group) * channels + c, *tap_subscripts(axes, window)]
        return factor(element) * factor(w[f, c, *window[len(axes) :]])

    shape = (padded.shape[0], filters, *(slide.positions for slide in axes))
    if bias is None:
        return reduce(shape, (*kernel, channels), term)
    require_shape(bias, [filters])
    return reduce(shape, (*kernel, channels), term, start=generate(shape, lambda n, f, *_: bias[f]))


@lowers("CausalConvWithState")
def causal_conv(
    x: Tensor, w: Tensor, bias: Tensor | None, past: Tensor | None, *, activation: str, dilation: int
) -> Sequence[Tensor]:
    require_choice("activation", activation, ("none", "silu", "swish"))
    require_positive(dilation=dilation)
    require_rank(x, 3)
    batch, channels, length = x.shape
    require_shape(w, [channels, 1, None])
    require_at_least(w.shape[2], 1, "has an empty kernel")
    history = (batch, channels, maximum(w.shape[2] - 1, 0) * dilation)
    past = full(history, 0, x.dtype) if past is None else past
    require_shape(past, history)
    joined = concatenate([past, x], 2)
    y = reduce(x.shape, w.shape[2:], lambda n, c, t, k: joined[n, c, t + k * dilation] * w[c, 0, k])
    y = add_bias(y, bias)
    return y if activation == "none" else swish(y, alpha=1), joined.slice(2, length, history[2])


def add_bias(x: Tensor, bias: Tensor | None) -> Tensor:
    """Adds one value to each channel."""
    if bias is None:
        return x
    require_shape(bias, x.shape[1:2])
    return generate(x.shape, lambda *i: x[i] + bias[i[1]])
