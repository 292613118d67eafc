"""Reductions along axes."""

import operator
from collections.abc import Callable, Iterable, Sequence

from glow.dialects.index import maximum, product
from glow.lowering.onnx_to_linalg.registry import lowers
from glow.lowering.onnx_to_linalg.scalars import INT64, Operand, Scalar, highest, lowest
from glow.lowering.onnx_to_linalg.tensor import Tensor, reduce, reduce_axes, replaced, require_at_least

Reduction = Callable[[Tensor, Sequence[int]], Tensor]


def mean_over(x: Tensor, axes: Iterable[int]) -> Tensor:
    reduced = sorted({x.axis(axis) for axis in axes})
    count = product(x.shape[axis] for axis in reduced)
    return reduce_axes(x, reduced) / (count if x.is_float else maximum(count, 1))


def max_over(x: Tensor, axes: Sequence[int]) -> Tensor:
    return reduce_axes(x, axes, Operand.maximum, lowest(x.dtype))


def min_over(x: Tensor, axes: Sequence[int]) -> Tensor:
    return reduce_axes(x, axes, Operand.minimum, highest(x.dtype))


def _log_sum_exp(x: Tensor, axes: Sequence[int]) -> Tensor:
    wide = x if x.is_float else x.astype("float64")
    peak = max_over(wide, axes)
    shift = (abs(peak) < float("inf")).where(peak, 0)
    return (reduce_axes((wide - shift).math("exp"), axes).math("log") + shift).astype(x.dtype)


_REDUCTIONS: dict[str, Reduction] = {
    "ReduceL1": lambda x, axes: reduce_axes(abs(x), axes),
    "ReduceL2": lambda x, axes: reduce_axes(x * x, axes).math("sqrt"),
    "ReduceLogSum": lambda x, axes: reduce_axes(x, axes).math("log"),
    "ReduceLogSumExp": _log_sum_exp,
    "ReduceMax": max_over,
    "ReduceMean": mean_over,
    "ReduceMin": min_over,
    "ReduceProd": lambda x, axes: reduce_axes(x, axes, operator.mul, 1),
    "ReduceSum": reduce_axes,
    "ReduceSumSquare": lambda x, axes: reduce_axes(x * x, axes),
}


def _without(x: Tensor, axes: Sequence[int]) -> Tensor:
    return x.reshape([size for axis, size in enumerate(x.shape) if axis not in axes])


def _define_reduction(name: str, reduction: Reduction) -> None:
    @lowers(name)
    def definition(x: Tensor, axes: Tensor | None, *, keepdims: int, noop_with_empty_axes: int) -> Tensor:
        reduced = [] if axes is None else [x.axis(axis) for axis in axes.ints("axes")]
        if not reduced and not noop_with_empty_axes:
            reduced = list(range(x.rank))
        result = reduction(x, reduced)
        return result if keepdims else _without(result, reduced)


def _define_search(name: str, reduction: Reduction) -> None:
    @lowers(name)
    def definition(x: Tensor, *, axis: int, keepdims: int, select_last_index: int) -> Tensor:
        axis = x.axis(axis)
        require_at_least(x.shape[axis], 1, "cannot search an empty axis")
        best = reduction(x, [axis])
        pick, missing = (Operand.maximum, 0) if select_last_index else (Operand.minimum, highest(INT64))

        def position(*i: int) -> Scalar:
            element = x[replaced(i[:-1], axis, i[-1])]
            found: Scalar = element.equals(best[i[:-1]]) | element.differs(element)
            return found.where(Scalar.of(i[-1]), missing)

        result = reduce(best.shape, [x.shape[axis]], position, pick, missing)
        return result if keepdims else _without(result, [axis])


for _name, _reduction in _REDUCTIONS.items():
    _define_reduction(_name, _reduction)
_define_search("ArgMax", max_over)
_define_search("ArgMin", min_over)
