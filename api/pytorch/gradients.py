"""Makes `backward` an error. Results that were merely detached would let training go on without these weights."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch

from glow.support.errors import UnsupportedError


def refusing_gradients(call: Callable[..., Sequence[Any]], needs_gradient: Sequence[bool]) -> Callable[..., Any]:
    """`needs_gradient` tells, for each result, whether it has a gradient in eager."""

    def marking(*arguments: Any) -> list[Any]:
        intermediates = [(x, x._version) for x in arguments if isinstance(x, torch.Tensor) and x.grad_fn is not None]
        results = call(*arguments)
        if torch.is_grad_enabled():
            for tensor, version in intermediates:
                if tensor._version != version:
                    _Overwritten.apply(tensor)  # type: ignore[no-untyped-call]
        with torch.enable_grad():
            return [_marked(x) if needs and not x.requires_grad else x for x, needs in zip(results, needs_gradient)]

    return marking


def _marked(result: torch.Tensor) -> Any:
    return _Computed.apply(torch.empty(0, requires_grad=True), result)  # type: ignore[no-untyped-call]


class _WithoutGradient(torch.autograd.Function):
    @staticmethod
    def backward(context: Any, *gradients: Any) -> Any:
        raise UnsupportedError("Glow compiles for inference only, so nothing that it computed has a gradient")


class _Computed(_WithoutGradient):
    @staticmethod
    def forward(context: Any, anchor: torch.Tensor, result: torch.Tensor) -> torch.Tensor:
        return result.detach()


class _Overwritten(_WithoutGradient):
    @staticmethod
    def forward(context: Any, tensor: torch.Tensor) -> torch.Tensor:
        context.mark_dirty(tensor)
        return tensor
