"""Runs the searches of all the kernels side by side, and decides what to keep.

A trial is the whole model, with a candidate for each of many kernels. Each is timed where it runs, so it meets the
caches as they really are, and one compilation serves them all.
"""

from __future__ import annotations

import random
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from xdsl.context import Context

from glow.apps.timing.ratios import Ratio
from glow.apps.tuning.bench import Survey
from glow.apps.tuning.kernels import Choice, Kernel, schedules_text
from glow.apps.tuning.labs import Lab, Outcome, Trial
from glow.apps.tuning.search import MIN_GAIN, Search

TRIAL_ROUNDS, REVIEW_ROUNDS, FINAL_ROUNDS = 3, 8, 16
FINAL_CONFIDENCE = 0.95
MIN_SHARE = 0.003
"""Of the model's time. A kernel that takes less is left alone."""
CERTAIN_SHARE = 0.05
"""A kernel that takes this much gets a candidate in every trial, and a smaller one in proportion."""
HANG_SECONDS, HANG_FACTOR = 20, 5
"""A trial hangs if it takes that many seconds more than this many times what the default took."""

Candidates = dict[str, Choice]
"""By the name of a kernel."""


@dataclass(frozen=True)
class Result:
    kept: Candidates
    gain: Ratio | None = None
    """Of the whole model, in the last check. None if there was nothing to check."""
    default_seconds: float = 0


class Tuner:
    def __init__(self, lab: Lab, survey: Survey, context: Context, report: Callable[[str], None]) -> None:
        self._lab, self._survey, self._report = lab, survey, report
        self.searches = _searches_of(survey, context)
        self._generator = random.Random()
        self._suspects: deque[Candidates] = deque()
        """Halves of trials that failed. They run before any new trial, until the faulty candidate is alone."""

    @property
    def best(self) -> Candidates:
        found = {name: search.best for name, search in self.searches.items()}
        return {name: choice for name, choice in found.items() if choice != self.searches[name].kernel.default}

    @property
    def expected_gain(self) -> float:
        """If the kernels' gains add up."""
        return 1 / (1 - sum(x.share * (1 - 1 / x.gain_of(x.best).value) for x in self.searches.values()))

    def scripts(self, candidates: Candidates, processor: str | None = None) -> str:
        return schedules_text({self.searches[name].kernel: x for name, x in candidates.items()}, processor)

    def seconds_to_finish(self, step_seconds: float) -> float:
        """From how long a step of the search takes."""
        rounds = REVIEW_ROUNDS - TRIAL_ROUNDS + FINAL_ROUNDS
        return step_seconds + self._survey.compile_seconds + rounds * self._survey.round_seconds

    def step(self) -> bool:
        """Runs as many trials as the lab takes at once. False if there is nothing left to try."""
        trials: list[Candidates] = []
        for _ in range(self._lab.width()):
            if candidates := self._suspects.popleft() if self._suspects else self._next_trial():
                trials.append(candidates)
        outcomes = self._lab.run([self._trial(candidates, TRIAL_ROUNDS) for candidates in trials])
        for candidates, outcome in zip(trials, outcomes):
            self._take(candidates, outcome)
        return bool(trials)

    def finish(self) -> Result:
        """The best were picked for having looked fast, so only new measurements can show that they are."""
        if not (kept := self._reviewed()):
            return Result({})
        if isinstance(final := self._measure(kept, FINAL_ROUNDS, stamped=False), str):
            self._report(f"the best schedules fail together, so none is kept: {final}")
            return Result({})
        gain = Ratio.of(final.whole, FINAL_CONFIDENCE)
        return Result(kept if gain.is_gain else {}, gain, final.default_seconds)

    def _reviewed(self) -> Candidates:
        """Those of the best that still gain when they run together."""
        while best := self.best:
            review = self._measure(best, REVIEW_ROUNDS)
            self._take(best, review)
            if not isinstance(review, str):
                gains = {name: Ratio.of(review.kernels.get(name, review.whole)).value for name in best}
                return {name: choice for name, choice in best.items() if gains[name] >= MIN_GAIN}
            while self._suspects:
                self.step()
            if not any(choice in self.searches[name].failures for name, choice in best.items()):
                self._report(f"the best schedules fail together, so none is kept: {review}")
                break
        return {}

    def _measure(self, candidates: Candidates, rounds: int, stamped: bool = True) -> Outcome:
        return self._lab.run([self._trial(candidates, rounds, stamped)])[0]

    def _trial(self, candidates: Candidates, rounds: int, stamped: bool = True) -> Trial:
        usual = 2 * self._survey.compile_seconds + rounds * self._survey.round_seconds
        return Trial(self.scripts(candidates), rounds, HANG_SECONDS + HANG_FACTOR * usual, stamped)

    def _next_trial(self) -> Candidates:
        """Kernels that are timed together, as those of a loop or on a GPU are, cannot both have a candidate."""
        best, generator = self.best, self._generator
        helpful = [move for name, x in best.items() for move in self.searches[name].kernel.changes(x) if move]
        candidates: Candidates = {}
        taken: set[int] = set()
        # In this order, the chance that a kernel comes first is its share.
        for search in sorted(self.searches.values(), key=lambda x: generator.expovariate(x.share)):
            if not taken.isdisjoint(search.steps):
                continue
            choice = search.promising()
            if choice is None and (not candidates or generator.random() < search.share / CERTAIN_SHARE):
                choice = search.propose(generator, helpful)
            if choice is not None:
                candidates[search.kernel.name] = choice
                taken |= search.steps
        return candidates

    def _take(self, candidates: Candidates, outcome: Outcome) -> None:
        pairs = list(candidates.items())
        if not isinstance(outcome, str):
            for name, choice in pairs:
                # The best of a GPU's kernels are timed together, which says nothing about any one of them.
                if outcome.kernels or len(pairs) == 1:
                    self.searches[name].note(choice, outcome.kernels.get(name, outcome.whole))
        elif len(pairs) > 1:
            self._suspects.extendleft([dict(pairs[::2]), dict(pairs[1::2])])
        else:
            ((name, choice),) = pairs
            self.searches[name].drop(choice, outcome)
            self._report(
                f"a candidate for {name} ({self.searches[name].kernel.describe(choice)}) is dropped: {outcome}"
            )


def _searches_of(survey: Survey, context: Context) -> Mapping[str, Search]:
    """For the kernels that take enough time. The time of a step is shared among its kernels by their points."""
    kernels = {name: Kernel(context, name, text) for name, text in survey.texts.items()}
    searches = {name: Search(kernel, 0, frozenset()) for name, kernel in kernels.items() if kernel.default}
    total = sum(seconds for _, seconds in survey.steps)
    for position, (names, seconds) in enumerate(survey.steps):
        called = [searches[name] for name in names if name in searches]
        points = sum(sum(search.kernel.points) for search in called)
        for search in called:
            search.share += seconds / total * sum(search.kernel.points) / points
            search.steps |= {position}
    largest_first = sorted(searches.values(), key=lambda search: -search.share)
    return {search.kernel.name: search for search in largest_first if search.share >= MIN_SHARE}
