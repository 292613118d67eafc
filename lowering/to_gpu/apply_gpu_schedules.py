from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.dialects.module import functions
from glow.lowering.to_gpu.launches import Launcher


@dataclass(frozen=True)
class ApplyGpuSchedules(ModulePass):
    """Turns each structured op on memrefs, with its init and its epilogue, into a `gpu.func` and a launch of it.

    It obeys the op's `glow.gpu_schedule`; without one, each point gets a thread. A function that `fuse-rows` made is
    one kernel. With `merge`, neighbours that are independent, such as the border of a pad and its inside, share a
    launch. An illegal schedule is an error, and so is an op that no kernel can hold.

        linalg.generic ...relu... ins(%x : memref<1000xf32>) outs(%y : memref<1000xf32>)
    becomes
        gpu.launch_func @kernels::@f blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%x, %y)
        ...
        gpu.module @kernels { gpu.func @f(%x, %y) kernel { gpu.thread_id x ... scf.if ... memref.store ... } }
    """

    name = "apply-gpu-schedules"

    merge: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        launcher = Launcher(op)
        for function in functions(op):
            launcher.convert(function, self.merge)
