"""Refuses attributes and operands that an operator has no meaning for, in the same words everywhere."""

from collections.abc import Collection, Sequence

from glow.dialects.index import Dim
from glow.operators.scalars import INT64
from glow.operators.tensor import Tensor, elementwise, require_all
from glow.support.errors import ModelError
from glow.support.interface import format_shape


def require_choice(attribute: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise ModelError(f"has {attribute} = {value!r}, which is none of {', '.join(map(repr, choices))}")


def require_positive(**attributes: int | None) -> None:
    for name, value in attributes.items():
        if value is None or value < 1:
            raise ModelError(f"needs a positive {name}" + ("" if value is None else f", not {value}"))


def require_rank(x: Tensor, rank: int, or_more: bool = False) -> None:
    if x.rank < rank or (x.rank > rank and not or_more):
        wanted = f"{rank} or more" if or_more else rank
        raise ModelError(f"expects an operand of rank {wanted}, not of shape {format_shape(x.shape)}")


def require_list(x: Tensor, name: str) -> None:
    """Exporters also write a list of one number as a scalar."""
    if x.rank > 1:
        raise ModelError(f"needs its input '{name}' to be a list, not of shape {format_shape(x.shape)}")


def require_below(indices: Tensor, limit: Dim, what: str) -> None:
    """For indices that, unlike Gather's, may not count from the end."""
    require_all(elementwise(lambda i: (i >= 0) & (i < limit), indices.astype(INT64)), f"{what} is out of range")


def distinct_axes(x: Tensor, axes: Sequence[int] | None) -> list[int]:
    """An `axes` attribute counted from the front, which by default names them all."""
    found = list(range(x.rank)) if axes is None else [x.axis(axis) for axis in axes]
    if len(set(found)) < len(found):
        raise ModelError(f"has the axes {found}, which repeat")
    return found
