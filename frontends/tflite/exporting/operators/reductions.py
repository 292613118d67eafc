"""Operators that combine elements along some axes, and the normalisations that are made of those."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from glow.dialects.onnx.ops import OnnxOp
from glow.frontends.tflite.exporting.operators.arithmetic import absolute
from glow.frontends.tflite.exporting.operators.shapes import positions
from glow.frontends.tflite.exporting.operators.slicing import part
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.values import BOOL, FLOAT32, INT32, INT64, Value, emit, joined, sizes_of
from glow.support.errors import UnsupportedError

PLAIN = {
    "ReduceSum": "SUM",
    "ReduceMean": "MEAN",
    "ReduceProd": "REDUCE_PROD",
    "ReduceMax": "REDUCE_MAX",
    "ReduceMin": "REDUCE_MIN",
}
LOGICAL = {"REDUCE_MAX": "REDUCE_ANY", "REDUCE_MIN": "REDUCE_ALL"}


def reduce(name: str, x: Value, axes: Iterable[int], keep: bool = True) -> Value:
    stored = sorted({x.order[x.axis(axis)] for axis in axes})
    if not stored:
        return x
    source = x.astype(INT32) if x.dtype != BOOL and x.dtype.itemsize < 4 else x
    y = emit(LOGICAL[name] if x.dtype == BOOL else name, source.as_stored(), stored, keep_dims=keep)
    kept = [axis for axis in x.order if keep or axis not in stored]
    return y.transpose(*map(sorted(kept).index, kept))


@exports(*PLAIN, "ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp")
def reduction(x: Value, axes: Value | None, *, keepdims: int, noop_with_empty_axes: int, node: OnnxOp) -> Value:
    given: Sequence[int] = axes.ints("axes") if axes and axes.shape != (0,) else []
    along = given or (() if noop_with_empty_axes else range(x.rank))

    def total(y: Value) -> Value:
        return reduce("SUM", y, along, bool(keepdims))

    match node.operator:
        case "ReduceL1":
            return total(absolute(x))
        case "ReduceSumSquare":
            return total(x * x)
        case "ReduceL2":
            return total(x * x).astype(FLOAT32).apply("SQRT")
        case "ReduceLogSum":
            return total(x).astype(FLOAT32).apply("LOG")
        case "ReduceLogSumExp":
            x = x.astype(FLOAT32)
            peak = reduce("REDUCE_MAX", x, along).clip(*np.finfo(FLOAT32).max * np.array([-1, 1]))
            return total((x - peak).apply("EXP")).apply("LOG") + (peak if keepdims else peak.squeeze(*along))
    return reduce(PLAIN[node.operator], x, along, bool(keepdims))


@exports("GlobalAveragePool", "GlobalMaxPool")
def global_pool(x: Value, *, node: OnnxOp) -> Value:
    return reduce("MEAN" if node.operator == "GlobalAveragePool" else "REDUCE_MAX", x, range(2, x.rank))


@exports("GlobalLpPool")
def global_lp_pool(x: Value, *, p: int) -> Value:
    return reduce("SUM", absolute(x).apply("POW", p), range(2, x.rank)).apply("POW", 1 / p)


@exports("ArgMax", "ArgMin")
def arg_extreme(x: Value, *, axis: int, keepdims: int, select_last_index: int, node: OnnxOp) -> Value:
    name, axis = "ARG_MAX" if node.operator == "ArgMax" else "ARG_MIN", x.axis(axis)
    if x.dtype in (INT64, np.int16):
        x, name = x.equals(reduce(name.replace("ARG", "REDUCE"), x, [axis]).astype(x.dtype)).astype(INT32), "ARG_MAX"
    source = part(x, axis, -1, -(2**30), -1) if select_last_index else x
    found = emit(name, source.as_stored(), x.order[axis], dtype=INT64, output_type="INT64")
    if select_last_index:
        found = (sizes_of(x, axis, axis + 1).reshape([]) - 1).astype(INT64) - found
    kept = [stored for stored in x.order if stored != x.order[axis]]
    found = found.transpose(*map(sorted(kept).index, kept))
    return found.unsqueeze(axis) if keepdims else found


@exports("Hardmax")
def hardmax(x: Value, *, axis: int) -> Value:
    best = emit("ARG_MAX", x, axis := x.axis(axis), dtype=INT32, output_type="INT32")
    return best.unsqueeze(axis).equals(positions(sizes_of(x, axis, axis + 1), axis, x.rank))


@exports("CumSum")
def cumsum(x: Value, axis: Value, *, exclusive: int, reverse: int) -> Value:
    return emit("CUMSUM", x, axis.astype(INT32).reshape([]), exclusive=bool(exclusive), reverse=bool(reverse))


@exports("Softmax", "LogSoftmax")
def softmax(x: Value, *, axis: int, node: OnnxOp) -> Value:
    order = sorted(range(x.rank), key=lambda other: (other == x.axis(axis), x.order[other]))
    rows = x.transpose(*order)
    y = emit("SOFTMAX", rows, beta=1.0) if node.operator == "Softmax" else emit("LOG_SOFTMAX", rows)
    return y.transpose(*map(order.index, range(x.rank)))


def _scaled(x: Value, scale: Value, bias: Value | None) -> Value:
    return x * scale if bias is None else x * scale + bias


def _standardized(x: Value, axes: Sequence[int], epsilon: float) -> list[Value]:
    """With the mean, and the reciprocal of the deviation."""
    mean = reduce("MEAN", x, axes)
    centred = x - mean
    factor = (reduce("MEAN", centred * centred, axes) + epsilon).apply("RSQRT")
    return [centred * factor, mean, factor]


@exports("LayerNormalization", ignoring=("stash_type",))
def layer_norm(x: Value, scale: Value, bias: Value | None, *, axis: int, epsilon: float) -> list[Value]:
    y, *statistics = _standardized(x, range(x.axis(axis), x.rank), epsilon)
    return [_scaled(y, scale, bias), *statistics]


@exports("RMSNormalization", "SimplifiedLayerNormalization", ignoring=("stash_type",))
def rms_norm(x: Value, scale: Value, *, axis: int = -1, epsilon: float = 1e-5) -> Value:
    return x * (reduce("MEAN", x * x, range(x.axis(axis), x.rank)) + epsilon).apply("RSQRT") * scale


def _per_channel(vector: Value, x: Value) -> Value:
    return vector.unsqueeze(*range(1, x.rank - 1))


@exports("InstanceNormalization")
def instance_norm(x: Value, scale: Value, bias: Value, *, epsilon: float) -> Value:
    return _scaled(_standardized(x, range(2, x.rank), epsilon)[0], _per_channel(scale, x), _per_channel(bias, x))


@exports("GroupNormalization", ignoring=("stash_type",))
def group_norm(x: Value, scale: Value, bias: Value, *, num_groups: int, epsilon: float) -> Value:
    last = x.transpose(0, *range(2, x.rank), 1)
    groups = last.reshape(joined(sizes_of(x, 0, 1), [-1, num_groups], sizes_of(x, 1, 2) / num_groups))
    y = _scaled(_standardized(groups, [1, 3], epsilon)[0].reshape(sizes_of(last)), scale, bias)
    return y.transpose(0, x.rank - 1, *range(1, x.rank - 1))


@exports("BatchNormalization", ignoring=("momentum",))
def batch_norm(x: Value, scale: Value, bias: Value, mean: Value, variance: Value, *, epsilon: float) -> Value:
    known = [array for vector in (scale, bias, mean, variance) if (array := vector.array) is not None]
    if len(known) == 4:
        step = (known[0] / np.sqrt(known[3] + epsilon)).astype(FLOAT32)
        factor, shift = Value.of(step), Value.of(known[1] - known[2] * step)
    else:
        factor = scale * (variance + epsilon).apply("RSQRT")
        shift = bias - mean * factor
    return _scaled(x, _per_channel(factor, x), _per_channel(shift, x))


@exports("LpNormalization")
def lp_norm(x: Value, *, axis: int, p: int) -> Value:
    norm = reduce("SUM", absolute(x), [axis]) if p == 1 else reduce("SUM", x * x, [axis]).apply("SQRT")
    return x / norm.equals(0).where(1, norm)


@exports("LRN")
def lrn(x: Value, *, size: int, alpha: float, beta: float, bias: float) -> Value:
    if size % 2 == 0 or x.rank != 4:
        raise UnsupportedError("is only supported with an odd size, on images")
    options: dict[str, Any] = {"radius": size // 2, "alpha": alpha / size, "beta": beta, "bias": bias}
    return emit("LOCAL_RESPONSE_NORMALIZATION", x.transpose(0, 2, 3, 1), **options).transpose(0, 3, 1, 2)
