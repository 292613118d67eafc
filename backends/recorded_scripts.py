"""Takes down the script that each kernel runs, as a file of schedules that can be edited and given back."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.backends.cpu.schedules import scripts as cpu_scripts
from glow.backends.gpu.schedules import scripts as gpu_scripts
from glow.dialects.gpu_schedule import GPU_ATTRIBUTE, gpu_of
from glow.dialects.module import functions, is_kernel, machine_of
from glow.passes.manager.runner import Instrumentation
from glow.support.errors import PipelineError
from glow.transforms.scripts.building import Script
from glow.transforms.scripts.kernel_scripts import (
    SCRIPT_PASSES,
    add_sequence,
    included_by,
    new_holder,
    scripts_by_kernel,
)


def default_script(kernel: FuncOp, module: ModuleOp) -> Script:
    if GPU_ATTRIBUTE in module.attributes:
        return gpu_scripts.default_script(kernel, gpu_of(module))
    return cpu_scripts.default_script(kernel, machine_of(module))


def all_scripts(module: ModuleOp) -> ModuleOp:
    """A file of schedules with one for each kernel, which gives the same code as the module would get anyway."""
    holder, given = new_holder(), scripts_by_kernel(module)
    helpers = {helper: None for script in given.values() for helper in included_by(script)}
    holder.body.block.add_ops([helper.clone() for helper in helpers if helper not in given.values()])
    for kernel in filter(is_kernel, functions(module)):
        if kernel in given:
            holder.body.block.add_op(given[kernel].clone())
        else:
            add_sequence(holder, kernel.sym_name.data, default_script(kernel, module).block)
    return holder


class RecordScripts(Instrumentation):
    """Takes down the kernels' scripts just before they run."""

    _recorded: ModuleOp | None = None

    def before_pass(self, step: ModulePass, op: Operation) -> None:
        if step.name in SCRIPT_PASSES and self._recorded is None and isinstance(op, ModuleOp):
            self._recorded = all_scripts(op.clone())

    def scripts(self, module: ModuleOp) -> ModuleOp:
        """If they have not run, those that the module would get now."""
        recorded = self._recorded or all_scripts(module.clone())
        if recorded.body.block.first_op is None:
            raise PipelineError("there are no kernels to write schedules for; they are made by glow-to-linalg")
        return recorded
