from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.analysis.nests import Nest
from glow.dialects.module import machine_of
from glow.dialects.rewriting import erase_dead_ops, ops_in
from glow.dialects.schedule import schedule_of
from glow.dialects.structured import Structured
from glow.lowering.linalg_to_loops.loops import require_buffers
from glow.lowering.linalg_to_vector.tasks import lower_nest


@dataclass(frozen=True)
class ApplySchedules(ModulePass):
    """Turns each structured op that has a `glow.schedule` into parallel loops over tiles of vectors.

    Its init and epilogue run inside each tile. An op without a schedule stays, and an illegal schedule is an error.

        linalg.generic ...matmul... attrs = {glow.schedule = {column_loop = 1, columns = 64, rows = 6, ...}}
    becomes
        scf.parallel ... { scf.for ... {
          %sums:6 = scf.for %k ... { vector.load; 6 x (memref.load; vector.broadcast; arith.mulf; arith.addf) }
          6 x vector.store } }
    """

    name = "apply-schedules"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for candidate in ops_in(op):
            root = Structured.of(candidate) if candidate.parent is not None else None
            if root is not None and (schedule := schedule_of(root)) is not None:
                require_buffers(root)
                lower_nest(Nest.around(root), schedule, machine_of(op))
        erase_dead_ops(op)
