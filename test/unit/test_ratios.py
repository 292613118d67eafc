"""The confidence interval of a ratio, and the matching of kernels between two builds."""

import math

import numpy as np
import pytest

from glow.apps.comparison.groups import Group, Side, changed_groups
from glow.apps.timing.ratios import Ratio
from glow.apps.timing.stamps import Step


def test_the_interval_is_wilcoxons():
    # In the published tables, ten pairs have the critical value 8 at 5%.
    logs = np.array([1, 2, 4, 8, 16, 32, 64, 128, 256, 512]) / 1000
    means = sorted((a + b) / 2 for n, a in enumerate(logs) for b in logs[n:])
    ratio = Ratio.of(np.exp(logs), 0.95)
    assert np.log([ratio.low, ratio.value, ratio.high]) == pytest.approx([means[8], means[27], means[-9]])


def test_noise_seldom_passes_for_a_difference_and_a_small_gain_shows_through_disturbed_rounds():
    rounds = np.exp(0.01 * np.random.default_rng(0).standard_t(2, (500, 32)))
    assert sum(Ratio.of(row).verdict != "no difference" for row in rounds) <= 10
    assert sum(Ratio.of(row * 1.02).verdict == "faster" for row in rounds) >= 480
    assert sum(Ratio.of(row / 1.02).verdict == "slower" for row in rounds) >= 480


def test_too_few_rounds_show_nothing():
    assert Ratio.of([2] * 7) == Ratio(2, 0, math.inf)
    assert Ratio.of([2] * 8).verdict == "faster"


def side(*steps):
    """Each step is its kernel's code and its nodes."""
    return Side([Step(x, "", 0, (x,), tuple(nodes.split())) for x, nodes in steps], {x: x for x, _ in steps})


def test_kernels_are_matched_by_their_nodes():
    default = side(("fused", "a b"), ("same", "c"), ("fused", "d e"), ("left", "f g"), ("right", "h"))
    edited = side(
        *(("same", "c"), ("conv", "a"), ("relu", "b"), ("conv", "d"), ("relu", "e")),
        *(("first", "f"), ("second", "g h"), ("new", "i")),
    )
    assert changed_groups(default, edited) == [Group([0, 2], [1, 2, 3, 4]), Group([3, 4], [5, 6]), Group([], [7])]
    assert changed_groups(default, default) == []
    assert len(changed_groups(default, default, all_may_differ=True)) == 4
