import math
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.patterns import Outcome, apply_patterns, pattern
from glow.dialects.types import Sizes, rank, sizes
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, is_ranked_f32, made_by, node, number_of, only_user, other_operand
from glow.passes.onnx.polynomials import MAX_DEPTH, Polynomial, computes, subexpressions


@dataclass(frozen=True)
class _GeluForm:
    approximate: str
    argument: Polynomial
    """That of the Erf or the Tanh, in terms of x."""


_GELU_FORMS = {
    "Erf": _GeluForm("none", {(1,): math.sqrt(0.5)}),
    "Tanh": _GeluForm("tanh", {(1,): math.sqrt(2 / math.pi), (3,): 0.044715 * math.sqrt(2 / math.pi)}),
}
GELU: Polynomial = {(1, 0): 0.5, (1, 1): 0.5}
"""x / 2 + x * f / 2, where f is the result of the Erf or the Tanh."""
SQUARE: Polynomial = {(2,): 1.0}
_PARAMETER_OPS = {"RMSNormalization": ("Mul",), "LayerNormalization": ("Mul", "Add")}
"""What applies each parameter of a norm, where it is spelt out."""


@dataclass(frozen=True)
class RecognizeLayers(FunctionPass):
    """Replaces GELU, layer norm and RMS norm that an exporter spelt out in f32 by the operators themselves.

    The arithmetic is compared as a polynomial, so the order of the factors and the choice of `Pow` do not matter. Other
    constants, a norm over inner axes, and a standard deviation that is also used elsewhere are left alone.

        %0 = "onnx.Div"(%x, %root_of_two)
        %1 = "onnx.Erf"(%0)
        %2 = "onnx.Add"(%1, %one)
        %3 = "onnx.Mul"(%x, %2)
        %4 = "onnx.Mul"(%3, %half)
    becomes
        %4 = "onnx.Gelu"(%x)
    """

    name = "recognize-layers"

    def run(self, function: FuncOp) -> None:
        apply_patterns(function, [recognize_gelu, recognize_norm])


@pattern("onnx.Erf", "onnx.Tanh")
def recognize_gelu(function: OnnxOp) -> Outcome:
    if not is_ranked_f32(function.results[0]):
        return None
    form = _GELU_FORMS[function.operator]
    argument = function.operands[0]
    candidates = [x for x in subexpressions(argument) if computes(argument, [x], form.argument)]
    for x in candidates:
        if (last := _end_of_gelu(x, function)) is not None:
            gelu = node(last, "Gelu", [x], [x.type], approximate=form.approximate)
            return {last.results[0]: gelu.results[0]}
    return None


def _end_of_gelu(x: SSAValue, function: OnnxOp) -> OnnxOp | None:
    value = function.results[0]
    for _ in range(MAX_DEPTH):
        user = only_user(value, "Add", "Mul", "Div")
        if user is None or user.results[0].type != x.type:
            return None
        value = user.results[0]
        if computes(value, [x, function.results[0]], GELU):
            return user
    return None


@dataclass(frozen=True)
class _Variance:
    """mean(x^2) + epsilon, over the axes from `axis` on, which counts from the end."""

    x: SSAValue
    axis: int
    epsilon: float


@pattern("onnx.Sqrt")
def recognize_norm(root: OnnxOp) -> Outcome:
    """x / sqrt(mean(x^2) + epsilon), where x may be the difference from a mean. A scale and a shift may follow."""
    variance = _variance(root.operands[0])
    if variance is None:
        return None
    x = variance.x
    shape = sizes(x.type)[variance.axis :]
    last = _quotient(x, root.results[0])
    if last is None or last.results[0].type != x.type or None in shape:
        return None

    uncentered = _uncentered(x, variance.axis)
    operator = "RMSNormalization" if uncentered is None else "LayerNormalization"
    parameters = []
    for applying in _PARAMETER_OPS[operator]:
        user = only_user(last.results[0], applying)
        if user is None or not _is_parameter(other_operand(user, last.results[0]), last, shape):
            break
        parameters.append(other_operand(user, last.results[0]))
        last = user
    if not parameters:
        parameters.append(constant(last, np.ones([size or 0 for size in shape], np.float32)))
    norm = node(last, operator, [uncentered or x, *parameters], [x.type], axis=variance.axis, epsilon=variance.epsilon)
    return {last.results[0]: norm.results[0]}


def _variance(value: SSAValue) -> _Variance | None:
    total = made_by(value, "Add")
    if total is None:
        return None
    mean = made_by(total.operands[0], "ReduceMean") or made_by(total.operands[1], "ReduceMean")
    if mean is None:
        return None
    epsilon = number_of(other_operand(total, mean.results[0]))
    square = made_by(mean.operands[0], "Pow", "Mul")
    axis = _first_axis(mean)
    if epsilon is None or square is None or axis is None:
        return None
    x = square.operands[0]
    return _Variance(x, axis, epsilon) if computes(square.results[0], [x], SQUARE) else None


def _first_axis(mean: OnnxOp) -> int | None:
    """Counted from the end, if the mean is over all the axes from there on and keeps them."""
    if not mean.attribute("keepdims") or not is_ranked_f32(mean.operands[0]) or mean.operand(1) is None:
        return None
    axes = constant_array(mean.operands[1])
    if axes is None or axes.size == 0:
        return None
    count = rank(mean.operands[0].type)
    from_end = sorted(axis - count if axis >= 0 else axis for axis in axes.ravel().tolist())
    return -axes.size if from_end == list(range(-axes.size, 0)) else None


def _quotient(x: SSAValue, divisor: SSAValue) -> OnnxOp | None:
    """The op that ends x / divisor or x * (1 / divisor)."""
    division = only_user(divisor, "Div", "Reciprocal")
    if division is None:
        return None
    if tuple(division.operands) == (x, divisor):
        return division
    if division.operator == "Div" and number_of(division.operands[0]) != 1:
        return None
    inverse = division.results[0]
    product = only_user(inverse, "Mul")
    if product is None or other_operand(product, inverse) is not x:
        return None
    return product


def _uncentered(x: SSAValue, axis: int) -> SSAValue | None:
    """The y for which x is y - mean(y)."""
    difference = made_by(x, "Sub")
    if difference is None:
        return None
    y = difference.operands[0]
    mean = made_by(difference.operands[1], "ReduceMean")
    if mean is None or mean.operands[0] is not y or _first_axis(mean) != axis:
        return None
    return y


def _is_parameter(value: SSAValue, normalized: OnnxOp, shape: Sizes) -> bool:
    return value is not normalized.results[0] and sizes(value.type) == shape
