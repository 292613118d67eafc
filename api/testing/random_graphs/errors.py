"""Bounds the error of each element of a node's result, from those of the elements that it reads.

An element's bound depends on its own terms alone. So it is 0 where all of them are 0, and a NaN or a huge value that
the element does not read gives it no leeway.
"""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import onnx

from glow.support.arrays import Array
from glow.testing.random_graphs.evaluation import evaluate
from glow.testing.random_graphs.value import Estimate, magnitudes

EPSILON = 1e-5
"""The error that one operator may add, as a share of an element's terms."""
TINY = 1e-36
"""Below this, a float32 may have lost digits or been flushed to 0."""
HALF_STEP, HALF_TINY = 2.0**-10, 2.0**-24
GRAIN, EXACT_TERMS = 64, 2**12
"""Sums of products of multiples of 1 / GRAIN are exact in float32, in any order, while their terms are below that."""
MAGNIFIER = 1024
"""Errors are added to magnitudes at this many times their size, so that float32 does not round them away."""

Rounding = Literal["unless coarse", "never", "always"]
Bound = tuple[Array, Array]
"""An error, and the terms."""


@dataclass(frozen=True)
class Application:
    """A node in one run, with float16 operands as float32."""

    node: onnx.NodeProto
    operands: Mapping[str, Estimate]
    """By name, with those that its subgraphs capture."""
    position: int
    """Of the result among the node's."""
    result: Array
    rounds: Rounding

    def operand(self, position: int) -> Estimate:
        names = self.node.input[position : position + 1]
        return self.operands[names[0]] if names and names[0] else Estimate.exact(np.zeros(()))

    def attribute(self, name: str) -> Any:
        return next(onnx.helper.get_attribute_value(x) for x in self.node.attribute if x.name == name)

    @property
    def floats(self) -> list[Estimate]:
        return [x for x in self.operands.values() if x.array.dtype.kind == "f"]

    @property
    def size(self) -> Array:
        return magnitudes(self.result)

    def applied_to(self, quantity: Callable[[Estimate], Array], operator: str = "") -> Array:
        """The node's result on some quantity of each float operand. The scales of a Resize stay as they are."""
        node = copy.copy(self.node)
        node.op_type = operator or node.op_type
        data = node.input[:1] if node.op_type == "Resize" else self.operands
        arrays = {
            name: np.asarray(quantity(x), x.array.dtype) if name in data and x.array.dtype.kind == "f" else x.array
            for name, x in self.operands.items()
        }
        return evaluate(node, arrays)[self.position].astype(np.float64)


def estimate(application: Application, dtype: np.dtype[Any]) -> Estimate:
    """The result in its own type."""
    wide = application.result
    if dtype.kind != "f":
        return Estimate.exact(wide)
    with np.errstate(all="ignore"):
        array = wide.astype(dtype)
        if application.rounds == "never":
            return Estimate.exact(array)
        error, terms = _RULES.get(application.node.op_type, _moved)(application)
        if dtype == np.float16:
            # Its user may or may not see it rounded.
            rounding = np.abs(array.astype(np.float64) - wide)
            step = HALF_STEP * (magnitudes(wide) + error) + HALF_TINY
            error = np.where(np.isnan(wide), error, np.where(error == 0, rounding, error + step))
        may_overflow = (error != 0) & ~(terms + error < np.finfo(dtype).max)
        error = np.where(may_overflow, np.inf, error)
    return Estimate(array, np.broadcast_to(error, array.shape), np.broadcast_to(terms, array.shape))


def _unknown_at_nan(x: Estimate) -> Array:
    """ONNX Runtime's maxima and softmaxes pass a NaN on or drop it, depending on where it stands."""
    return np.where(np.isnan(x.array), np.inf, x.error)


def _is_coarse(x: Estimate) -> bool:
    sizes = magnitudes(x.array)
    return not x.error.any() and bool(((sizes * GRAIN % 1 == 0) & (sizes <= EXACT_TERMS)).all())


def _moved(a: Application) -> Bound:
    """Each element is a copy of an operand's, or an exact function of exact operands."""
    if not any(x.error.any() for x in a.floats):
        return np.zeros(()), a.size
    return a.applied_to(lambda x: x.error), a.size


def _sum_of_products(a: Application, divides: bool = False) -> Bound:
    operator = "Add" if a.node.op_type == "Sub" else ""
    terms = a.applied_to(lambda x: x.terms, operator)
    rounding = EPSILON * terms + TINY * ((terms != 0) | (a.size != 0))
    if not divides and a.rounds != "always" and all(map(_is_coarse, a.floats)):
        return np.where(terms <= EXACT_TERMS, 0, rounding), terms
    if not any(x.error.any() for x in a.floats):
        return rounding, terms
    magnified = a.applied_to(lambda x: x.terms + MAGNIFIER * x.error, operator)
    return rounding + np.maximum(magnified - terms, 0) / MAGNIFIER, terms


def _resized(a: Application) -> Bound:
    """ONNX Runtime also multiplies a neighbour whose weight is 0, and so gets NaN where none is needed."""
    if a.attribute("mode") == b"nearest":
        return _moved(a)
    error, terms = _sum_of_products(a, divides=True)
    return np.where(np.isnan(a.result), np.inf, error), terms


def _chosen(a: Application) -> Bound:
    """Elementwise operators that change no magnitude, or choose among their operands."""
    return functools.reduce(np.maximum, (x.error for x in a.floats)), a.size


def _relu(a: Application) -> Bound:
    x = a.operand(0)
    return np.where(x.array + x.error < 0, 0, x.error), a.size


def _extreme(a: Application) -> Bound:
    return a.applied_to(_unknown_at_nan, a.node.op_type.replace("Min", "Max")), a.size


def _log_sum_exp(a: Application) -> Bound:
    return a.applied_to(_unknown_at_nan, "ReduceMax") + EPSILON * (1 + a.size), a.size


def _cast(a: Application) -> Bound:
    error = a.operand(0).error
    step = HALF_STEP if a.result.dtype == np.float16 else EPSILON
    return np.where(error == 0, 0, error + step * a.size + TINY), a.size


def _smooth(a: Application) -> Bound:
    """A function whose slope is at most 2. Its terms are 1 and its result."""
    return 2 * a.operand(0).error + EPSILON * (1 + a.size), a.size


def _gated(a: Application) -> Bound:
    """The operand times a smooth function of it."""
    x = a.operand(0)
    return 2 * x.error + EPSILON * (1 + magnitudes(x.array)), a.size


def _exponential(a: Application) -> Bound:
    error = a.operand(0).error
    return (a.size + TINY) * np.expm1(error) + EPSILON * a.size + TINY, a.size


def _relative_error(x: Estimate) -> Array:
    """Unknown where it is too large for a bound of the first order."""
    relative = np.where(x.error == 0, 0, x.error / magnitudes(x.array))
    return np.where(relative < 1 / 8, relative, np.inf)


def _power(a: Application) -> Bound:
    """Of an operand of at least 1, with an exponent of at most 3."""
    size = a.size + (a.node.op_type == "Log")
    return size * (4 * _relative_error(a.operand(0)) + EPSILON) + TINY, a.size


def _quotient(a: Application) -> Bound:
    top, bottom = a.operand(0), a.operand(1)
    divisor = np.where(np.isnan(bottom.array), 1, np.abs(bottom.array))
    terms = top.terms / divisor
    return 2 * top.error / divisor + terms * (2 * _relative_error(bottom) + EPSILON) + TINY * (top.terms != 0), terms


def _softmax(a: Application) -> Bound:
    shift = 2 * _unknown_at_nan(a.operand(0)).max(a.attribute("axis"), keepdims=True, initial=0)
    if a.node.op_type == "LogSoftmax":
        return shift + EPSILON * (1 + a.size), a.size
    return (a.size + TINY) * np.expm1(shift) + EPSILON * a.size + TINY, a.size


def _per_channel(a: Application, position: int) -> Array:
    return a.operand(position).terms.reshape(-1, *[1] * (a.result.ndim - 2))


def _norm(a: Application) -> Bound:
    """The scale and the bias are exact."""
    x, rank = a.operand(0), a.result.ndim
    if a.node.op_type == "LayerNormalization":
        axes, scale, bias = tuple(range(a.attribute("axis") % rank, rank)), a.operand(1).terms, a.operand(2).terms
    else:
        axes, scale, bias = tuple(range(2, rank)), _per_channel(a, 1), _per_channel(a, 2)
    values = np.nan_to_num(x.array.astype(np.float64))
    deviation = np.sqrt(values.var(axes, keepdims=True) + a.attribute("epsilon"))
    normal = np.abs(values - values.mean(axes, keepdims=True)) / deviation
    peak = np.abs(values).max(axes, keepdims=True)
    shift = (x.error.max(axes, keepdims=True) + EPSILON * peak) / deviation
    is_known = (shift < 1 / 8) & (peak**2 * values.size < np.finfo(np.float32).max)
    terms = normal * scale + bias
    return np.where(is_known, 2 * (1 + normal) * shift, np.inf) * scale + EPSILON * terms + TINY, terms


def _batch_norm(a: Application) -> Bound:
    x, factor = a.operand(0), _per_channel(a, 1) / np.sqrt(_per_channel(a, 4))
    terms = (x.terms + _per_channel(a, 3)) * factor + _per_channel(a, 2)
    return x.error * factor + EPSILON * terms + TINY * (terms != 0), terms


def _control_flow(a: Application) -> Bound:
    """The subgraphs add, subtract and take maxima, elementwise and at most three times over."""
    most = 8
    error = most * sum(map(_unknown_at_nan, a.floats), np.zeros(()))
    terms = most * sum((x.terms for x in a.floats), np.zeros(()))
    return error + (0 if all(map(_is_coarse, a.floats)) else EPSILON * terms), terms


_RULES: dict[str, Callable[[Application], Bound]] = {
    name: rule
    for rule, names in (
        (_sum_of_products, "Add Sub Mul MatMul Gemm Einsum Conv ConvTranspose CumSum"),
        (_sum_of_products, "ReduceSum ReduceL1 ReduceSumSquare"),
        (_resized, "Resize"),
        (functools.partial(_sum_of_products, divides=True), "ReduceMean ReduceL2 AveragePool GlobalAveragePool"),
        (_chosen, "Abs Neg Max Min Clip"),
        (_relu, "Relu"),
        (_extreme, "ReduceMax ReduceMin MaxPool GlobalMaxPool"),
        (_log_sum_exp, "ReduceLogSumExp"),
        (_cast, "Cast"),
        (_smooth, "Tanh Sigmoid Erf Sin Cos Softsign Softplus Elu Selu LeakyRelu HardSigmoid Atan"),
        (_gated, "HardSwish Gelu Mish"),
        (_exponential, "Exp"),
        (_power, "Pow Sqrt Log Reciprocal"),
        (_quotient, "Div"),
        (_softmax, "Softmax LogSoftmax"),
        (_norm, "LayerNormalization InstanceNormalization"),
        (_batch_norm, "BatchNormalization"),
        (_control_flow, "If Loop"),
    )
    for name in names.split()
}
