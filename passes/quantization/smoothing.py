"""Shrinks the outlying channels of a product's input, and enlarges their weights to match.

A few channels of a transformer's activations are tens of times larger than the rest, and would leave those with
hardly any codes. The factors cost one multiplication where the tensor is quantized. The idea is SmoothQuant's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glow.dialects.types import rank
from glow.passes.quantization.layers import Layer
from glow.passes.quantization.profile import Channels, Statistics
from glow.support.arrays import Array

MIN_COUNT = 128
"""With fewer values, a channel's range says little about the next sample."""
QUANTILES = (0.5, 0.9, 0.99)
"""Channels whose magnitude is above these shares of the others count as outliers."""
STRENGTHS = (0.25, 0.5, 0.75)
"""How much of an outlier's excess moves into the weights. The rest is room for inputs that the profile did not see."""
MIN_GAIN = 1.5
"""In the power of the noise. Less is not worth another op."""


@dataclass(frozen=True)
class Smoothing:
    factors: Array
    """The input is multiplied by these, and the weights are divided."""
    low: float
    high: float
    """The range of the input after that."""


def smoothing_for(statistics: Statistics, readers: Sequence[Layer], low: float, high: float) -> Smoothing | None:
    """For a tensor that only these layers read as codes, and whose calibrated range is from `low` to `high`."""
    channels = statistics.channels
    is_last = (x.depth_axis is not None and x.input_axis == rank(x.op.operands[0].type) - 1 for x in readers)
    if channels is None or channels.count < MIN_COUNT or not all(is_last):
        return None
    matrices = [layer.weights if layer.depth_axis == 0 else layer.weights.T for layer in readers]
    if statistics.is_edited or {len(matrix) for matrix in matrices} != {channels.low.size}:
        return None
    return _least_noisy(channels, np.abs(np.concatenate(matrices, 1)), low, high)


def _least_noisy(channels: Channels, magnitudes: Array, low: float, high: float) -> Smoothing | None:
    """`magnitudes` are those of the weights, with a row for each channel."""
    lows, highs = channels.low.clip(low, high), channels.high.clip(low, high)
    peaks = np.maximum(-lows, highs)
    if not peaks.any():
        return None
    energies = np.square(magnitudes).sum(1, np.float64)

    def smoothing(factors: Array) -> Smoothing:
        return Smoothing(
            factors.astype(np.float32), min(float((lows * factors).min()), 0), max(float((highs * factors).max()), 0)
        )

    def noise(choice: Smoothing) -> float:
        """What the rounding of the input and of the weights adds to the results, as uniform noise of one step."""
        of_input = ((choice.high - choice.low) / 255) ** 2 * (energies / choice.factors**2).sum()
        steps = (magnitudes / choice.factors[:, None]).max(0).astype(np.float64) / 127
        return float(of_input + np.square(steps).sum() * (channels.square * choice.factors**2).sum())

    thresholds = np.quantile(peaks[peaks > 0], QUANTILES)
    choices = (smoothing(np.maximum(peaks / x, 1) ** -strength) for x in thresholds for strength in STRENGTHS)
    best = min(choices, key=noise)
    return best if noise(best) * MIN_GAIN < noise(smoothing(np.ones(peaks.size))) else None
