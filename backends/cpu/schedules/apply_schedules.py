from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from glow.analysis.transfers import WRITE
from glow.backends.cpu.schedules.scripts import scheduled_nests
from glow.backends.cpu.schedules.strategies import write_strategy
from glow.dialects.module import functions, machine_of
from glow.dialects.remarks import remark
from glow.dialects.rewriting import ops_in, replace
from glow.targets.machine import Machine
from glow.transforms.hoisting import hoist_subsets
from glow.transforms.scripts.building import LABEL_ATTRIBUTE, Script
from glow.transforms.scripts.interpreter import Interpreter, ScriptError
from glow.transforms.scripts.kernel_scripts import scripts_by_kernel, scripts_of
from glow.transforms.simplification import simplify
from glow.transforms.weight_packing import PACK_WEIGHTS


@dataclass(frozen=True)
class ApplySchedules(ModulePass):
    """Runs the transform script of each kernel: the user's, or the one that a strategy makes of each `glow.schedule`.

    A strategy tiles an op with its init and its epilogue, shares the tiles among threads, and vectorises them. An op
    that has no schedule stays, and an illegal schedule or script is an error. It takes tensors and memrefs.

        linalg.generic ...matmul... attrs = {glow.schedule = {column_loop = 1, columns = 64, rows = 6, ...}}
    becomes
        scf.forall ... { scf.for ... {
          %sums = scf.for %k ... { 2 x vector.transfer_read; vector.contract ... into vector<6x64xf32> }
          vector.transfer_write %sums } }
    """

    name = "apply-schedules"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        scripts = scripts_by_kernel(op)
        for function in functions(op):
            if function in scripts:
                # `pack-weights` has done the packing, since that concerns the callers too.
                Interpreter(skipped=[PACK_WEIGHTS]).run(scripts[function].regions[0].block, [[function]])
            else:
                _apply_strategies(function, machine_of(op))
            ops = ops_in(function)
            for inner in ops:
                inner.attributes.pop(LABEL_ATTRIBUTE, None)
            if any(inner.name == WRITE for inner in ops):
                simplify(function)
        if (holder := scripts_of(op)) is not None:
            replace(holder)


def _apply_strategies(function: FuncOp, machine: Machine) -> None:
    """Each nest runs its part of the script apart, so that one which fails leaves the others as they would be."""
    ops = ops_in(function)
    has_work = any(op.name.startswith("linalg.") or op.name == "memref.copy" for op in ops)
    nests = scheduled_nests(function) if has_work else []
    steps = [*(nest.root.op for nest, _ in nests), *(op for op in ops if op.name == WRITE and op.results)]
    enclosing = dict.fromkeys(step.parent_op() for step in steps)
    scripts = [Script() for _ in nests]
    for script, (nest, schedule) in zip(scripts, nests):
        write_strategy(script, nest, schedule, machine)
    for script, (nest, _) in zip(scripts, nests):
        try:
            Interpreter().run(script.block, [nest.ops])
        except ScriptError as error:
            remark(function, f"is not fully scheduled: {str(error).splitlines()[0]}")
    # A step of someone else's tiling has left vectors that this loop can carry.
    for loop in enclosing:
        if loop is not None and loop.name == "scf.for" and function.is_ancestor(loop):
            simplify(loop)
            hoist_subsets(loop)
