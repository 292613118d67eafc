"""Operators of detection and warping models."""

import itertools

import numpy as np

from glow.frontends.tflite.exporting.operators.indexing import gather
from glow.frontends.tflite.exporting.operators.slicing import as_limits, concat, part, sliced
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.values import FLOAT32, INT32, Value, as_value, emit_all, joined, move, sizes_of
from glow.frontends.tflite.importing.operators.detection import JUST_BELOW_ONE
from glow.support.dtypes import finite_range
from glow.support.errors import UnsupportedError


@exports("NonMaxSuppression")
def suppress(
    boxes: Value,
    scores: Value,
    limit: Value | None,
    overlap: Value | None,
    threshold: Value | None,
    *,
    center_point_box: int,
) -> Value:
    """LiteRT's kernel takes one class of one image."""
    images, classes, _ = scores.shape
    if images is None or classes is None:
        raise UnsupportedError("needs a static batch size and a static number of classes")
    if center_point_box:
        centres, halves = part(boxes, 2, 0, 2), part(boxes, 2, 2) * 0.5
        boxes = concat(centres - halves, centres + halves, axis=2)
    most = as_limits(limit or as_value(0)).reshape([]).clip(0, sizes_of(scores, 2).reshape([]))
    # It suppresses a box whose overlap equals the bound, and ONNX does not.
    given = (overlap or Value.of(np.zeros((), FLOAT32))).reshape([])
    bound = (given / JUST_BELOW_ONE).clip(float(np.finfo(FLOAT32).tiny), 1)
    least = (threshold or Value.of(np.array(finite_range(FLOAT32)[0], FLOAT32))).reshape([])
    rows = []
    for image, label in itertools.product(range(images), range(classes)):
        own = gather(boxes, as_value(image), axis=0), move("GATHER_ND", scores, [image, label])
        kept, count = emit_all("NON_MAX_SUPPRESSION_V4", [INT32, INT32], *own, most, bound, least)
        column = sliced(kept, [0], as_value([0]), count.reshape([1])).unsqueeze(1)
        rows.append(column * as_value([0, 0, 1]) + as_value([image, label, 0]))
    return concat(*rows, axis=0)


@exports("GridSample")
def grid_sample(x: Value, grid: Value, *, align_corners: int, mode: str, padding_mode: str) -> Value:
    if x.rank != 4 or mode == "cubic" or padding_mode == "reflection":
        raise UnsupportedError("is only supported on images, and neither cubic nor with reflection")
    pixels = x.transpose(0, 2, 3, 1).reshape(joined(sizes_of(x, 0, 1), [-1], sizes_of(x, 1, 2))).astype(FLOAT32)
    height, width = (sizes_of(x, axis, axis + 1).astype(FLOAT32) for axis in (2, 3))

    def taps(column: int, size: Value) -> list[tuple[Value, Value]]:
        """Along one axis, the places to read and their weights."""
        share = (gather(grid, as_value(column), axis=3) + 1) * 0.5
        place = share * (size - 1) if align_corners else share * size - 0.5
        place = place.clip(0, size - 1) if padding_mode == "border" else place
        low = place.apply("FLOOR" if mode == "linear" else "ROUND")
        found = [(low, 1 - (place - low)), (low + 1, place - low)] if mode == "linear" else [(low, low * 0 + 1)]
        inside = (at.clip(0, size - 1) for at, _ in found)
        return [(near.astype(INT32), near.equals(at).where(weight, 0)) for near, (at, weight) in zip(inside, found)]

    first, *others = (
        move("GATHER", pixels, row * sizes_of(x, 3) + column, axis=1, batch_dims=1) * (up * across).unsqueeze(-1)
        for (row, up), (column, across) in itertools.product(taps(1, height), taps(0, width))
    )
    return sum(others, first).transpose(0, 3, 1, 2)
