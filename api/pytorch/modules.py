"""`glow.compile` for a `torch.nn.Module`."""

from __future__ import annotations

import inspect
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree as pytree

from glow.pytorch.functions import CompiledFunction
from glow.pytorch.tensors import as_array, as_tensor
from glow.runtime.arguments import input_arrays
from glow.runtime.executable import Executable
from glow.support.errors import InputError, ModelError
from glow.support.files import PathLike
from glow.support.interface import Interface, TensorInfo


def compile_module(module: object, example_inputs: object, shapes: object = None, **options: Any) -> CompiledModule:
    if not isinstance(module, torch.nn.Module):
        raise ModelError(f"example_inputs is for a torch.nn.Module, and the model is a {type(module).__name__}")
    if example_inputs is None or shapes is not None:
        raise InputError("a PyTorch module needs example_inputs, the arguments of one call, which also give its shapes")
    if isinstance(example_inputs, Mapping):
        return CompiledModule(module, (), dict(example_inputs), options)
    return CompiledModule(
        module, example_inputs if isinstance(example_inputs, tuple | list) else (example_inputs,), {}, options
    )


class CompiledModule(Executable):
    """Call it as the module is called, with tensors, or `run` it as any other model, with arrays by name.

    It follows the module: each call sees its parameters, its buffers and its mode as they are then.
    """

    def __init__(
        self, module: torch.nn.Module, args: Sequence[Any], kwargs: Mapping[str, Any], options: Mapping[str, Any]
    ) -> None:
        self._module, self._options = module, options
        self._signature = inspect.signature(module.forward)
        self._functions: dict[Hashable, CompiledFunction] = {}
        self._examples, self._structure = self._leaves(args, kwargs)
        function, tensors = self._function(self._examples, self._structure)
        executable, _ = function.current(tensors)
        super().__init__(executable._bundle, options.get("threads"))
        outputs = executable.outputs[: len(executable.outputs) - len(function.exported.mutated)]
        self._interface = Interface(tuple(x for x in executable.inputs if x.name in self._examples), tuple(outputs))

    @property
    def inputs(self) -> list[TensorInfo]:
        """They have the names of `forward`'s parameters."""
        return list(self._interface.inputs)

    @property
    def outputs(self) -> list[TensorInfo]:
        return list(self._interface.outputs)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Arguments of other shapes or types than the examples are compiled for when they first come."""
        function, tensors = self._function(*self._leaves(args, kwargs))
        return function(tensors)

    def run(self, inputs: Mapping[str, Any]) -> list[Any]:
        if isinstance(inputs, Mapping):
            inputs = {name: as_array(x) if isinstance(x, torch.Tensor) else x for name, x in inputs.items()}
        arrays = dict(zip((info.name for info in self.inputs), input_arrays(self._interface, inputs)))
        given = {name: as_tensor(x if x.flags.writeable else x.copy()) for name, x in arrays.items()}
        function, tensors = self._function(self._examples | given, self._structure)
        # A run never changes its inputs, though a call may.
        for position in function.exported.mutated:
            tensors[position] = tensors[position].clone() if position < len(given) else tensors[position]
        return list(map(as_array, function.run(tensors)))

    def save(self, path: PathLike) -> None:
        """The bundle has the weights as they are now, and needs no PyTorch."""
        self._frozen().save(path)

    def __reduce__(self) -> tuple[object, ...]:
        return self._frozen().__reduce__()

    def _frozen(self) -> Executable:
        function, tensors = self._function(self._examples, self._structure)
        if function.exported.mutated:
            changed = function.names[function.exported.mutated[0]]
            raise ModelError(f"the module changes '{changed}' as it runs, so it cannot be saved; is it in eval mode?")
        return function.compiled(tensors, range(len(self.inputs), len(tensors)))

    def _leaves(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[dict[str, Any], pytree.TreeSpec]:
        """Every tensor and constant among the arguments, by a name such as `x` or `past.0`."""
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise InputError(f"the arguments do not fit {type(self._module).__name__}.forward: {error}") from None
        pairs, structure = pytree.tree_flatten_with_path(dict(bound.arguments))
        leaves = {}
        for path, leaf in pairs:
            keys = [str(key).strip("[].'") for key in path]
            is_keyword = self._signature.parameters[keys[0]].kind is inspect.Parameter.VAR_KEYWORD
            name = ".".join(keys[is_keyword:])
            if not isinstance(leaf, torch.Tensor | np.ndarray | bool | int | float | str | None):
                raise InputError(f"the argument '{name}' is a {type(leaf).__name__}, and not a tensor or a plain value")
            leaves[name] = as_tensor(leaf) if isinstance(leaf, np.ndarray) else leaf
        return leaves, structure

    def _function(
        self, leaves: dict[str, Any], structure: pytree.TreeSpec
    ) -> tuple[CompiledFunction, list[torch.Tensor]]:
        """The function for such arguments and for the module as it now is, and the tensors to call it with."""
        module, signature, parts = self._module, self._signature, list(self._module.named_modules())
        given = {name: leaf for name, leaf in leaves.items() if isinstance(leaf, torch.Tensor)}
        constants = {name: None if name in given else leaf for name, leaf in leaves.items()}
        weights = {
            f"{prefix}.{name}".removeprefix("."): value
            for prefix, part in parts
            for name, value in (*part._parameters.items(), *part._buffers.items())
            if value is not None
        }
        tensors = given | {f"self.{name}": value for name, value in weights.items()}
        kinds = tuple((name, tensor.shape, tensor.dtype, tensor.is_cpu) for name, tensor in tensors.items())
        key = (structure, repr(constants), kinds, tuple((part, part.training) for _, part in parts))
        if key not in self._functions:
            names, weight_names = list(given), list(weights)

            def call(*flat: torch.Tensor) -> Any:
                arguments = pytree.tree_unflatten(list((constants | dict(zip(names, flat))).values()), structure)
                bound, state = inspect.BoundArguments(signature, arguments), dict(zip(weight_names, flat[len(names) :]))
                return torch.func.functional_call(module, state, bound.args, bound.kwargs, tie_weights=False)

            self._functions[key] = CompiledFunction(call, tensors, range(len(given), len(tensors)), self._options)
        return self._functions[key], list(tensors.values())
