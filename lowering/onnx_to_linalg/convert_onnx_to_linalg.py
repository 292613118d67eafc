from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.dialects.pieces import pieces_of
from glow.lowering.onnx_to_linalg.kept_ops import kept_whole
from glow.operators.conversion import convert_module
from glow.support.errors import PipelineError


@dataclass(frozen=True)
class ConvertOnnxToLinalg(ModulePass):
    """Replaces each onnx op by what its definition emits. It does the same for a plugin's op that has one.

    If any operator has no definition, it names them all and changes nothing. The operators in `keep` stay whole, with
    their types, for a backend that has its own way to run them. That does not reach into subgraphs.

        %0 = "onnx.Exp"(%x)
    becomes
        %0 = linalg.generic ins(%x) outs(%empty) { math.exp }
    """

    name = "convert-onnx-to-linalg"

    keep: tuple[str, ...] = ()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if pieces_of(op):
            raise PipelineError(
                "the module is partitioned: nest the passes for its pieces in another builtin.module(...)"
            )
        with kept_whole(op, self.keep):
            convert_module(op)
