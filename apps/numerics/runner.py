"""Runs a module of any stage in the way that suits it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from glow.apps.numerics.instrumented import InstrumentedCompiler, with_fixed_seed
from glow.apps.numerics.interpretation import Interpretation, KnownResults, Suspicion
from glow.apps.numerics.isolation import run_apart
from glow.apps.numerics.sanitizer import SanitizerError, run_sanitized
from glow.building import compile_plainly
from glow.dialects.pieces import pieces_of
from glow.dialects.remarks import listening
from glow.operators.meanings import needs_interpreter
from glow.runtime.executable import Executable
from glow.runtime.feeds import named_arrays
from glow.support.arrays import Array
from glow.support.errors import RunError, UnsupportedError
from glow.support.interface import Interface
from glow.targets.bundle import Bundle

Feeder = Callable[[Interface], dict[str, Any]]
"""Gives the inputs."""


class Runner:
    """IR on tensors is interpreted. Any other is compiled with the sanitizer, and so is what the interpreter doubts."""

    def __init__(self, context: Context, may_write_inputs: bool) -> None:
        self._context, self._may_write_inputs = context, may_write_inputs
        self.compiler, self._known = InstrumentedCompiler(context), KnownResults()
        self.seconds: float | None = None
        """After which compiled code is stopped."""
        self.was_compiled = self.was_suspect = False
        """Of the last module."""
        self._last: tuple[Bundle, dict[str, Array]] | None = None

    def run(self, module: ModuleOp, feeder: Feeder) -> dict[str, Array]:
        self.was_compiled = self.was_suspect = False
        with listening(lambda _: None):
            if pieces_of(module):
                return self._run_pieces(module, feeder)
            try:
                interpretation = Interpretation(module)
                return interpretation.run(feeder(interpretation.interface), self._known)
            except UnsupportedError:
                return self.run_compiled(module, feeder)
            except (Suspicion, RunError):
                self.was_suspect = True
                if needs_interpreter(module):
                    raise
                return self.run_compiled(module, feeder)

    def run_compiled(self, module: ModuleOp, feeder: Feeder) -> dict[str, Array]:
        bundle, self.was_compiled = self.compiler.compile(module), True
        if self._last is None or self._last[0] is not bundle:
            run = partial(run_sanitized, inputs=feeder(bundle.interface), may_write_inputs=self._may_write_inputs)
            try:
                self._last = bundle, run(bundle, seconds=self.seconds)
            except SanitizerError:
                # The sites of kept code may name ops that are no longer there, so a new compiler has the last word.
                exact = InstrumentedCompiler(self._context, is_exact=True).compile(module)
                self._last = bundle, run(exact, seconds=self.seconds)
        return self._last[1]

    def _run_pieces(self, module: ModuleOp, feeder: Feeder) -> dict[str, Array]:
        """Each goes to its own backend, where the sanitizer cannot follow."""
        bundle = with_fixed_seed(compile_plainly(self._context, module))
        inputs = feeder(bundle.interface)
        return named_arrays(bundle.interface.outputs, run_apart(lambda _: Executable(bundle).run(inputs), self.seconds))
