"""Chooses the range that a tensor's codes cover. A narrower one clips outliers, and has finer steps for the rest."""

from typing import Literal

import numpy as np

from glow.passes.quantization.profile import Histogram, Statistics
from glow.support.arrays import Array

Method = Literal["minmax", "percentile", "kl"]

DEFAULT_PERCENTILE = 99.999
LEVELS = 256
THRESHOLDS_TRIED = 128
MOST_CLIPPED = 1e-3
"""The share of the values. Where they crowd at one point, the divergence alone would give up far more to resolve it."""


def calibrated_range(statistics: Statistics, method: Method, percentile: float) -> tuple[float, float]:
    low, high, histogram = statistics.low, statistics.high, statistics.histogram
    if method == "minmax" or histogram is None or statistics.is_edited:
        return low, high
    start, end = _percentiles(histogram, percentile) if method == "percentile" else _least_divergent(histogram)
    return min(max(start, low), high), max(min(end, high), low)


def _percentiles(histogram: Histogram, percentile: float) -> tuple[float, float]:
    """Each end loses at most the share of values that lies beyond the percentile."""
    allowed = histogram.counts.sum() * (1 - percentile / 100)
    below, above = (np.searchsorted(np.cumsum(x), allowed, "right") for x in (histogram.counts, histogram.counts[::-1]))
    return float(histogram.edges[below]), float(histogram.edges[-1 - above])


def _least_divergent(histogram: Histogram) -> tuple[float, float]:
    """Tries thresholds on the magnitude, for the least Kullback-Leibler divergence of the rounded distribution."""
    counts, zero = histogram.counts.astype(np.float64), -histogram.first
    reach = max(abs(zero), abs(counts.size - zero))
    best = (np.inf, 0, counts.size)
    # From the widest, so that a tie clips least.
    for threshold in np.unique(np.linspace(0, reach, THRESHOLDS_TRIED + 1).astype(int))[::-1]:
        start, end = max(zero - threshold, 0), min(zero + threshold, counts.size)
        if end - start < LEVELS or counts[start:end].sum() < (1 - MOST_CLIPPED) * counts.sum():
            break
        if (divergence := _divergence(counts, start, end)) < best[0]:
            best = divergence, start, end
    return float(histogram.edges[best[1]]), float(histogram.edges[best[2]])


def _divergence(counts: Array, start: int, end: int) -> float:
    """Between the clipped values, and the unclipped ones as they look when only their codes are known."""
    kept = counts[start:end]
    clipped = kept.copy()
    clipped[0] += counts[:start].sum()
    clipped[-1] += counts[end:].sum()
    is_used, level = clipped > 0, np.arange(kept.size) * LEVELS // kept.size
    # A level's values are spread evenly over those of its bins that have any.
    rounded = (np.bincount(level, kept) / np.maximum(np.bincount(level, is_used), 1))[level][is_used]
    if not rounded.all():
        return np.inf
    p, q = clipped[is_used] / clipped.sum(), rounded / counts.sum()
    return float(np.sum(p * np.log(p / q)))
