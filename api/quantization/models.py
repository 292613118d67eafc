"""A float model, prepared once, of which the profiler and each attempt at quantizing take a copy."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from glow.dialects.locations import located
from glow.dialects.model_info import read_model_info
from glow.dialects.module import entry_function, interface_of, write_interface
from glow.dialects.rewriting import erase_dead_ops
from glow.passes.manager.plugins import load_plugins
from glow.passes.quantization.base import QuantizationPass
from glow.passes.quantization.errors import QuantizationError
from glow.passes.quantization.graph import Graph
from glow.quantization.samples import Data, Samples, samples_of
from glow.sources import Shapes, read_source
from glow.support.files import PathLike
from glow.support.garbage import collection_paused
from glow.support.interface import Interface

if TYPE_CHECKING:
    from glow.sources import Source


@dataclass(frozen=True)
class FloatModel:
    module: ModuleOp
    graph: Graph

    @classmethod
    def read(cls, source: Source, shapes: Shapes | None = None, plugins: Sequence[PathLike] = ()) -> Self:
        with collection_paused():
            module = read_source(load_plugins(plugins).new_context(), source, shapes)
            entry = entry_function(module)
            for op in entry.body.walk():
                if not op.name.startswith(("onnx.", "func.return")):
                    raise QuantizationError(located(op, "is not in the onnx dialect; only that stage can be quantized"))
            write_interface(module, interface_of(module))
            return cls(module, Graph.prepared(entry))

    @property
    def interface(self) -> Interface:
        return interface_of(self.module)

    @property
    def metadata(self) -> Mapping[str, str]:
        return read_model_info(self.module).metadata

    def samples(self, data: Data, is_reread: bool = False) -> Samples:
        return samples_of(data, self.interface, self.metadata, is_reread)

    def copy(self) -> tuple[ModuleOp, Graph]:
        values: dict[SSAValue, SSAValue] = {}
        module = self.module.clone(values)
        ops = dict(zip(self.module.walk(), module.walk()))
        nodes = {ops[op]: name for op, name in self.graph.nodes.items()}
        tensors = {values[value]: name for value, name in self.graph.tensors.items()}
        return module, replace(self.graph, function=entry_function(module), nodes=nodes, tensors=tensors)

    def quantized(self, step: QuantizationPass, kept: Collection[str] = ()) -> ModuleOp:
        """The nodes named in `kept` stay in float, as do those that the pass excludes."""
        with collection_paused():
            module, graph = self.copy()
            step.rewrite(graph, step.excluded(graph) | {op for op, name in graph.nodes.items() if name in kept})
            erase_dead_ops(module)
        return module
