"""Turns a function of tensors into an ONNX model, with PyTorch's own exporter. Its weights are inputs too."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import onnx
import torch
from torch.utils import _pytree as pytree

from glow.support.errors import GlowError, UnsupportedError

Function = Callable[..., Any]
_SYMBOLIC = {torch.SymInt: torch.int64, torch.SymFloat: torch.float64, torch.SymBool: torch.bool}


class _Slot:
    """In the place of a leaf of the result that the model computes."""

    TENSOR, NUMBER = object(), object()


@dataclass(frozen=True)
class Exported:
    model: onnx.ModelProto
    """Its last outputs are the new values of the `mutated` inputs."""
    mutated: Sequence[int]
    constants: Sequence[torch.Tensor]
    """The tensors that the function uses without being given them. The model has copies."""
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
    """Gives a flat tuple of tensors, and changes none of its inputs."""

    def __init__(self, function: Function, mutated: Sequence[int], found: dict[str, Any]) -> None:
        super().__init__()
        # A closure hides them from the exporter, which would treat a module's tensors as parameters.
        self.parts: Callable[[], tuple[Function, Sequence[int], dict[str, Any]]] = lambda: (function, mutated, found)

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        function, mutated, found = self.parts()
        arguments = [tensor.clone() if position in mutated else tensor for position, tensor in enumerate(tensors)]
        leaves, found["structure"] = pytree.tree_flatten(function(*arguments))
        found["leaves"], outputs = [], []
        for leaf in leaves:
            if isinstance(leaf, torch.Tensor):
                outputs.append(leaf)
                leaf = _Slot.TENSOR
            elif type(leaf) in _SYMBOLIC:
                outputs.append(torch.scalar_tensor(leaf, dtype=_SYMBOLIC[type(leaf)]))
                leaf = _Slot.NUMBER
            elif not isinstance(leaf, bool | int | float | str | torch.dtype | torch.device | None):
                raise UnsupportedError(
                    f"the module returns a {type(leaf).__name__}; it must return tensors, in any containers"
                )
            found["leaves"].append(leaf)
        return (*outputs, *(arguments[position] for position in mutated))


def export(
    function: Function,
    examples: Sequence[torch.Tensor],
    names: Sequence[str],
    open_axes: Sequence[Collection[int]] = (),
    mutated: Sequence[int] = (),
) -> Exported:
    """`open_axes` lists, for each input, the axes that may have any size."""
    found: dict[str, Any] = {}
    with _exporting():
        # Tensors of their own, so that two arguments that happen to be the same are not taken to be one.
        blanks = tuple(torch.empty_like(example) for example in examples)
        axes = tuple(dict.fromkeys(x, torch.export.Dim.AUTO) for x in open_axes) if any(open_axes) else None
        program = torch.export.export(_Flattened(function, mutated, found), blanks, dynamic_shapes=axes and (axes,))
        translated = torch.onnx.export(_with_batch_statistics(program), input_names=list(names), verbose=False)
    assert translated is not None and translated.exported_program is not None
    signature = translated.exported_program.graph_signature
    if signature.buffers_to_mutate:
        raise UnsupportedError("the module changes a tensor that is neither its parameter, its buffer nor its input")
    if written := set(signature.user_inputs_to_mutate.values()):
        positions = [position for position, name in enumerate(signature.user_inputs) if name in written]
        return export(function, examples, names, open_axes, positions)
    constants = [x for x in program.constants.values() if isinstance(x, torch.Tensor)]
    return Exported(translated.model_proto, mutated, constants, **found)


def _with_batch_statistics(program: torch.export.ExportedProgram) -> torch.export.ExportedProgram:
    """The exporter gives a norm in training mode its running statistics, so such a norm is spelt out first."""
    aten = torch.ops.aten
    # Their operands are the input, weight, bias, running mean and variance, and whether to use the input's statistics.
    norms = (x.args for x in program.graph.nodes if x.target in (aten.batch_norm.default, aten.instance_norm.default))
    if not any(operands[5] and operands[3] is not None for operands in norms):
        return program
    table = torch.export.default_decompositions()
    table.update(torch._decomp.get_decompositions([aten._native_batch_norm_legit_functional]))
    decomposed: torch.export.ExportedProgram = program.run_decompositions(table)
    return decomposed


@contextmanager
def _exporting() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("torch.onnx", "onnxscript", "onnx_ir")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with torch.inference_mode(False), torch.no_grad(), warnings.catch_warnings(action="ignore"):
            yield
    except GlowError:
        raise
    except Exception as error:
        cause: BaseException = error
        while cause.__cause__ is not None:
            cause = cause.__cause__
        reason = str(cause).strip().partition("\n")[0][:400]
        raise UnsupportedError(f"PyTorch cannot export the module: {type(cause).__name__}: {reason}") from error
    finally:
        for logger, level in zip(loggers, levels):
            logger.setLevel(level)
