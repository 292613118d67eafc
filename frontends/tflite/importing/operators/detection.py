"""Non-maximum suppression, alone and as the last step of an SSD. The results have fixed sizes, and end in zeros."""

import numpy as np

from glow.frontends.tflite.importing.operators.slicing import FAR, positions
from glow.frontends.tflite.importing.registry import imports
from glow.frontends.tflite.importing.values import FLOAT32, Value, as_value, elementwise, joined, op, ops, sizes_of
from glow.support.errors import ModelError, UnsupportedError

CLASS, BOX = 1, 2
"""The columns of what NonMaxSuppression gives."""
MAX_DETECTIONS = 2**20
JUST_BELOW_ONE = 1 - 2**-24
"""A positive float32 times this is the next float32 below it."""


def _column(selected: Value, column: int) -> Value:
    return op("Gather", selected, column, axis=1)


def _padded(rows: Value, count: Value) -> Value:
    """With rows of zeros, up to this many."""
    whole = op("Pad", rows, joined([0], count - sizes_of(rows, 0, 1)), None, [0])
    return whole.reshape(joined(count, sizes_of(rows, 1)))


def _suppress(boxes: Value, scores: Value, limit: Value, overlap: Value, threshold: Value) -> tuple[Value, Value]:
    """The indices of the boxes that are kept, and the limit."""
    count, operands = joined(limit.reshape([1])), (boxes.unsqueeze(0), scores.unsqueeze(0, 1))
    # An overlap that equals the bound suppresses a box here, and not in ONNX. So a bound of 0 keeps one box.
    bounds = overlap.reshape([1]) * JUST_BELOW_ONE, threshold.reshape([1])
    most = (bounds[0] > 0).where(count, elementwise("Min", count, 1))
    return _column(op("NonMaxSuppression", *operands, most, *bounds), BOX), count


@imports("NON_MAX_SUPPRESSION_V4")
def suppress(boxes: Value, scores: Value, limit: Value, overlap: Value, threshold: Value) -> list[Value]:
    kept, count = _suppress(boxes, scores, limit, overlap, threshold)
    return [_padded(kept, count), sizes_of(kept).reshape([])]


@imports("NON_MAX_SUPPRESSION_V5")
def suppress_with_scores(
    boxes: Value, scores: Value, limit: Value, overlap: Value, threshold: Value, sigma: Value
) -> list[Value]:
    if sigma.array is None or sigma.array.any():
        raise UnsupportedError("is only supported with a constant soft_nms_sigma of 0")
    kept, count = _suppress(boxes, scores, limit, overlap, threshold)
    return [_padded(kept, count), _padded(op("Gather", scores, kept), count), sizes_of(kept).reshape([])]


def _corners(offsets: Value, anchors: Value, scales: list[float]) -> Value:
    """Both have a centre and a size in each row, y before x."""
    centres, sizes = ops("Split", 2, anchors, [2, 2], axis=1)
    scaled = op("Slice", offsets, [0], [4], [1]) / Value.of(np.array(scales, FLOAT32))
    shift, growth = ops("Split", 2, scaled, [2, 2], axis=1)
    centre, half = shift * sizes + centres, elementwise("Exp", growth) * sizes * 0.5
    return op("Concat", centre - half, centre + half, axis=1)


@imports("TFLite_Detection_PostProcess")
def detection_postprocess(
    offsets: Value,
    scores: Value,
    anchors: Value,
    *,
    max_detections: float = 0,
    max_classes_per_detection: float = 0,
    detections_per_class: float = 100,
    use_regular_nms: float = False,
    nms_score_threshold: float = 0,
    nms_iou_threshold: float = 0,
    num_classes: float = 0,
    y_scale: float = 0,
    x_scale: float = 0,
    h_scale: float = 0,
    w_scale: float = 0,
) -> list[Value]:
    """Gives the boxes, their classes, their scores and their number. The scores may start with the background's."""
    limit, per_box, classes = int(max_detections), int(max_classes_per_detection), int(num_classes)
    if min(limit, per_box, classes) < 1 or limit * per_box > MAX_DETECTIONS:
        raise ModelError(f"asks for {limit} detections with {per_box} of {classes} classes each")
    boxes = _corners(op("Squeeze", offsets.with_rank(3), [0]), anchors, [y_scale, x_scale, h_scale, w_scale])
    table = op("Slice", op("Squeeze", scores.with_rank(3), [0]), [-classes], [FAR], [1])
    # A score that equals the threshold is kept here, and not in ONNX.
    bounds = np.array([nms_iou_threshold], FLOAT32), np.nextafter(np.array([nms_score_threshold], FLOAT32), -np.inf)
    if use_regular_nms:
        by_class, most = table.transpose(1, 0), min(limit, int(detections_per_class))
        selected = op("NonMaxSuppression", boxes.unsqueeze(0), by_class.unsqueeze(0), [most], *bounds)
        every = op("GatherND", by_class, op("Slice", selected, [CLASS], [FAR], [1]))
        count = elementwise("Min", sizes_of(every), limit)
        best, order = ops("TopK", 2, every, count)
        labels, kept = (op("Gather", _column(selected, column), order) for column in (CLASS, BOX))
        found = [op("Gather", boxes, kept), labels, best]
    else:
        highest = op("ReduceMax", table, [1], keepdims=0).unsqueeze(0, 1)
        kept = _column(op("NonMaxSuppression", boxes.unsqueeze(0), highest, [limit], *bounds), BOX)
        count, each = sizes_of(kept), min(per_box, classes)
        best, labels = ops("TopK", 2, op("Gather", table, kept), [each])
        repeated = op("Gather", boxes, kept.unsqueeze(1) + positions(as_value([each]), 1, 2) * 0)
        widened = (op("Pad", x, [0, per_box - each], None, [1]) for x in (repeated, labels, best))
        found = [x.reshape(joined(count * per_box, sizes_of(x, 2))) for x in widened]
    total = as_value([limit * per_box])
    return [*(_padded(x.astype(FLOAT32), total).unsqueeze(0) for x in found), count.astype(FLOAT32)]
