"""The loss functions."""

from collections.abc import Sequence

from glow.dialects.index import Dim
from glow.operators.definitions.normalization import log_softmax
from glow.operators.registry import lowers
from glow.operators.scalars import INT64, Scalar
from glow.operators.tensor import Tensor, full, generate, reduce_axes, replaced, require_shape
from glow.operators.validation import require_below, require_choice, require_rank


def _total(x: Tensor) -> Tensor:
    return reduce_axes(x, range(x.rank)).reshape(())


@lowers("NegativeLogLikelihoodLoss")
def negative_log_likelihood(
    x: Tensor, target: Tensor, weights: Tensor | None, *, ignore_index: int | None, reduction: str
) -> Tensor:
    require_choice("reduction", reduction, ("none", "sum", "mean"))
    require_rank(x, 2, or_more=True)
    require_shape(target, replaced(x.shape, 1))
    target = target.astype(INT64)
    counts = full(target.shape, 1, bool) if ignore_index is None else target.differs(ignore_index)
    classes = counts.where(target, 0)
    require_below(classes, x.shape[1], "a target class")
    if weights is not None:
        require_shape(weights, x.shape[1:2])

    def weight(*i: Dim) -> Scalar:
        return counts[i].astype(x.dtype) if weights is None else counts[i].where(weights[classes[i]], 0)

    losses = generate(target.shape, lambda *i: counts[i].where(-x[i[0], classes[i], *i[1:]] * weight(*i), 0))
    if reduction == "none":
        return losses
    return _total(losses) if reduction == "sum" else _total(losses) / _total(generate(target.shape, weight))


@lowers("SoftmaxCrossEntropyLoss")
def softmax_cross_entropy(
    scores: Tensor, labels: Tensor, weights: Tensor | None, *, ignore_index: int | None, reduction: str
) -> Sequence[Tensor]:
    logs = log_softmax(scores, axis=1)
    return negative_log_likelihood(logs, labels, weights, ignore_index=ignore_index, reduction=reduction), logs
