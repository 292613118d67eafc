from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.dialects.module import machine_of
from glow.dialects.remarks import remark
from glow.dialects.rewriting import ops_in
from glow.dialects.schedule import FUSED_ATTRIBUTE, SCHEDULE_ATTRIBUTE
from glow.dialects.structured import Structured
from glow.passes.linalg.scheduling import choose_schedule


@dataclass(frozen=True)
class ChooseSchedules(ModulePass):
    """Gives each structured op a `glow.schedule` for the machine, which later passes obey.

    An op that has a schedule keeps it. An init, an epilogue and an op with several outputs get none.

        linalg.generic ...matmul...
    becomes
        linalg.generic ...matmul... attrs = {glow.schedule = {column_loop = 1, columns = 64, rows = 6, ...}}
    """

    name = "choose-schedules"

    cpu: str = ""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        machine = machine_of(op, self.cpu)
        for structured in map(Structured.of, ops_in(op)):
            if structured is None or {SCHEDULE_ATTRIBUTE, FUSED_ATTRIBUTE} & structured.op.attributes.keys():
                continue
            if not structured.is_regular:
                remark(structured.op, "not vectorised: that needs one output, indexed by the loops, and a plain body")
            elif 0 not in structured.extents:
                choose_schedule(structured, machine).attach(structured.op)
