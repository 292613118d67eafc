"""What the passes that quantize have in common."""

from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from glow.dialects.rewriting import erase_dead_ops
from glow.passes.base import FunctionPass
from glow.passes.quantization.graph import Graph


@dataclass(frozen=True)
class QuantizationPass(FunctionPass):
    exclude: tuple[str, ...] = ()
    """The names of nodes that stay in float."""
    exclude_kinds: tuple[str, ...] = ()
    """Operators that stay in float."""

    @abstractmethod
    def rewrite(self, graph: Graph, excluded: Collection[Operation]) -> None: ...

    def excluded(self, graph: Graph) -> set[Operation]:
        return graph.matching(self.exclude, self.exclude_kinds)

    def run(self, function: FuncOp) -> None:
        graph = Graph.prepared(function)
        self.rewrite(graph, self.excluded(graph))
        erase_dead_ops(function)
