"""Convolution and pooling, in any number of spatial dimensions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from glow.dialects.index import Dim, Shape, ceildiv, maximum, minimum, product
from glow.lowering.onnx_to_linalg.operators.reductions import mean_over
from glow.lowering.onnx_to_linalg.registry import lowers
from glow.lowering.onnx_to_linalg.scalars import Operand, Scalar, lowest
from glow.lowering.onnx_to_linalg.tensor import (
    Tensor,
    generate,
    reduce,
    reduce_axes,
    require_at_least,
    require_equal,
    require_shape,
)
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

    @property
    def overhang(self) -> Dim:
        """How far the last window reaches past the input, which with `ceil_mode` can be more than `after`."""
        return maximum(self.subscript(self.positions - 1, self.taps - 1) + 1 - self.before - self.size, 0)

    def taps_within(self, position: Dim, start: Dim, stop: Dim) -> Dim:
        """How many taps of a window have subscripts from `start` to before `stop`."""
        first, last = (ceildiv(limit - position * self.stride, self.dilation) for limit in (start, stop))
        return minimum(last, self.taps) - maximum(first, 0)


def slides(
    x: Tensor, kernel: Sequence[Dim], auto_pad: str, pads: Ints, strides: Ints, dilations: Ints, ceil_mode: int = 0
) -> list[Slide]:
    count = len(kernel)
    pads, strides, dilations = pads or [0] * 2 * count, strides or [1] * count, dilations or [1] * count
    if not x.rank - 2 == count == len(strides) == len(dilations) == len(pads) / 2:
        raise ModelError(f"has a kernel, pads, strides or dilations that do not fit shape {format_shape(x.shape)}")
    if min(*strides, *dilations, 1) < 1 or min(*pads, 0) < 0 or any(isinstance(k, int) and k < 1 for k in kernel):
        raise ModelError("needs positive kernel sizes, strides and dilations, and pads that are not negative")
    if auto_pad not in ("NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"):
        raise ModelError(f"has the unknown auto_pad '{auto_pad}'")
    result = []
    for axis, (size, taps, stride, dilation) in enumerate(zip(x.shape[2:], kernel, strides, dilations)):
        span = (taps - 1) * dilation + 1
        before: Dim = 0 if auto_pad == "VALID" else pads[axis]
        after: Dim = 0 if auto_pad == "VALID" else pads[count + axis]
        if auto_pad.startswith("SAME"):
            total = maximum((ceildiv(size, stride) - 1) * stride + span - size, 0)
            before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
            after = total - before
        room = size + before + after - span
        require_at_least(room, 1 - stride if ceil_mode else 0, "the window is larger than the padded input")
        positions = room // stride + 1
        if ceil_mode:
            # The last window may not start in the padding after the input.
            positions = minimum(ceildiv(room, stride) + 1, ceildiv(size + before, stride))
        result.append(Slide(size, taps, stride, dilation, before, after, positions))
    return result


def _padded(x: Tensor, axes: Sequence[Slide], fill: float) -> Tensor:
    return x.pad([0, 0, *(slide.before for slide in axes)], [0, 0, *(slide.overhang for slide in axes)], fill)


def _subscripts(axes: Sequence[Slide], i: Sequence[Dim]) -> Shape:
    """`i` holds the window's position along each axis, and then the tap along each."""
    return tuple(slide.subscript(position, tap) for slide, position, tap in zip(axes, i, i[len(axes) :]))


@lowers("Conv", ignoring=("kernel_shape",))
def conv(
    x: Tensor, w: Tensor, bias: Tensor | None, *, auto_pad: str, dilations: Ints, group: int, pads: Ints, strides: Ints
) -> Tensor:
    mismatch = f"cannot convolve {format_shape(x.shape)} with weights {format_shape(w.shape)} in {group} group(s)"
    if x.rank != w.rank or x.rank < 3 or group < 1:
        raise ModelError(mismatch)
    filters, channels, *kernel = w.shape
    if group > 1 and not isinstance(filters, int):
        raise UnsupportedError("needs the number of filters of a grouped convolution at compile time")
    require_equal(x.shape[1], channels * group, mismatch)
    require_equal(filters % group, 0, mismatch)
    axes = slides(x, kernel, auto_pad, pads, strides, dilations)
    padded = _padded(x, axes, 0)

    def term(n: Dim, f: Dim, *i: Dim) -> Scalar:
        *window, c = i
        first_channel = f // (filters // group or 1) * channels if group > 1 else 0
        return padded[n, first_channel + c, *_subscripts(axes, window)] * w[f, c, *window[len(axes) :]]

    shape = (x.shape[0], filters, *(slide.positions for slide in axes))
    if bias is None:
        return reduce(shape, (*kernel, channels), term)
    require_shape(bias, [filters])
    return reduce(shape, (*kernel, channels), term, start=generate(shape, lambda n, f, *_: bias[f]))


def _pool(x: Tensor, axes: Sequence[Slide], combine: Callable[[Scalar, Scalar], Scalar], identity: float) -> Tensor:
    padded = _padded(x, axes, identity)
    shape = (*x.shape[:2], *(slide.positions for slide in axes))
    taps = [slide.taps for slide in axes]
    return reduce(shape, taps, lambda n, c, *i: padded[n, c, *_subscripts(axes, i)], combine, identity)


@lowers("MaxPool", ignoring=("storage_order",))
def max_pool(
    x: Tensor, *, auto_pad: str, ceil_mode: int, dilations: Ints, kernel_shape: Sequence[int], pads: Ints, strides: Ints
) -> Tensor:
    return _pool(
        x, slides(x, kernel_shape, auto_pad, pads, strides, dilations, ceil_mode), Operand.maximum, lowest(x.dtype)
    )


@lowers("AveragePool")
def average_pool(
    x: Tensor,
    *,
    auto_pad: str,
    ceil_mode: int,
    count_include_pad: int,
    dilations: Ints,
    kernel_shape: Sequence[int],
    pads: Ints,
    strides: Ints,
) -> Tensor:
    axes = slides(x, kernel_shape, auto_pad, pads, strides, dilations, ceil_mode)
    sums = _pool(x, axes, Operand.__add__, 0)

    def counted(slide: Slide, position: Dim) -> Dim:
        if slide.before == 0 and slide.overhang == 0:
            return slide.taps
        if count_include_pad:
            return slide.taps_within(position, 0, slide.before + slide.size + slide.after)
        return slide.taps_within(position, slide.before, slide.before + slide.size)

    return generate(sums.shape, lambda *i: sums[i] / product(map(counted, axes, i[2:])))


@lowers("GlobalAveragePool")
def global_average_pool(x: Tensor) -> Tensor:
    return mean_over(x, range(2, x.rank))


@lowers("GlobalMaxPool")
def global_max_pool(x: Tensor) -> Tensor:
    return reduce_axes(x, range(2, x.rank), Operand.maximum, lowest(x.dtype))
