"""The ratio of two times and its confidence interval, from rounds in which both were measured."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from glow.support.arrays import Array

CONFIDENCE = 0.99


@dataclass(frozen=True)
class Ratio:
    """The default's time over the other's, so that above 1 the other is faster."""

    value: float
    low: float
    high: float

    @staticmethod
    def of(rounds: Sequence[float] | Array, confidence: float = CONFIDENCE) -> Ratio:
        """The estimate of Hodges and Lehmann with Wilcoxon's interval, on the logarithms of the rounds' ratios.

        A few disturbed rounds move neither. With too few rounds for the confidence, the interval has no ends.
        """
        logs = np.log(rounds)
        means = np.exp(np.sort(np.add.outer(logs, logs)[np.triu_indices(len(logs))]) / 2)
        outside = _means_outside(len(logs), confidence)
        low, high = (means[outside - 1], means[-outside]) if outside else (0, math.inf)
        return Ratio(float(np.median(means)), float(low), float(high))

    @property
    def is_gain(self) -> bool:
        return self.low > 1

    @property
    def verdict(self) -> str:
        return "faster" if self.is_gain else "slower" if self.high < 1 else "no difference"

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


@cache
def _means_outside(rounds: int, confidence: float) -> int:
    """How many of the smallest sums of signed ranks are together too rare to be chance."""
    chances = np.ones(1)
    for rank in range(1, rounds + 1):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return int(np.count_nonzero(np.cumsum(chances) <= (1 - confidence) / 2))
