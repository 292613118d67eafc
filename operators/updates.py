"""Tensors with some of their elements replaced. No copy is made if the old tensor is not needed afterwards.

Like reads, updates trust their subscripts. Those that come from data must be checked first.
"""

from collections.abc import Callable, Sequence

from numpy.typing import DTypeLike

from glow.dialects import shaped
from glow.dialects.index import Dim, Shape
from glow.dialects.shapes import Window
from glow.operators.loops import loops
from glow.operators.scalars import Scalar
from glow.operators.site import site
from glow.operators.tensor import Subscript, Tensor, as_dims
from glow.support.errors import ModelError


def with_element(x: Tensor, subscripts: Sequence[Subscript], element: Scalar) -> Tensor:
    _require_fit(x, len(subscripts), element.dtype)
    if x.size == 0:
        return x
    emit = site().outer
    operands = [element.value, x.value, *emit.indices(as_dims(subscripts))]
    return Tensor(emit.value("tensor.insert", operands, x.value.type), x.shape, x.dtype)


def with_slice(x: Tensor, offsets: Sequence[Subscript], part: Tensor) -> Tensor:
    """`part`, which has the same rank, is put with its first element at `offsets`."""
    _require_fit(x, part.rank, part.dtype)
    if part.size == 0:
        return x
    value = shaped.insert(site().outer, part.value, x.value, Window.dense(as_dims(offsets), part.shape))
    return Tensor(value, x.shape, x.dtype)


def scatter(
    x: Tensor,
    extents: Sequence[Dim],
    update: Callable[..., tuple[Sequence[Subscript], Scalar]],
    combine: Callable[[Scalar, Scalar], Scalar] | None = None,
) -> Tensor:
    """For all subscripts over `extents`, in row-major order, `update` gives a place in `x` and an element to put there.

    With `combine`, what is put there is `combine(old, element)`.
    """

    def step(i: Shape, current: Tensor) -> Tensor:
        place, element = update(*i)
        return with_element(current, place, element if combine is None else combine(current[place], element))

    return loops(extents, x, step)


def _require_fit(x: Tensor, rank: int, dtype: DTypeLike) -> None:
    if (rank, dtype) != (x.rank, x.dtype):
        raise ModelError(f"updates {x.dtype} of rank {x.rank} with {dtype} of rank {rank}")
