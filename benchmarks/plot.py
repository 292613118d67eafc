"""Draws speed ratios as a bar chart in SVG."""

import math
from collections.abc import Mapping
from html import escape

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 720, 140, 50, 60, 30
BAR, GAP = 11, 8
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7")
TICK = 0.5


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>'


def _bar(x: float, y: float, width: float, series: int) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR - 1}" fill="{COLOURS[series % len(COLOURS)]}"/>'


def ratio_plot(ratios: Mapping[str, Mapping[int, float]], title: str) -> str:
    """A bar for each model and number of threads, and a dark line at 1."""
    thread_counts = list(next(iter(ratios.values())))
    ticks = math.ceil(max(1, *(ratio for row in ratios.values() for ratio in row.values())) / TICK)
    scale, pitch = (WIDTH - LEFT - RIGHT) / (ticks * TICK), BAR * len(thread_counts) + GAP
    base = TOP + pitch * len(ratios)
    parts = [_text(WIDTH / 2, 20, title, 'text-anchor="middle" font-size="14"')]
    for series, threads in enumerate(thread_counts):
        x = LEFT + 100 * series
        parts += [_bar(x, 34, BAR, series), _text(x + BAR + 4, 43, f"{threads} thread{'s' * (threads > 1)}")]
    for value in (tick * TICK for tick in range(ticks + 1)):
        x, colour = round(LEFT + value * scale), "#000" if value == 1 else "#ddd"
        parts.append(f'<path d="M{x} {TOP - GAP}V{base}" stroke="{colour}"/>')
        parts.append(_text(x, base + 16, f"{value:g}", 'text-anchor="middle"'))
    for row, (name, values) in enumerate(ratios.items()):
        top = TOP + row * pitch
        parts.append(_text(LEFT - 6, top + (pitch - GAP) / 2 + 3, name, 'text-anchor="end"'))
        for series, ratio in enumerate(values.values()):
            y, width = top + series * BAR, ratio * scale
            parts += [_bar(LEFT, y, width, series), _text(LEFT + width + 4, y + 9, f"{ratio:.2f}", 'font-size="10"')]
    frame = f'viewBox="0 0 {WIDTH} {base + BOTTOM}" width="{WIDTH}" font-family="sans-serif" font-size="12"'
    background = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', background, *parts, "</svg>\n"])
