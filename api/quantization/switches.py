"""A model that computes each layer both in float and quantized, with an input that chooses between the two.

It is compiled once, and then shows what any set of layers does to the results.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from xdsl.ir import Operation

from glow.dialects.module import interface_of, write_interface
from glow.dialects.rewriting import erase_dead_ops, update_signature
from glow.dialects.types import I1, tensor_type
from glow.passes.onnx.graph_edits import constant, node
from glow.passes.quantization.base import QuantizationPass
from glow.passes.quantization.graph import Graph, is_float_tensor
from glow.passes.quantization.layers import layers_of
from glow.quantization.models import FloatModel
from glow.quantization.profiling import compiled, run
from glow.quantization.samples import Sample
from glow.runtime.executable import Executable
from glow.support.interface import TensorInfo

SWITCHES = "glow/is_quantized"


@dataclass(frozen=True)
class SwitchedModel:
    executable: Executable
    layers: list[str]

    @classmethod
    def of(cls, model: FloatModel, step: QuantizationPass) -> Self:
        module, graph = model.copy()
        excluded = step.excluded(graph)
        ops = list(dict.fromkeys(layer.op for layer in layers_of(graph, excluded)))
        names, interface = [graph.nodes[op] for op in ops], interface_of(module)
        graph.block.insert_arg(tensor_type((len(ops),), I1), len(graph.block.args))
        graph.function.properties.pop("arg_attrs", None)
        update_signature(graph.function)
        switches = TensorInfo(SWITCHES, np.dtype(bool), (len(ops),))
        write_interface(module, replace(interface, inputs=(*interface.inputs, switches)))
        step.rewrite(graph, excluded | {_add_float_twin(graph, op, number) for number, op in enumerate(ops)})
        erase_dead_ops(module)
        return cls(compiled(module), names)

    def run(self, sample: Sample, quantized: Collection[str]) -> list[Any]:
        switches = np.array([name in quantized for name in self.layers], bool)
        return run(self.executable, replace(sample, feed={**sample.feed, SWITCHES: switches}))


def _add_float_twin(graph: Graph, op: Operation, number: int) -> Operation:
    twin, following = op.clone(), op.next_op
    assert op.parent is not None and following is not None
    op.parent.insert_op_before(twin, op)
    index = constant(op, np.array(number, np.int64))
    switch = node(op, "Gather", [graph.block.args[-1], index], [tensor_type((), I1)]).results[0]
    for result, exact in zip(op.results, twin.results):
        if is_float_tensor(result):
            uses = list(result.uses)
            chosen = node(following, "Where", [switch, result, exact], [result.type]).results[0]
            for use in uses:
                use.operation.operands[use.index] = chosen
            if result in graph.tensors:
                graph.tensors[chosen] = graph.tensors.pop(result)
    return twin
