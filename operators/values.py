"""The values that operators take and give, and the plain tensors in which they cross a branch, a loop or a call."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from xdsl.ir import Attribute, SSAValue

from glow.dialects import shaped
from glow.dialects.shapes import shape_of
from glow.dialects.types import I1, I64, signless_type, static_part, tensor_type
from glow.operators.forms import Form
from glow.operators.scalars import BOOL, INT64
from glow.operators.sequences import Listed, Packed, as_size, uninitialized
from glow.operators.site import site
from glow.operators.tensor import Tensor, constant, from_dims, require_all
from glow.support.errors import ModelError
from glow.support.interface import TABLE_COLUMNS


@dataclass(frozen=True, eq=False)
class Maybe:
    """An optional. Where `is_present` is false, `item` is a placeholder."""

    is_present: Tensor
    item: Tensor | Listed | Packed


@dataclass(frozen=True, eq=False)
class Nothing:
    """An optional that is known to be empty."""

    form: Form


Value = Tensor | Listed | Packed | Maybe | Nothing


def form_of(value: Value) -> Form:
    if isinstance(value, Tensor):
        return Form(value.dtype, value.shape)
    if isinstance(value, Maybe):
        form = form_of(value.item)
        return dataclasses.replace(form, shape=form.shape and static_part(form.shape), is_optional=True)
    return value.form


def present(value: Value) -> Tensor | Listed | Packed:
    """What an optional holds, which it must. Any other value is its own."""
    if isinstance(value, Nothing):
        raise ModelError("needs the value of an optional that is empty")
    if isinstance(value, Maybe):
        require_all(value.is_present, "needs the value of an optional that is empty")
        return value.item
    return value


def part_types(form: Form) -> list[Attribute]:
    """The same tensors as `TensorInfo.parts`, for a model's inputs and outputs."""
    element = signless_type(form.dtype)
    flag = [tensor_type((), I1)] if form.is_optional else []
    if form.is_sequence:
        return [*flag, tensor_type([None], element), tensor_type([None, TABLE_COLUMNS], I64), tensor_type([2], I64)]
    return [*flag, tensor_type(form.shape or (), element)]


def taken_apart(value: Value, form: Form) -> list[SSAValue]:
    """The parts of a value, for a form that is true of it."""
    tensors = [value.is_present if isinstance(value, Maybe) else constant(np.array(not isinstance(value, Nothing)))]
    item = value.item if isinstance(value, Maybe) else _placeholder(form) if isinstance(value, Nothing) else value
    if isinstance(item, Tensor):
        tensors.append(item)
    else:
        tensors += [item.packed.data, item.packed.table, from_dims([item.count, item.packed.used])]
    types = part_types(form)
    return [shaped.cast(site().outer, x.value, type) for x, type in zip(tensors[-len(types) :], types)]


def _placeholder(form: Form) -> Tensor | Listed:
    if form.is_sequence:
        return Listed((), form.dtype)
    return uninitialized([size or 0 for size in form.shape or ()], form.dtype)


def assembled(form: Form, parts: Iterator[SSAValue]) -> Value:
    """The inverse of `taken_apart`. It takes as many parts as it needs."""
    flag = Tensor(next(parts), (), BOOL) if form.is_optional else None
    first = next(parts)
    item: Tensor | Packed
    if form.is_sequence:
        table, counts = next(parts), Tensor(next(parts), (2,), INT64)
        data, rows = Tensor(first, shape_of(first), form.dtype), Tensor(table, shape_of(table), INT64)
        item = Packed(data, rows, as_size(counts[0]), as_size(counts[1]), dataclasses.replace(form, is_optional=False))
    elif form.is_empty:
        return Nothing(form)
    else:
        shape = tuple(own if known is None else known for known, own in zip(form.shape or (), shape_of(first)))
        item = Tensor(first, shape, form.dtype)
    return item if flag is None else Maybe(flag, item)
