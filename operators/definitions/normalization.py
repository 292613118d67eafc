"""Softmax and the norms."""

from collections.abc import Iterable, Iterator, Sequence

from glow.operators.definitions.reductions import max_over, mean_over
from glow.operators.registry import lowers
from glow.operators.scalars import INT64, Operand, Scalar, highest
from glow.operators.tensor import (
    Tensor,
    broadcast_to,
    elementwise,
    generate,
    reduce,
    reduce_axes,
    replaced,
    require_equal,
    require_shape,
)
from glow.operators.validation import require_choice, require_positive, require_rank
from glow.support.dtypes import dtype_numbered


@lowers("Softmax")
def softmax(x: Tensor, *, axis: int) -> Tensor:
    powers = (x - max_over(x, [axis])).math("exp")
    return powers * (1 / reduce_axes(powers, [axis]))


@lowers("LogSoftmax")
def log_softmax(x: Tensor, *, axis: int) -> Tensor:
    shifted = x - max_over(x, [axis])
    # The peak's own term is 1. Left out of the sum, it cannot swamp the others, which are all of a small loss.
    others = reduce_axes(elementwise(lambda e: e.equals(0).where(0, e.math("exp")), shifted), [axis])
    peaks = reduce_axes(shifted.equals(0).astype(x.dtype), [axis])
    return shifted - (others + (peaks - 1)).math("log1p")


@lowers("Hardmax")
def hardmax(x: Tensor, *, axis: int) -> Tensor:
    axis = x.axis(axis)
    positions = generate([x.shape[axis], *[1] * (x.rank - 1 - axis)], lambda i, *_: Scalar.of(i))
    candidates = (x.equals(max_over(x, [axis])) | x.differs(x)).where(positions, highest(INT64))
    return positions.equals(reduce_axes(candidates, [axis], Operand.minimum, highest(INT64))).astype(x.dtype)


def _moments(x: Tensor, axes: Iterable[int]) -> tuple[Tensor, Tensor]:
    """The mean and the variance."""
    reduced = list(axes)
    mean = mean_over(x, reduced)
    return mean, mean_over(elementwise(lambda e, m: (e - m) * (e - m), x, mean), reduced)


def _standardized(x: Tensor, axes: Iterable[int], epsilon: float) -> tuple[Tensor, Tensor, Tensor]:
    """The result, the mean, and the inverse of the standard deviation."""
    mean, variance = _moments(x, axes)
    inverse = 1 / (variance + epsilon).math("sqrt")
    return elementwise(lambda e, m, s: (e - m) * s, x, mean, inverse), mean, inverse


def _per_channel(values: Tensor, x: Tensor) -> Tensor:
    """Lines a vector up with the second axis of `x`."""
    require_shape(values, x.shape[1 : 1 + max(values.rank, 1)] if x.rank > 1 else [1])
    return values.reshape([*values.shape, *[1] * (x.rank - 1 - values.rank)]).astype(x.dtype)


def stashed(x: Tensor, stash_type: int | None) -> Tensor:
    """In the precision that statistics are asked to have, or its own if that is higher."""
    return x.astype("float64") if stash_type and dtype_numbered(stash_type) == "float64" else x


@lowers("LayerNormalization")
def layer_norm(
    x: Tensor, scale: Tensor, bias: Tensor | None, *, axis: int, epsilon: float, stash_type: int
) -> Iterator[Tensor]:
    y, *statistics = _standardized(stashed(x, stash_type), range(x.axis(axis), x.rank), epsilon)
    y = y.astype(x.dtype) * broadcast_to(scale, x.shape)
    yield y if bias is None else y + broadcast_to(bias, x.shape)
    yield from (statistic.astype(dtype_numbered(stash_type)) for statistic in statistics)


@lowers("RMSNormalization")
def rms_norm(x: Tensor, scale: Tensor, *, axis: int, epsilon: float, stash_type: int) -> Tensor:
    x = stashed(x, stash_type)
    inverse = 1 / (mean_over(x * x, range(x.axis(axis), x.rank)) + epsilon).math("sqrt")
    return (x * inverse).astype(scale.dtype) * broadcast_to(scale, x.shape)


@lowers("InstanceNormalization")
def instance_norm(x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float) -> Tensor:
    require_rank(x, 3, or_more=True)
    return _standardized(x, range(2, x.rank), epsilon)[0] * _per_channel(scale, x) + _per_channel(bias, x)


@lowers("GroupNormalization")
def group_norm(x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float, num_groups: int, stash_type: int) -> Tensor:
    require_rank(x, 2, or_more=True)
    require_positive(num_groups=num_groups)
    batch, channels, *image = x.shape
    require_equal(channels % num_groups, 0, f"cannot divide the channels into {num_groups} groups")
    grouped = x.reshape([batch, num_groups, channels // num_groups, *image])
    y = _standardized(stashed(grouped, stash_type), range(2, grouped.rank), epsilon)[0].astype(x.dtype)
    scale, bias = (_per_channel(v, x).reshape([*grouped.shape[1:3], *[1] * len(image)]) for v in (scale, bias))
    return (y * scale + bias).reshape(x.shape)


@lowers("BatchNormalization")
def batch_norm(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    epsilon: float,
    momentum: float,
    training_mode: int,
) -> Iterator[Tensor]:
    stored = _per_channel(mean, x), _per_channel(variance, x)
    used = _moments(x, [0, *range(1 + mean.rank, x.rank)]) if training_mode else stored
    factor = _per_channel(scale, x) / (used[1] + epsilon).math("sqrt")
    yield (x - used[0]) * factor + _per_channel(bias, x)
    for old, new in zip(stored, used) if training_mode else ():
        yield (old * momentum + new * (1 - momentum)).reshape(mean.shape).astype(mean.dtype)


@lowers("MeanVarianceNormalization")
def mean_variance_norm(x: Tensor, *, axes: Sequence[int], epsilon: float) -> Tensor:
    mean, variance = _moments(x, axes or range(x.rank))
    return (x - mean) / (variance.math("sqrt") + epsilon)


@lowers("LpNormalization")
def lp_normalization(x: Tensor, *, axis: int, p: int) -> Tensor:
    require_choice("p", p, (1, 2))
    norm = reduce_axes(abs(x), [axis]) if p == 1 else reduce_axes(x * x, [axis]).math("sqrt")
    return elementwise(lambda e, n: n.equals(0).where(0, e / n), x, norm)


@lowers("LRN")
def local_response_norm(x: Tensor, *, alpha: float, beta: float, bias: float, size: int) -> Tensor:
    require_rank(x, 2, or_more=True)
    require_positive(size=size)
    none = (0,) * x.rank
    squares = (x * x).pad(replaced(none, 1, (size - 1) // 2), replaced(none, 1, size // 2))
    sums = reduce(x.shape, [size], lambda n, c, *i: squares[n, c + i[-1], *i[:-1]])

    def normalized(e: Scalar, total: Scalar) -> Scalar:
        base = bias + alpha / size * total
        # Nearly every model has this exponent, and two square roots cost far less than a power.
        return e / ((base * base.math("sqrt")).math("sqrt") if beta == 0.75 else base.math("powf", beta))

    return elementwise(normalized, x, sums)
