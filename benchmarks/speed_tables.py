"""The table of speeds, as it is printed and as docs/performance.md has it for each kind of CPU."""

import math
import re
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from peers import PEERS
from plot import ratio_plot

from glow.targets.machine import Machine
from zoo import cpu_name

DOCS = Path(__file__).parent.parent / "docs"
END = "### Method"
"""The heading that follows the tables."""
KINDS = {"amx-bf16": "AMX", "avx512vnni": "AVX-512 with VNNI", "avx512f": "AVX-512", "avx2": "AVX2", "neon": "Arm"}
"""By the first feature that a CPU has."""


@dataclass(frozen=True)
class Timing:
    seconds: Sequence[float]
    """Of Glow and of each peer. NaN stands for a peer that refuses the model."""
    ratio: float


@dataclass(frozen=True)
class Row:
    name: str
    timings: Mapping[int, Timing]
    """By the number of threads."""

    @property
    def is_mean(self) -> bool:
        return not any(timing.seconds for timing in self.timings.values())

    def __str__(self) -> str:
        cells, mark = [self.name], "**" * self.is_mean
        for timing in self.timings.values():
            times = ["refuses it" if math.isnan(seconds) else _milliseconds(seconds) for seconds in timing.seconds]
            cells += [*(times or [""] * (1 + len(PEERS))), f"{timing.ratio:.2f}"]
        return "| " + " | ".join(cell and mark + cell + mark for cell in cells) + " |"


def _milliseconds(seconds: float) -> str:
    """To three digits, without an exponent."""
    return f"{float(f'{1e3 * seconds:.3g}'):g}"


def mean_row(title: str, rows: Sequence[Row]) -> Row:
    means = {n: statistics.geometric_mean(row.timings[n].ratio for row in rows) for n in rows[0].timings}
    return Row(f"{title}, geometric mean", {threads: Timing((), mean) for threads, mean in means.items()})


def heading(thread_counts: Iterable[int]) -> str:
    titles = [title for n in thread_counts for title in ("Glow", *PEERS, f"Ratio, {n} thread{'s' * (n > 1)}")]
    return f"| Model | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}"


def write_table(machine: Machine, rows: Sequence[Row]) -> None:
    """Replaces the table and the plot for this kind of CPU, or adds them."""
    kind = next((name for feature, name in KINDS.items() if feature in machine.features), "Other CPUs")
    plot = DOCS / f"ratios-{re.sub(r'[^a-z0-9]+', '-', kind.lower())}.svg"
    ratios = {row.name: {n: timing.ratio for n, timing in row.timings.items()} for row in rows if not row.is_mean}
    plot.write_text(ratio_plot(ratios, f"The faster peer's time over Glow's, on {cpu_name()}"))
    parts = (
        f"### {kind}",
        f"These were measured on {cpu_name()}, which LLVM calls `{machine.cpu}`.",
        "\n".join([heading(rows[0].timings), *map(str, rows)]),
        f"![The faster peer's time over Glow's, for each model]({plot.name})",
    )
    page = DOCS / "performance.md"
    before, end, after = page.read_text().partition(END)
    others = re.sub(rf"### {kind}\n.*?(?=### |\Z)", "", before, flags=re.DOTALL)
    page.write_text(others + "\n\n".join([*parts, end + after]))
