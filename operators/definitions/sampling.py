"""Operators that sample an image at coordinates that are data."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from glow.dialects.index import Dim, maximum, product
from glow.operators.definitions.shapes import sizes_in
from glow.operators.definitions.windows import Ints, add_bias, group_of, require_filters, slides
from glow.operators.interpolation import LINEAR, Taps, clamped, cubic, real, weighted
from glow.operators.registry import lowers
from glow.operators.scalars import Scalar
from glow.operators.sizes import as_shape
from glow.operators.tensor import (
    Tensor,
    elementwise,
    full,
    generate,
    reduce,
    require_at_least,
    require_equal,
    require_shape,
)
from glow.operators.validation import require_choice, require_positive, require_rank
from glow.support.errors import ModelError

GRID_CUBIC = cubic(-0.75)


def _sample(x: Tensor, axes: Sequence[Taps], shape: Sequence[Dim], place: Callable[..., Sequence[Dim]]) -> Tensor:
    """`shape` starts with the batch and the channels. `place` gives an element's subscripts in the tables of taps."""
    require_at_least(product(x.shape[2:]), 1, "cannot sample an empty image")
    indices = [clamped(taps.positions, size) for taps, size in zip(axes, x.shape[2:])]

    def term(*i: Dim) -> Scalar:
        places = [(tap, *place(*i[: len(shape)])) for tap in i[len(shape) :]]
        element = x[*i[:2], *(table[at] for table, at in zip(indices, places))]
        return weighted(element, [taps.weights[at] for taps, at in zip(axes, places)])

    return reduce(shape, [taps.count for taps in axes], term)


def _reflected(position: Scalar, size: Dim, align_corners: int) -> Scalar:
    """The mirrors are the centres of the outermost pixels, or else their edges."""
    mirror, period = (0, 2 * (size - 1)) if align_corners else (-0.5, 2 * size)
    distance = abs(position - mirror)
    distance -= (distance / period).math("floor") * period
    return distance.minimum(Scalar.of(period, position.dtype) - distance) + mirror


@lowers("GridSample")
def grid_sample(x: Tensor, grid: Tensor, *, align_corners: int, mode: str, padding_mode: str) -> Tensor:
    require_choice("mode", mode, ("nearest", "linear", "cubic"))
    require_choice("align_corners", align_corners, (0, 1))
    require_choice("padding_mode", padding_mode, ("zeros", "border", "reflection"))
    require_rank(x, 3, or_more=True)
    count, image = x.rank - 2, real(x)
    require_shape(grid, [x.shape[0], *[None] * count, count])

    def taps_along(axis: int, size: Dim) -> Taps:
        def coordinate(*i: Dim) -> Scalar:
            # The grid lists the last axis first, and goes from -1 to 1.
            share = grid[*i, count - 1 - axis] + 1
            return share / 2 * (size - 1) if align_corners else (share * size - 1) / 2

        coordinates = generate(grid.shape[:-1], coordinate).astype(image.dtype)
        if mode == "nearest":
            nearest = coordinates.math("roundeven").reshape([1, *coordinates.shape])
            taps = Taps(nearest, full(nearest.shape, 1, image.dtype))
        else:
            taps = Taps.around(coordinates, LINEAR if mode == "linear" else GRID_CUBIC)
        if padding_mode == "reflection":
            return replace(taps, positions=elementwise(_reflected, taps.positions, size, align_corners))
        return taps.within(size) if padding_mode == "zeros" else taps

    axes = list(map(taps_along, range(count), x.shape[2:]))
    return _sample(image, axes, (*x.shape[:2], *grid.shape[1:-1]), lambda n, c, *i: (n, *i)).astype(x.dtype)


@lowers("AffineGrid")
def affine_grid(theta: Tensor, size: Tensor, *, align_corners: int) -> Tensor:
    shape = sizes_in(size)
    if len(shape) not in (4, 5):
        raise ModelError(f"needs a size of 4 or 5 elements, not {len(shape)}")
    batch, _, *image = shape
    require_shape(theta, [batch, len(image), len(image) + 1])

    def element(n: Dim, *i: Dim) -> Scalar:
        *pixel, row = i
        total = theta[n, row, len(image)]
        for column, (j, length) in enumerate(zip(reversed(pixel), reversed(image))):
            doubled, span = (2 * j, maximum(length - 1, 1)) if align_corners else (2 * j + 1, length)
            total += theta[n, row, column] * (Scalar.of(doubled - span, theta.dtype) / span)
        return total

    return generate(as_shape([batch, *image, len(image)]), element)


@lowers("DeformConv", ignoring=("kernel_shape",))
def deform_conv(
    x: Tensor,
    w: Tensor,
    offset: Tensor,
    bias: Tensor | None,
    mask: Tensor | None,
    *,
    dilations: Ints,
    group: int,
    offset_group: int,
    pads: Ints,
    strides: Ints,
) -> Tensor:
    """Samples what each tap sees, and then contracts those columns with the weights."""
    require_filters(x, w, group)
    require_positive(offset_group=offset_group)
    require_equal(x.shape[1] % offset_group, 0, f"cannot divide the channels into {offset_group} offset groups")
    batch, (filters, channels, *kernel) = x.shape[0], w.shape
    axes = slides(x.shape, kernel, "NOTSET", pads, strides, dilations)
    count, image = len(axes), [slide.positions for slide in axes]
    require_shape(offset, [batch, offset_group * product(kernel) * count, *image])
    shifts, places = (
        offset.reshape([batch, offset_group, *kernel, count, *image]),
        (batch, offset_group, *kernel, *image),
    )

    def taps_along(axis: int) -> Taps:
        def coordinate(n: Dim, g: Dim, *i: Dim) -> Scalar:
            return shifts[n, g, *i[:count], axis, *i[count:]] + axes[axis].source(i[count + axis], i[axis])

        return Taps.around(generate(places, coordinate), LINEAR).within(axes[axis].size)

    first, *others = map(taps_along, range(count))
    if mask is not None:
        require_shape(mask, [batch, offset_group * product(kernel), *image])
        first = replace(first, weights=first.weights * mask.reshape(places))
    shape = (*x.shape[:2], *kernel, *image)
    columns = _sample(x, [first, *others], shape, lambda n, c, *i: (n, group_of(c, x.shape[1], offset_group), *i))

    def term(n: Dim, f: Dim, *i: Dim) -> Scalar:
        pixel, tap, c = i[:count], i[count:-1], i[-1]
        return columns[n, group_of(f, filters, group) * channels + c, *tap, *pixel] * w[f, c, *tap]

    return add_bias(reduce((batch, filters, *image), (*kernel, channels), term), bias)
