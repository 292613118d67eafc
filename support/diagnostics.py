"""Messages about places in a file, shown as compilers show them.

An error's text starts with its place, as in `model.mlir:3:8: 'arith.addf' is invalid`. It may be wrapped, pickled or
printed like any string, and `diagnostics_of` takes it apart again.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "remark", "note"]

SHOWN_COLUMNS = 100
"""How much of a long line is shown on each side of the caret."""

# An op that was fused from several has several places. The first stands for them all.
_PLACED = re.compile(r"(?!node ')(\S(?:(?!: ).)*?):(\d+):(\d+)(?:, .+?)?: (note: )?(.*)")
_CARET = re.compile(r"\s*\^")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Position:
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def excerpt(self, text: str) -> list[str]:
        """This line of the file's text and a caret under this column, or nothing if there is no such line."""
        lines = text.split("\n", self.line)
        if not 1 <= self.line <= len(lines):
            return []
        line, column = lines[self.line - 1], max(0, self.column - 1)
        skipped = max(0, column - SHOWN_COLUMNS)
        shown = line[skipped : column + SHOWN_COLUMNS].rstrip()
        return [shown, re.sub(r"[^\t]", " ", line[skipped:column]) + "^"]

    def quoted(self, message: str, text: str) -> str:
        """The text of an error at this position, with its excerpt."""
        return "\n".join([f"{self}: {message}", *self.excerpt(text)])


@dataclass(frozen=True)
class Diagnostic:
    severity: Severity
    message: str
    position: Position | None = None

    def render(self, program: str, text_of: Callable[[str], str | None]) -> str:
        """Without a position, the program's name leads. `text_of` gives a file's text, if it can be had."""
        first, *rest = self.message.split("\n")
        text = text_of(self.position.file) if self.position else None
        excerpt = self.position.excerpt(text) if self.position and text is not None else []
        shown = "\n".join([f"{self.position or program}: {self.severity}: {first}", *excerpt, *rest])
        # Names in a model are anyone's text, and a terminal would obey their escape sequences.
        return _CONTROL.sub("?", shown)


def diagnostics_of(text: str, severity: Severity = "error") -> list[Diagnostic]:
    """The diagnostic that a message stands for, and then its notes."""
    first, *rest = text.split("\n")
    if (placed := _PLACED.fullmatch(first)) and len(rest) >= 2 and _CARET.fullmatch(rest[1]):
        del rest[:2]
    notes: list[Diagnostic] = []
    lines = [placed[5] if placed else first]
    for line in rest:
        if (note := _PLACED.fullmatch(line)) and note[4]:
            notes.append(Diagnostic("note", note[5], _position(note)))
        else:
            lines.append(line)
    return [Diagnostic(severity, "\n".join(lines), _position(placed) if placed else None), *notes]


def _position(match: re.Match[str]) -> Position:
    return Position(match[1], int(match[2]), int(match[3]))
