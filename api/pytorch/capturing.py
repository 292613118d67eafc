"""Records the operators that a Python function of tensors calls, with `torch.export`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils import _pytree as pytree

from glow.pytorch.failures import exporting
from glow.pytorch.strides import EagerStrides
from glow.pytorch.translation import NUMBER_TYPES
from glow.support.errors import UnsupportedError

Function = Callable[..., Any]


class _Slot:
    """In the place of a leaf of the result that the graph computes."""

    TENSOR, NUMBER = object(), object()


@dataclass(frozen=True)
class Captured:
    graph: torch.fx.GraphModule
    """It takes the `constants` and then the function's arguments, and gives a flat tuple of tensors."""
    constants: Sequence[torch.Tensor]
    """The tensors that the function uses without being given them, and any objects such as generators."""
    leaves: Sequence[object]
    structure: pytree.TreeSpec

    def result(self, outputs: Sequence[torch.Tensor]) -> Any:
        """What the function would return."""
        rest = iter(outputs)
        leaves = [
            next(rest) if x is _Slot.TENSOR else next(rest).item() if x is _Slot.NUMBER else x for x in self.leaves
        ]
        return pytree.tree_unflatten(leaves, self.structure)


class _Flattened(torch.nn.Module):
    def __init__(self, function: Function, found: dict[str, Any]) -> None:
        super().__init__()
        # A closure hides them from the exporter, which would treat a module's tensors as parameters.
        self.parts: Callable[[], tuple[Function, dict[str, Any]]] = lambda: (function, found)

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        function, found = self.parts()
        with EagerStrides():
            result = function(*tensors)
        leaves, found["structure"] = pytree.tree_flatten(result)
        found["leaves"], outputs = [], []
        for leaf in leaves:
            if isinstance(leaf, torch.Tensor):
                outputs.append(leaf)
                leaf = _Slot.TENSOR
            elif isinstance(leaf, torch.SymInt | torch.SymFloat | torch.SymBool):
                outputs.append(torch.scalar_tensor(leaf, dtype=NUMBER_TYPES[type(leaf)]))
                leaf = _Slot.NUMBER
            elif not isinstance(leaf, bool | int | float | str | torch.dtype | torch.device | None):
                raise UnsupportedError(
                    f"the module returns a {type(leaf).__name__}; it must return tensors, in any containers"
                )
            found["leaves"].append(leaf)
        return tuple(outputs)


def capture(function: Function, examples: Sequence[torch.Tensor]) -> Captured:
    found: dict[str, Any] = {}
    with exporting(), torch.inference_mode(False), torch.no_grad():
        # Tensors of their own, so that two arguments that happen to be the same are not taken to be one.
        blanks = tuple(torch.empty_strided(x.shape, x.stride(), dtype=x.dtype) for x in examples)
        program = torch.export.export(_Flattened(function, found), blanks)
    tensors = {**program.state_dict, **program.constants}
    constants = [tensors[spec.target] for spec in program.graph_signature.input_specs if spec.target is not None]
    return Captured(program.graph_module, constants, **found)
