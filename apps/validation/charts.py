"""The report's pictures: inline SVG, and PNG in data addresses."""

from __future__ import annotations

import base64
import io
import math
from collections.abc import Sequence

import numpy as np

from glow.apps.inspection.markup import Markup, tag
from glow.apps.validation.localising import Layers
from glow.apps.validation.measures import Tolerance
from glow.support.arrays import Array

WIDTH, HEIGHT, MARGIN, MAX_BAR = 1000, 220, 44, 50
LOWEST_POWER = -8
"""Of the errors that the chart of layers tells apart."""
BINS, BIN_WIDTH, BIN_HEIGHT = 48, 10, 110
MIN_SIDE, MAX_SIDE, MAX_CHANNELS = 8, 512, 4


def layer_chart(layers: Layers, tolerance: Tolerance) -> Markup:
    """A bar for each layer, in the model's order, on a logarithmic scale. It links to the layer's row."""
    finite = [entry.error for entry in layers.compared if 0 < entry.error < math.inf]
    top = math.ceil(math.log10(max([*finite, tolerance.fails, 1e-6])) + 0.01)
    bottom = max(math.floor(math.log10(min([*finite, tolerance.passes or 1e-7])) - 0.01), min(LOWEST_POWER, top - 1))

    def y(error: float) -> float:
        power = min(max(math.log10(error), bottom), top) if error else bottom
        return round(10 + (HEIGHT - 20) * (top - power) / (top - bottom), 1)

    parts = []
    for power in range(bottom, top + 1, 1 + (top - bottom) // 10):
        parts.append(tag("path", d=f"M{MARGIN} {y(10.0**power)}H{WIDTH}", class_="grid"))
        parts.append(tag("text", f"1e{power}", x=MARGIN - 6, y=y(10.0**power) + 4, text_anchor="end"))
    step, ranks = min((WIDTH - MARGIN) / len(layers.compared), MAX_BAR), {id(x): i for i, x in enumerate(layers.ranked)}
    for position, entry in enumerate(layers.compared):
        kind = "fail" if entry.error > tolerance.fails else "warn" if entry.error > tolerance.passes else "pass"
        x, height = round(MARGIN + position * step, 2), round(HEIGHT - 9 - y(entry.error), 1)
        size = {"x": x, "y": y(entry.error), "width": round(step * 0.8 if step > 3 else step, 2), "height": height}
        bar = tag("rect", tag("title", f"{entry.layer}: {entry.error:.3g}"), **size, class_=kind)
        parts.append(tag("a", bar, href=f"#layer{ranks[id(entry)]}"))
        if layers.divergence and entry is layers.divergence.seen:
            parts.append(tag("path", d=f"M{x + step * 0.4:.1f} {y(entry.error) - 1}l-5 -9h10z", class_="first"))
    parts += [tag("path", d=f"M{MARGIN} {y(x)}H{WIDTH}", class_="limit") for x in (tolerance.passes, tolerance.fails)]
    return tag("svg", parts, viewBox=f"0 0 {WIDTH} {HEIGHT}", role="img", aria_label="Error by layer", id="layers")


def histogram(title: str, arrays: Sequence[Array]) -> Markup:
    """Counts are on a logarithmic scale, so that outliers show."""
    values = [_finite(array) for array in arrays]
    low, high = min(x.min(initial=np.inf) for x in values), max(x.max(initial=-np.inf) for x in values)
    if low > high:
        return tag("figure", tag("figcaption", f"{title}: no finite values"))
    with np.errstate(all="ignore"):
        bins = [np.nan_to_num((x - low) / (high - low) * BINS, nan=BINS // 2).clip(0, BINS - 1) for x in values]
    counts = np.log1p([np.bincount(x.astype(int), minlength=BINS) for x in bins])
    width, parts = BINS * BIN_WIDTH, []
    for heights, kind in zip(counts * BIN_HEIGHT / counts.max(), "ab" if len(arrays) > 1 else "d"):
        outline = "".join(f"V{BIN_HEIGHT - height:.1f}h{BIN_WIDTH}" for height in heights)
        parts.append(tag("path", d=f"M0 {BIN_HEIGHT}{outline}V{BIN_HEIGHT}z", class_=kind))
    parts.append(tag("text", f"{low:.3g}", x=0, y=BIN_HEIGHT + 14))
    parts.append(tag("text", f"{high:.3g}", x=width, y=BIN_HEIGHT + 14, text_anchor="end"))
    chart = tag("svg", parts, viewBox=f"0 -2 {width} {BIN_HEIGHT + 20}", role="img", aria_label=title)
    return tag("figure", chart, tag("figcaption", title), class_="histogram")


def _finite(array: Array) -> Array:
    values: Array = array.astype(np.float64).reshape(-1)
    return values[np.isfinite(values)]


def _as_image(array: Array) -> Array | None:
    """The first of a batch, with its channels last. Of many channels, as of a segmentation, it takes the greatest."""
    if array.ndim == 4 and array.size:
        planes = array[0]
    elif array.ndim in (2, 3):
        planes = np.atleast_3d(array)
    else:
        return None
    channels = 0 if planes.shape[0] <= planes.shape[2] or planes.shape[1] == planes.shape[2] else 2
    image: Array = np.moveaxis(planes, channels, 2).astype(np.float64)
    if min(image.shape[:2]) < MIN_SIDE or (array.ndim == 3 and image.shape[2] > MAX_CHANNELS):
        return None
    return image


def pictures(a: Array, b: Array) -> list[Markup]:
    """Both results on one scale, and their difference, if they look like images."""
    first, second = _as_image(a), _as_image(b)
    if first is None or second is None or first.shape != second.shape:
        return []
    with np.errstate(all="ignore"):
        is_same = (first == second) | (np.isnan(first) & np.isnan(second))
        difference = np.where(is_same, 0, np.abs(first - second)).max(axis=2, keepdims=True)
        shown = [x[..., :3] if x.shape[2] in (3, 4) else x.max(axis=2, keepdims=True) for x in (first, second)]
        values, largest = _finite(np.array(shown)), _finite(difference).max(initial=0)
        low, span = (values.min(), np.ptp(values) or 1) if values.size else (0, 1)
        heat = np.nan_to_num(difference / (largest or 1), nan=1) * 3 - np.arange(3)
        images = [*((x - low) / span for x in shown), heat]
    captions = ("A", "B", f"Difference, from 0 (black) to {largest:.3g} (white)")
    return [
        tag("figure", tag("img", src=_address(image), alt=caption), tag("figcaption", caption), class_="picture")
        for image, caption in zip(images, captions)
    ]


def _address(image: Array) -> str:
    from PIL import Image

    pixels = np.rint(np.nan_to_num(image).clip(0, 1) * 255).astype(np.uint8)
    picture = Image.fromarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))
    picture.thumbnail((MAX_SIDE, MAX_SIDE))
    picture.save(file := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
