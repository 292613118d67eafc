"""Operators that gather and scatter by indices in the data."""

from dataclasses import replace

import numpy as np

from glow.frontends.tflite.importing.nodes import Node
from glow.frontends.tflite.importing.operators.slicing import positions
from glow.frontends.tflite.importing.registry import imports
from glow.frontends.tflite.importing.values import Value, elementwise, joined, op, ops, sizes_of
from glow.support.dtypes import bits_of, finite_range

SEGMENT_REDUCTIONS = {"SUM": "add", "PROD": "mul", "MAX": "max", "MIN": "min"}


@imports("GATHER", codes=True)
def gather(x: Value, indices: Value, *, axis: int, batch_dims: int) -> Value:
    axis, batch = x.axis(axis), batch_dims + indices.rank if batch_dims < 0 else batch_dims
    indices = indices if indices.dtype == np.int32 else indices.astype("int64")
    if batch == 0:
        return op("Gather", x, indices, axis=axis)
    # GatherND indexes the axis right after the batch, so that is moved there and back.
    between, picked = axis - batch, indices.rank - batch
    moved = x.transpose(*range(batch), axis, *range(batch, axis), *range(axis + 1, x.rank))
    y = op("GatherND", moved, indices.astype("int64").unsqueeze(-1), batch_dims=batch)
    middle = *range(batch + picked, batch + picked + between), *range(batch, batch + picked)
    return y.transpose(*range(batch), *middle, *range(batch + picked + between, y.rank))


@imports("GATHER_ND", codes=True)
def gather_nd(x: Value, indices: Value) -> Value:
    return op("GatherND", x, indices.astype("int64"))


@imports("EMBEDDING_LOOKUP")
def embedding_lookup(indices: Value, table: Value) -> Value:
    """Only the rows that are picked are dequantized."""
    q, codes = table.quantization, table.codes
    if q is not None and bits_of(codes.dtype) < 8:
        # Gather takes no narrower integers.
        q, codes = replace(q, zero=q.zero.astype(np.int8)), codes.astype(np.int8)
    rows = op("Gather", codes, indices)
    if q is None or q.axis != 0:
        return rows.with_quantization(q)
    scale, zero = (op("Gather", x, indices).unsqueeze(*range(1, rows.rank)) for x in (q.scale, q.zero))
    return (rows.astype("float32") - zero.astype("float32")) * scale


def _filled(value: Value | float, like: Value, shape: Value) -> Value:
    return op("Expand", value if isinstance(value, Value) else np.array(value, like.dtype), shape)


@imports("SCATTER_ND", codes=True)
def scatter_nd(indices: Value, updates: Value, shape: Value) -> Value:
    """Updates of the same element add up."""
    reduction = "max" if updates.dtype == bool else "add"
    return op("ScatterND", _filled(0, updates, joined(shape)), indices.astype("int64"), updates, reduction=reduction)


@imports("SPARSE_TO_DENSE", codes=True)
def sparse_to_dense(indices: Value, shape: Value, values: Value, default: Value) -> Value:
    rows = indices if indices.rank == 2 else indices.reshape([-1, 1])
    background = _filled(default.reshape([]), values, joined(shape))
    return op("ScatterND", background, rows.astype("int64"), _filled(values, values, sizes_of(rows, 0, 1)))


@imports("ONE_HOT", codes=True)
def one_hot(indices: Value, depth: Value, on: Value, off: Value, *, axis: int) -> Value:
    """Unlike in ONNX, a negative index picks nothing."""
    axis = indices.axis(axis, extra=1)
    classes = positions(depth.astype("int64"), axis, indices.rank + 1)
    return indices.astype("int64").unsqueeze(axis).equals(classes).where(on, off)


@imports("WHERE", codes=True)
def where(condition: Value) -> Value:
    return op("NonZero", condition).transpose(1, 0)


@imports("UNIQUE", codes=True)
def unique(x: Value) -> list[Value]:
    found, _, inverse = ops("Unique", 3, x, sorted=0)
    return [found, inverse]


@imports("SEGMENT_SUM")
def segment_sum(x: Value, segments: Value) -> Value:
    known = segments.array
    count = op("ReduceMax", segments) + 1 if known is None else [int(known.max(initial=-1)) + 1]
    zeros = _filled(0, x, joined(count, sizes_of(x, 1)))
    return op("ScatterND", zeros, segments.astype("int64").unsqueeze(-1), x, reduction="add")


@imports(*(f"UNSORTED_SEGMENT_{name}" for name in SEGMENT_REDUCTIONS))
def unsorted_segments(x: Value, segments: Value, count: Value, *, node: Node) -> Value:
    """What has a negative segment goes to one more row, which is dropped."""
    reduction, rows = SEGMENT_REDUCTIONS[node.operator.name.rpartition("_")[2]], joined(count.reshape([1]))
    lowest, highest = finite_range(x.dtype)
    start = {"add": 0, "mul": 1, "max": lowest, "min": highest}[reduction]
    places = elementwise("Max", segments.astype("int64"), -1).unsqueeze(-1)
    empty = _filled(start, x, joined(rows + 1, sizes_of(x, segments.rank)))
    return op("Slice", op("ScatterND", empty, places, x, reduction=reduction), [0], rows)
