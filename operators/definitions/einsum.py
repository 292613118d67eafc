"""Einstein summation, as a chain of contractions of two operands each."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce as fold
from operator import mul

from glow.dialects.index import Dim
from glow.operators.registry import lowers
from glow.operators.scalars import Scalar
from glow.operators.tensor import Tensor, broadcast_shapes, generate, reduce, require_equal
from glow.support.errors import ModelError
from glow.support.interface import format_shape

_TERM = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")

Label = str | int
"""A letter, or an axis of the ellipsis counted from its end."""


@dataclass(frozen=True)
class _Factor:
    tensor: Tensor
    labels: Sequence[Label]


def _labels(term: str, rank: int | None = None, ellipsis: int = 0) -> list[Label]:
    """An input's rank decides how many axes its ellipsis has."""
    parts = _TERM.fullmatch(term)
    if parts is None:
        raise ModelError(f"has the malformed term '{term}' in its equation")
    front, dots, back = parts.groups()
    spare = ellipsis if rank is None else rank - len(front + back)
    labels: list[Label] = [*front, *range(-spare if dots else 0, 0), *back]
    if rank is not None and len(labels) != rank:
        raise ModelError(f"has the term '{term}' for an operand of rank {rank}")
    return labels


def _contract(factors: Sequence[_Factor], kept: Sequence[Label], sizes: Mapping[Label, Dim]) -> _Factor:
    """Multiplies the factors, and sums over every label that is not kept."""
    summed = list(dict.fromkeys(label for factor in factors for label in factor.labels if label not in kept))

    def term(*i: Dim) -> Scalar:
        point = dict(zip([*kept, *summed], i))
        elements = (
            factor.tensor.broadcast_at([point[label] for label in factor.labels], _sizes(factor.labels))
            for factor in factors
        )
        return fold(mul, elements)

    def _sizes(labels: Sequence[Label]) -> list[Dim]:
        return [sizes[label] for label in labels]

    return _Factor(reduce(_sizes(kept), _sizes(summed), term) if summed else generate(_sizes(kept), term), kept)


def _among(labels: Sequence[Label], needed: Collection[Label]) -> list[Label]:
    return [label for label in dict.fromkeys(labels) if label in needed]


@lowers("Einsum")
def einsum(*inputs: Tensor, equation: str) -> Tensor:
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(inputs):
        raise ModelError(f"has {len(inputs)} operands for the equation '{equation}'")
    factors = [_Factor(x, _labels(term, x.rank)) for x, term in zip(inputs, terms)]
    counts = Counter(label for factor in factors for label in factor.labels)
    if not arrow:
        right = "..." + "".join(sorted(label for label, n in counts.items() if n == 1 and isinstance(label, str)))
    output = _labels(right, ellipsis=sum(isinstance(label, int) for label in counts))
    if _among(output, counts) != output:
        raise ModelError(f"has the output '{right}', whose letters must differ and come from the inputs")

    sizes: dict[Label, Dim] = {}
    for factor in factors:
        own = dict(zip(factor.labels, factor.tensor.shape))
        for label, size in zip(factor.labels, factor.tensor.shape):
            require_equal(size, own[label], f"takes a diagonal of shape {format_shape(factor.tensor.shape)}")
            (sizes[label],) = broadcast_shapes([sizes.get(label, 1)], [size])

    # A label that only one factor has is summed there first, which keeps it out of the products.
    for position, factor in enumerate(factors if len(factors) > 1 else ()):
        kept = _among(factor.labels, [*output, *(a for other in factors if other is not factor for a in other.labels)])
        if kept != factor.labels:
            factors[position] = _contract([factor], kept, sizes)
    while len(factors) > 2:
        first, second, *rest = factors
        kept = _among([*first.labels, *second.labels], [*output, *(a for other in rest for a in other.labels)])
        factors = [_contract([first, second], kept, sizes), *rest]
    return _contract(factors, output, sizes).tensor
