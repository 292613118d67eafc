"""`interpolate` with `antialias`, as eager computes it: a filter that widens by as much as an axis shrinks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import torch
from torch import Tensor

from glow.pytorch.corrections.table import aten, widened


@dataclass(frozen=True)
class Filter:
    radius: int
    weight: Callable[[Tensor], Tensor]
    """Of a distance between 0 and the radius."""


def _cubic(distance: Tensor) -> Tensor:
    """Keys' filter with a = -0.5. Without antialiasing, eager has a = -0.75."""
    near = (1.5 * distance - 2.5) * distance * distance + 1
    far = ((-0.5 * distance + 2.5) * distance - 4) * distance + 2
    return torch.where(distance < 1, near, far)


FILTERS = {
    aten._upsample_bilinear2d_aa: Filter(1, lambda distance: 1 - distance),
    aten._upsample_bicubic2d_aa: Filter(2, _cubic),
}


def antialiased(
    filter: Filter, x: Tensor, sizes: Sequence[int], align_corners: bool, factors: Sequence[float | None]
) -> Tensor:
    result = widened(x)
    for axis, (new, factor) in enumerate(zip_longest(sizes, factors), start=2):
        old = x.shape[axis]
        # Eager copies an axis that keeps its size, whatever the factor.
        if old != new:
            step, whole_step = _step(old, new, align_corners, factor, result.dtype)
            result = _filtered(filter, result.movedim(axis, -1), new, step, whole_step).movedim(-1, axis)
    return result.to(x.dtype).clone()


def _step(old: int, new: int, align_corners: bool, factor: float | None, dtype: torch.dtype) -> tuple[Tensor, int]:
    """How far apart two results lie in the input, and a positive whole number that is no less."""
    if factor and not align_corners:
        return torch.scalar_tensor(1 / factor, dtype=dtype), math.ceil(1 / factor)
    if align_corners:
        if new == 1:
            return torch.zeros((), dtype=dtype), 1
        old, new = old - 1, new - 1
    return torch.scalar_tensor(old, dtype=dtype) / torch.scalar_tensor(new, dtype=dtype), old // new + 1


def _filtered(filter: Filter, x: Tensor, count: int, step: Tensor, whole_step: int) -> Tensor:
    """Along the last axis. Even with `align_corners`, eager takes each result to lie in the middle of its step."""
    size, stretch = x.shape[-1], step.clamp(min=1)
    centres = (torch.arange(count).to(x.dtype)[:, None] + 0.5) * step
    starts = (centres - stretch * filter.radius + 0.5).long().clamp(min=0)
    ends = (centres + stretch * filter.radius + 0.5).long().clamp(max=size)
    indices = starts + torch.arange(2 * filter.radius * whole_step + 1)
    is_inside = indices < ends
    distances = ((indices.to(x.dtype) - centres + 0.5) / stretch).abs()
    weights = torch.where(is_inside & (distances < filter.radius), filter.weight(distances), 0)
    totals = weights.sum(-1, keepdim=True)
    weights = torch.where(totals == 0, weights, weights / totals)
    # A weight of 0 alone would let in a NaN from outside the window.
    windows = torch.where(is_inside, x[..., indices.clamp(max=size - 1)], 0)
    return (windows * weights).sum(-1)
