"""The tables of `--mlir-timing` and `--mlir-pass-statistics`."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.passes.manager.runner import Instrumentation

WIDTH = 79


def op_counts(op: Operation) -> Counter[str]:
    return Counter(inner.name for inner in op.walk())


def _table(title: str, lines: list[str]) -> str:
    rule = f"==={'-' * (WIDTH - 6)}==="
    return "\n".join([rule, f"... {title} ...".center(WIDTH).rstrip(), rule, *lines, ""])


@dataclass
class Timing(Instrumentation):
    """A pass that runs several times has one row, with the sum."""

    _seconds: dict[str, float] = field(default_factory=dict)
    _start: float = field(default_factory=time.perf_counter)

    def _add(self, name: str, seconds: float) -> None:
        self._seconds[name] = self._seconds.get(name, 0) + seconds

    @contextmanager
    def measuring(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._add(name, time.perf_counter() - start)

    def after_pass(self, step: ModulePass, op: Operation, seconds: float) -> None:
        self._add(step.name, seconds)

    def table(self) -> str:
        total = time.perf_counter() - self._start
        rows = {**self._seconds, "Rest (the verifier and instruments)": total - sum(self._seconds.values())}
        lines = [f"  {seconds:8.4f} ({seconds / total:6.1%})  {name}" for name, seconds in rows.items()]
        head = [f"  Total Execution Time: {total:.4f} seconds", "", "  ----Wall Time----  ----Name----"]
        return _table("Execution time report", [*head, *lines, f"  {total:8.4f} (100.0%)  Total"])


@dataclass
class Statistics(Instrumentation):
    """How many ops of each name a pass added or removed, in all its runs. No pass has to count for itself."""

    _changes: dict[str, Counter[str]] = field(default_factory=dict)
    _before: Counter[str] = field(default_factory=Counter)

    def before_pass(self, step: ModulePass, op: Operation) -> None:
        self._before = op_counts(op)

    def after_pass(self, step: ModulePass, op: Operation, seconds: float) -> None:
        changes = self._changes.setdefault(step.name, Counter())
        changes.update(op_counts(op))
        changes.subtract(self._before)

    def table(self) -> str:
        lines = []
        for name, changes in self._changes.items():
            lines.append(name)
            lines += [
                f"  (S) {abs(change):6} {op} {'added' if change > 0 else 'removed'}"
                for op, change in sorted(changes.items())
                if change
            ]
        return _table("Pass statistics report", lines)
