"""Resizing of images."""

import numpy as np

from glow.frontends.tflite.importing.operators.slicing import positions
from glow.frontends.tflite.importing.operators.windows import channels_first, channels_last
from glow.frontends.tflite.importing.registry import imports
from glow.frontends.tflite.importing.values import FLOAT32, Value, elementwise, joined, op, sizes_of
from glow.frontends.tflite.model import nearest_sources
from glow.support.arrays import Array
from glow.support.errors import ModelError

MAX_TABLE = 2**16
"""The indices for a longer axis are computed by the model, so that a damaged size costs no memory here."""


@imports("RESIZE_BILINEAR")
def resize_bilinear(x: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool) -> Value:
    if align_corners and half_pixel_centers:
        raise ModelError("has both align_corners and half_pixel_centers")
    mode = "align_corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric"
    operands = channels_first(x.with_rank(4)), None, None, joined(size.reshape([2]))
    return channels_last(op("Resize", *operands, axes=[2, 3], mode="linear", coordinate_transformation_mode=mode))


def _sources(old: Value, new: Value, align_corners: bool, half_pixel_centers: bool) -> Value:
    """`nearest_sources`, for sizes that only the run knows."""
    spans = [(new > 1).where(size - 1, size) if align_corners else size for size in (old, new)]
    centres = positions(new, 0, 1).astype(FLOAT32) + (0.5 if half_pixel_centers else 0)
    places = centres * (spans[0].astype(FLOAT32) / spans[1].astype(FLOAT32))
    nearest = ((places * 2).astype("int64") + 1) / 2 if align_corners else places.astype("int64")
    return elementwise("Min", nearest, old - 1)


def _table(old: int | None, new: int | None, align_corners: bool, half_pixel_centers: bool) -> Array | None:
    if new is not None and new < 1:
        raise ModelError(f"asks for the size {new}")
    return nearest_sources(old, new, align_corners, half_pixel_centers) if old and new and new <= MAX_TABLE else None


def _repeats(table: Array | None, old: int | None) -> bool:
    return table is not None and np.array_equal(table, np.arange(old or 0).repeat(table.size // (old or 1)))


@imports("RESIZE_NEAREST_NEIGHBOR", codes=True)
def resize_nearest_neighbor(x: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool) -> Value:
    """ONNX's Resize rounds its coordinates at other steps, so it only serves where each pixel is just repeated."""
    size, options = joined(size.reshape([2])), (align_corners, half_pixel_centers)
    olds, news = x.with_rank(4).shape[1:3], [None, None] if size.array is None else size.ints("size")
    tables = [_table(old, new, *options) for old, new in zip(olds, news)]
    if all(map(_repeats, tables, olds)):
        repeating = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return channels_last(op("Resize", channels_first(x), None, None, size, axes=[2, 3], **repeating))
    for axis, table in enumerate(tables, 1):
        old, new = sizes_of(x, axis, axis + 1), op("Gather", size, [axis - 1])
        sources = _sources(old, new, *options) if table is None else table
        x = op("Gather", x.as_stored(), sources, axis=x.order[axis]).transpose(*x.order)
    return x
