"""Resizing: by LiteRT's kernels where they sample as asked, and otherwise by gathering along each axis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from glow.dialects.onnx.ops import OnnxOp
from glow.frontends.tflite.exporting.nodes import result_shape
from glow.frontends.tflite.exporting.operators.indexing import gather
from glow.frontends.tflite.exporting.operators.shapes import item, positions
from glow.frontends.tflite.exporting.operators.slicing import sliced
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.values import FLOAT32, INT32, Value, as_value, emit, joined, move, sizes_of
from glow.frontends.tflite.model import Shape, nearest_sources
from glow.support.arrays import Array
from glow.support.errors import UnsupportedError

TIE = 1e-6
"""ONNX Runtime takes a coordinate that is this near the middle of two elements to lie exactly there."""
KERNEL_OPTIONS: dict[str, dict[str, Any]] = {
    "asymmetric": {"align_corners": False, "half_pixel_centers": False},
    "half_pixel": {"align_corners": False, "half_pixel_centers": True},
    "align_corners": {"align_corners": True, "half_pixel_centers": False},
}
"""The coordinates that LiteRT's kernels have."""
REPEATING = {
    ("asymmetric", "floor"),
    *((f"{kind}half_pixel", f"round_prefer_{side}") for kind in ("", "pytorch_") for side in ("floor", "ceil")),
}
"""With these, a whole scale just repeats each element."""


@dataclass(frozen=True)
class _Axis:
    old: Value
    new: Value
    """Both are vectors of one size."""
    factor: float | None
    """If the node has scales."""

    @property
    def is_static(self) -> bool:
        return self.old.is_constant and self.new.is_constant

    @property
    def has_ratio_as_scale(self) -> bool:
        """LiteRT's kernels take the scale from the sizes."""
        return self.factor is None or (self.factor * (self.old.ints("size")[0] if self.is_static else 1)).is_integer()


@exports("Resize", ignoring=("extrapolation_value",))
def resize(
    x: Value,
    roi: Value | None,
    scales: Value | None,
    sizes: Value | None,
    *,
    axes: Sequence[int] | None,
    coordinate_transformation_mode: str,
    cubic_coeff_a: float,
    exclude_outside: int,
    mode: str,
    nearest_mode: str,
    node: OnnxOp,
) -> Value:
    sizes, coordinates = None if sizes is None or sizes.shape == (0,) else sizes, coordinate_transformation_mode
    changed = _changed_axes(x, [x.axis(axis) for axis in axes or range(x.rank)], scales, sizes, result_shape(node))
    # A symbolic batch, or a symbolic number of interpolated channels, must keep its size. RESHAPE checks that.
    leading = range(0 if x.rank != 4 or sizes is None else 1 if mode == "nearest" else 2)
    kept = {at: changed.pop(at) for at in leading if at in changed and not changed[at].is_static}
    if mode == "nearest":
        x = _nearest(x, changed, coordinates, nearest_mode)
    elif mode == "linear" and changed and _suits_bilinear_kernel(x, changed, coordinates):
        x = _bilinear(x, changed, coordinates)
    else:
        for at, axis in changed.items():
            if (places := _sources(axis, coordinates).array) is None or not axis.is_static:
                raise UnsupportedError("is only supported in this mode on static sizes")
            x = _interpolated(x, at, places, cubic_coeff_a if mode == "cubic" else None, bool(exclude_outside))
    if not kept:
        return x
    stored = [x.order.index(at) for at in range(x.rank)]
    wanted = joined(*(kept[at].new if at in kept else sizes_of(x, at, at + 1) for at in stored))
    return x.as_stored().reshape(wanted).transpose(*x.order)


def _changed_axes(
    x: Value, along: Sequence[int], scales: Value | None, sizes: Value | None, shape: Shape
) -> dict[int, _Axis]:
    """Those that may change. Scales that are too near 1 to change any size count as 1."""
    if None not in shape and shape == x.shape:
        return {}
    if sizes is None and (scales is None or scales.array is None):
        raise UnsupportedError("is only supported with constant scales")
    factors = [None] * len(along) if sizes or scales is None else np.asarray(scales.array).tolist()
    changed = {}
    for position, (at, factor) in enumerate(zip(along, factors)):
        old, static = sizes_of(x, at, at + 1), shape[at]
        if factor == 1 or (sizes and static is not None and static == x.shape[at]):
            continue
        if static is not None:
            changed[at] = _Axis(old, as_value([static]), factor)
        elif sizes:
            changed[at] = _Axis(old, item(sizes, position).astype(INT32), None)
        elif factor is not None and factor.is_integer():
            changed[at] = _Axis(old, old * int(factor), factor)
        else:
            raise UnsupportedError("is only supported on symbolic sizes with whole scales")
    return changed


def _is_image(x: Value, changed: Mapping[int, _Axis]) -> bool:
    return x.rank == 4 and changed.keys() <= {2, 3}


def _image_axes(x: Value, changed: Mapping[int, _Axis]) -> list[_Axis]:
    sizes = {at: sizes_of(x, at, at + 1) for at in (2, 3)}
    return [changed.get(at) or _Axis(size, size, 1.0) for at, size in sizes.items()]


def _kernel_operands(x: Value, changed: Mapping[int, _Axis]) -> tuple[Value, Value]:
    return x.transpose(0, 2, 3, 1), joined(*(axis.new for axis in _image_axes(x, changed)))


def _suits_bilinear_kernel(x: Value, changed: Mapping[int, _Axis], coordinates: str) -> bool:
    is_exact = all(axis.has_ratio_as_scale for axis in changed.values())
    return _is_image(x, changed) and is_exact and coordinates.removeprefix("pytorch_") in KERNEL_OPTIONS


def _bilinear(x: Value, changed: Mapping[int, _Axis], coordinates: str) -> Value:
    x = x.astype(FLOAT32)
    if coordinates == "pytorch_half_pixel":
        # An axis that shrinks to one element keeps its first.
        for at, axis in changed.items():
            if axis.factor is None and not axis.new.is_constant:
                x = sliced(x, [at], as_value([0]), axis.new.equals(1).where(axis.new, axis.old))
            elif axis.new.array == 1:
                x = sliced(x, [at], as_value([0]), axis.new)
    options = KERNEL_OPTIONS[coordinates.removeprefix("pytorch_")]
    return emit("RESIZE_BILINEAR", *_kernel_operands(x, changed), **options).transpose(0, 3, 1, 2)


def _nearest(x: Value, changed: Mapping[int, _Axis], coordinates: str, rounding: str) -> Value:
    """LiteRT's kernel rounds at other steps, so it only serves where it is known to pick the same elements."""
    if changed and _is_image(x, changed):
        for kernel, options in KERNEL_OPTIONS.items():
            if all(_kernel_agrees(axis, kernel, coordinates, rounding) for axis in changed.values()):
                return move("RESIZE_NEAREST_NEIGHBOR", *_kernel_operands(x, changed), **options).transpose(0, 3, 1, 2)
    for at, axis in changed.items():
        x = move("GATHER", x.as_stored(), _indices(axis, coordinates, rounding), axis=x.order[at]).transpose(*x.order)
    return x


def _kernel_agrees(axis: _Axis, kernel: str, coordinates: str, rounding: str) -> bool:
    if not axis.is_static:
        return kernel == "half_pixel" and axis.factor is not None and (coordinates, rounding) in REPEATING
    (old,), (new,) = axis.old.ints("size"), axis.new.ints("size")
    if 0 in (old, new):
        return False
    tables = [nearest_sources(old, new, **KERNEL_OPTIONS[kernel])]
    if kernel == "asymmetric":
        # On bytes, the optimised kernel has a scale with 16 bits after the point.
        tables.append(np.minimum(np.arange(new) * ((old << 16) // new + 1) >> 16, old - 1))
    return all(np.array_equal(table, np.asarray(_indices(axis, coordinates, rounding).array)) for table in tables)


def _sources(axis: _Axis, coordinates: str) -> Value:
    """Where in the input each element of the output lies. Each step is rounded as in ONNX Runtime."""
    i, old, new = (x.astype(FLOAT32) for x in (positions(axis.new), axis.old, axis.new))
    scale = new / old if axis.factor is None else Value.of(np.array(axis.factor, FLOAT32))
    match coordinates:
        case "asymmetric":
            return i / scale
        case "tf_half_pixel_for_nn":
            return (i + 0.5) / scale
        case "align_corners":
            return i * (old - 1) / (new - 1).apply("MAXIMUM", 1)
        case "half_pixel":
            return (i + 0.5) / scale - 0.5
        case "pytorch_half_pixel":
            return ((i + 0.5) / scale - 0.5) * (new - 1).apply("MINIMUM", 1)
        case "half_pixel_symmetric" if axis.is_static:
            offset = old / 2 * (1 - new / (old * scale))
            first, counting, factor = (np.asarray(x.array, np.float64) for x in (offset, i, scale))
            return Value.of((first + (counting + 0.5) / factor - 0.5).astype(FLOAT32))
    where = "" if axis.is_static else " on symbolic sizes"
    raise UnsupportedError(f"is not supported{where} with coordinate_transformation_mode = {coordinates}")


def _indices(axis: _Axis, coordinates: str, rounding: str) -> Value:
    places = _sources(axis, coordinates)
    nearest = places.apply("CEIL" if rounding == "ceil" else "FLOOR")
    if rounding == "round_prefer_floor":
        nearest += (places - nearest - 0.5 - TIE).apply("CEIL")
    elif rounding == "round_prefer_ceil":
        nearest += (places - nearest - 0.5 + TIE).apply("FLOOR") + 1
    return nearest.clip(0, axis.old.astype(FLOAT32) - 1).astype(INT32)


def _interpolated(x: Value, axis: int, places: Array, cubic: float | None, excludes_outside: bool) -> Value:
    size, taps = x.shape[axis] or 0, np.floor(places) + np.array([0, 1] if cubic is None else [-1, 0, 1, 2])[:, None]
    gap = np.abs(places - taps)
    if cubic is None:
        weights = 1 - gap
    else:
        weights = np.where(gap <= 1, ((cubic + 2) * gap - cubic - 3) * gap**2 + 1, cubic * (gap - 1) * (gap - 2) ** 2)
    if excludes_outside:
        weights = weights * ((taps >= 0) & (taps < size))
        weights /= weights.sum(0)
    first, *others = (
        gather(x.astype(FLOAT32), Value.of(tap.clip(0, size - 1).astype(np.int32)), axis=axis)
        * Value.of(weight.astype(FLOAT32)).unsqueeze(*range(1, x.rank - axis))
        for tap, weight in zip(taps, weights)
    )
    return sum(others, first)
