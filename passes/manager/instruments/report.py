"""One web page that shows what each pass did: the IR after it, the diff, op counts, remarks and time.

The page has no script and loads nothing. All text in it is escaped, since a model may name things at will.
"""

import difflib
import html
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.dialects.attributes import get
from glow.passes.manager.instruments.measuring import op_counts
from glow.passes.manager.instruments.printing import text_of_invalid
from glow.passes.manager.reference import summary_of
from glow.passes.manager.runner import Instrumentation
from glow.support.diagnostics import Diagnostic

STYLE = Path(__file__).with_name("report.css")
CONTEXT_LINES = 3


@dataclass(frozen=True)
class _Snapshot:
    text: str = ""
    counts: Counter[str] = field(default_factory=Counter)


@dataclass
class _Entry:
    title: str
    summary: str
    before: _Snapshot | None
    """None for the input."""
    after: _Snapshot = field(default_factory=_Snapshot)
    seconds: float = 0
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def has_failed(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.diagnostics)

    @property
    def is_unchanged(self) -> bool:
        return self.before is not None and self.before.text == self.after.text


@dataclass
class Report(Instrumentation):
    title: str
    to_text: Callable[[Operation], str]
    _entries: list[_Entry] = field(default_factory=list)
    _latest: tuple[Operation, _Snapshot] | None = None

    def _snapshot(self, op: Operation) -> _Snapshot:
        self._latest = op, _Snapshot(self.to_text(op), op_counts(op))
        return self._latest[1]

    def before_pipeline(self, module: ModuleOp) -> None:
        self._entries.append(_Entry("input", "The IR before the first pass.", None, self._snapshot(module)))

    def before_pass(self, step: ModulePass, op: Operation) -> None:
        before = self._latest[1] if self._latest and self._latest[0] is op else self._snapshot(op)
        title = step.name if op.parent is None else f"{step.name} on @{get(op, 'sym_name') or op.name}"
        self._entries.append(_Entry(title, summary_of(type(step)), before))

    def after_pass(self, step: ModulePass, op: Operation, seconds: float) -> None:
        self._entries[-1].after, self._entries[-1].seconds = self._snapshot(op), seconds

    def after_failure(self, step: ModulePass, op: Operation) -> None:
        self._entries[-1].after = _Snapshot(text_of_invalid(op), op_counts(op))

    def add(self, diagnostic: Diagnostic) -> None:
        """Puts it with the pass that ran last."""
        if not self._entries:
            self._entries.append(_Entry("input", "It could not be read.", None))
        self._entries[-1].diagnostics.append(diagnostic)

    def page(self) -> str:
        entries, title = self._entries, html.escape(self.title)
        longest = max((entry.seconds for entry in entries), default=0) or 1
        links = "".join(_link(number, entry, longest) for number, entry in enumerate(entries))
        # Until a link is followed, the page shows what failed, or else the input.
        first = next((entry for entry in entries if entry.has_failed), entries[0] if entries else None)
        sections = "".join(_section(number, entry, entry is first) for number, entry in enumerate(entries))
        passes = sum(entry.before is not None for entry in entries)
        current = ",".join(f'body:has(#step-{n}:target) a[href="#step-{n}"]' for n in range(len(entries)))
        return (
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">\n"""
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>glow-opt: {title}</title>\n"
            f"<style>\n{STYLE.read_text()}{current} {{ background: var(--selected); }}\n</style></head><body>\n"
            f"<nav><h1>{title}</h1><p>{passes} passes in {_time(sum(entry.seconds for entry in entries))}</p>\n"
            f'<div class="row heading"><span>Pass</span><span>Ops</span><span>Time</span></div>\n{links}</nav>\n'
            f"<main>{sections}</main></body></html>\n"
        )


def _time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.1f} ms"


def _link(number: int, entry: _Entry, longest: float) -> str:
    state = "failed" if entry.has_failed else "unchanged" if entry.is_unchanged else ""
    return (
        f'<a class="row {state}" href="#step-{number}" style="--share: {entry.seconds / longest:.0%}">'
        f"<span>{html.escape(entry.title)}</span><span>{entry.after.counts.total():,}</span>"
        f'<span class="time">{_time(entry.seconds) if entry.seconds else ""}</span></a>\n'
    )


def _section(number: int, entry: _Entry, is_first: bool) -> str:
    parts = [f"<h2>{html.escape(entry.title)}</h2><p>{html.escape(entry.summary)}</p>"]
    if entry.diagnostics:
        messages = "\n".join(diagnostic.render("glow-opt", lambda _: None) for diagnostic in entry.diagnostics)
        body = f'<pre class="messages{" failed" if entry.has_failed else ""}">{html.escape(messages)}</pre>'
        parts.append(_fold(f"Messages ({len(entry.diagnostics)})", body, entry.has_failed))
    parts.append(_fold(f"Op counts ({entry.after.counts.total():,})", _counts(entry), True))
    if entry.is_unchanged:
        parts.append("<p>The pass changed nothing.</p>")
    else:
        if entry.before is not None:
            diff = "".join(_diff(entry.before.text, entry.after.text))
            parts.append(_fold("Diff", f"<pre>{diff}</pre>" if diff else "<p>Only names of values changed.</p>", True))
        parts.append(_fold("IR", f"<pre>{html.escape(entry.after.text)}</pre>", entry.before is None))
    return f'<section id="step-{number}"{" class=first" if is_first else ""}>{"".join(parts)}</section>\n'


def _fold(title: str, body: str, is_open: bool) -> str:
    return f"<details{' open' if is_open else ''}><summary>{title}</summary>{body}</details>"


def _counts(entry: _Entry) -> str:
    before, after = (entry.before or entry.after).counts, entry.after.counts
    items = []
    for name in sorted(before | after, key=lambda name: (before[name] == after[name], name)):
        change = after[name] - before[name]
        mark = f' <b class="{"added" if change > 0 else "removed"}">{change:+,}</b>' if change else ""
        items.append(f"<li><code>{html.escape(name)}</code> {after[name]:,}{mark}</li>")
    return f"<ul>{''.join(items)}</ul>"


def _diff(before: str, after: str) -> Iterator[str]:
    """One new value renumbers all that follow, so lines are matched without their values' numbers."""
    old, new = before.split("\n"), after.split("\n")
    old_keys, new_keys = (re.sub(r"(%[A-Za-z_]*?)_?\d+\b", r"\1", text).split("\n") for text in (before, after))
    for group in difflib.SequenceMatcher(None, old_keys, new_keys).get_grouped_opcodes(CONTEXT_LINES):
        yield f'<span class="hunk">@@ -{group[0][1] + 1} +{group[0][3] + 1} @@</span>'
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                yield _lines("span", " ", new[new_start:new_end])
            else:
                yield _lines("del", "-", old[old_start:old_end]) + _lines("ins", "+", new[new_start:new_end])


def _lines(tag: str, sign: str, lines: list[str]) -> str:
    text = html.escape("\n".join(f"{sign} {line}" for line in lines))
    return f"<{tag}>{text}</{tag}>" if lines else ""
