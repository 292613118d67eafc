"""Prints the IR around passes, with `mlir-opt`'s headers and file names."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.dialects.attributes import get
from glow.dialects.text.printer import to_text
from glow.passes.manager.runner import Instrumentation
from glow.support.errors import GlowError
from glow.support.files import replacing


def text_of_invalid(op: Operation) -> str:
    """Custom printers rely on what the verifier checks, so this is the generic form."""
    try:
        return to_text(op, generic=True)
    except Exception as error:
        return f"// The IR is too broken to print: {error!r}\n"


@dataclass
class PrintIR(Instrumentation):
    to_text: Callable[[Operation], str]
    before: Collection[str] = ()
    after: Collection[str] = ()
    only_after_change: bool = False
    only_after_failure: bool = False
    module_scope: bool = False
    """Whether to print the whole module around a pass that is nested in it."""
    folder: Path | None = None
    """Where each dump gets a file, in a tree like that of the ops. Without it, they go to `write`."""
    write: Callable[[str], object] = sys.stderr.write
    _previous: object = None
    _dumps: Counter[Path] = field(default_factory=Counter)

    def before_pass(self, step: ModulePass, op: Operation) -> None:
        if step.name in self.before:
            self._dump("Before", step, op, self.to_text)
        if step.name in self.after and self.only_after_change:
            self._previous = _state(op)

    def after_pass(self, step: ModulePass, op: Operation, seconds: float) -> None:
        if step.name not in self.after or self.only_after_failure:
            return
        if not self.only_after_change or _state(op) != self._previous:
            self._dump("After", step, op, self.to_text)

    def after_failure(self, step: ModulePass, op: Operation) -> None:
        if step.name in self.after:
            self._dump("After", step, op, text_of_invalid, " Failed")

    def _dump(
        self, when: str, step: ModulePass, op: Operation, show: Callable[[Operation], str], end: str = ""
    ) -> None:
        header = f"// -----// IR Dump {when} {type(step).__name__}{end} ({step.name})"
        shown = op.get_toplevel_object() if self.module_scope else op
        if shown is not op:
            header += f" ('{op.name}' operation: @{get(op, 'sym_name')})"
        assert isinstance(shown, Operation)
        text = f"{header} //----- //\n{show(shown)}\n"
        if self.folder is None:
            self.write(text)
            return
        folder = self.folder.joinpath(*_path_to(op))
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as cause:
            raise GlowError(f"cannot create {folder}: {cause.strerror}") from None
        with replacing(folder / f"{self._dumps[folder]}_{_file_name(step.name)}.mlir") as file:
            file.write(text.encode())
        self._dumps[folder] += 1


def _state(op: Operation) -> object:
    """The text alone would miss new weights under an old name."""
    return to_text(op), [(*inner.properties.values(), *inner.attributes.values()) for inner in op.walk()]


def _path_to(op: Operation) -> list[str]:
    parent = op.parent_op()
    name = _file_name(f"{op.name}_{get(op, 'sym_name') or 'no-symbol-name'}")
    return [name] if parent is None else [*_path_to(parent), name]


def _file_name(name: str) -> str:
    """A symbol may hold any character, and be longer than a file's name may."""
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:200]
