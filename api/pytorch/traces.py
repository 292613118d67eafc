"""A Python function of tensors, captured and compiled for one set of shapes."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import torch

from glow.pytorch.capturing import Captured
from glow.pytorch.decompositions import keeping_composites
from glow.pytorch.failures import exporting
from glow.pytorch.functions import CompiledFunction
from glow.pytorch.graphs import CompiledGraph, compile_static
from glow.pytorch.stages import example_of
from glow.pytorch.tensors import dtype_of
from glow.pytorch.translation import translate
from glow.runtime.executable import Executable
from glow.support.errors import ModelError
from glow.support.interface import TensorInfo


class Trace:
    def __init__(self, captured: Captured, names: Sequence[str], inputs: int, options: Mapping[str, Any]) -> None:
        """`names` are those of the function's arguments. The first `inputs` of them vary, and the rest are weights."""
        self.captured, self._options = captured, options
        first = len(captured.constants)
        self._names = [*(f"constant.{i}" for i in range(first)), *names]
        self._weights = [i for i in range(len(self._names)) if not first <= i < first + inputs]
        self._graphs: dict[Hashable, CompiledGraph] = {}

    @property
    def outputs(self) -> list[TensorInfo]:
        infos: dict[str, TensorInfo] = {}
        for position, node in enumerate(self.captured.graph.graph.output_node().args[0]):
            name = f"{node.name}_{position}" if node.name in (*infos, *self._names) else node.name
            shape = tuple(size if isinstance(size, int) else None for size in example_of(node).shape)
            infos[name] = TensorInfo(name, dtype_of(example_of(node)), shape)
        return list(infos.values())

    def compiled(
        self, tensors: Sequence[torch.Tensor], overlaps: tuple[tuple[int, int, int], ...] = ()
    ) -> CompiledGraph:
        arguments = [*self.captured.constants, *tensors]
        key = overlaps, tuple(arguments[i].storage_offset() for i, _, _ in overlaps)
        if key not in self._graphs:
            self._graphs[key] = compile_static(self.captured.graph, arguments, self._weights, self._options, overlaps)
        return self._graphs[key]

    def __call__(self, tensors: Sequence[torch.Tensor]) -> Any:
        return self.captured.result(self.run(tensors))

    def run(self, tensors: Sequence[torch.Tensor]) -> Sequence[torch.Tensor]:
        """The tensors of the result, in a flat list."""
        arguments = [*self.captured.constants, *tensors]
        graph = self.compiled(tensors, self.compiled(tensors).overlaps(arguments))
        with torch.no_grad():
            return graph.call(*arguments)

    def frozen(self, tensors: Sequence[torch.Tensor]) -> Executable:
        """All of the function in one model, which needs no PyTorch."""
        compiled, outputs = self.compiled(tensors), self.outputs
        if compiled.written:
            changed = self._names[compiled.written[0]]
            raise ModelError(f"the module changes '{changed}' as it runs, so it cannot be saved; is it in eval mode?")
        examples = list(map(example_of, compiled.functional.graph.find_nodes(op="placeholder")))
        with exporting(), keeping_composites(), compiled.mode, compiled.mode.shape_env.ignore_fresh_unbacked_symbols():
            model = translate(compiled.functional, examples, self._names, [info.name for info in outputs])
        function = CompiledFunction(model, self._weights, self._options)
        return function.compiled([*self.captured.constants, *tensors], self._weights)
