"""Operators that work on each element alone."""

import math
from functools import reduce

import numpy as np

from glow.dialects.onnx.ops import OnnxOp
from glow.frontends.tflite.exporting.nodes import result_dtype
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.values import FLOAT32, INT64, Value, elementwise
from glow.support.dtypes import finite_range, kind_of
from glow.support.errors import UnsupportedError

SAME = {
    **{name: name.upper() for name in ("Ceil", "Cos", "Exp", "Floor", "Log", "Neg", "Round", "Sin", "Sqrt")},
    **{name: name.upper() for name in ("Tanh", "Add", "Sub", "Mul", "Equal", "Greater", "Less")},
    "And": "LOGICAL_AND",
    "BitwiseXor": "BITWISE_XOR",
    "GreaterOrEqual": "GREATER_EQUAL",
    "HardSwish": "HARD_SWISH",
    "LessOrEqual": "LESS_EQUAL",
    "Not": "LOGICAL_NOT",
    "Or": "LOGICAL_OR",
    "Sigmoid": "LOGISTIC",
    "Where": "SELECT_V2",
    "Xor": "NOT_EQUAL",
}
"""The operators that TFLite has under another name."""
FOLDS = {"Sum": "ADD", "Mean": "ADD", "Max": "MAXIMUM", "Min": "MINIMUM"}
CLAMPS = {(0, math.inf): "RELU", (0, 6): "RELU6", (-1, 1): "RELU_N1_TO_1"}
QUOTIENT_ESTIMATES = 3
"""Each gives 22 bits."""
LARGE = 2.0**24
"""Adding 1 to a greater float changes nothing."""
ERF_STEP, ERF_TERMS = 0.3275911, (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)
"""Formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7."""


@exports(*SAME)
def same(*operands: Value, node: OnnxOp) -> Value:
    return elementwise(SAME[node.operator], *operands)


@exports(*FOLDS)
def fold(*operands: Value, node: OnnxOp) -> Value:
    total = reduce(lambda a, b: a.apply(FOLDS[node.operator], b), operands)
    return total / len(operands) if node.operator == "Mean" else total


@exports("Identity")
def identity(x: Value) -> Value:
    return x


@exports("Dropout", ignoring=("seed",))
def dropout(x: Value, ratio: Value | None, is_training: Value | None) -> Value:
    if is_training is not None and (is_training.array is None or is_training.array.any()):
        raise UnsupportedError("is not supported in training mode")
    return x


@exports("Cast", "CastLike", ignoring=("to", "saturate", "round_mode"))
def cast(x: Value, like: Value | None, *, node: OnnxOp) -> Value:
    target = result_dtype(node)
    if kind_of(target) == "f" and target.itemsize < 2:
        raise UnsupportedError(f"is not supported to {target}")
    return x.astype(target)


@exports("Abs")
def absolute(x: Value) -> Value:
    return x.apply("ABS") if x.is_float else x.apply("MAXIMUM", -x) if kind_of(x.dtype) == "i" else x


@exports("Sign")
def sign(x: Value) -> Value:
    return x.apply("SIGN") if x.is_float else x.clip(-1 if kind_of(x.dtype) == "i" else 0, 1)


@exports("Div")
def divide(a: Value, b: Value) -> Value:
    """LiteRT cannot divide int64, so floats estimate the quotient, and then that of what remains."""
    if a.dtype != INT64:
        return a / b
    whole, part = absolute(a), absolute(b)
    quotient, rest, divisor = None, whole, part.astype(FLOAT32)
    for _ in range(QUOTIENT_ESTIMATES):
        estimate = (rest.astype(FLOAT32) / divisor).astype(INT64)
        quotient, rest = estimate if quotient is None else quotient + estimate, rest - estimate * part
    assert quotient is not None
    return (quotient - (rest < 0).astype(INT64) + rest.apply("GREATER_EQUAL", part).astype(INT64)) * sign(a) * sign(b)


@exports("Log1p")
def log1p(x: Value) -> Value:
    """The quotient undoes the rounding of the sum."""
    total = x + 1
    return total.equals(1).where(x, total.apply("LOG") * (x > LARGE).where(1, x / (total - 1)))


@exports("Expm1")
def expm1(x: Value) -> Value:
    return (x * 0.5).apply("TANH") * (x.apply("EXP") + 1)


@exports("Pow")
def power(x: Value, exponent: Value) -> Value:
    if exponent.array is not None and exponent.rank == 0 and exponent.array in (2, 3):
        return x * x if exponent.array == 2 else x * x * x
    if x.dtype == INT64:
        raise UnsupportedError("is only supported on int64 with a constant exponent of 2 or 3")
    is_real = x.is_float or exponent.is_float
    return (
        x.astype(FLOAT32).apply("POW", exponent.astype(FLOAT32))
        if is_real
        else x.apply("POW", exponent.astype(x.dtype))
    )


@exports("Mod")
def mod(a: Value, b: Value, *, fmod: int) -> Value:
    if not fmod:
        return a.apply("FLOOR_MOD", b)
    rest = absolute(a).apply("FLOOR_MOD", absolute(b))
    return (a < 0).where(-rest, rest)


@exports("Reciprocal")
def reciprocal(x: Value) -> Value:
    return 1 / x


@exports("IsNaN")
def is_nan(x: Value) -> Value:
    return x.apply("NOT_EQUAL", x)


@exports("IsInf")
def is_inf(x: Value, *, detect_negative: int, detect_positive: int) -> Value:
    below, above = (-math.inf if detect_negative else math.nan), (math.inf if detect_positive else math.nan)
    return x.equals(below).apply("LOGICAL_OR", x.equals(above))


@exports("Erf")
def erf(x: Value) -> Value:
    t = 1 / (absolute(x) * ERF_STEP + 1)
    series = reduce(lambda total, term: (total + term) * t, ERF_TERMS[1:], t * ERF_TERMS[0])
    return (1 - series * (-(x * x)).apply("EXP")) * x.apply("SIGN")


@exports("Tan")
def tan(x: Value) -> Value:
    return x.apply("SIN") / x.apply("COS")


@exports("Atan", "Asin", "Acos")
def arc(x: Value, *, node: OnnxOp) -> Value:
    other = x * 0 + 1 if node.operator == "Atan" else (1 - x * x).apply("SQRT")
    return other.apply("ATAN2", x) if node.operator == "Acos" else x.apply("ATAN2", other)


@exports("Sinh", "Cosh")
def hyperbolic(x: Value, *, node: OnnxOp) -> Value:
    cosh = (x.apply("EXP") + (-x).apply("EXP")) * 0.5
    return cosh if node.operator == "Cosh" else cosh * x.apply("TANH")


@exports("Asinh")
def asinh(x: Value) -> Value:
    return (absolute(x) + (x * x + 1).apply("SQRT")).apply("LOG") * x.apply("SIGN")


@exports("Acosh")
def acosh(x: Value) -> Value:
    return (x + (x * x - 1).apply("SQRT")).apply("LOG")


@exports("Atanh")
def atanh(x: Value) -> Value:
    return ((x + 1) / (1 - x)).apply("LOG") * 0.5


@exports("Relu")
def relu(x: Value) -> Value:
    return x.apply("RELU") if x.is_float else x.apply("MAXIMUM", 0)


@exports("Clip")
def clip(x: Value, low: Value | None, high: Value | None) -> Value:
    def number(bound: Value | None, omitted: float) -> float:
        value = omitted if bound is None else math.nan if bound.array is None else float(bound.array.item())
        return omitted if abs(value) == finite_range(FLOAT32)[1] else value

    if x.is_float and (name := CLAMPS.get((number(low, -math.inf), number(high, math.inf)))):  # type: ignore[arg-type]
        return x.apply(name)
    x = x if low is None else x.apply("MAXIMUM", low.reshape([]))
    return x if high is None else x.apply("MINIMUM", high.reshape([]))


@exports("LeakyRelu")
def leaky_relu(x: Value, *, alpha: float) -> Value:
    return x.apply("LEAKY_RELU", alpha=alpha)


@exports("PRelu")
def prelu(x: Value, slope: Value) -> Value:
    return x.apply("PRELU", slope) if x.is_float else (x < 0).where(x * slope, x)


@exports("Elu")
def elu(x: Value, *, alpha: float) -> Value:
    y = x.apply("ELU")
    return y if alpha == 1 else y.apply("LEAKY_RELU", alpha=alpha)


@exports("Selu")
def selu(x: Value, *, alpha: float, gamma: float) -> Value:
    return elu(x, alpha=alpha) * gamma


@exports("Gelu", "com.microsoft.Gelu")
def gelu(x: Value, *, approximate: str = "none") -> Value:
    return x.apply("GELU", approximate=approximate == "tanh")


@exports("Swish", "com.microsoft.QuickGelu")
def swish(x: Value, *, alpha: float = 1.702) -> Value:
    return x * (x if alpha == 1 else x * alpha).apply("LOGISTIC")


@exports("HardSigmoid")
def hard_sigmoid(x: Value, *, alpha: float, beta: float) -> Value:
    """Spelt with RELU6, which fuses."""
    return (x * (6 * alpha) + 6 * beta).apply("RELU6") * float(np.float32(1 / 6))


@exports("Softplus")
def softplus(x: Value) -> Value:
    return relu(x) + ((-absolute(x)).apply("EXP") + 1).apply("LOG")
