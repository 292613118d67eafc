"""Sums and products."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table

from glow.pytorch.corrections.table import aten, corrects, widened


@corrects(aten.addmm.default)
def addmm(addend: Tensor, left: Tensor, right: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Any:
    """With a `beta` of 0, not even a NaN of the addend counts."""
    if left.is_floating_point() and beta == 1 and alpha == 1:
        return NotImplemented
    return decomposition_table[aten.addmm.default](addend, left, right, beta=beta, alpha=alpha)


@corrects(aten.addbmm.default)
def addbmm(addend: Tensor, left: Tensor, right: Tensor, **factors: Any) -> Tensor:
    return torch.addmm(addend, left.transpose(0, 1).flatten(1), right.flatten(0, 1), **factors)


@corrects(aten.mean.dim)
def mean(x: Tensor, axes: Sequence[int] | None, keepdim: bool = False, *, dtype: torch.dtype | None = None) -> Any:
    if x.ndim == 0:
        return x.to(dtype or x.dtype).clone()
    if axes and dtype is None:
        return NotImplemented
    return x.to(dtype or x.dtype).mean(axes or list(range(x.ndim)), keepdim)


@corrects(aten.logcumsumexp.default)
def logcumsumexp(x: Tensor, axis: int) -> Tensor:
    """A scan in doubling steps. The exporter subtracts the greatest element, so that the first ones underflow."""
    result, step = widened(x), 1
    while x.ndim and step < x.shape[axis]:
        head, tail = result.split([step, x.shape[axis] - step], axis)
        result = torch.cat([head, torch.logaddexp(tail, result.narrow(axis, 0, tail.shape[axis]))], axis)
        step *= 2
    return result.to(x.dtype).clone()


@corrects(aten.logdet.default)
def logdet(x: Tensor) -> Tensor:
    """In 32 bits, the determinant overflows long before its logarithm does."""
    return torch.linalg.det(x.double()).log().to(x.dtype)


def _extreme(operator: Any, x: Tensor, axes: Sequence[int] = (), keepdim: bool = False) -> Any:
    """No axes means all of them."""
    if x.ndim == 0:
        return x.clone()
    return NotImplemented if axes else operator(x, list(range(x.ndim)), keepdim)


corrects(aten.amax.default)(partial(_extreme, aten.amax.default))
corrects(aten.amin.default)(partial(_extreme, aten.amin.default))
