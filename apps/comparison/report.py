"""Comparisons as a table, as JSON and as a plot."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict

from glow.apps.comparison.measurement import Comparison, Difference
from glow.apps.inspection.markup import Markup, tag
from glow.apps.timing.ratios import CONFIDENCE, Ratio
from glow.support.text import printable
from glow.support.version import VERSION

FORMAT, FORMAT_VERSION = "glow-comparison", 1
SHOWN_KERNELS = 3
LABEL_WIDTH, PLOT_WIDTH, TEXT_WIDTH, ROW_HEIGHT, LABEL_CHARACTERS = 380, 400, 190, 20, 50
COLOURS = {"faster": "#1a7f37", "slower": "#cf222e", "no difference": "#6e7781"}
LEAST_SPAN = 1.05
"""So that noise alone does not fill the plot."""


def table(comparison: Comparison) -> str:
    threads = f"{comparison.threads} thread{'s' if comparison.threads > 1 else ''}"
    lines = [f"{comparison.model}: the results agree; {comparison.rounds} rounds on {threads}"]
    lines.append(f"{'default ms':>11} {'edited ms':>10}  {f'speed-up ({CONFIDENCE:.0%} interval)':<25}")
    lines.append(_row(comparison.whole, "the whole model"))
    lines += [_row(kernels, _label(kernels)) for kernels in comparison.kernels or ()]
    if not comparison.kernels:
        lines.append("kernels cannot be timed in this build" if comparison.kernels is None else "no kernel changed")
    return "\n".join(printable(line.rstrip()) for line in lines)


def _row(found: Difference, label: str) -> str:
    return f"{found.default_ms:11.4g} {found.edited_ms:10.4g}  {found.ratio or ''!s:<25} {_verdict(found):<14} {label}"


def _verdict(found: Difference) -> str:
    return found.ratio.verdict if found.ratio else "removed" if found.default_kernels else "added"


def _label(found: Difference) -> str:
    default, edited = _listed(found.default_kernels), _listed(found.edited_kernels)
    return f"{default} -> {edited}" if default and edited and default != edited else default or edited


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - SHOWN_KERNELS} more" if len(names) > SHOWN_KERNELS else ""
    return ", ".join(names[:SHOWN_KERNELS]) + more


def as_json(comparisons: Sequence[Comparison]) -> str:
    models = [
        {"model": x.model, "threads": x.threads, "rounds": x.rounds, **_numbers(x.whole)}
        | {"kernels": None if x.kernels is None else list(map(_kernel_entry, x.kernels))}
        for x in comparisons
    ]
    head = {"format": FORMAT, "format_version": FORMAT_VERSION, "glow_version": VERSION, "confidence": CONFIDENCE}
    return json.dumps(head | {"models": models}, indent=2) + "\n"


def _numbers(found: Difference) -> dict[str, object]:
    """JSON has no infinity, so an interval without an end has null."""
    ratio = found.ratio and {name: x if math.isfinite(x) else None for name, x in asdict(found.ratio).items()}
    return {"default_ms": found.default_ms, "edited_ms": found.edited_ms, "speedup": ratio, "verdict": _verdict(found)}


def _kernel_entry(found: Difference) -> dict[str, object]:
    return {"default": found.default_kernels, "edited": found.edited_kernels, **_numbers(found), "nodes": found.nodes}


def plot(comparisons: Sequence[Comparison]) -> str:
    """An SVG with a dot and an interval for each model and each changed kernel, on a logarithmic scale."""
    rows: list[tuple[str, Ratio, bool]] = []
    for comparison in comparisons:
        named = [(comparison.model, comparison.whole), *((_label(x), x) for x in comparison.kernels or ())]
        rows += [(label, x.ratio, x is comparison.whole) for label, x in named if x.ratio]
    ends = (end for _, ratio, _ in rows for end in (ratio.low, ratio.value, ratio.high) if 0 < end < math.inf)
    span = max([LEAST_SPAN, *(max(end, 1 / end) for end in ends)])
    width, bottom = LABEL_WIDTH + PLOT_WIDTH + TEXT_WIDTH, (len(rows) + 1.5) * ROW_HEIGHT
    title = f"The default's time over the edited time, with {CONFIDENCE:.0%} intervals"
    parts = [tag("rect", width="100%", height="100%", fill="white")]
    parts.append(tag("text", title, x=LABEL_WIDTH + PLOT_WIDTH / 2, y=ROW_HEIGHT - 4, text_anchor="middle"))
    for tick in (span**power for power in (-1, -0.5, 0, 0.5, 1)):
        x = _x(tick, span)
        parts.append(tag("path", d=f"M{x} {1.5 * ROW_HEIGHT}V{bottom}", stroke="#222" if tick == 1 else "#ddd"))
        parts.append(tag("text", f"{tick:.2f}", x=x, y=bottom + ROW_HEIGHT - 4, text_anchor="middle"))
    parts += [_plotted(*row, span, number * ROW_HEIGHT) for number, row in enumerate(rows, 2)]
    size = {"width": width, "height": bottom + 1.5 * ROW_HEIGHT}
    return tag("svg", parts, xmlns="http://www.w3.org/2000/svg", font_family="sans-serif", font_size=12, **size) + "\n"


def _x(ratio: float, span: float) -> float:
    share = math.log(min(max(ratio, 1 / span), span), span)
    return round(LABEL_WIDTH + PLOT_WIDTH * (1 + share) / 2, 1)


def _plotted(label: str, ratio: Ratio, is_model: bool, span: float, y: int) -> Markup:
    shown = label if len(label) <= LABEL_CHARACTERS else "..." + label[3 - LABEL_CHARACTERS :]
    colour, weight = COLOURS[ratio.verdict], "bold" if is_model else None
    return tag(
        "g",
        tag("title", label),
        tag("text", shown, x=LABEL_WIDTH - 12, y=y + 4, text_anchor="end", font_weight=weight),
        tag("path", d=f"M{_x(ratio.low, span)} {y}H{_x(ratio.high, span)}", stroke=colour, stroke_width=2),
        tag("circle", cx=_x(ratio.value, span), cy=y, r=4, fill=colour),
        tag("text", ratio, x=LABEL_WIDTH + PLOT_WIDTH + 12, y=y + 4, font_weight=weight),
    )
