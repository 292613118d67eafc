"""Resize, as one interpolation along each axis that changes.

Sizes, scales and coordinates are rounded at the same steps, and to the same types, as in ONNX Runtime: where a size or
a nearest neighbour hangs on the last bit, that is the answer that models were tested with.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce as fold
from operator import add

import numpy as np

from glow.dialects.index import Dim, maximum, minimum
from glow.operators.definitions.shapes import sizes_in
from glow.operators.interpolation import (
    FAR,
    LINEAR,
    Filter,
    Taps,
    clamped,
    cubic,
    real,
    to_integer,
    weighted,
)
from glow.operators.registry import lowers
from glow.operators.scalars import FLOAT32, Operand, Scalar, highest, lowest
from glow.operators.sizes import as_shape
from glow.operators.tensor import (
    Tensor,
    elementwise,
    full,
    generate,
    reduce,
    replaced,
    require_all,
    require_at_least,
    require_shape,
)
from glow.operators.validation import distinct_axes, require_choice
from glow.support.errors import ModelError

Scale = float | Scalar
"""Known at compile time, or else at run time."""

UNROLLED_TAPS = 4
"""Up to this many neighbours are summed in one expression, which fuses with what follows."""
TIE = 1e-6
"""ONNX Runtime takes a coordinate that is this near the middle of two elements to lie exactly there."""


@dataclass(frozen=True)
class _Axis:
    size: Dim
    resized: Dim
    scale: Scale
    crop: tuple[Scalar, Scalar] | None

    @property
    def may_change(self) -> bool:
        return self.scale != 1 or self.size != self.resized or self.crop is not None


def _float(value: Dim | Scale) -> Scalar:
    return value if isinstance(value, Scalar) else Scalar.of(value, FLOAT32)


def _half_pixel(i: Scalar, axis: _Axis) -> Scalar:
    return (i + 0.5) / axis.scale - 0.5


def _symmetric(i: Scalar, axis: _Axis) -> Scalar:
    size = _float(axis.size)
    offset = size / 2 * (1 - _float(axis.resized) / (size * axis.scale))
    centre = (i.astype("float64") + 0.5) / _float(axis.scale).astype("float64")
    return (offset.astype("float64") + centre - 0.5).astype(FLOAT32)


def _cropped(i: Scalar, axis: _Axis) -> Scalar:
    assert axis.crop is not None
    (start, end), last = axis.crop, _float(axis.size - 1)
    spread = start * last + i * (end - start) * last / (axis.resized - 1)
    return (_float(axis.resized) > 1).where(spread, 0.5 * (start + end) * last)


_TRANSFORMS: dict[str, Callable[[Scalar, _Axis], Scalar]] = {
    "half_pixel": _half_pixel,
    "half_pixel_symmetric": _symmetric,
    "pytorch_half_pixel": lambda i, axis: (_float(axis.resized) > 1).where(_half_pixel(i, axis), 0),
    "align_corners": lambda i, axis: i * (axis.size - 1) / maximum(axis.resized - 1, 1),
    "asymmetric": lambda i, axis: i / axis.scale,
    "tf_half_pixel_for_nn": lambda i, axis: (i + 0.5) / axis.scale,
    "tf_crop_and_resize": _cropped,
}
"""From a subscript of the output to a coordinate in the input."""


def _past_middle(x: Scalar) -> Scalar:
    return x - x.math("floor") - 0.5


_ROUNDINGS: dict[str, Callable[[Scalar], Scalar]] = {
    "round_prefer_floor": lambda x: (_past_middle(x) > TIE).where(x.math("ceil"), x.math("floor")),
    "round_prefer_ceil": lambda x: (_past_middle(x) < -TIE).where(x.math("floor"), x.math("ceil")),
    "floor": lambda x: x.math("floor"),
    "ceil": lambda x: x.math("ceil"),
}

_REPEATING = {
    ("asymmetric", "floor"),
    ("tf_half_pixel_for_nn", "floor"),
    *((f"{kind}half_pixel", f"round_prefer_{side}") for kind in ("", "pytorch_") for side in ("floor", "ceil")),
}
"""With these, a whole scale just repeats each element. That is an affine read, which fuses and follows layouts."""


def _scaled(size: Dim, scale: Scale, rounding: float = 0) -> Dim:
    if isinstance(scale, float) and scale.is_integer():
        return size * int(scale)
    if isinstance(scale, float) and isinstance(size, int):
        return int(float(np.float32(size) * np.float32(scale)) + rounding)
    return maximum(to_integer(_float(size) * scale + rounding).as_index(), 0)


def _ratio(resized: Dim, size: Dim) -> Scale:
    if isinstance(size, int) and isinstance(resized, int):
        return float(np.float32(resized) / np.float32(size)) if size else 1.0
    if size != 0 and isinstance(times := resized // size, int) and times * size == resized:
        return float(times)
    return _float(size).equals(0).where(1, _float(resized) / size)


def _extreme(scales: Sequence[Scale], least: bool) -> Scale:
    known = [scale for scale in scales if isinstance(scale, float)]
    if len(known) == len(scales):
        return min(known) if least else max(known)
    return fold(Operand.minimum if least else Operand.maximum, map(_float, scales))


def _with_scales(old: Sequence[Dim], new: Sequence[Dim], scales: Sequence[Scale]) -> list[tuple[Dim, Scale]]:
    """Scales that are too near 1 to change any size count as 1."""
    if any(isinstance(scale, float) and not 0.5 < scale < 2 for scale in scales):
        return list(zip(new, scales))
    change = sum(maximum(a - b, b - a) for a, b in zip(old, new))
    if isinstance(change, int):
        return [(size, scale if change else 1.0) for size, scale in zip(new, scales)]
    is_changed = Scalar.of(change) > 0
    return [(size, 1.0 if scale == 1 else is_changed.where(_float(scale), 1)) for size, scale in zip(new, scales)]


def _targets(old: Sequence[Dim], scales: Tensor | None, sizes: Tensor | None, policy: str) -> list[tuple[Dim, Scale]]:
    """The new size and the scale of each axis."""
    given = [operand for operand in (scales, sizes) if operand is not None and operand.size != 0]
    if len(given) != 1:
        raise ModelError("needs either scales or sizes")
    require_shape(given[0], [len(old)])
    if given[0] is scales:
        message, array = "needs scales that are positive and not enormous", scales.array
        if array is None:
            require_all((scales > 0) & (scales < FAR), message)
        elif not ((array > 0) & (array < FAR)).all():
            raise ModelError(message)
        factors = [scales[axis] if array is None else float(array[axis]) for axis in range(len(old))]
        return _with_scales(old, list(map(_scaled, old, factors)), factors)
    new = sizes_in(given[0].reshape([len(old)]))
    ratios = list(map(_ratio, new, old))
    if policy == "stretch":
        return list(zip(new, ratios))
    common = _extreme(ratios, least=policy == "not_larger")
    return _with_scales(old, [_scaled(size, common, rounding=0.5) for size in old], [common] * len(old))


def _coordinates(axis: _Axis, transform: str) -> Tensor:
    def coordinate(i: Dim) -> Scalar:
        moved = _TRANSFORMS[transform](_float(i), axis)
        # An axis that turns out at run time not to change must stay as it is, under any transform.
        return moved if axis.crop or isinstance(axis.scale, float) else axis.scale.equals(1).where(_float(i), moved)

    return generate([axis.resized], coordinate)


def _taps(coordinates: Tensor, axis: _Axis, filter: Filter, antialias: bool) -> Taps:
    """Antialiasing widens the filter by as much as the axis shrinks."""
    if not antialias:
        return Taps.around(coordinates, filter)
    squeeze = _extreme([axis.scale, 1.0], least=True)
    if isinstance(squeeze, float):
        radius: Dim = int(np.ceil(filter.radius / squeeze))
    else:
        radius = maximum(to_integer((filter.radius / squeeze).math("ceil")).as_index(), 1)
        squeeze = squeeze.astype(coordinates.dtype)
    return Taps.around(coordinates, filter, radius, squeeze)


def _interpolated(x: Tensor, position: int, taps: Taps) -> Tensor:
    indices = clamped(taps.positions, x.shape[position])
    shape = as_shape(replaced(x.shape, position, indices.shape[1]))

    def term(*i: Dim) -> Scalar:
        at = (i[-1], i[position])
        return weighted(x[replaced(i[:-1], position, indices[at])], [taps.weights[at]])

    if isinstance(count := taps.count, int) and count <= UNROLLED_TAPS:
        return generate(shape, lambda *i: fold(add, (term(*i, tap) for tap in range(count))))
    return reduce(shape, [count], term)


def _picked(x: Tensor, indices: dict[int, Tensor | int], shape: Sequence[Dim]) -> Tensor:
    """Each axis has a table of indices, or a number of times to repeat each element."""

    def source(position: int, i: Dim) -> Dim | Scalar:
        table = indices.get(position, 1)
        return i // table if isinstance(table, int) else table[i]

    return generate(shape, lambda *i: x[map(source, range(x.rank), i)])


def _restored(y: Tensor, x: Tensor) -> Tensor:
    """Integers are rounded, and saturate."""
    if y.dtype == x.dtype:
        return y
    top = min(highest(x.dtype), float(np.nextafter(float(highest(x.dtype) + 1), 0)))
    return y.math("roundeven").maximum(lowest(x.dtype)).minimum(top).astype(x.dtype)


def _extrapolated(y: Tensor, position: int, coordinates: Tensor, size: Dim, value: float) -> Tensor:
    outside = (coordinates < 0) | (coordinates > size - 1)
    return generate(y.shape, lambda *i: outside[i[position]].where(value, y[i]))


@lowers("Resize")
def resize(
    x: Tensor,
    roi: Tensor | None,
    scales: Tensor | None,
    sizes: Tensor | None,
    *,
    antialias: int,
    axes: Sequence[int] | None,
    coordinate_transformation_mode: str,
    cubic_coeff_a: float,
    exclude_outside: int,
    extrapolation_value: float,
    keep_aspect_ratio_policy: str,
    mode: str,
    nearest_mode: str,
) -> Tensor:
    transform, named = coordinate_transformation_mode, distinct_axes(x, axes)
    require_choice("mode", mode, ("nearest", "linear", "cubic"))
    require_choice("coordinate_transformation_mode", transform, _TRANSFORMS)
    require_choice("nearest_mode", nearest_mode, _ROUNDINGS)
    require_choice("keep_aspect_ratio_policy", keep_aspect_ratio_policy, ("stretch", "not_larger", "not_smaller"))
    targets = _targets([x.shape[position] for position in named], scales, sizes, keep_aspect_ratio_policy)
    crops = _crops(roi, len(named)) if transform == "tf_crop_and_resize" else [None] * len(named)
    every = {at: _Axis(x.shape[at], *target, crop) for at, target, crop in zip(named, targets, crops)}
    changed = {at: axis for at, axis in sorted(every.items(), reverse=True) if axis.may_change}
    shape = as_shape(changed[at].resized if at in changed else size for at, size in enumerate(x.shape))
    for axis in changed.values():
        require_at_least(axis.size, minimum(axis.resized, 1), "cannot enlarge an empty axis")
    if not changed or 0 in shape:
        return full(shape, 0, x.dtype) if changed else x
    coordinates = {at: _coordinates(axis, transform) for at, axis in changed.items()}

    if mode == "nearest":
        indices: dict[int, Tensor | int] = {}
        for at, axis in changed.items():
            if (transform, nearest_mode) in _REPEATING and isinstance(axis.scale, float) and axis.scale.is_integer():
                indices[at] = int(axis.scale)
            else:
                indices[at] = clamped(elementwise(_ROUNDINGS[nearest_mode], coordinates[at]), axis.size)
        y = _picked(x, indices, shape)
    else:
        y, filter = real(x), LINEAR if mode == "linear" else cubic(cubic_coeff_a)
        # The last axis goes first, while there is least to gather element by element.
        for at, axis in changed.items():
            taps = _taps(coordinates[at].astype(y.dtype), axis, filter, bool(antialias))
            taps = taps.within(axis.size) if exclude_outside else taps
            y = _interpolated(y, at, taps.normalized() if exclude_outside or antialias else taps)
        y = _restored(y, x)
    for at, axis in changed.items():
        y = _extrapolated(y, at, coordinates[at], axis.size, extrapolation_value) if axis.crop else y
    return y


def _crops(roi: Tensor | None, count: int) -> list[tuple[Scalar, Scalar] | None]:
    if roi is None:
        raise ModelError("needs a roi to crop to")
    require_shape(roi, [2 * count])
    return [(roi[axis].astype(FLOAT32), roi[count + axis].astype(FLOAT32)) for axis in range(count)]
