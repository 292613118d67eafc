"""Runs passes over a module, verifying between them."""

import time
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.traits import IsolatedFromAbove
from xdsl.utils.exceptions import DiagnosticException, PassFailedException

from glow.dialects.attributes import get
from glow.dialects.context import compiling_with
from glow.dialects.verifier import verify
from glow.passes.base import FunctionPass, OperationPass, Pipeline
from glow.passes.manager.plugins import is_from_plugin, plugin_failure
from glow.passes.manager.shape_verifier import ShapeVerifier
from glow.passes.manager.snapshot import Snapshot
from glow.runtime.plugins import is_crash
from glow.support.errors import IRError, ModelError
from glow.support.garbage import collection_paused
from glow.support.progress import Progress

ANY = "any"


@dataclass(frozen=True)
class Nested:
    """Steps to run on each op of one name directly inside the current op. The name `any` matches all that can be."""

    anchor: str
    steps: tuple["Step", ...]


Step = ModulePass | Nested


class Instrumentation:
    """Is told about every pass that runs, on each op that it runs on."""

    def before_pipeline(self, module: ModuleOp) -> None: ...

    def before_step(self, position: int) -> None:
        """For each of the outermost steps, be it a pass or a nest of them."""

    def before_pass(self, step: ModulePass, op: Operation) -> None: ...

    def after_pass(self, step: ModulePass, op: Operation, seconds: float) -> None:
        """The time is the pass's own, without the verifier's."""

    def after_failure(self, step: ModulePass, op: Operation) -> None:
        """The IR is as the pass left it, and may be invalid."""


@dataclass(frozen=True)
class ShowProgress(Instrumentation):
    progress: Progress

    def before_pass(self, step: ModulePass, op: Operation) -> None:
        self.progress.show(step.name)


def expanded(steps: Sequence[Step]) -> Iterator[Step]:
    """The steps, with the passes of each named pipeline in its place."""
    for step in steps:
        if isinstance(step, Pipeline):
            yield from expanded(step.passes())
        else:
            yield Nested(step.anchor, tuple(expanded(step.steps))) if isinstance(step, Nested) else step


def passes_in(steps: Sequence[Step]) -> Iterator[ModulePass]:
    """Every pass, however deeply it is nested."""
    for step in expanded(steps):
        yield from passes_in(step.steps) if isinstance(step, Nested) else [step]


def runs_on_functions(kind: type[ModulePass]) -> bool:
    """A conversion sets `per_function`, since it lies in a package that cannot import `FunctionPass`."""
    return issubclass(kind, FunctionPass) or getattr(kind, "per_function", False)


def can_run_on(step: ModulePass, kind: type[Operation]) -> bool:
    if isinstance(step, OperationPass) or kind is ModuleOp:
        return True
    if runs_on_functions(type(step)):
        return kind is FuncOp
    # Glow's module passes say so because they need the whole module. xDSL has no other kind to choose.
    is_own = type(step).__module__.startswith("glow.")
    return not is_own and kind.has_trait(IsolatedFromAbove, value_if_unregistered=False)


@dataclass(frozen=True)
class PassManager:
    context: Context
    verify_each: bool = True
    instruments: Sequence[Instrumentation] = ()
    _shapes: ShapeVerifier = field(default_factory=ShapeVerifier, init=False)
    _accepted: set[Hashable] = field(default_factory=set)

    def run(self, steps: Sequence[Step], module: ModuleOp) -> None:
        with collection_paused(), compiling_with(self.context):
            if self.verify_each:
                self._shapes.accept(module)
            for instrument in self.instruments:
                instrument.before_pipeline(module)
            verified = Snapshot()
            for position, step in enumerate(expanded(steps)):
                for instrument in self.instruments:
                    instrument.before_step(position)
                self._run_steps([step], module, verified)

    def _run_steps(self, steps: Sequence[Step], op: Operation, verified: Snapshot) -> None:
        for step in steps:
            if isinstance(step, Nested):
                children = [child for region in op.regions for block in region.blocks for child in block.ops]
                for child in children:
                    if child.regions and child.regions[0].blocks and step.anchor in (child.name, ANY):
                        self._run_steps(step.steps, child, verified)
            elif can_run_on(step, type(op)):
                if (successor := self._run_pass(step, op, verified)) is None:
                    return
                op = successor

    def _run_pass(self, step: ModulePass, op: Operation, verified: Snapshot) -> Operation | None:
        """Returns the op, or whatever the pass put in its place."""
        for instrument in self.instruments:
            instrument.before_pass(step, op)
        parent, start = op.parent_op(), time.perf_counter()
        try:
            successor = self._apply(step, op)
            seconds, changed = time.perf_counter() - start, successor or parent or op
            if self.verify_each and verified.renew(changed):
                _verify_after(step, changed, self._shapes, self._accepted)
        except Exception:
            for instrument in self.instruments:
                instrument.after_failure(step, op)
            raise
        for instrument in self.instruments:
            instrument.after_pass(step, changed, seconds)
        return successor

    def _apply(self, step: ModulePass, op: Operation) -> Operation | None:
        try:
            if isinstance(op, ModuleOp):
                step.apply(self.context, op)
            elif isinstance(step, OperationPass | FunctionPass):
                step.run(op)  # type: ignore[arg-type]
            else:
                return self._apply_alone(step, op)
        except (Exception, SystemExit) as error:
            if is_from_plugin(type(step)) and is_crash(error):
                raise plugin_failure(f"the pass {step.name} failed", error) from error
            if isinstance(error, DiagnosticException | PassFailedException) and "xdsl." in type(step).__module__:
                raise IRError(f"the pass {step.name} failed: {str(error).partition(chr(10))[0]}") from error
            raise
        return op

    def _apply_alone(self, step: ModulePass, op: Operation) -> Operation | None:
        """Applies a module pass to a module that holds just `op`, and puts back what that then holds."""
        block, following, name = op.parent, op.next_op, get(op, "sym_name")
        assert block is not None
        op.detach()
        module = ModuleOp([op])
        try:
            step.apply(self.context, module)
        finally:
            # Each function's run may declare the same helper.
            declared = {get(other, "sym_name") for other in block.ops} - {None}
            results = [result for result in module.ops if get(result, "sym_name") not in declared]
            for result in results:
                result.detach()
            if following is None:
                block.add_ops(results)
            else:
                block.insert_ops_before(results, following)
        return next((result for result in results if result is op or get(result, "sym_name") == name), None)


def _verify_after(step: ModulePass, op: Operation, shapes: ShapeVerifier, accepted: set[Hashable]) -> None:
    try:
        verify(op, accepted)
        shapes.verify(op)
    except (IRError, ModelError) as error:
        first, newline, notes = str(error).partition("\n")
        raise IRError(f"{first} (after the pass {step.name}){newline}{notes}") from None
