"""What a model's tensors held while it ran over a dataset."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from glow.passes.quantization.errors import QuantizationError
from glow.passes.quantization.graph import Graph
from glow.passes.quantization.placement import observed_tensors
from glow.support.arrays import Array

BINS_PER_SIDE = 2048
"""The greatest magnitude falls in the outer half of these, so that each of 256 codes has at least four."""
SMALLEST_WIDTH = 2.0**-100
"""Its inverse is still an f32."""
ELEMENTS_AT_ONCE = 2**16
"""So that the temporaries stay in the cache."""


@dataclass(frozen=True)
class Histogram:
    """Bin i counts the values from `(first + i) * width` up to the next bin's. Zeros are left out: they are exact.

    The width is a power of two. So histograms merge without error, and the order of the samples does not matter.
    """

    width: float
    first: int
    counts: Array

    @classmethod
    def of(cls, values: Array, peak: float) -> "Histogram":
        """`values` is a vector of f32, and `peak` its greatest magnitude."""
        width = max(2.0 ** math.frexp(peak)[1] / BINS_PER_SIDE, SMALLEST_WIDTH)
        counts = np.zeros(2 * BINS_PER_SIDE, np.int64)
        for start in range(0, values.size, ELEMENTS_AT_ONCE):
            part = values[start : start + ELEMENTS_AT_ONCE]
            bins = np.floor(part * np.float32(1 / width)) + BINS_PER_SIDE
            counts += np.bincount(bins.astype(np.intp), minlength=counts.size)
            counts[BINS_PER_SIDE] -= np.count_nonzero(part == 0)
        used = np.flatnonzero(counts)
        return cls(width, int(used[0]) - BINS_PER_SIDE, counts[used[0] : used[-1] + 1])

    @property
    def edges(self) -> Array:
        return (self.first + np.arange(self.counts.size + 1)) * self.width

    def merged(self, other: "Histogram") -> "Histogram":
        width = max(self.width, other.width)
        bins = np.concatenate([np.floor(part.edges[:-1] / width) for part in (self, other)]).astype(np.int64)
        counts = np.bincount(bins - bins.min(), np.concatenate([self.counts, other.counts]))
        return Histogram(width, int(bins.min()), counts.astype(np.int64))


@dataclass(frozen=True)
class Channels:
    """The statistics of each index along the axis that a layer sums over."""

    count: int
    """How many values each channel had."""
    low: Array
    high: Array
    mean: Array
    square: Array
    """The mean of the squares."""

    @classmethod
    def of(cls, array: Array, axis: int) -> "Channels":
        others, count = tuple(set(range(array.ndim)) - {axis}), array.size // array.shape[axis]
        squares = np.square(array, dtype=np.float64).mean(others)
        return cls(count, array.min(others), array.max(others), array.mean(others, np.float64), squares)

    @property
    def likely_mean(self) -> Array:
        """The mean of few values is mostly chance, so it counts for less."""
        return self.mean * (self.count / (self.count + 1))

    def merged(self, other: "Channels") -> "Channels":
        counts = self.count, other.count
        mean, square = (np.average(x, 0, counts) for x in ((self.mean, other.mean), (self.square, other.square)))
        return Channels(sum(counts), np.minimum(self.low, other.low), np.maximum(self.high, other.high), mean, square)


@dataclass(frozen=True)
class Statistics:
    """Of one tensor."""

    low: float
    high: float
    histogram: Histogram | None = None
    channels: Channels | None = None

    @classmethod
    def of(cls, array: Array, channel_axis: int | None = None) -> "Statistics":
        """The array is not empty. If it holds NaN, so do the bounds."""
        with np.errstate(over="ignore"):
            values = array.astype(np.float32, copy=False).reshape(-1)
        low, high = float(values.min()), float(values.max())
        peak = max(-low, high)
        if not peak < math.inf:
            return cls(low, high)
        channels = None if channel_axis is None else Channels.of(values.reshape(array.shape), channel_axis)
        return cls(low, high, Histogram.of(values, peak) if peak else None, channels)

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.low) and math.isfinite(self.high)

    @property
    def is_edited(self) -> bool:
        """Whether a person chose the range, which is then obeyed. A recorded one ends where its histogram does."""
        if self.histogram is None:
            return bool(self.low or self.high)
        start, end = self.histogram.edges[[0, -1]]
        gaps = min(self.low, 0) - min(start, 0), max(self.high, 0) - max(end, 0)
        return bool(np.abs(gaps).max() > self.histogram.width)

    def merged(self, other: "Statistics") -> "Statistics":
        a, b = self.histogram, other.histogram
        histogram = a.merged(b) if a and b else a or b
        channels = self.channels and other.channels and self.channels.merged(other.channels)
        return Statistics(min(self.low, other.low), max(self.high, other.high), histogram, channels)


@dataclass(frozen=True)
class Profile:
    tensors: Mapping[str, Statistics]
    """In the order in which the model computes them."""
    samples: int = 0
    fingerprint: str = ""
    """That of the model's graph. Without one, the profile is taken on trust."""
    origin: str = "the profile"
    """What messages call it."""

    @property
    def lacks_histograms(self) -> bool:
        """A tensor that is all zeros, or not finite, never has one."""
        varied = [x for x in self.tensors.values() if x.is_finite and (x.low or x.high)]
        return bool(varied) and not any(x.histogram for x in varied)

    def matched_to(self, graph: Graph) -> "Profile":
        """Refuses another model. The same one may have lost its names, as printed IR does, but not their order."""
        if self.fingerprint and self.fingerprint != graph.fingerprint:
            known = set(graph.tensors.values())
            foreign = [name for name in self.tensors if name not in known]
            reason = f"has no tensor '{foreign[0]}'" if foreign else "has other weights or operators"
            raise QuantizationError(f"{self.origin} was made for another model: this one {reason}; profile it anew")
        if self.fingerprint and not self.tensors.keys() <= set(graph.tensors.values()):
            names = observed_tensors(graph)
            if len(names) == len(self.tensors):
                return replace(self, tensors=dict(zip(names, self.tensors.values())))
        return self

    def of(self, name: str) -> Statistics:
        if name not in self.tensors:
            raise QuantizationError(f"{self.origin} has no range for the tensor '{name}'; is it this model's?")
        return self.tensors[name]
