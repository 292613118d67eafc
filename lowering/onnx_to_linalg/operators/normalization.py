"""Softmax and the norms."""

from collections.abc import Iterable, Sequence

from glow.lowering.onnx_to_linalg.operators.reductions import max_over, mean_over
from glow.lowering.onnx_to_linalg.registry import lowers
from glow.lowering.onnx_to_linalg.tensor import Tensor, broadcast_to, elementwise, reduce_axes, require_shape
from glow.support.errors import ModelError


@lowers("Softmax")
def softmax(x: Tensor, *, axis: int) -> Tensor:
    powers = (x - max_over(x, [axis])).math("exp")
    return powers * (1 / reduce_axes(powers, [axis]))


@lowers("LogSoftmax")
def log_softmax(x: Tensor, *, axis: int) -> Tensor:
    shifted = x - max_over(x, [axis])
    return shifted - reduce_axes(shifted.math("exp"), [axis]).math("log")


def _standardized(x: Tensor, axes: Iterable[int], epsilon: float) -> tuple[Tensor, Tensor, Tensor]:
    """The result, the mean, and the inverse of the standard deviation."""
    reduced = list(axes)
    mean = mean_over(x, reduced)
    variance = mean_over(elementwise(lambda e, m: (e - m) * (e - m), x, mean), reduced)
    inverse = 1 / (variance + epsilon).math("sqrt")
    return elementwise(lambda e, m, s: (e - m) * s, x, mean, inverse), mean, inverse


def _per_channel(values: Tensor, x: Tensor) -> Tensor:
    """Lines a vector up with the second axis of `x`."""
    require_shape(values, x.shape[1 : 1 + max(values.rank, 1)] if x.rank > 1 else [1])
    return values.reshape([*values.shape, *[1] * (x.rank - 1 - values.rank)]).astype(x.dtype)


@lowers("LayerNormalization", ignoring=("stash_type",))
def layer_norm(x: Tensor, scale: Tensor, bias: Tensor | None, *, axis: int, epsilon: float) -> Sequence[Tensor]:
    y, mean, inverse = _standardized(x, range(x.axis(axis), x.rank), epsilon)
    y = y * broadcast_to(scale, x.shape)
    return y if bias is None else y + broadcast_to(bias, x.shape), mean.astype("float32"), inverse.astype("float32")


@lowers("RMSNormalization", ignoring=("stash_type",))
def rms_norm(x: Tensor, scale: Tensor, *, axis: int, epsilon: float) -> Tensor:
    inverse = 1 / (mean_over(x * x, range(x.axis(axis), x.rank)) + epsilon).math("sqrt")
    return (x * inverse).astype(scale.dtype) * broadcast_to(scale, x.shape)


@lowers("InstanceNormalization")
def instance_norm(x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float) -> Tensor:
    if x.rank < 3:
        raise ModelError("needs an input with a batch, channels and at least one more axis")
    return _standardized(x, range(2, x.rank), epsilon)[0] * _per_channel(scale, x) + _per_channel(bias, x)


@lowers("BatchNormalization", ignoring=("momentum",))
def batch_norm(x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, *, epsilon: float) -> Tensor:
    factor = _per_channel(scale, x) / (_per_channel(variance, x) + epsilon).math("sqrt")
    return (x - _per_channel(mean, x)) * factor + _per_channel(bias, x)
