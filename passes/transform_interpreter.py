"""xDSL's `transform-interpreter`, under which the IR names the passes that run."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.interpreter import Interpreter
from xdsl.interpreters.printf import PrintfFunctions
from xdsl.interpreters.transform import OperationHandle, TransformFunctions
from xdsl.passes import ModulePass
from xdsl.transforms import transform_interpreter

from glow.passes.manager.plugins import PROGRAM_PASS, xdsl_passes
from glow.support.errors import IRError


@dataclass(frozen=True)
class TransformInterpreter(transform_interpreter.TransformInterpreterPass):
    """Runs the transform script that the module holds. It may apply any of xDSL's passes that starts no program."""

    name = "transform-interpreter"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        script = self.find_transform_entry_point(op, self.entry_point)
        interpreter = Interpreter(op)
        interpreter.register_implementations(TransformFunctions(ctx, {**xdsl_passes(), PROGRAM_PASS: _refuse}))
        interpreter.register_implementations(PrintfFunctions())
        interpreter.call_op(script, (OperationHandle(op),))


def _refuse() -> type[ModulePass]:
    raise IRError(f"a transform script may not apply the pass {PROGRAM_PASS}, which starts a program")
