"""Histograms, the choice of ranges, and the codes of weights."""

from functools import reduce

import numpy as np
import pytest

from glow.passes.quantization.calibration import calibrated_range
from glow.passes.quantization.codes import Encoding, blocked_codes
from glow.passes.quantization.profile import Statistics
from oracle import normal


def test_merged_statistics_are_those_of_all_the_values_in_any_order():
    parts = [normal(50, 4) * scale for scale in (0.01, 30, 0, 1)]
    whole = np.concatenate(parts)
    for order in (parts, parts[::-1]):
        merged = reduce(Statistics.merged, (Statistics.of(part, 1) for part in order))
        assert (merged.low, merged.high) == (whole.min(), whole.max())
        expected, _ = np.histogram(whole[whole != 0], merged.histogram.edges)
        np.testing.assert_array_equal(merged.histogram.counts, expected)
        np.testing.assert_allclose(merged.channels.mean, whole.mean(0), rtol=1e-4)
        np.testing.assert_array_equal(merged.channels.high, whole.max(0))


@pytest.mark.parametrize("percentile", [90, 99.9, 100])
def test_percentiles_agree_with_numpy(percentile):
    values = normal(100_000) + 1
    expected = np.percentile(values, [100 - percentile, percentile])
    np.testing.assert_allclose(calibrated_range(Statistics.of(values), "percentile", percentile), expected, atol=0.01)


def test_kl_clips_an_outlier_but_not_a_uniform_distribution():
    low, high = calibrated_range(Statistics.of(np.append(normal(100_000), np.float32(40))), "kl", 100)
    assert 3 < -low < 10 and 3 < high < 10
    assert calibrated_range(Statistics.of(np.linspace(-1, 3, 100_000)), "kl", 100) == (-1, 3)


@pytest.mark.parametrize("dtype", [np.dtype("uint8"), np.dtype("int8")])
@pytest.mark.parametrize(("low", "high"), [(0, 0), (2, 2), (-5, -1), (-1, 3), (-3e38, 3e38), (0, 1e-44)])
def test_an_encoding_covers_its_range_and_zero(low, high, dtype):
    encoding, codes = Encoding.covering(low, high, dtype), np.iinfo(dtype)
    assert 0 < encoding.scale < np.inf and codes.min <= encoding.zero_point <= codes.max
    assert (codes.min - 0.51 - encoding.zero_point) * encoding.scale <= low
    assert (codes.max + 0.51 - encoding.zero_point) * encoding.scale >= high


@pytest.mark.parametrize("axis", [0, 1])
def test_int4_blocks_are_closer_than_with_the_plain_scale(axis):
    rows = normal(20, 40) * np.repeat([1, 100, 0], 16)[:40].astype(np.float32)
    codes = blocked_codes(rows if axis else rows.T, axis, 16, 4)
    values, scales = (x if axis else x.T for x in (codes.values.astype(np.float32), codes.scales))
    errors = values * np.repeat(scales, 16, 1)[:, :40] - rows
    assert scales.shape == (20, 3) and not errors[:, 32:].any()
    for block in (slice(0, 16), slice(16, 32)):
        plain = np.abs(rows[:, block]).max(1, keepdims=True) / 7
        assert np.linalg.norm(errors[:, block]) < np.linalg.norm(
            np.rint(rows[:, block] / plain) * plain - rows[:, block]
        )
