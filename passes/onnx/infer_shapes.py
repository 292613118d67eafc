from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from glow.passes.base import FunctionPass
from glow.passes.onnx.propagation import propagate


@dataclass(frozen=True)
class InferShapes(FunctionPass):
    """Gives the results of onnx ops the shapes and element types that their operands imply.

    An op without a definition keeps its types, and so does a result that an op of another dialect uses.

        %0 = "onnx.MatMul"(%a, %b) : (tensor<?x3xf32>, tensor<3x4xf32>) -> tensor<*xf32>
    becomes
        %0 = "onnx.MatMul"(%a, %b) : (tensor<?x3xf32>, tensor<3x4xf32>) -> tensor<?x4xf32>
    """

    name = "infer-shapes"

    def run(self, function: FuncOp) -> None:
        propagate(function)
