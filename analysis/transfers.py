"""Reads the ops that move a vector from or to an array as boxes of elements."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from glow.dialects.affine import from_map
from glow.dialects.attributes import get
from glow.dialects.index import Dim, Shape, as_loop, minimum
from glow.dialects.shapes import Window, dim_of, kept_axes, producer, segments, shape_of
from glow.dialects.structured import Access
from glow.dialects.types import rank, static_sizes

READ, WRITE = "vector.transfer_read", "vector.transfer_write"


@dataclass(frozen=True)
class Transfer:
    op: Operation
    array: SSAValue
    start: Shape
    axes: tuple[int | None, ...]
    """For each axis of the vector, the array's axis along which it runs. None if it repeats one element."""
    shape: tuple[int, ...]
    counts: Shape
    """For each axis of the vector, how many positions are neither masked off nor out of bounds."""
    mask: SSAValue | None
    """A mask that is not a box, and so is not in the counts. Its axes are in the order of the array's."""
    padding: SSAValue | None
    """What a read gives for the other positions. None if that may be anything."""

    @staticmethod
    def of(op: object) -> Transfer | None:
        if not isinstance(op, Operation) or op.name not in (READ, WRITE):
            return None
        groups = segments(op)
        (array,), indices = groups[:2] if op.name == READ else groups[1:3]
        shape = static_sizes((op.results if op.name == READ else op.operands)[0].type)
        start, axes = tuple(map(dim_of, indices)), tuple(map(as_loop, from_map(get(op, "permutation_map").data)))
        counts: list[Dim] = list(shape)
        for position, (axis, is_inside) in enumerate(zip(axes, get(op, "in_bounds"))):
            if axis is not None and not is_inside:
                counts[position] = minimum(shape[position], shape_of(array)[axis] - start[axis])
        mask = groups[-1][0] if groups[-1] else None
        if mask is not None and (box := mask_counts(mask)) is not None:
            for position, count in zip(mask_axes(axes), box):
                counts[position] = minimum(counts[position], count)
            mask = None
        padding = groups[2][0] if op.name == READ and not producer(groups[2][0], "ub.poison") else None
        return Transfer(op, array, start, axes, shape, tuple(counts), mask, padding)

    @property
    def box(self) -> Hashable:
        """Equal for two transfers that touch the same elements of arrays, in whatever order."""
        spans = zip(self.axes, self.shape, self.counts)
        return self.start, self.mask, frozenset(span for span in spans if span[0] is not None and span[1:] != (1, 1))

    @property
    def shows_padding(self) -> bool:
        """Whether a read may give a definite value that is not in the array."""
        return self.padding is not None and (self.counts != self.shape or self.mask is not None)

    def at(self, point: Sequence[Dim]) -> Access:
        """The element at that position of the vector."""
        subscripts = list(self.start)
        for axis, coordinate in zip(self.axes, point):
            if axis is not None:
                subscripts[axis] += coordinate
        return Access(self.array, tuple(subscripts))


def mask_axes(axes: Sequence[int | None]) -> list[int]:
    """For each axis of a transfer's mask, that of the vector."""
    return sorted((position for position, axis in enumerate(axes) if axis is not None), key=lambda x: axes[x] or 0)


def mask_counts(mask: SSAValue) -> Shape | None:
    """For a mask that is a box from the origin, its size."""
    if (copy := producer(mask, "vector.shape_cast")) is not None and copy.operands[0].type == mask.type:
        return mask_counts(copy.operands[0])
    if (made := producer(mask, "vector.create_mask")) is not None:
        return tuple(map(dim_of, made.operands))
    made = producer(mask, "vector.constant_mask")
    return tuple(get(made, "mask_dim_sizes")) if made is not None and rank(mask.type) else None


def through_slices(access: Access) -> Access:
    """The same element of the array that this one is a slice or a subview of."""
    while (view := producer(access.value, "tensor.extract_slice", "memref.subview")) is not None:
        window = Window.of(view)
        subscripts = list(window.offsets)
        for axis, subscript in zip(kept_axes(view, access.value.type), access.subscripts):
            subscripts[axis] += subscript * window.steps[axis]
        access = Access(view.operands[0], tuple(subscripts))
    return access
