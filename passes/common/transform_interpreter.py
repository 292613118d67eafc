from dataclasses import dataclass
from functools import partial

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.dialects.attributes import get
from glow.dialects.rewriting import ops_in
from glow.passes.manager.pipeline_parser import parse_pipeline
from glow.passes.manager.plugins import PROGRAM_PASS, xdsl_passes
from glow.passes.manager.registry import PASSES
from glow.passes.manager.runner import PassManager, passes_in
from glow.support.errors import IRError, PipelineError, suggestion
from glow.transforms.base import Refused, require
from glow.transforms.scripts.interpreter import Interpreter
from glow.transforms.scripts.kernel_scripts import SEQUENCE


@dataclass(frozen=True)
class TransformInterpreter(ModulePass):
    """Runs the transform script that the module holds, on the module, as upstream's pass does.

    The script stays, and the passes that compile the module drop it. An illegal transformation is an error at its line.
    A script may apply any pass that starts no program.

        transform.named_sequence @__transform_main(%root) { ... transform.structured.tile_using_for %matmul ... }
        %0 = linalg.matmul ...
    becomes
        %0 = scf.for ... { linalg.matmul ... }
    """

    name = "transform-interpreter"

    entry_point: str = "__transform_main"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        sequences = {get(inner, "sym_name"): inner for inner in ops_in(op) if inner.name == SEQUENCE}
        if self.entry_point not in sequences:
            raise IRError(f"the module has no {SEQUENCE} @{self.entry_point}{suggestion(self.entry_point, sequences)}")
        Interpreter(run_pass=partial(_run_pass, ctx)).run(sequences[self.entry_point].regions[0].block, [[op]])


def _run_pass(context: Context, text: str, target: Operation) -> None:
    try:
        steps = parse_pipeline(text, {**xdsl_passes(), **PASSES}, target.name)
    except PipelineError as error:
        raise Refused(str(error).splitlines()[0]) from None
    for step in passes_in(steps):
        require(step.name != PROGRAM_PASS, f"a script may not apply the pass {PROGRAM_PASS}, which starts a program")
        require(step.name != TransformInterpreter.name, "a script may not start the interpreter again")
    PassManager(context, verify_each=False).run(steps, target)  # type: ignore[arg-type]
