"""All that a validation found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from glow.apps.batch.models import Model
from glow.apps.batch.streaming import Counts
from glow.apps.validation.comparison import Outputs
from glow.apps.validation.localising import Layers
from glow.apps.validation.measures import Errors, Tolerance, Verdict
from glow.apps.validation.statistics import Statistics


@dataclass(frozen=True)
class WorstSample:
    name: str
    error: float
    label: str | None
    answers: Sequence[str | None]
    """The classes that A and B give it."""


@dataclass
class Findings:
    models: Sequence[Model]
    reference: int
    """The side that errors are relative to."""
    precision: str
    tolerance: Tolerance
    data: str = ""
    """What both sides were run on."""
    outputs: dict[str, Errors] = field(default_factory=dict)
    example: Sequence[Outputs] = ()
    """What A and B give for the worst sample, which is also the one whose layers are compared."""
    unpaired: str = ""
    counts: Counts | None = None
    unreadable: dict[str, str] = field(default_factory=dict)
    statistics: Statistics | None = None
    worst: Sequence[WorstSample] = ()
    layers: Layers | None = None
    causes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def error(self) -> float:
        return max(map(self.tolerance.error, self.outputs.values()), default=0)

    @property
    def verdict(self) -> Verdict:
        return max(
            Verdict.FAIL if self.unpaired else Verdict.WARN if self.unreadable else Verdict.PASS,
            self.statistics.verdict if self.statistics else Verdict.PASS,
            *map(self.tolerance.verdict, self.outputs.values()),
        )
