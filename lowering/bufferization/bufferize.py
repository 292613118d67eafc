from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.lowering.bufferization.bufferizer import bufferize


@dataclass(frozen=True)
class Bufferize(ModulePass):
    """Turns tensors into memrefs. Every result gets a new buffer, and slices and reshapes become views.

    Constants become globals. A static result becomes an argument marked `glow.output`, and a dynamic one is returned.
    A function without tensors stays as it is.

        func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> { %0 = linalg.generic ins(%x) ...; return %0 }
    becomes
        func.func @f(%x: memref<4xf32>, %out: memref<4xf32> {glow.output = 0}) {
          %0 = memref.alloc(); linalg.generic ins(%x) outs(%0) ...; memref.copy %0, %out }
    """

    name = "bufferize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        bufferize(op)
