"""Resizing: by LiteRT's kernels where they sample as asked, and otherwise by gathering along each axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glow.dialects.onnx.ops import OnnxOp
from glow.frontends.tflite.exporting.nodes import result_shape
from glow.frontends.tflite.exporting.operators.indexing import gather
from glow.frontends.tflite.exporting.operators.shapes import item
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.values import FLOAT32, Value, emit, joined, move, sizes_of
from glow.support.arrays import Array
from glow.support.errors import UnsupportedError

NEAREST = {("asymmetric", "floor"), ("half_pixel", "round_prefer_ceil"), ("align_corners", "round_prefer_ceil")}
"""The coordinates and the roundings of RESIZE_NEAREST_NEIGHBOR."""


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
    along, shape = [x.axis(axis) for axis in axes or range(x.rank)], result_shape(node)
    sizes, coordinates = None if sizes is None or sizes.shape == (0,) else sizes, coordinate_transformation_mode
    known = None if sizes or scales is None else scales.array
    if sizes is None and known is None:
        raise UnsupportedError("is only supported with constant scales")
    factors = {} if known is None else dict(zip(along, known.tolist()))
    changed = [axis for axis in along if factors.get(axis, 1) != 1 or (sizes and shape[axis] != x.shape[axis])]
    if sizes and x.rank == 4:
        changed = sorted({*changed, *(axis for axis in along if axis >= 2 and shape[axis] is None)})
    # LiteRT's kernels take the factor from the sizes.
    is_exact = all(((x.shape[axis] or 1) * factor).is_integer() for axis, factor in factors.items())
    if coordinates == "pytorch_half_pixel" and 1 not in (shape[axis] for axis in changed):
        coordinates = "half_pixel"
    is_enlarged = bool(factors) and all(factor.is_integer() for factor in factors.values())
    if mode == "nearest" and coordinates == "half_pixel" and nearest_mode.startswith("round") and is_enlarged:
        coordinates, nearest_mode = "asymmetric", "floor"
    is_native = (coordinates, nearest_mode) in NEAREST if mode == "nearest" else coordinates in dict(NEAREST)
    if is_native and is_exact and mode != "cubic" and x.rank == 4 and set(changed) <= {2, 3}:

        def size(axis: int) -> Value | list[int]:
            if (static := shape[axis]) is not None:
                return [static]
            own = sizes_of(x, axis, axis + 1)
            return item(sizes, along.index(axis)) if sizes and axis in along else own * int(factors.get(axis, 1))

        options: dict[str, Any] = {
            "align_corners": coordinates == "align_corners",
            "half_pixel_centers": coordinates == "half_pixel",
        }
        operands = x.transpose(0, 2, 3, 1), joined(size(2), size(3))
        if mode == "nearest":
            return move("RESIZE_NEAREST_NEIGHBOR", *operands, **options).transpose(0, 3, 1, 2)
        return emit("RESIZE_BILINEAR", operands[0].astype(FLOAT32), operands[1], **options).transpose(0, 3, 1, 2)
    for axis in along:
        old, new = x.shape[axis], shape[axis]
        if old is None or new is None:
            if factors.get(axis) == 1:
                continue
            raise UnsupportedError("is only supported in this mode on static sizes")
        if axis in changed:
            places = _sources(old, new, factors.get(axis, new / old), coordinates)
            if mode == "nearest":
                x = gather(x, Value.of(_rounded(places, nearest_mode).clip(0, old - 1).astype(np.int32)), axis=axis)
            else:
                x = _interpolated(x, axis, places, cubic_coeff_a if mode == "cubic" else None, bool(exclude_outside))
    return x


def _sources(old: int, new: int, factor: float, coordinates: str) -> Array:
    """Where in the input each element of the output lies."""
    places: Array = np.arange(new, dtype=np.float64)
    match coordinates:
        case "asymmetric":
            return places / factor
        case "align_corners":
            return np.asarray(places * (old - 1) / max(new - 1, 1))
        case "pytorch_half_pixel" if new == 1:
            return places
        case "half_pixel" | "pytorch_half_pixel":
            return (places + 0.5) / factor - 0.5
        case "half_pixel_symmetric":
            return (places + 0.5) / factor - 0.5 + (old - new / factor) / 2
    raise UnsupportedError(f"is not supported with coordinate_transformation_mode = {coordinates}")


def _rounded(places: Array, mode: str) -> Array:
    shifted = places + {"round_prefer_ceil": 0.5, "round_prefer_floor": -0.5}.get(mode, 0)
    return np.asarray(np.floor(shifted) if mode in ("floor", "round_prefer_ceil") else np.ceil(shifted))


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
