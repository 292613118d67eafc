"""Sequences for the tensor builder, made of plain tensors so that no later stage needs to know about them.

A sequence whose length is known is a list, and costs nothing. Any other is packed: the elements of its items lie end to
end in one vector, and a table has a row for each item. Both have room to spare, so appending does not copy them.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from glow.dialects import shaped
from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim, Shape, product, symbol
from glow.dialects.shapes import shape_of
from glow.dialects.types import signless_type, static_part, tensor_type
from glow.operators.forms import Form
from glow.operators.loops import loop
from glow.operators.scalars import Scalar
from glow.operators.site import Site, building_at, site
from glow.operators.tensor import (
    Tensor,
    concatenate,
    constant,
    from_dims,
    generate,
    replaced,
    require_equal,
)
from glow.operators.updates import with_slice
from glow.support.arrays import DType
from glow.support.errors import ModelError, UnsupportedError
from glow.support.interface import MAX_ITEM_RANK, TABLE_COLUMNS, Column


@dataclass(frozen=True, eq=False)
class Listed:
    items: tuple[Tensor, ...]
    dtype: DType
    origin: Site = field(default_factory=site)

    @property
    def count(self) -> int:
        return len(self.items)

    @property
    def form(self) -> Form:
        return reduce(Form.join, map(_form_with, self.items), Form(self.dtype, None, is_sequence=True, is_empty=True))

    @cached_property
    def packed(self) -> Packed:
        """Built where the list was, so that a loop that reads it does not build it again in each iteration."""
        with building_at(self.origin):
            rows: list[Dim] = []
            used: Dim = 0
            for item in self.items:
                rows, used = rows + _row(item, used), used + item.size
            flat = [item.reshape([item.size]) for item in self.items] or [constant(np.zeros(1, self.dtype))]
            table = from_dims(rows or [0] * TABLE_COLUMNS).reshape([self.count or 1, TABLE_COLUMNS])
            return Packed(_of_any_length(concatenate(flat, 0)), _of_any_length(table), self.count, used, self.form)


@dataclass(frozen=True, eq=False)
class Packed:
    data: Tensor
    table: Tensor
    """It has at least one row."""
    count: Dim
    used: Dim
    """How many elements of `data` belong to items."""
    form: Form

    @property
    def dtype(self) -> DType:
        return self.form.dtype

    @property
    def packed(self) -> Packed:
        return self

    def shape_at(self, position: Dim, known: Sequence[Dim | None]) -> Shape:
        """The shape of an item: what is `known` of it, and the rest from the table."""
        columns = enumerate(known, Column.SIZES)
        return tuple(as_size(self.table[position, column]) if size is None else size for column, size in columns)

    def item(self, position: Dim, rank: int | None = None) -> Tensor:
        """The position is trusted. `rank` is what to expect, and check, if the form does not say."""
        known = self.form.shape
        if self.form.is_empty:
            raise ModelError("needs an item of a sequence that is empty")
        if known is None:
            if rank is None or rank > MAX_ITEM_RANK:
                raise UnsupportedError("needs the rank of a sequence's items; declare it in the model")
            found, known = as_size(self.table[position, Column.RANK]), (None,) * rank
            require_equal(found, rank, f"expects an item of rank {rank} in its sequence")
        shape = self.shape_at(position, known)
        return self.data.slice(0, as_size(self.table[position, Column.OFFSET]), product(shape)).reshape(shape)

    def appended(self, item: Tensor) -> Packed:
        flat, row = item.reshape([item.size]), from_dims(_row(item, self.used)).reshape([1, TABLE_COLUMNS])
        data = with_slice(_with_room(self.data, self.used + item.size), [self.used], flat)
        table = with_slice(_with_room(self.table, self.count + 1), [self.count, 0], row)
        return Packed(data, table, self.count + 1, self.used + item.size, self.form.join(_form_with(item)))

    def without_last(self) -> Packed:
        used = as_size(self.table[self.count - 1, Column.OFFSET])
        return dataclasses.replace(self, count=nonnegative(self.count - 1), used=used)

    def spliced(self, position: Dim, item: Tensor | None) -> Packed:
        """With `item` inserted before a position, or without the item at that position if there is none."""
        # A last row that marks the end gives every position a start and an end.
        table = self._closed_table()
        start = as_size(table[position, Column.OFFSET])
        following = position + 1 if item is None else position
        end = as_size(table[following, Column.OFFSET])
        middle = [] if item is None else [item.reshape([item.size])]
        rows = [] if item is None else [from_dims(_row(item, start)).reshape([1, TABLE_COLUMNS])]
        shift = start - end if item is None else item.size
        rest = table.slice(0, following, nonnegative(self.count + 1 - following))
        moved = generate(
            rest.shape, lambda i, j: rest[i, j] + Scalar.of(j).equals(Column.OFFSET).where(Scalar.of(shift), 0)
        )
        data = [self.data.slice(0, 0, start), *middle, self.data.slice(0, end, nonnegative(self.used - end))]
        return Packed(
            _of_any_length(concatenate(data, 0)),
            _of_any_length(concatenate([table.slice(0, 0, position), *rows, moved], 0)),
            nonnegative(self.count - 1) if item is None else self.count + 1,
            nonnegative(self.used + shift),
            self.form if item is None else self.form.join(_form_with(item)),
        )

    def _closed_table(self) -> Tensor:
        end = from_dims([self.used, *[0] * (TABLE_COLUMNS - 1)]).reshape([1, TABLE_COLUMNS])
        return concatenate([self.table.slice(0, 0, self.count), end], 0)

    def stacked(self, known: Sequence[Dim | None], message: str) -> Tensor:
        """The items along a new first axis. They must have one shape. Without items, sizes that are not known are 0."""
        shape = self.shape_at(0, known)

        def check(position: Dim, state: tuple[()]) -> tuple[()]:
            for size, first in zip(self.shape_at(position, known), shape):
                require_equal(size, first, message)
            return state

        if None in known:
            loop(self.count, (), check)
        return self.data.slice(0, 0, self.count * product(shape)).reshape([self.count, *shape])


def as_size(scalar: Scalar) -> Dim:
    return nonnegative(scalar.as_index())


def nonnegative(dim: Dim) -> Dim:
    """The same number, with the promise that it is not negative."""
    return dim if isinstance(dim, int) else symbol(site().outer.index(dim), nonnegative=True)


def uninitialized(shape: Sequence[Dim], dtype: DType) -> Tensor:
    return Tensor(shaped.empty(site().outer, shape, signless_type(dtype)), tuple(shape), dtype)


def _form_with(item: Tensor) -> Form:
    return Form(item.dtype, static_part(item.shape), is_sequence=True)


def _row(item: Tensor, offset: Dim) -> list[Dim]:
    if item.rank > MAX_ITEM_RANK:
        raise UnsupportedError(f"puts a tensor of rank {item.rank} in a sequence; the limit is {MAX_ITEM_RANK}")
    return [offset, item.rank, *item.shape, *[0] * (MAX_ITEM_RANK - item.rank)]


def _of_any_length(x: Tensor) -> Tensor:
    value = shaped.cast(site().outer, x.value, tensor_type(replaced(x.shape, 0, None), signless_type(x.dtype)))
    return Tensor(value, shape_of(value), x.dtype)


def _with_room(x: Tensor, length: Dim) -> Tensor:
    """At least that long. It grows by doubling, so that all the copies together take linear time."""

    def grown(inner: Emitter) -> Values:
        with building_at(dataclasses.replace(site(), outer=inner)):
            larger = _of_any_length(uninitialized(replaced(x.shape, 0, 2 * length), x.dtype))
            return [with_slice(larger, [0] * x.rank, x).value]

    emit = site().outer
    (value,) = emit.branch(emit.compare("sgt", *emit.indices((length, x.shape[0]))), grown, lambda _: [x.value])
    return Tensor(value, shape_of(value), x.dtype)
