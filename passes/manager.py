"""Runs passes over a module, verifying between them."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.dialects.verifier import verify
from glow.passes.base import FunctionPass, OperationPass, Pipeline
from glow.support.errors import IRError


@dataclass(frozen=True)
class Nested:
    """Steps to run on each op of one name directly inside the current op. The name `any` matches all that can be."""

    anchor: str
    steps: tuple["Step", ...]


Step = ModulePass | Nested


class Instrumentation:
    """Is told about every pass that runs, on each op that it runs on."""

    def before_pass(self, step: ModulePass, op: Operation) -> None: ...

    def after_pass(self, step: ModulePass, op: Operation) -> None: ...


def expanded(steps: Sequence[Step]) -> Iterator[Step]:
    """The steps, with the passes of each named pipeline in its place."""
    for step in steps:
        if isinstance(step, Pipeline):
            yield from expanded(step.passes())
        else:
            yield Nested(step.anchor, tuple(expanded(step.steps))) if isinstance(step, Nested) else step


def can_run_on(step: ModulePass, anchor: str) -> bool:
    if isinstance(step, OperationPass) or anchor == ModuleOp.name:
        return True
    return isinstance(step, FunctionPass) and anchor in (FuncOp.name, "any")


@dataclass(frozen=True)
class PassManager:
    context: Context
    verify_each: bool = True
    instruments: Sequence[Instrumentation] = ()

    def run(self, steps: Sequence[Step], op: Operation) -> None:
        for step in expanded(steps):
            if isinstance(step, Nested):
                children = [child for region in op.regions for block in region.blocks for child in block.ops]
                for child in children:
                    if child.regions and child.regions[0].blocks and step.anchor in (child.name, "any"):
                        self.run(step.steps, child)
            elif can_run_on(step, op.name):
                self._run_pass(step, op)

    def _run_pass(self, step: ModulePass, op: Operation) -> None:
        for instrument in self.instruments:
            instrument.before_pass(step, op)
        with collection_paused():
            if isinstance(op, ModuleOp):
                step.apply(self.context, op)
            elif isinstance(step, OperationPass) or (isinstance(step, FunctionPass) and isinstance(op, FuncOp)):
                step.run(op)  # type: ignore[arg-type]
            if self.verify_each:
                try:
                    verify(op)
                except IRError as error:
                    raise IRError(f"{error} (after the pass {step.name})") from None
        for instrument in self.instruments:
            instrument.after_pass(step, op)


@contextmanager
def collection_paused() -> Iterator[None]:
    """IR is many small objects in cycles. Python's collector, run all along, takes a third of a pass's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
