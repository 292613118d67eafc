"""Operators that combine the elements along some axes."""

from glow.frontends.tflite.importing.nodes import Node
from glow.frontends.tflite.importing.operators.shapes import only_axis
from glow.frontends.tflite.importing.registry import imports
from glow.frontends.tflite.importing.values import Value, joined, op, ops

REDUCTIONS = {
    "MEAN": "ReduceMean",
    "SUM": "ReduceSum",
    "REDUCE_PROD": "ReduceProd",
    "REDUCE_MAX": "ReduceMax",
    "REDUCE_MIN": "ReduceMin",
    "REDUCE_ANY": "ReduceMax",
    "REDUCE_ALL": "ReduceMin",
}


@imports(*REDUCTIONS)
def reduce(x: Value, axes: Value, *, keep_dims: bool, node: Node) -> Value:
    operator = REDUCTIONS[node.operator.name]
    if axes.array is None:
        return op(operator, x, joined(axes.reshape([-1])), keepdims=int(keep_dims), noop_with_empty_axes=1)
    # As in LiteRT, an axis may be named twice, and a scalar takes any axes.
    stored = sorted({x.order[x.axis(axis)] for axis in axes.ints("axes")}) if x.rank else []
    if not stored:
        return x
    kept = [axis for axis in x.order if keep_dims or axis not in stored]
    return op(operator, x.as_stored(), stored, keepdims=int(keep_dims)).transpose(*map(sorted(kept).index, kept))


@imports("ARG_MAX", "ARG_MIN", codes=True)
def arg_extreme(x: Value, axis: Value, *, node: Node) -> Value:
    operator = "ArgMax" if node.operator.name == "ARG_MAX" else "ArgMin"
    return op(operator, x.astype("uint8") if x.dtype == bool else x, axis=only_axis(x, axis), keepdims=0)


@imports("CUMSUM")
def cumsum(x: Value, axis: Value, *, exclusive: bool, reverse: bool) -> Value:
    return op("CumSum", x, axis.reshape([]), exclusive=int(exclusive), reverse=int(reverse))


@imports("TOPK_V2", codes=True)
def topk_v2(x: Value, k: Value) -> list[Value]:
    return ops("TopK", 2, x, joined(k.reshape([1])))
