from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.lowering.onnx_to_linalg.conversion import convert_module


@dataclass(frozen=True)
class ConvertOnnxToLinalg(ModulePass):
    """Replaces each onnx op by what its definition emits. Ops of other dialects stay.

    If any operator has no definition, it names them all and changes nothing.

        %0 = "onnx.Exp"(%x)
    becomes
        %0 = linalg.generic ins(%x) outs(%empty) { math.exp }
    """

    name = "convert-onnx-to-linalg"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        convert_module(op)
