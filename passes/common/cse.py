from collections import ChainMap
from collections.abc import Hashable
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.traits import IsolatedFromAbove

from glow.dialects.rewriting import fingerprint, is_pure, replace
from glow.passes.base import OperationPass


@dataclass(frozen=True)
class CommonSubexpressionElimination(OperationPass):
    """Replaces an op by an earlier one that computes the same.

    Ops that touch memory or draw random numbers are never merged, and nor is `tensor.empty`.

        %0 = "onnx.Relu"(%x)
        %1 = "onnx.Relu"(%x)
        %2 = "onnx.Add"(%0, %1)
    becomes
        %0 = "onnx.Relu"(%x)
        %2 = "onnx.Add"(%0, %0)
    """

    name = "cse"

    def run(self, root: Operation) -> None:
        _eliminate(root, ChainMap())


_UNIQUE = ("tensor.empty", "onnx.Random", "onnx.Bernoulli", "onnx.Multinomial", "onnx.Dropout", "onnx.Custom")


def _eliminate(parent: Operation, outer: ChainMap[Hashable, Operation]) -> None:
    for block in (block for region in parent.regions for block in region.blocks):
        known: ChainMap[Hashable, Operation] = ChainMap() if parent.has_trait(IsolatedFromAbove) else outer.new_child()
        for op in list(block.ops):
            # The body of a structured op stays self-contained, as fusion expects.
            _eliminate(op, ChainMap() if op.name.startswith("linalg.") else known)
            if op.results and is_pure(op) and not any(inner.name.startswith(_UNIQUE) for inner in op.walk()):
                first = known.setdefault(fingerprint(op), op)
                if first is not op:
                    replace(op, first.results)
