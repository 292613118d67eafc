"""Checks diagnostics against comments such as `// expected-error @+1 {{text}}`, as `mlir-opt` does."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from glow.support.diagnostics import Diagnostic, Position
from glow.support.errors import IRError

_START = re.compile(r"expected-(error|warning|remark|note)\b")
_DIRECTIVE = re.compile(
    r"expected-(?P<severity>\w+)(?P<regex>-re)? *(?:@(?P<place>[+-]\d+|above|below|unknown))? *\{\{(?P<text>.*)\}\}\s*$"
)


@dataclass(frozen=True)
class Expectation:
    severity: str
    text: str
    pattern: re.Pattern[str]
    line: int | None
    """None for a diagnostic without a position."""
    written_at: Position

    def matches(self, diagnostic: Diagnostic) -> bool:
        place = diagnostic.position and (diagnostic.position.file, diagnostic.position.line)
        wanted = None if self.line is None else (self.written_at.file, self.line)
        return (diagnostic.severity, place) == (self.severity, wanted) and bool(self.pattern.search(diagnostic.message))


def read_expectations(text: str, file: str) -> list[Expectation]:
    lines = text.split("\n")
    starts = {
        number: start
        for number, line in enumerate(lines, 1)
        if "//" in line and (start := _START.search(line, line.index("//")))
        # Prose may mention a directive. With a brace or a place after it, it is meant as one.
        if re.match(r"(-re)? *([{@]|$)", line[start.end() :])
    }
    return [
        _expectation(lines[number - 1][start.start() :], Position(file, number, start.start() + 1), starts)
        for number, start in starts.items()
    ]


def _expectation(comment: str, position: Position, directive_lines: Iterable[int]) -> Expectation:
    directive = _DIRECTIVE.match(comment)
    if directive is None:
        raise IRError(f"{position}: malformed directive; write it as expected-error @+1 {{{{text}}}}")
    place, text = directive["place"], directive["text"]
    line = position.line
    if place in ("above", "below"):
        while line in directive_lines:
            line += 1 if place == "below" else -1
    elif place not in (None, "unknown"):
        line += int(place)
    # With `-re`, the odd parts, those between inner double braces, are regular expressions.
    parts = re.split(r"\{\{(.*?)\}\}", text) if directive["regex"] else [text]
    try:
        pattern = re.compile("".join(f"(?:{part})" if n % 2 else re.escape(part) for n, part in enumerate(parts)))
    except re.error as error:
        raise IRError(f"{position}: invalid regular expression: {error}") from None
    return Expectation(directive["severity"], text, pattern, None if place == "unknown" else line, position)


def mismatches(expectations: list[Expectation], diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """An error for each diagnostic that nothing expects, and for each expectation that none meets."""
    unexpected = [
        Diagnostic("error", f"unexpected {found.severity}: {found.message}", found.position)
        for found in diagnostics
        if not any(expected.matches(found) for expected in expectations)
    ]
    unmet = [
        Diagnostic("error", f'expected {expected.severity} "{expected.text}" was not produced', expected.written_at)
        for expected in expectations
        if not any(map(expected.matches, diagnostics))
    ]
    return unexpected + unmet
