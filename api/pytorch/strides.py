"""The operators that PyTorch traces with other strides than eager gives them."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format
from torch.fx import GraphModule
from torch.nn import functional
from torch.overrides import TorchFunctionMode


def _keeping_channels_last(operator: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def corrected(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return operator(input, *args, **kwargs).contiguous(memory_format=suggest_memory_format(input))

    return corrected


def _max_unpool1d(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Eager unpools an image of one column."""
    column = functional.max_unpool1d(input, *args, **kwargs).unsqueeze(-1)
    return column.contiguous(memory_format=suggest_memory_format(input.unsqueeze(-1))).squeeze(-1)


_UNPOOLING = (functional.max_unpool2d, torch.ops.aten.max_unpool2d, torch.ops.aten.max_unpool2d.default)
_CORRECTED: dict[Any, Callable[..., Tensor]] = {operator: _keeping_channels_last(operator) for operator in _UNPOOLING}
_CORRECTED[functional.max_unpool1d] = _max_unpool1d


def correct_strides(module: GraphModule) -> None:
    """In a graph of Dynamo's. This comes before AOTAutograd, which tells from the strides what is a view."""
    for node in module.graph.nodes:
        node.target = _CORRECTED.get(node.target, node.target)


class EagerStrides(TorchFunctionMode):
    """Corrects them while `torch.export` traces, since it drops a `contiguous` that seems to do nothing."""

    def __torch_function__(self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        return _CORRECTED.get(function, function)(*args, **(kwargs or {}))
