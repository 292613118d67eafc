from dataclasses import dataclass

from xdsl.ir import Operation

from glow.passes.base import OperationPass
from glow.transforms.sharing import eliminate_common_subexpressions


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
        eliminate_common_subexpressions(root)
