"""Operators that make a tensor from numbers."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from glow.pytorch.corrections.table import aten, corrects

_INTEGERS = (int, torch.SymInt)


@corrects(aten.full.default)
def full(shape: Sequence[int], value: Any, *, dtype: torch.dtype | None = None, **placement: Any) -> Tensor:
    dtype = dtype or torch._prims_common.type_to_dtype(torch._prims_common.number_type(value))
    return torch.scalar_tensor(value, dtype=dtype).expand(shape).contiguous()


@corrects(aten.full_like.default, aten.fill.Scalar)
def full_like(x: Tensor, value: Any, *, dtype: torch.dtype | None = None, **placement: Any) -> Tensor:
    return full(x.shape, value, dtype=dtype or x.dtype)


@corrects(aten.empty_permuted.default)
def empty_permuted(
    shape: Sequence[int], order: Sequence[int], *, dtype: torch.dtype | None = None, **placement: Any
) -> Tensor:
    """`empty_like` decomposes to this. `order` has the axes from the outermost to the innermost."""
    memory = torch.empty([shape[axis] for axis in order], dtype=dtype)
    return memory.permute([order.index(axis) for axis in range(len(shape))])


@corrects(aten.arange.start_step)
def arange(start: Any, end: Any, step: Any = 1, *, dtype: torch.dtype | None = None, **placement: Any) -> Any:
    """Eager finds the length and the elements in 64 bits."""
    are_whole = all(isinstance(x, _INTEGERS) for x in (start, end, step))
    if are_whole and dtype in (None, torch.int64):
        return NotImplemented
    if are_whole:
        return torch.arange(start, end, step).to(dtype)
    if dtype is not None and not dtype.is_floating_point:
        return NotImplemented
    places = torch.arange(math.ceil((end - start) / step)).double()
    return (start + places * step).to(dtype or torch.get_default_dtype())


@corrects(aten.hamming_window.default)
def hamming_window(length: int, *, dtype: torch.dtype | None = None, **placement: Any) -> Tensor:
    """ONNX's has other coefficients."""
    angles = torch.arange(length).double() * (2 * math.pi / max(length, 1))
    window = torch.ones(1) if length == 1 else 0.54 - 0.46 * angles.cos()
    return window.to(dtype or torch.get_default_dtype())
