"""Finds the first pass that changes what a module computes or how safely, by running the module after every pass."""

import time
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.apps.numerics.comparison import TOLERANCE, Reference
from glow.apps.numerics.instrumented import is_lowering
from glow.apps.numerics.runner import Feeder, Runner
from glow.apps.numerics.sanitizer import SanitizerError
from glow.dialects.module import find_entry
from glow.dialects.rewriting import fingerprint
from glow.dialects.types import is_memref
from glow.passes.manager.runner import Instrumentation
from glow.runtime.feeds import random_inputs, typed_inputs
from glow.support.arrays import Array
from glow.support.errors import GlowError, NumericsError, RunError
from glow.support.interface import Interface

SEEDED_INPUTS = ((3, 4), (3, 2), (1, 2))
"""The size of symbolic dimensions and the limit of integers, most telling first. The first that runs is used."""
HANG_SECONDS, HANG_FACTOR = 20, 200
"""A run hangs if it takes that many seconds more than this many times as long as the first. The first is numpy's, and a
later one may be of scalar loops that check each access."""


@dataclass
class CheckNumerics(Instrumentation):
    context: Context
    given: Mapping[str, Array] | None = None
    seed: int = 0
    tolerance: float | None = TOLERANCE
    """Without one, the results may change, and only the sanitizer's faults count."""
    checks: int = 0
    _inputs: list[Any] = field(default_factory=list)
    _fingerprint: Hashable = None
    _uncompiled: ModuleOp | None = None
    """The module before the current pass, if it has only been interpreted."""

    def before_pipeline(self, module: ModuleOp) -> None:
        entry = find_entry(module)
        self._runner = Runner(self.context, entry is None or any(map(is_memref, entry.function_type.inputs)))
        try:
            self._reference = Reference(self._first_run(module), self.tolerance or 0)
        except SanitizerError as error:
            raise NumericsError(f"before any pass, the module has {error}") from None
        except GlowError as error:
            hint = "; give --inputs that it accepts" if self.given is None and isinstance(error, RunError) else ""
            raise NumericsError(f"cannot check numerics, as the input does not run: {error}{hint}") from None
        self._fingerprint = fingerprint(module)
        self._uncompiled = None if self._runner.was_compiled else module.clone()

    def _first_run(self, module: ModuleOp) -> dict[str, Array]:
        *preferred, last = SEEDED_INPUTS
        for size, limit in preferred if self.given is None else ():
            with suppress(RunError):
                return self._timed_run(module, partial(self._choose_inputs, size, limit))
        return self._timed_run(module, partial(self._choose_inputs, *last))

    def _timed_run(self, module: ModuleOp, feeder: Feeder) -> dict[str, Array]:
        start = time.monotonic()
        outputs = self._runner.run(module, feeder)
        self._runner.seconds = HANG_SECONDS + HANG_FACTOR * (time.monotonic() - start)
        return outputs

    def _choose_inputs(self, size: int, limit: int, interface: Interface) -> dict[str, Any]:
        if not interface.outputs and self.tolerance is not None:
            raise NumericsError("it has no outputs")
        arrays = random_inputs(interface.inputs, self.seed, size, limit) if self.given is None else self.given
        feeds = typed_inputs(interface.inputs, arrays)
        self._inputs = [feeds.get(info.name) for info in interface.inputs]
        return feeds

    def _same_inputs(self, interface: Interface) -> dict[str, Any]:
        """By position, since a pass may rename them."""
        return {info.name: value for info, value in zip(interface.inputs, self._inputs)}

    def after_pass(self, step: ModulePass, op: Operation, seconds: float) -> None:
        module = op.get_toplevel_object()
        assert isinstance(module, ModuleOp)
        before, self._fingerprint = self._fingerprint, fingerprint(module)
        if before == self._fingerprint:
            # A nested pass runs on every function, and counts where it changes one.
            self.checks += 1 if op is module else 0
            return
        self.checks += 1
        if self._runner.was_compiled and is_lowering(step):
            # The last run was of what this pass makes.
            return self._runner.compiler.follow(module)
        if fault := self._fault(self._runner.run, module):
            raise NumericsError(self._blame(step, module, fault))
        self._uncompiled = None if self._runner.was_compiled else module.clone()

    def _fault(self, run: Callable[[ModuleOp, Feeder], dict[str, Array]], module: ModuleOp) -> str:
        """With `{}` for the culprit."""
        try:
            outputs = run(module, self._same_inputs)
        except SanitizerError as error:
            return f"{{}} introduced {error}"
        except GlowError as error:
            return f"after {{}}, the module no longer runs: {error}"
        difference = "" if self.tolerance is None else self._reference.difference(list(outputs.values()))
        return difference and f"{{}} changed the results: {difference}"

    def _blame(self, step: ModulePass, module: ModuleOp, fault: str) -> str:
        culprit, runner = f"the pass {step.name}", self._runner
        if self._uncompiled is not None and runner.was_compiled and not runner.was_suspect:
            # This is the first module to be compiled, so the fault may be in how that is done.
            try:
                runner.compiler.compile(self._uncompiled)
            except GlowError:
                return fault.replace("{}", culprit, 1)
            if earlier := self._fault(runner.run_compiled, self._uncompiled):
                culprit, fault = f"the plain lowering of the module before {step.name}", earlier
        return fault.replace("{}", culprit, 1)

    def verdict(self) -> str:
        return (
            f"the results stayed the same through {self.checks} pass{'' if self.checks == 1 else 'es'} "
            f"(largest relative error {self._reference.largest_error:.2g})"
        )
