"""The corrections, by operator."""

from collections.abc import Callable
from typing import Any

import torch

aten = torch.ops.aten
Decomposition = Callable[..., Any]
CORRECTIONS: dict[Any, Decomposition] = {}


def corrects(*operators: Any) -> Callable[[Decomposition], Decomposition]:
    """The function takes the place of the exporter's translation, unless it returns `NotImplemented`."""

    def register(function: Decomposition) -> Decomposition:
        CORRECTIONS.update(dict.fromkeys(operators, function))
        return function

    return register


def widened(tensor: torch.Tensor) -> torch.Tensor:
    """Eager computes on 16-bit floats in 32 bits."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))
