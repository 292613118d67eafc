"""Compares two classifiers' answers over a dataset."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from glow.apps.validation.measures import Verdict
from glow.data.scores import TOP, Tally

MAX_DROP = 1
"""Points of top-1 accuracy."""
SHOWN = 10


@dataclass(frozen=True)
class ClassChange:
    name: str
    samples: int
    correct: tuple[int, int]
    """How many of them A and B get right."""


@dataclass(frozen=True)
class Statistics:
    samples: int
    top1_agreement: float
    top5_agreement: float
    """How often the reference's first choice is among the other side's first five."""
    labelled: int = 0
    top1_accuracy: tuple[float, ...] = ()
    """Of A and of B. So is the next."""
    top5_accuracy: tuple[float, ...] = ()
    drop: float = 0
    """In points. Unless one side is coarser, either may be the converted one, so a difference either way counts."""
    changed_classes: Sequence[ClassChange] = ()

    @property
    def verdict(self) -> Verdict:
        """Without labels, disagreement only bounds the drop."""
        if self.labelled:
            return Verdict.FAIL if self.drop > MAX_DROP else Verdict.PASS
        return Verdict.WARN if round(100 * (1 - self.top1_agreement), 9) > MAX_DROP else Verdict.PASS


def statistics_of(tallies: Sequence[Tally], reference: int, is_directed: bool) -> Statistics | None:
    """None unless both sides are classifiers."""
    ours, theirs = tallies[reference], tallies[1 - reference]
    samples = [sample for sample in ours.rankings if sample in theirs.rankings]
    if not samples or ours.classifier is None:
        return None
    top1, top5 = (
        sum(ours.rankings[x][0] in theirs.rankings[x][:top] for x in samples) / len(samples) for top in (1, TOP)
    )
    if not (labelled := ours.labelled) or len(labelled) != len(theirs.labelled):
        return Statistics(len(samples), top1, top5)
    sizes = Counter(ours.truth[x] for x in labelled)
    correct = [Counter(ours.truth[x] for x in labelled if tally.rankings[x][0] == ours.truth[x]) for tally in tallies]
    drop = 100 * (correct[reference].total() - correct[1 - reference].total()) / len(labelled)
    changed = sorted(
        (n for n in sizes if correct[0][n] != correct[1][n]), key=lambda n: (-abs(correct[0][n] - correct[1][n]), n)
    )
    return Statistics(
        len(samples),
        top1,
        top5,
        len(labelled),
        tuple(tally.accuracy(1) for tally in tallies),
        tuple(tally.accuracy(TOP) for tally in tallies),
        drop if is_directed else abs(drop),
        [ClassChange(ours.classifier.name(n), sizes[n], (correct[0][n], correct[1][n])) for n in changed[:SHOWN]],
    )
