"""Operators that move elements."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import guard_or_false

from glow.pytorch.corrections.table import aten, corrects


@corrects(aten.copy.default)
def copy(x: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    return source.to(x.dtype).expand(x.shape).clone()


@corrects(aten.squeeze.dim)
def squeeze(x: Tensor, axis: int) -> Any:
    return NotImplemented if x.ndim and guard_or_false(x.shape[axis] == 1) else aten.alias(x)


@corrects(aten.cat.default)
def concatenate(parts: Sequence[Tensor], axis: int = 0) -> Any:
    """An empty vector may be joined to a tensor of any rank."""
    rank = max(x.ndim for x in parts)
    if all(x.ndim == rank for x in parts):
        return NotImplemented
    dtype = torch.cat([x.new_empty(0) for x in parts]).dtype
    return torch.cat([x.to(dtype) for x in parts if x.ndim == rank], axis)


@corrects(aten.diagonal.default)
def diagonal(x: Tensor, offset: int = 0, first: int = 0, second: int = 1) -> Tensor:
    """The exporter multiplies by an identity matrix, which spreads a NaN."""
    matrices = x.movedim((first, second), (-2, -1))
    return matrices.flatten(-2).index_select(-1, _diagonal_places(matrices, offset))


def _diagonal_places(matrices: Tensor, offset: int) -> Tensor:
    row, column = torch.sym_max(-offset, 0), torch.sym_max(offset, 0)
    height, width = matrices.shape[-2:]
    places = torch.arange(torch.sym_max(torch.sym_min(height - row, width - column), 0))
    return (places + row) * width + places + column


def _scatter(operator: Any, x: Tensor, axis: int, index: Tensor, source: Any, *rest: Any, **options: Any) -> Any:
    """PyTorch allows an empty index, a scalar, and a source that is larger than the index, and ONNX does not."""
    if guard_or_false(index.numel() == 0):
        return x.clone()
    if x.ndim == 0:
        source = source.reshape(-1) if isinstance(source, Tensor) else source
        return operator(x.reshape(1), 0, index.reshape(-1), source, *rest, **options).reshape(())
    if isinstance(source, Tensor) and any(a != b for a, b in zip(source.shape, index.shape)):
        return operator(x, axis, index, source[tuple(map(slice, index.shape))], *rest, **options)
    return NotImplemented


for _operator in (aten.scatter.src, aten.scatter.value, aten.scatter_add.default):
    corrects(_operator)(partial(_scatter, _operator))


@corrects(aten.scatter_reduce.two)
def scatter_reduce(
    x: Tensor, axis: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Any:
    if reduce == "mean":
        total = x.scatter_reduce(axis, index, source, "sum", include_self=include_self)
        count = torch.ones_like(x).scatter_reduce(
            axis, index, torch.ones_like(source), "sum", include_self=include_self
        )
        return total / count if x.is_floating_point() else total // count
    if not include_self and reduce in ("amax", "amin"):
        return x.scatter(axis, index, source).scatter_reduce(axis, index, source, reduce)
    return _scatter(aten.scatter_reduce.two, x, axis, index, source, reduce, include_self=include_self)


@corrects(aten.diagonal_scatter.default)
def diagonal_scatter(x: Tensor, source: Tensor, offset: int = 0, first: int = 0, second: int = 1) -> Tensor:
    matrices = x.movedim((first, second), (-2, -1))
    places = _diagonal_places(matrices, offset).expand(source.shape)
    return matrices.flatten(-2).scatter(-1, places, source).reshape(matrices.shape).movedim((-2, -1), (first, second))


@corrects(aten._embedding_bag.default, aten._embedding_bag_forward_only.default)
def embedding_bag(
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scale_grad_by_freq: bool = False,
    mode: int = 0,
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int = -1,
) -> tuple[Tensor, None, None, None]:
    """The other results serve only the gradient. Rows that belong to no bag go to one more, which is dropped."""
    count = offsets.shape[0] - 1 if include_last_offset else offsets.shape[0]
    starts = torch.zeros(indices.shape[0] + 1, dtype=torch.int64)
    starts = starts.scatter_add(0, offsets.long(), torch.ones_like(offsets, dtype=torch.int64))
    bags = (starts.cumsum(0)[:-1] - 1).masked_fill(indices == padding_idx, count)
    rows = table[indices] if per_sample_weights is None else table[indices] * per_sample_weights[:, None]
    empty, reduction = table.new_zeros(count + 1, table.shape[1]), ("sum", "mean", "amax")[mode]
    result = empty.scatter_reduce(0, bags[:, None].expand(rows.shape), rows, reduction, include_self=False)
    return result[:count], None, None, None
