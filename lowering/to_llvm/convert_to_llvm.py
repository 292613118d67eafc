from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.lowering.to_llvm.module import convert_to_llvm


@dataclass(frozen=True)
class ConvertToLlvm(ModulePass):
    """Lowers func, scf, cf, memref, vector, arith and math to the llvm dialect, and adds the entry point `glow_run`.

    Parallel loops become tasks for the thread pool, globals become offsets from the host's pointers, and a failed
    `cf.assert` returns. Tensors and linalg are refused. A module that is all llvm stays as it is.

        %0 = memref.load %x[%i] : memref<8xf32>
    becomes
        %p = llvm.getelementptr %x[%i] : (!llvm.ptr, i64) -> !llvm.ptr, f32
        %0 = llvm.load %p : !llvm.ptr -> f32
    """

    name = "convert-to-llvm"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        convert_to_llvm(op)
