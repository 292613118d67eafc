"""Where candidates are measured. One that fails there is an outcome, and not an error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from tempfile import TemporaryDirectory
from typing import Protocol

from glow.apps.timing.child import Child
from glow.apps.tuning.bench import Bench, Survey, Timing
from glow.support.errors import GlowError


@dataclass(frozen=True)
class Trial:
    scripts: str
    rounds: int
    seconds: float
    """If it takes longer, it hangs."""
    stamped: bool = True


Outcome = Timing | str
"""A string says why a trial failed."""


class Lab(Protocol):
    def width(self) -> int:
        """How many trials it runs at once."""

    def survey(self) -> Survey: ...

    def run(self, trials: Sequence[Trial]) -> list[Outcome]: ...

    def close(self) -> None: ...


class LocalLab:
    def __init__(self, bench: Bench) -> None:
        self._folder = TemporaryDirectory(prefix="glow-tuning-", ignore_cleanup_errors=True)
        self._child = Child(replace(bench, folder=self._folder.name))

    def width(self) -> int:
        return 1

    def survey(self) -> Survey:
        return self._child.call(None, Bench.survey)

    def run(self, trials: Sequence[Trial]) -> list[Outcome]:
        return list(map(self._outcome, trials))

    def _outcome(self, trial: Trial) -> Outcome:
        try:
            return self._child.call(trial.seconds, Bench.measure, trial.scripts, trial.rounds, trial.stamped)
        except (GlowError, MemoryError) as error:
            # Wrong code may have written anywhere in that process.
            self._child.stop()
            return str(error).partition("\n")[0] or "it ran out of memory"

    def close(self) -> None:
        self._child.stop()
        self._folder.cleanup()
