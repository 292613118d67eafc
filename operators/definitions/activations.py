"""Activation functions. Each compares in such a way that NaN passes through."""

import math

from glow.operators.registry import lowers
from glow.operators.scalars import Scalar
from glow.operators.tensor import Tensor, elementwise, require_shape
from glow.operators.validation import require_choice
from glow.support.errors import ModelError


def _at_least(x: Scalar, bound: float | Scalar) -> Scalar:
    return (x < bound).where(bound, x)


def _at_most(x: Scalar, bound: float | Scalar) -> Scalar:
    return (x > bound).where(bound, x)


@lowers("Relu")
def relu(x: Tensor) -> Tensor:
    return elementwise(_at_least, x, 0)


@lowers("Clip")
def clip(x: Tensor, low: Tensor | None, high: Tensor | None) -> Tensor:
    x = x if low is None else elementwise(_at_least, x, low.reshape(()))
    return x if high is None else elementwise(_at_most, x, high.reshape(()))


@lowers("LeakyRelu")
def leaky_relu(x: Tensor, *, alpha: float) -> Tensor:
    return (x < 0).where(x * alpha, x)


@lowers("PRelu")
def prelu(x: Tensor, slope: Tensor) -> Tensor:
    if slope.rank > max(x.rank, 1):
        raise ModelError(f"has a slope of rank {slope.rank}, which is more than its input's")
    return (x < 0).where(x * slope, x)


@lowers("ThresholdedRelu")
def thresholded_relu(x: Tensor, *, alpha: float) -> Tensor:
    return (x > alpha).where(x, 0)


@lowers("Shrink")
def shrink(x: Tensor, *, bias: float, lambd: float) -> Tensor:
    real = x if x.is_float else x.astype("float64")
    return elementwise(lambda e: (e < -lambd).where(e + bias, (e > lambd).where(e - bias, 0)), real).astype(x.dtype)


@lowers("Elu")
def elu(x: Tensor, *, alpha: float) -> Tensor:
    return (x < 0).where(alpha * (x.math("exp") - 1), x)


@lowers("Selu")
def selu(x: Tensor, *, alpha: float, gamma: float) -> Tensor:
    return gamma * elu(x, alpha=alpha)


@lowers("Celu")
def celu(x: Tensor, *, alpha: float) -> Tensor:
    return (x < 0).where(alpha * ((x / alpha).math("exp") - 1), x)


@lowers("Sigmoid")
def sigmoid(x: Tensor) -> Tensor:
    return elementwise(lambda e: 1 / (1 + (-e).math("exp")), x)


@lowers("Swish")
def swish(x: Tensor, *, alpha: float) -> Tensor:
    return x * sigmoid(x * alpha)


@lowers("HardSigmoid")
def hard_sigmoid(x: Tensor, *, alpha: float, beta: float) -> Tensor:
    return elementwise(lambda e: _at_most(_at_least(alpha * e + beta, 0), 1), x)


@lowers("HardSwish")
def hard_swish(x: Tensor) -> Tensor:
    return x * hard_sigmoid(x, alpha=1 / 6, beta=0.5)


@lowers("Softplus")
def softplus(x: Tensor) -> Tensor:
    return relu(x) + (-abs(x)).math("exp").math("log1p")


@lowers("Softsign")
def softsign(x: Tensor) -> Tensor:
    return x / (1 + abs(x))


@lowers("Mish")
def mish(x: Tensor) -> Tensor:
    return x * softplus(x).math("tanh")


@lowers("Gelu")
def gelu(x: Tensor, *, approximate: str) -> Tensor:
    require_choice("approximate", approximate, ("none", "tanh"))
    if approximate == "tanh":
        # (1 + tanh(u)) / 2 is the sigmoid of 2u, which loses no digits where the result is close to 0.
        scale = -2 * math.sqrt(2 / math.pi)
        return elementwise(lambda e: e / (1 + (scale * e * (1 + 0.044715 * e * e)).math("exp")), x)
    return elementwise(lambda e: 0.5 * e * (1 + (e * math.sqrt(0.5)).math("erf")), x)


@lowers("SwiGLU")
def swiglu(gate: Tensor, x: Tensor, *, alpha: float) -> Tensor:
    require_shape(x, gate.shape)
    return swish(gate, alpha=alpha) * x


@lowers("GeGLU")
def geglu(gate: Tensor, x: Tensor, *, approximate: str) -> Tensor:
    require_shape(x, gate.shape)
    return gelu(gate, approximate=approximate) * x
