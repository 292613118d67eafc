"""Which script each function runs: the user's, or one that a strategy writes."""

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from glow.analysis.nests import Nest
from glow.backends.cpu.schedules.strategies import packing_for, write_strategy
from glow.dialects.attributes import get
from glow.dialects.gpu_schedule import GPU_ATTRIBUTE
from glow.dialects.module import functions, is_kernel, machine_of
from glow.dialects.schedule import Schedule, schedule_of
from glow.support.errors import PipelineError
from glow.targets.machine import Machine
from glow.transforms.scripts.building import LABEL_ATTRIBUTE, Script, label_ops, nests_in
from glow.transforms.scripts.kernel_scripts import add_scripts, add_sequence, new_holder, scripts_by_kernel

__all__ = ["Strategy"]


@dataclass(frozen=True)
class Strategy(ModulePass):
    """A pass that writes the scripts of the kernels that it takes, for the CPU. It belongs before `pack-weights`.

    A subclass has a `name` and overrides some of the methods, which by default do what Glow does. The scripts go into
    the IR, as those of `--schedules` do, and a kernel that has one already keeps it.

    >>> class TwoRows(Strategy):
    ...     name = "two-rows"
    ...     def takes(self, nest):
    ...         return nest.root.is_contraction
    ...     def write(self, script, nest, schedule, machine):
    ...         super().write(script, nest, dataclasses.replace(schedule, rows=2), machine)
    """

    def takes(self, nest: Nest) -> bool:
        """The other nests get Glow's own strategies."""
        return True

    def packing(self, nest: Nest, schedule: Schedule) -> Mapping[str, int] | None:
        """The attributes of `transform.glow.pack_weights`, or None to leave the weights as they are."""
        return packing_for(nest.root, schedule)

    def write(self, script: Script, nest: Nest, schedule: Schedule, machine: Machine) -> None:
        """Appends the steps for one nest. `schedule` has the numbers that `choose-schedules` picked for it."""
        write_strategy(script, nest, schedule, machine)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if GPU_ATTRIBUTE in op.attributes:
            raise PipelineError(f"the strategy {self.name} is for a CPU, and the module is for a GPU")
        written, given = new_holder(), scripts_by_kernel(op)
        for kernel in filter(is_kernel, functions(op)):
            if kernel not in given and any(self.takes(nest) for nest, _ in scheduled_nests(kernel)):
                add_sequence(written, kernel.sym_name.data, default_script(kernel, machine_of(op), self).block)
        if written.body.block.first_op is not None:
            add_scripts(op, written)


_OWN = Strategy()


def scheduled_nests(function: FuncOp) -> list[tuple[Nest, Schedule]]:
    """Their ops get labels."""
    nests = nests_in(function)
    found = [(nest, schedule) for nest in nests if (schedule := schedule_of(nest.root)) and 0 not in nest.root.extents]
    label_ops([nest for nest, _ in found])
    return found


def default_script(function: FuncOp, machine: Machine, strategy: Strategy = _OWN) -> Script:
    script = Script()
    nests = [
        (nest, schedule, strategy if strategy.takes(nest) else _OWN) for nest, schedule in scheduled_nests(function)
    ]
    for nest, schedule, writer in nests:
        if (numbers := writer.packing(nest, schedule)) is not None:
            script.op("glow.pack_weights", [script.match(get(nest.root.op, LABEL_ATTRIBUTE), script.root)], **numbers)
    for nest, schedule, writer in nests:
        writer.write(script, nest, schedule, machine)
    script.canonicalize()
    return script
