from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from glow.analysis.aliasing import accesses_of
from glow.dialects.remarks import remark
from glow.passes.base import FunctionPass
from glow.passes.vector.plan_memory import local_buffers


@dataclass(frozen=True)
class BufferDeallocationPipeline(FunctionPass):
    """Frees each buffer that a function allocates, after its last use.

    A buffer stays if it is freed already, or is returned, yielded or used in another block. Bufferization itself frees
    those that it passes through loops and branches.

        %0 = memref.alloc(); ...; memref.copy %0, %out; ...
    becomes
        %0 = memref.alloc(); ...; memref.copy %0, %out; memref.dealloc %0; ...
    """

    name = "buffer-deallocation-pipeline"

    def run(self, function: FuncOp) -> None:
        for buffer in list(local_buffers(function)):
            buffer.settle_deallocation(is_planned=False)
        for op in function.walk():
            if op.name == "memref.alloc":
                users = {use.operation.name for use in accesses_of(op.results[0])}
                if users.isdisjoint(("memref.dealloc", "func.return")):
                    remark(op, "is not freed here: it leaves its block")
