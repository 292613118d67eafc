"""Pooling over regions of interest.

The regions differ in size but a loop has one extent, so each is read with as many samples as the largest needs.
"""

from collections.abc import Sequence

from glow.dialects.index import Dim, maximum, product
from glow.operators.definitions.reductions import max_over
from glow.operators.interpolation import LINEAR, Taps, clamped, to_integer, weighted
from glow.operators.registry import lowers
from glow.operators.scalars import Operand, Scalar, lowest
from glow.operators.tensor import (
    Tensor,
    elementwise,
    generate,
    reduce,
    require_all,
    require_at_least,
    require_shape,
)
from glow.operators.validation import require_below, require_choice, require_positive, require_rank
from glow.support.errors import ModelError

MAX_SAMPLES = 4096
"""Along one axis of one bin. A region that needs more is far larger than any image, and would take hours."""


def _require_images(x: Tensor, images: Tensor) -> None:
    require_rank(x, 4)
    require_at_least(product(x.shape[2:]), 1, "cannot pool an empty image")
    require_below(images, x.shape[0], "the batch index of a region")


def _column(rois: Tensor, column: int) -> Tensor:
    """With an axis of size 1 for the bins."""
    return rois.slice(1, column, 1)


def _counting(shape: Sequence[Dim], like: Tensor) -> Tensor:
    """Counts along the first axis."""
    return generate(shape, lambda i, *_: Scalar.of(i, like.dtype))


def _most(counts: Tensor) -> Dim:
    return maximum(to_integer(max_over(counts, range(counts.rank)).item()).as_index(), 1)


def _aligned_taps(start: Tensor, length: Tensor, bins: int, size: Dim, sampling_ratio: int, averages: bool) -> Taps:
    """Tables of (neighbour, sample, region, bin). Spare samples have no weight in a mean, and repeat for a maximum."""
    step = length / bins
    counts = elementwise(lambda s: Scalar.of(sampling_ratio, s.dtype) if sampling_ratio else s.math("ceil"), step)
    if not sampling_ratio:
        require_all(counts <= MAX_SAMPLES, "a region is enormous or not a number")
    samples = _counting([sampling_ratio or _most(counts), 1, 1], start)
    coordinates = start + _counting([bins], start) * step + (samples.minimum(counts - 1) + 0.5) * step / counts
    is_used = (coordinates >= -1) & (coordinates <= size) & ((samples if averages else 0) < counts)
    taps = Taps.around(coordinates.maximum(0).minimum(size - 1), LINEAR)
    return Taps(taps.positions, taps.weights / counts if averages else taps.weights).only(is_used)


@lowers("RoiAlign")
def roi_align(
    x: Tensor,
    rois: Tensor,
    images: Tensor,
    *,
    coordinate_transformation_mode: str,
    mode: str,
    output_height: int,
    output_width: int,
    sampling_ratio: int,
    spatial_scale: float,
) -> Tensor:
    require_choice("mode", mode, ("avg", "max"))
    require_choice(
        "coordinate_transformation_mode", coordinate_transformation_mode, ("half_pixel", "output_half_pixel")
    )
    require_positive(output_height=output_height, output_width=output_width, sampling_ratio=sampling_ratio or 1)
    require_shape(rois, [None, 4])
    require_shape(images, rois.shape[:1])
    _require_images(x, images)
    shift = 0.5 if coordinate_transformation_mode == "half_pixel" else 0

    def taps_along(column: int, bins: int, size: Dim) -> Taps:
        start, end = (_column(rois, side) * spatial_scale - shift for side in (column, column + 2))
        length = end - start if shift else (end - start).maximum(1)
        return _aligned_taps(start, length, bins, size, sampling_ratio, averages=mode == "avg")

    down, across = taps_along(1, output_height, x.shape[2]), taps_along(0, output_width, x.shape[3])
    rows, columns = clamped(down.positions, x.shape[2]), clamped(across.positions, x.shape[3])

    def term(r: Dim, c: Dim, h: Dim, w: Dim, *i: Dim) -> Scalar:
        row, column = (*i[:2], r, h), (*i[2:], r, w)
        return weighted(x[images[r], c, rows[row], columns[column]], [down.weights[row], across.weights[column]])

    shape, extents = (rois.shape[0], x.shape[1], output_height, output_width), (*rows.shape[:2], *columns.shape[:2])
    # ONNX's maximum is over the weighted neighbours, not over the interpolated samples.
    return (
        reduce(shape, extents, term)
        if mode == "avg"
        else reduce(shape, extents, term, Operand.maximum, lowest(x.dtype))
    )


def _rounded(x: Tensor) -> Tensor:
    """Halves go away from zero."""
    whole = abs(x).math("floor")
    magnitude = (abs(x) - whole < 0.5).where(whole, whole + 1)
    return (x < 0).where(-magnitude, magnitude)


@lowers("MaxRoiPool")
def max_roi_pool(x: Tensor, rois: Tensor, *, pooled_shape: Sequence[int], spatial_scale: float) -> Tensor:
    if len(pooled_shape) != 2 or min(pooled_shape) < 1:
        raise ModelError("needs a pooled_shape of two positive sizes")
    require_shape(rois, [None, 5])
    images = elementwise(to_integer, _column(rois, 0))
    _require_images(x, images)

    def pixels_along(column: int, bins: int, size: Dim) -> tuple[Tensor, Tensor]:
        """The indices of (sample, region, bin), in which the last repeats, and which bins have any."""
        start, end = (_rounded(_column(rois, side) * spatial_scale) for side in (column, column + 2))
        step, bin = (end - start + 1).maximum(1) / bins, _counting([bins], rois)
        first = (start + (bin * step).math("floor")).maximum(0)
        counts = (start + ((bin + 1) * step).math("ceil")).minimum(size) - first
        counts = (counts > 0).where(counts, 0)
        return clamped(first + _counting([_most(counts), 1, 1], rois).minimum(counts - 1), size), counts > 0

    (rows, has_rows), (columns, has_columns) = map(pixels_along, (2, 1), pooled_shape, x.shape[2:])

    def term(r: Dim, c: Dim, h: Dim, w: Dim, row: Dim, column: Dim) -> Scalar:
        element = x[images[r, 0], c, rows[row, r, h], columns[column, r, w]]
        return (has_rows[r, h] & has_columns[r, w]).where(element, 0)

    shape = (rois.shape[0], x.shape[1], *pooled_shape)
    return reduce(shape, (rows.shape[0], columns.shape[0]), term, Operand.maximum, lowest(x.dtype))
