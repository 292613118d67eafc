"""`interpolate`. ONNX's Resize rounds positions and sizes in its own way, so it is used only where both agree."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch.fx.experimental.symbolic_shapes import statically_known_true

from glow.pytorch.corrections.antialiasing import FILTERS, antialiased
from glow.pytorch.corrections.table import aten, corrects
from glow.support.errors import UnsupportedError

NEAREST = (aten.upsample_nearest1d, aten.upsample_nearest2d, aten.upsample_nearest3d)
NEAREST_EXACT = (aten._upsample_nearest_exact1d, aten._upsample_nearest_exact2d, aten._upsample_nearest_exact3d)
LINEAR = (aten.upsample_linear1d, aten.upsample_bilinear2d, aten.upsample_trilinear3d)
SMOOTH = (*LINEAR, aten.upsample_bicubic2d)
ANTIALIASED = tuple(FILTERS)
OPERATORS = (*NEAREST, *NEAREST_EXACT, *SMOOTH, *ANTIALIASED)
EXACT_FACTORS = (1, 2, 4, 8, 16, 32)
"""No position is rounded when a size grows by one of these."""
SMALL_IMAGE = 128
"""Up to this sum of the result's height and width, eager uses its kernel for channels-last images."""


def _with_sizes(operator: Any, x: Tensor, sizes: Sequence[int] | None, *rest: Any) -> Any:
    """The overload `vec` has either sizes or factors, and the default one has sizes in any case."""
    *flags, factors = rest
    if sizes is None:
        pairs = zip(x.shape[2:], factors)
        sizes = [size * int(factor) if factor % 1 == 0 else torch.sym_int(size * factor) for size, factor in pairs]
    return operator.default(x, sizes, *flags, *(factors or ()))


def _nearest(offset: float, x: Tensor, sizes: Sequence[int], *given: float | None) -> Any:
    factors = [*given, *[None] * (len(sizes) - len(given))]
    ratios = [factor or new / old for factor, old, new in zip(factors, x.shape[2:], sizes)]
    if not offset and all(isinstance(ratio, float) and ratio in EXACT_FACTORS for ratio in ratios):
        return NotImplemented
    has_shortcuts = not offset and _uses_channels_last(x, sizes)
    for axis, (old, new, factor) in enumerate(zip(x.shape[2:], sizes, factors), start=2):
        step = _float(1 / factor) if factor else _float(old) / _float(new)
        places = torch.arange(new)
        indices = ((places.float() + offset) * step).long().clamp(max=old - 1)
        if factor and has_shortcuts:
            growth = torch.scalar_tensor(new - old, dtype=torch.int64)
            indices = torch.where(growth == 0, places, torch.where(growth == old, places // 2, indices))
        x = x.index_select(axis, indices)
    return x


def _uses_channels_last(x: Tensor, sizes: Sequence[int]) -> bool:
    """That kernel disregards the factor where a size stays the same or doubles."""
    if len(sizes) == 2 and sum(sizes) <= SMALL_IMAGE:
        return True
    return len(sizes) > 1 and x.shape[1] > 3 and x.movedim(1, -1).is_contiguous()


def _float(number: float) -> Tensor:
    return torch.scalar_tensor(number, dtype=torch.float32)


def _smooth(operator: Any, x: Tensor, sizes: Sequence[int], align_corners: bool, *given: float | None) -> Any:
    """The exporter disregards the factors, which matter where a size is rounded down."""
    _require_floats(x)
    triples = list(zip(given, x.shape[2:], sizes))
    if align_corners or all(_is_implied(*triple) for triple in triples):
        return NotImplemented
    factors = [None if operator in LINEAR and old == new else factor for factor, old, new in triples]
    return decomposition_table[operator.default](x, sizes, align_corners, *factors)


def _antialiased(operator: Any, x: Tensor, sizes: Sequence[int], align_corners: bool, *given: float | None) -> Any:
    """The exporter disregards the factors here too, and aligns corners in another way than eager."""
    _require_floats(x)
    if not align_corners and all(map(_is_implied, given, x.shape[2:], sizes)):
        return NotImplemented
    return antialiased(FILTERS[operator], x, sizes, align_corners, given)


def _require_floats(x: Tensor) -> None:
    if not x.is_floating_point():
        raise UnsupportedError("only PyTorch can blend integer pixels as eager does; convert the image to floats first")


def _is_implied(factor: float | None, old: int, new: int) -> bool:
    """Whether the factor says no more than the sizes do."""
    if not factor:
        return True
    if factor % 1 == 0:
        return bool(statically_known_true(old * int(factor) == new))
    return isinstance(old, int) and old * factor == new


for _operator in OPERATORS:
    corrects(_operator.vec)(partial(_with_sizes, _operator))
for _operator in SMOOTH:
    corrects(_operator.default)(partial(_smooth, _operator))
for _operator in ANTIALIASED:
    corrects(_operator.default)(partial(_antialiased, _operator))
corrects(*(x.default for x in NEAREST))(partial(_nearest, 0.0))
corrects(*(x.default for x in NEAREST_EXACT))(partial(_nearest, 0.5))
