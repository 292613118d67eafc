"""Finds the first pass that changes what a module computes, by running the module after every pass.

Each run goes through the plain lowering, which takes IR of any stage and has none of the optimising passes.
"""

import faulthandler
import multiprocessing
import signal
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.building import compile_plainly
from glow.dialects.remarks import listening
from glow.dialects.rewriting import fingerprint
from glow.passes.manager.runner import Instrumentation
from glow.runtime.executable import Executable
from glow.runtime.feeds import named_arrays, random_inputs, typed_inputs
from glow.support.arrays import Array
from glow.support.dtypes import is_narrow_float, kind_of, limits
from glow.support.errors import GlowError, NumericsError, RunError
from glow.support.interface import format_shape
from glow.targets.abi import GeneratorField
from glow.targets.backend import Bundle

TOLERANCE = 1e-4
"""The error allowed, as a share of the output's largest magnitude."""
ROUNDING_STEPS = 4
"""A narrow float may be off by this many of its own steps, even where that is more."""
OUTLIER_RATIO = 100
"""One huge element, such as a mask's, must not excuse all others. So the magnitude that an element is measured against
is at most this many times the sum of its own and the median."""
SEEDED_INPUTS = ((3, 4), (3, 2), (1, 2))
"""The size of symbolic dimensions and the limit of integers, most telling first. The first that runs is used."""
HANG_SECONDS, HANG_FACTOR = 20, 50
"""A run hangs if it takes that many seconds more than this many times as long as the first."""


@dataclass
class CheckNumerics(Instrumentation):
    context: Context
    given: Mapping[str, Array] | None = None
    seed: int = 0
    tolerance: float = TOLERANCE
    checks: int = 0
    largest_error: float = 0
    _inputs: list[Any] = field(default_factory=list)
    _expected: dict[str, Array] = field(default_factory=dict)
    _limit: float | None = None
    _before: object = None

    def before_pipeline(self, module: ModuleOp) -> None:
        try:
            self._record(self._compiled(module))
        except GlowError as error:
            hint = "; give --inputs that it accepts" if self.given is None and isinstance(error, RunError) else ""
            raise NumericsError(f"cannot check numerics, as the input does not run: {error}{hint}") from None

    def _record(self, bundle: Bundle) -> None:
        infos, self._limit = bundle.interface.inputs, None
        if not bundle.interface.outputs:
            raise NumericsError("it has no outputs")
        for size, limit in SEEDED_INPUTS:
            arrays = random_inputs(infos, self.seed, size, limit) if self.given is None else self.given
            feeds = typed_inputs(infos, arrays)
            start = time.monotonic()
            try:
                outputs = _run_apart(bundle, feeds, None)
            except RunError:
                if self.given is not None or (size, limit) == SEEDED_INPUTS[-1]:
                    raise
            else:
                self._limit = HANG_SECONDS + HANG_FACTOR * (time.monotonic() - start)
                self._inputs = [feeds.get(info.name) for info in infos]
                self._expected = named_arrays(bundle.interface.outputs, outputs)
                return

    def before_pass(self, step: ModulePass, op: Operation) -> None:
        # A nested pass runs on every function and changes few, and each check compiles the whole module.
        self._before = None if op.parent is None else fingerprint(op)

    def after_pass(self, step: ModulePass, op: Operation, seconds: float) -> None:
        if op.parent is not None and fingerprint(op) == self._before:
            return
        module = op.get_toplevel_object()
        assert isinstance(module, ModuleOp)
        try:
            bundle = self._compiled(module)
            feeds = {info.name: value for info, value in zip(bundle.interface.inputs, self._inputs)}
            outputs = named_arrays(bundle.interface.outputs, _run_apart(bundle, feeds, self._limit))
        except GlowError as error:
            raise NumericsError(f"after the pass {step.name}, the module no longer runs: {error}") from None
        if fault := self._fault(list(outputs.values())):
            raise NumericsError(f"the pass {step.name} changed the results: {fault}")
        self.checks += 1

    def _compiled(self, module: ModuleOp) -> Bundle:
        with listening(lambda _: None):
            return _with_fixed_seed(compile_plainly(self.context, module))

    def _fault(self, outputs: Sequence[Array]) -> str:
        if len(outputs) != len(self._expected):
            return f"there are {len(outputs)} outputs, and there were {len(self._expected)}"
        for actual, (name, expected) in zip(outputs, self._expected.items()):
            if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
                now, then = (f"{array.dtype} {format_shape(array.shape)}" for array in (actual, expected))
                return f"output '{name}' is {now}, and it was {then}"
            is_float = kind_of(expected.dtype) == "f"
            errors = _errors(actual, expected) if is_float else np.asarray(actual != expected, float)
            allowed = max(self.tolerance, ROUNDING_STEPS * _step(expected)) if is_float else 0
            if wrong := np.count_nonzero(errors > allowed):
                at = np.unravel_index(np.argmax(errors), errors.shape)
                size = f"a relative error of {errors[at]:.3g}, where {allowed:.3g} is allowed" if is_float else "errors"
                return (
                    f"output '{name}' has {size}\n{wrong:,} of {errors.size:,} elements differ; "
                    f"at {format_shape(at)} it is {actual[at]!s}, and it was {expected[at]!s}"
                )
            self.largest_error = max(self.largest_error, float(errors.max(initial=0)))
        return ""

    def verdict(self) -> str:
        return (
            f"the results stayed the same through {self.checks} pass{'' if self.checks == 1 else 'es'} "
            f"(largest relative error {self.largest_error:.2g})"
        )


def _step(array: Array) -> float:
    """The distance from 1 to the next float of a type narrower than float32. Wider ones go by the tolerance alone."""
    return float(limits(array.dtype).eps) if is_narrow_float(array.dtype) else 0


def _errors(actual: Array, expected: Array) -> Array:
    """The relative error of each element. It is infinite where a NaN or an infinity came or went."""
    with np.errstate(all="ignore"):
        actual, expected = actual.astype(np.float64), expected.astype(np.float64)
        magnitudes = np.abs(expected[np.isfinite(expected) & (expected != 0)])
        scale: Array = np.ones(())
        if magnitudes.size:
            scale = np.minimum(magnitudes.max(), OUTLIER_RATIO * (np.abs(expected) + np.median(magnitudes)))
        errors = np.nan_to_num(np.abs(actual - expected) / scale, nan=np.inf, posinf=np.inf)
    return np.where((actual == expected) | (np.isnan(actual) & np.isnan(expected)), 0, errors)


def _with_fixed_seed(bundle: Bundle) -> Bundle:
    """Random operators without a seed must draw the same numbers after every pass."""
    if bundle.generator_offset is not None:
        state = bundle.weights[bundle.weights.size - bundle.state_bytes :]
        state[bundle.generator_offset :][: 8 * len(GeneratorField)].view(np.int64)[GeneratorField.HAS_SEED] = 1
    return replace(bundle, pieces=tuple(map(_with_fixed_seed, bundle.pieces)))


def _run_apart(bundle: Bundle, inputs: Mapping[str, Array], limit: float | None) -> list[Array]:
    """Runs in a child process, since the code of a faulty pass may write anywhere or never end."""
    forking = multiprocessing.get_context("fork")
    receiver, sender = forking.Pipe(duplex=False)
    child = forking.Process(target=_run_and_send, args=(bundle, inputs, sender), daemon=True)
    child.start()
    sender.close()
    try:
        if not receiver.poll(limit):
            raise RunError(f"it was stopped after {limit:.0f} s")
        outcome: list[Array] | GlowError = receiver.recv()
    except EOFError:
        child.join()
        status = child.exitcode or 0
        raise RunError(f"it crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})") from None
    finally:
        child.kill()
        child.join()
        receiver.close()
    if isinstance(outcome, GlowError):
        raise outcome
    return outcome


def _run_and_send(bundle: Bundle, inputs: Mapping[str, Array], sender: Connection) -> None:
    # The parent reports a crash, and Python's stack says nothing about it.
    faulthandler.disable()
    try:
        sender.send(Executable(bundle).run(inputs))
    except GlowError as error:
        sender.send(error)
