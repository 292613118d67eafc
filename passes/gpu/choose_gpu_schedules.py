from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.analysis.nests import Nest
from glow.dialects.gpu_schedule import GPU_SCHEDULE_ATTRIBUTE, gpu_of
from glow.dialects.rewriting import ops_in
from glow.dialects.structured import Structured
from glow.lowering.to_gpu.requirements import obstacle
from glow.passes.gpu.scheduling import schedule_for


@dataclass(frozen=True)
class ChooseGpuSchedules(ModulePass):
    """Gives each structured op a `glow.gpu_schedule`, for the module's GPU.

    Matmuls and convolutions get tiles, long reductions get rows that threads share, and the rest a thread for each few
    points. An op that has one keeps it. An init or an epilogue gets none, since it runs with its root.

        linalg.generic ...matmul...
    becomes
        linalg.generic ...matmul... attrs = {glow.gpu_schedule = {kind = "tiles", rows = 64, columns = 64, ...}}
    """

    name = "choose-gpu-schedules"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        gpu = gpu_of(op)
        for found in filter(None, map(Structured.of, ops_in(op))):
            is_decided = GPU_SCHEDULE_ATTRIBUTE in found.op.attributes or Nest.holding(found).root.op is not found.op
            if not is_decided and obstacle(found.op, gpu) is None:
                schedule_for(found, gpu).attach(found.op)
