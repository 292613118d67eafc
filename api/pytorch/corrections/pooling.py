"""Pooling. PyTorch's decompositions of the adaptive kinds fix the input's size, and these serve every size."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from glow.pytorch.corrections.table import aten, corrects, widened


def _windows(x: Tensor, axis: int, count: int) -> tuple[Tensor, Tensor]:
    """The indices in each window, and its length. A short window repeats its last index."""
    size, places = x.shape[axis], torch.arange(count)
    starts, ends = places * size // count, ((places + 1) * size + count - 1) // count
    longest = (size + count - 1) // count + 1
    return torch.minimum(starts[:, None] + torch.arange(longest), ends[:, None] - 1), ends - starts


def _gathered(x: Tensor, axis: int, indices: Tensor) -> Tensor:
    """The axis gives way to one for the windows, and the last axis is the place in a window."""
    return aten.index.Tensor(x, [*[None] * (x.ndim + axis), indices]).movedim(axis, -1)


def _even_window(x: Tensor, counts: Sequence[int]) -> list[int] | None:
    """The sizes of an ordinary pool that does the same, if there is one."""
    pairs = list(zip(x.shape[-len(counts) :], counts))
    if all(isinstance(size, int) and isinstance(count, int) and count and size % count == 0 for size, count in pairs):
        return [size // count for size, count in pairs]
    return None


@corrects(aten._adaptive_avg_pool2d.default, aten._adaptive_avg_pool3d.default)
def adaptive_average(x: Tensor, counts: Sequence[int]) -> Any:
    if window := _even_window(x, counts):
        return getattr(aten, f"avg_pool{len(counts)}d")(x, window)
    result = widened(x)
    for axis in range(-1, -len(counts) - 1, -1):
        indices, lengths = _windows(x, axis, counts[axis])
        lengths = lengths.reshape(-1, *[1] * (-axis - 1))
        is_inside = torch.arange(indices.shape[1]) < lengths[..., None]
        result = torch.where(is_inside, _gathered(result, axis, indices), 0).sum(-1) / lengths
    return result.to(x.dtype)


@corrects(aten.adaptive_max_pool2d.default, aten.adaptive_max_pool3d.default)
def adaptive_maximum(x: Tensor, counts: Sequence[int]) -> Any:
    if window := _even_window(x, counts):
        return getattr(aten, f"max_pool{len(counts)}d_with_indices")(x, window)
    image = x.shape[-len(counts) :]
    places = torch.arange(x.flatten(-len(counts)).shape[-1]).reshape(image).expand(x.shape)
    for axis in range(-1, -len(counts) - 1, -1):
        indices, _ = _windows(x, axis, counts[axis])
        x, best = _gathered(x, axis, indices).max(-1)
        places = _gathered(places, axis, indices).gather(-1, best[..., None]).squeeze(-1)
    return x, places


def _average(operator: Any, rank: int, x: Tensor, window: Sequence[int], *rest: Any) -> Any:
    """The exporter disregards the divisor."""
    if len(rest) < 5 or rest[-1] is None:
        return NotImplemented
    stride, padding, ceil_mode, _, divisor = rest
    counts = operator(x, window, stride, padding, ceil_mode).shape[-rank:]
    window, stride, padding = (list(values) * (rank // len(values)) for values in (window, stride or window, padding))
    margins: list[int] = []
    for size, count, width, step, before in zip(x.shape[-rank:], counts, window, stride, padding):
        margins[:0] = before, (count - 1) * step + width - before - size
    return operator(aten.constant_pad_nd(x, margins), window, stride) * (math.prod(window) / divisor)


corrects(aten.avg_pool2d.default)(partial(_average, aten.avg_pool2d.default, 2))
corrects(aten.avg_pool3d.default)(partial(_average, aten.avg_pool3d.default, 3))
