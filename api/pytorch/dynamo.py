"""The backend of `torch.compile(module, backend="glow")`, for inference."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import torch

import glow
from glow.pytorch.functions import CompiledFunction
from glow.support.errors import InputError, IRError, ModelError, PipelineError, UnsupportedError, suggestion

STRICT = "strict"
"""The option that makes an error of a graph that Glow cannot compile. Otherwise PyTorch runs it, with a warning."""


def backend(
    graph: torch.fx.GraphModule,
    example_inputs: Sequence[Any],
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """`options` are `STRICT` and the keywords of `glow.compile`. A `mode` means nothing here."""
    known = [STRICT, *list(inspect.signature(glow.compile).parameters)[2:-1]]
    for name in options or ():
        if name not in known:
            raise PipelineError(f"Glow has no option '{name}'{suggestion(name, known)}")
    return _Graph(graph, example_inputs, {"threads": torch.get_num_threads(), **(options or {})}).call


def _symbolic(node: torch.fx.Node) -> Any:
    return node.meta.get("example_value")


class _Graph:
    """One graph between two breaks. It is compiled at its first call, since PyTorch cannot export while it traces."""

    def __init__(self, graph: torch.fx.GraphModule, examples: Sequence[Any], options: dict[str, Any]) -> None:
        self.graph, self.is_strict, self.options = graph, options.pop(STRICT, False), options
        nodes = [node for node in graph.graph.nodes if node.op == "placeholder"]
        self.tensors = [i for i, example in enumerate(examples) if isinstance(example, torch.Tensor)]
        self.names = [nodes[i].name for i in self.tensors]
        self.weights = [place for place, i in enumerate(self.tensors) if _is_weight(nodes[i], examples[i])]
        shapes = [getattr(_symbolic(nodes[i]), "shape", ()) for i in self.tensors]
        self.open_axes = [[axis for axis, size in enumerate(x) if not str(size).isdecimal()] for x in shapes]
        axes = {str(shapes[place][axis]): (place, axis) for place, x in enumerate(self.open_axes) for axis in x}
        others = {i: str(_symbolic(node)) for i, node in enumerate(nodes) if i not in self.tensors}
        self.sizes = {i: axes[symbol] for i, symbol in others.items() if symbol in axes}
        """The arguments that only repeat the size of a tensor's axis."""
        self.constants = [i for i in others if i not in self.sizes]
        results = [x for node in graph.graph.nodes if node.op == "output" for x in node.all_input_nodes]
        self.needs_gradient = any(getattr(_symbolic(node), "requires_grad", False) for node in results)
        self.functions: dict[Hashable, CompiledFunction | None] = {}

    def call(self, *arguments: Any) -> Any:
        tensors, key = [arguments[i] for i in self.tensors], tuple(arguments[i] for i in self.constants)
        if key not in self.functions:
            self.functions[key] = self._compiled(arguments, tensors)
        if (function := self.functions[key]) is None:
            return self.graph(*arguments)
        if self.needs_gradient and torch.is_grad_enabled():
            outputs = _WithoutGradient.apply(function, *tensors)  # type: ignore[no-untyped-call]
            return function.exported.result(outputs)
        return function(tensors)

    def _compiled(self, arguments: Sequence[Any], tensors: Sequence[torch.Tensor]) -> CompiledFunction | None:
        constants = {i: arguments[i] for i in self.constants}

        def function(*flat: torch.Tensor) -> Any:
            sizes = {i: flat[place].shape[axis] for i, (place, axis) in self.sizes.items()}
            return self.graph(
                *(value for _, value in sorted((constants | sizes | dict(zip(self.tensors, flat))).items()))
            )

        try:
            examples = dict(zip(self.names, tensors))
            compiled = CompiledFunction(function, examples, self.weights, self.options, self.open_axes)
            compiled.current(tensors)
            return compiled
        except (UnsupportedError, InputError, ModelError, IRError) as error:
            if self.is_strict:
                raise
            warnings.warn(f"a graph runs in PyTorch, and not in Glow: {error}", stacklevel=2)
            return None


def _is_weight(node: torch.fx.Node, example: torch.Tensor) -> bool:
    """Dynamo marks a module's buffers as static."""
    return isinstance(example, torch.nn.Parameter) or "_dynamo_static_input_type" in node.meta.get("tensor_dict", {})


class _WithoutGradient(torch.autograd.Function):
    """Results that are merely detached would let training go on, and silently leave these weights out."""

    @staticmethod
    def forward(context: Any, function: CompiledFunction, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(function.run(tensors))

    @staticmethod
    def backward(context: Any, *gradients: Any) -> Any:
        raise UnsupportedError("Glow compiles for inference only, so nothing that it computed has a gradient")
