"""Which script each function runs: the user's, or one that the strategies write."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.analysis.nests import Nest
from glow.backends.cpu.schedules.strategies import packing_for, write_strategy
from glow.dialects.attributes import get
from glow.dialects.module import functions, is_kernel, machine_of
from glow.dialects.schedule import Schedule, schedule_of
from glow.passes.manager.runner import Instrumentation
from glow.support.errors import PipelineError
from glow.targets.machine import Machine
from glow.transforms.scripts.building import LABEL_ATTRIBUTE, Script, label_ops, nests_in
from glow.transforms.scripts.kernel_scripts import add_sequence, included_by, new_holder, scripts_by_kernel


def scheduled_nests(function: FuncOp) -> list[tuple[Nest, Schedule]]:
    """Their ops get labels."""
    nests = nests_in(function)
    found = [(nest, schedule) for nest in nests if (schedule := schedule_of(nest.root)) and 0 not in nest.root.extents]
    label_ops([nest for nest, _ in found])
    return found


def default_script(function: FuncOp, machine: Machine) -> Script:
    script, nests = Script(), scheduled_nests(function)
    for nest, schedule in nests:
        if (numbers := packing_for(nest.root, schedule)) is not None:
            script.op("glow.pack_weights", [script.match(get(nest.root.op, LABEL_ATTRIBUTE), script.root)], **numbers)
    for nest, schedule in nests:
        write_strategy(script, nest, schedule, machine)
    script.canonicalize()
    return script


def all_scripts(module: ModuleOp) -> ModuleOp:
    """A file of schedules with one for each kernel, which gives the same code as the module would get anyway."""
    holder, given = new_holder(), scripts_by_kernel(module)
    helpers = {helper: None for script in given.values() for helper in included_by(script)}
    holder.body.block.add_ops([helper.clone() for helper in helpers if helper not in given.values()])
    for kernel in filter(is_kernel, functions(module)):
        if kernel in given:
            holder.body.block.add_op(given[kernel].clone())
        else:
            add_sequence(holder, kernel.sym_name.data, default_script(kernel, machine_of(module)).block)
    return holder


class RecordScripts(Instrumentation):
    """Takes down the kernels' scripts just before they run."""

    _recorded: ModuleOp | None = None

    def before_pass(self, step: ModulePass, op: Operation) -> None:
        if step.name == "apply-schedules" and self._recorded is None and isinstance(op, ModuleOp):
            self._recorded = all_scripts(op.clone())

    def scripts(self, module: ModuleOp) -> ModuleOp:
        """If they have not run, those that the module would get now."""
        recorded = self._recorded or all_scripts(module.clone())
        if recorded.body.block.first_op is None:
            raise PipelineError("there are no kernels to write schedules for; they are made by glow-to-linalg")
        return recorded
