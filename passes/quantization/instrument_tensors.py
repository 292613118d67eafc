from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.dialects.attributes import to_attribute
from glow.dialects.module import entry_function, interface_of, write_interface
from glow.dialects.rewriting import erase_dead_ops, returns_of, update_signature
from glow.dialects.types import dtype_of, element_type, sizes
from glow.passes.quantization.graph import Graph
from glow.passes.quantization.placement import observed_tensors
from glow.support.interface import Interface, TensorInfo

PREFIX = "profile/"
"""Of the names of the new results, which must differ from those of the inputs."""


@dataclass(frozen=True)
class InstrumentTensors(ModulePass):
    """Makes a model return each tensor whose range `quantize-static` may need, in place of its own results.

    `model-profiler` compiles and runs that model. Tensors that are never quantized, such as a convolution's result
    before its Relu, are not returned.

        %0 = "onnx.Conv"(%x, %w)
        %1 = "onnx.Relu"(%0)
        %2 = "onnx.Softmax"(%1)
        return %2
    becomes
        ...
        return %x, %1
    """

    name = "instrument-tensors"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        instrument(op, Graph.prepared(entry_function(op)))


def instrument(module: ModuleOp, graph: Graph) -> list[str]:
    """Gives the names of the tensors that are now returned. If there are none, the module keeps its results."""
    observed = observed_tensors(graph)
    if observed:
        infos = [
            TensorInfo(PREFIX + name, dtype_of(element_type(x.type)), sizes(x.type)) for name, x in observed.items()
        ]
        write_interface(module, Interface(interface_of(module).inputs, tuple(infos)))
        next(returns_of(graph.function)).operands = list(observed.values())
        graph.function.properties["res_attrs"] = to_attribute({"onnx.name": info.name} for info in infos)
        update_signature(graph.function)
        erase_dead_ops(graph.function)
    return list(observed)
