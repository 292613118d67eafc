"""Pooling, in any number of spatial dimensions."""

from collections.abc import Callable, Iterator, Sequence

from glow.dialects.index import Dim, delinearize, dot, product, row_major_strides
from glow.operators.definitions.reductions import mean_over
from glow.operators.definitions.shapes import sizes_in
from glow.operators.definitions.windows import (
    Ints,
    Slide,
    pad_for,
    slides,
    tap_subscripts,
    window_attributes,
)
from glow.operators.registry import lowers
from glow.operators.scalars import INT64, Operand, Scalar, highest, lowest
from glow.operators.tensor import (
    Tensor,
    full,
    generate,
    reduce,
    reduce_axes,
    require_at_least,
    require_shape,
)
from glow.operators.updates import scatter
from glow.operators.validation import require_below, require_positive


def _pool(x: Tensor, axes: Sequence[Slide], combine: Callable[[Scalar, Scalar], Scalar], identity: float) -> Tensor:
    axes = [slide.trimmed() for slide in axes]
    padded = pad_for(x, axes, identity)
    shape = (*x.shape[:2], *(slide.positions for slide in axes))
    taps = [slide.taps for slide in axes]
    return reduce(shape, taps, lambda n, c, *i: padded[n, c, *tap_subscripts(axes, i)], combine, identity)


@lowers("MaxPool")
def max_pool(
    x: Tensor,
    *,
    auto_pad: str,
    ceil_mode: int,
    dilations: Ints,
    kernel_shape: Sequence[int],
    pads: Ints,
    storage_order: int,
    strides: Ints,
) -> Iterator[Tensor]:
    axes = slides(x.shape, kernel_shape, auto_pad, pads, strides, dilations, ceil_mode)
    peaks = _pool(x, axes, Operand.maximum, lowest(x.dtype))
    yield peaks
    yield _peak_indices(x, peaks, [slide.trimmed() for slide in axes], column_major=bool(storage_order))


def _peak_indices(x: Tensor, peaks: Tensor, axes: Sequence[Slide], column_major: bool) -> Tensor:
    """Where each window first has its peak, as a position in the flattened input."""
    image, padded = x.shape[2:], pad_for(x, axes, lowest(x.dtype))

    def position(n: Dim, c: Dim, *i: Dim) -> Scalar:
        element = padded[n, c, *tap_subscripts(axes, i)]
        found: Scalar = element.equals(peaks[n, c, *i[: len(axes)]]) | element.differs(element)
        sources = list(map(Slide.source, axes, i, i[len(axes) :]))
        for source, size in zip(map(Scalar.of, sources), image):
            found &= (source >= 0) & (source < size)
        return found.where(Scalar.of(dot(sources, row_major_strides(image))), product(image))

    first = reduce(peaks.shape, [slide.taps for slide in axes], position, Operand.minimum, highest(INT64))

    def index(*i: Dim) -> Scalar:
        within = first[i].as_index()
        if column_major:
            within = dot(reversed(delinearize(within, image)), row_major_strides(image[::-1]))
        return Scalar.of((i[0] * x.shape[1] + i[1]) * product(image) + within)

    return generate(peaks.shape, index)


@lowers("MaxUnpool")
def max_unpool(
    x: Tensor, indices: Tensor, output_shape: Tensor | None, *, kernel_shape: Sequence[int], pads: Ints, strides: Ints
) -> Tensor:
    pads, strides, _ = window_attributes(x.shape, kernel_shape, "NOTSET", pads, strides, None)
    require_shape(indices, x.shape)
    if output_shape is None:
        axes = zip(x.shape[2:], strides, kernel_shape, pads, pads[len(kernel_shape) :])
        shape = [*x.shape[:2], *((size - 1) * stride + taps - a - b for size, stride, taps, a, b in axes)]
        for size in shape:
            require_at_least(size, 0, "has pads that are larger than its output")
    else:
        require_shape(output_shape, [x.rank])
        shape = sizes_in(output_shape)
    require_below(indices, product(shape), "an index")
    return scatter(full([product(shape)], 0, x.dtype), x.shape, lambda *i: ([indices[i]], x[i])).reshape(shape)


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
    axes = slides(x.shape, kernel_shape, auto_pad, pads, strides, dilations, ceil_mode)
    sums = _pool(x, axes, Operand.__add__, 0)

    def counted(slide: Slide, position: Dim) -> Dim:
        if slide.before == 0 and slide.overhang == 0:
            return slide.taps
        if count_include_pad:
            return slide.taps_within(position, 0, slide.before + slide.size + slide.after)
        return slide.taps_within(position, slide.before, slide.before + slide.size)

    return generate(sums.shape, lambda *i: sums[i] / product(map(counted, axes, i[2:])))


def _lp_norm(x: Tensor, p: int, add_up: Callable[[Tensor], Tensor]) -> Tensor:
    require_positive(p=p)
    if p <= 2:
        return add_up(abs(x)) if p == 1 else add_up(x * x).math("sqrt")
    return add_up(abs(x).math("powf", p)).math("powf", 1 / p)


@lowers("LpPool")
def lp_pool(
    x: Tensor,
    *,
    auto_pad: str,
    ceil_mode: int,
    dilations: Ints,
    kernel_shape: Sequence[int],
    p: int,
    pads: Ints,
    strides: Ints,
) -> Tensor:
    axes = slides(x.shape, kernel_shape, auto_pad, pads, strides, dilations, ceil_mode)
    return _lp_norm(x, p, lambda powers: _pool(powers, axes, Operand.__add__, 0))


@lowers("GlobalLpPool")
def global_lp_pool(x: Tensor, *, p: int) -> Tensor:
    return _lp_norm(x, p, lambda powers: reduce_axes(powers, range(2, x.rank)))


@lowers("GlobalAveragePool")
def global_average_pool(x: Tensor) -> Tensor:
    return mean_over(x, range(2, x.rank))


@lowers("GlobalMaxPool")
def global_max_pool(x: Tensor) -> Tensor:
    return reduce_axes(x, range(2, x.rank), Operand.maximum, lowest(x.dtype))
