"""Warns when a pass is given IR that holds nothing of the stage which it works on.

A conversion refuses such IR by itself. Any other pass would just change nothing, and leave its user wondering.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.dialects.remarks import remark
from glow.passes.manager.registry import FOLDERS
from glow.passes.manager.runner import Instrumentation, Nested, Step


@dataclass(frozen=True)
class _Need:
    what: str
    is_met_by: Callable[[Operation], bool]


def _uses_memrefs(op: Operation) -> bool:
    return any(isinstance(value.type, MemRefType) for value in (*op.operands, *op.results))


_ONNX = _Need(
    "ops of the onnx dialect, so it must come before convert-onnx-to-linalg", lambda op: op.name.startswith("onnx.")
)
_LINALG = _Need(
    "linalg ops, so it must come after convert-onnx-to-linalg and before convert-linalg-to-loops",
    lambda op: op.name.startswith(("linalg.", "tensor.", "memref.copy")),
)
_MEMREFS = _Need("memrefs, so it must come after bufferize and before convert-to-llvm", _uses_memrefs)
_NEEDS = {
    **dict.fromkeys(FOLDERS["passes.onnx"], _ONNX),
    **dict.fromkeys(
        (*FOLDERS["passes.linalg"], "choose-schedules", "pack-weights", "convert-linalg-to-loops"), _LINALG
    ),
    **dict.fromkeys((*FOLDERS["passes.memref"], "plan-memory"), _MEMREFS),
}


@dataclass
class CheckStages(Instrumentation):
    written: Sequence[Step]
    """Only the passes that these name are checked. Those of a stage's pipeline are meant to meet later stages."""
    _checked: set[str] = field(default_factory=set)

    def before_step(self, position: int) -> None:
        self._checked.clear()

    def before_pass(self, step: ModulePass, op: Operation) -> None:
        need = _NEEDS.get(step.name)
        if need is None or step.name in self._checked or not _names(self.written, step):
            return
        self._checked.add(step.name)
        module = op.get_toplevel_object()
        assert isinstance(module, Operation)
        ops = list(module.walk())
        other = next((op for op in ops if op.name.startswith(("onnx.", "linalg.", "scf.", "llvm."))), None)
        if other is not None and not any(map(need.is_met_by, ops)):
            remark(other, f"is of another stage: the pass {step.name} needs {need.what}", "warning")


def _names(steps: Sequence[Step], wanted: ModulePass) -> bool:
    return any(_names(step.steps, wanted) if isinstance(step, Nested) else step is wanted for step in steps)
