"""The reference backend. Its code is the text of the linalg stage, which numpy evaluates."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from glow.targets.backend import Backend, Bundle, Program

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


@dataclass(frozen=True)
class InterpreterBackend(Backend):
    name = "interpreter"
    dynamic_shapes = is_complete = True

    def pipeline(self, opt_level: int) -> str:
        # A reference is the more use, the less it shares with the optimised code.
        return "glow-to-linalg{opt-level=0}"

    def emit(self, module: ModuleOp) -> Bundle:
        from glow.backends.interpreter.program import bundle_of

        return bundle_of(module, self.spec)

    def load(self, bundle: Bundle, threads: int) -> Program:
        from glow.backends.interpreter.program import InterpretedProgram

        return InterpretedProgram(bundle)
