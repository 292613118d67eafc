"""Sequential algorithms that several operators share: scans, filtering and sorting."""

from collections.abc import Callable

import numpy as np

from glow.dialects.index import Dim, Shape, bounds, maximum, minimum, product, symbol
from glow.dialects.sums import PRODUCT_BLOCK_TERMS
from glow.operators.axes import Axes
from glow.operators.loops import loop, loop_while, loops
from glow.operators.scalars import BOOL, INT64, Scalar
from glow.operators.site import site
from glow.operators.sizes import if_equal, if_negative
from glow.operators.tensor import Tensor, constant, full, generate, reduce_axes
from glow.operators.updates import with_element

Precedes = Callable[[Scalar, Scalar], Scalar]
"""Whether the item at one position comes before that at another. Of two different positions, exactly one does."""


def around(x: Tensor, axis: Dim) -> Tensor:
    """The tensor with three axes: all those before `axis`, that one, and all those after it."""
    axes = Axes.of([axis], x.rank)
    (position,), (length,) = axes.positions, axes.pick(x.shape)
    before = product(if_negative(other - position, size, 1) for other, size in enumerate(x.shape))
    after = product(if_negative(position - other, size, 1) for other, size in enumerate(x.shape))
    return x.reshape((before, length, after))


def widened_for_sum(x: Tensor, terms: Dim) -> Tensor:
    """Floats as float64, if so many of them are to be added one by one that the sum would drift."""
    return x.astype("float64") if x.is_float and bounds(terms)[1] > PRODUCT_BLOCK_TERMS else x


def scan(rows: Tensor, combine: Callable[[Scalar, Scalar], Scalar], reverse: bool = False) -> Tensor:
    """Running totals along the middle one of three axes."""
    before, length, after = rows.shape

    def step(i: Shape, totals: Tensor) -> Tensor:
        previous, current = (length - 1 - i[1], length - 2 - i[1]) if reverse else (i[1], i[1] + 1)
        place = (i[0], current, i[2])
        return with_element(totals, place, combine(totals[i[0], previous, i[2]], totals[place]))

    return loops((before, maximum(length - 1, 0), after), rows, step)


def as_count(count: Scalar) -> Dim:
    """A number of elements that has been counted, as a size."""
    return symbol(site().outer.index(count.as_index()), nonnegative=True)


def positions_where(mask: Tensor) -> Tensor:
    """The positions at which a vector is true, in order."""
    (length,) = mask.shape
    if (array := mask.array) is not None:
        return constant(np.flatnonzero(array))
    if mask.formula() == 1:
        return generate([length], Scalar.of)
    count = as_count(reduce_axes(mask.astype(INT64), [0]).item())

    def step(i: Dim, state: tuple[Tensor, Scalar]) -> tuple[Tensor, Scalar]:
        # Writing every position and keeping only some needs no branch, but one spare element.
        positions, found = state
        return with_element(positions, [found], Scalar.of(i)), found + mask[i].astype(INT64)

    return loop(length, (full([count + 1], 0, INT64), Scalar.of(0)), step)[0].slice(0, 0, count)


def is_less(a: Scalar, b: Scalar) -> Scalar:
    """The order for sorting, in which NaN is the greatest."""
    less: Scalar = a < b
    return less | (a.equals(a) & b.differs(b)) if a.is_float else less


def sorted_positions(length: Dim, count: Dim, precedes: Precedes) -> Tensor:
    """The first `count` of `length` positions, in order. A heap sort, in time `length * log(count)`."""

    def arrange(i: Dim, heap: Tensor) -> Tensor:
        root = count // 2 - 1 - i
        return _sift(heap, count, root, heap[root], precedes)

    def offer(i: Dim, heap: Tensor) -> Tensor:
        position, worst = Scalar.of(count + i), heap[0]
        is_better = precedes(position, worst)
        return _sift(
            heap, is_better.where(Scalar.of(count), 0).as_index(), 0, is_better.where(position, worst), precedes
        )

    def retire(i: Dim, heap: Tensor) -> Tensor:
        end = count - 1 - i
        worst, last = heap[0], heap[end]
        return _sift(with_element(heap, [end], worst), end, 0, last, precedes)

    heap = loop(count // 2, generate([count], Scalar.of), arrange)
    heap = loop(if_equal(count, 0, 0, length - count), heap, offer)
    return loop(count - minimum(count, 1), heap, retire)


def _sift(heap: Tensor, size: Dim, root: Dim, item: Scalar, precedes: Precedes) -> Tensor:
    """Puts `item` at `root` or below it, among the first `size` elements of a heap in which parents come later."""
    end = Scalar.of(size)

    def descend(state: tuple[Tensor, Scalar, Scalar]) -> tuple[Tensor, Scalar, Scalar]:
        heap, hole, _ = state
        left, right = 2 * hole + 1, (2 * hole + 2).minimum(end - 1)
        child = precedes(heap[left], heap[right]).where(right, left)
        later = heap[child]
        sinks = precedes(item, later)
        return with_element(heap, [hole], later), sinks.where(child, hole), sinks

    start = (heap, Scalar.of(root), Scalar.of(1, BOOL))
    heap, hole, _ = loop_while(lambda state: state[2] & (2 * state[1] + 1 < end), start, descend)
    return with_element(heap, [hole], item)
