"""Which schedule to try next on one kernel, and which is its best so far.

It climbs from the best choice to a neighbour. A candidate that looks faster is measured again, in other trials, and
becomes the best only when the rounds together show a gain.
"""

from __future__ import annotations

import math
import random
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from glow.apps.timing.ratios import Ratio
from glow.apps.tuning.cpu_moves import Move
from glow.apps.tuning.kernels import Choice, Kernel

CONFIDENCE = 0.95
"""It takes six rounds, which are two trials."""
MIN_GAIN = 1.015
"""Over the best so far. For less, a candidate is not worth another trial."""
MAX_ROUNDS = 12
"""A gain that so many rounds do not show is given up."""
KIND_WEIGHTS = {
    "tile": 4,
    "tasks": 3,
    "streams": 3,
    "unrolling": 2,
    "loops": 1,
    "blocks": 1,
    "prefetch": 2,
    "threads": 0.5,
}
SECOND_MOVE_CHANCE = 0.2
BORROWING_CHANCE = 0.4
"""Of trying what has helped another kernel."""
ATTEMPTS = 40
"""If so many neighbours are illegal or known, there is little left to try."""
MAX_FAILURES = 3
"""With so many, and no more candidates that ran, the fault lies with the kernel."""


@dataclass
class Search:
    kernel: Kernel
    share: float
    """Of the model's time."""
    steps: frozenset[int]
    """The timed parts of the model that call it."""
    ratios: dict[Choice, list[float]] = field(default_factory=dict)
    """The default's time over that of each candidate, round by round."""
    failures: dict[Choice, str] = field(default_factory=dict)
    is_exhausted: bool = False
    _scripts: set[Hashable] = field(default_factory=set)

    def gain_of(self, choice: Choice) -> Ratio:
        return Ratio.of(self.ratios.get(choice, [1]), CONFIDENCE)

    @property
    def best(self) -> Choice:
        gains = {choice: self.gain_of(choice) for choice in self.ratios}
        proven = [choice for choice, gain in gains.items() if gain.is_gain and gain.value >= MIN_GAIN]
        return max(proven, key=lambda choice: gains[choice].value, default=self.kernel.default)

    def promising(self) -> Choice | None:
        """A candidate that may be better than the best, but has too few rounds to tell."""
        bar = self.gain_of(self.best).value * MIN_GAIN
        open = {choice: self.gain_of(choice).value for choice, x in self.ratios.items() if len(x) < MAX_ROUNDS}
        return max((choice for choice, value in open.items() if value >= bar), key=open.__getitem__, default=None)

    def note(self, choice: Choice, ratios: Sequence[float]) -> None:
        self.ratios.setdefault(choice, []).extend(ratios)

    def drop(self, choice: Choice, reason: str) -> None:
        self.ratios.pop(choice, None)
        self.failures[choice] = reason
        self.is_exhausted |= len(self.failures) >= max(MAX_FAILURES, len(self.ratios))

    def propose(self, generator: random.Random, helpful: Sequence[Move]) -> Choice | None:
        """A legal neighbour of the best that gives a new script. `helpful` are changes that other kernels have kept."""
        if not self._scripts:
            self._scripts = {None, *map(self.kernel.code_of, (self.kernel.default, *self.ratios, *self.failures))}
        best = self.best
        for _ in range(0 if self.is_exhausted else ATTEMPTS):
            choice = self._neighbour(best, generator, helpful)
            if generator.random() < SECOND_MOVE_CHANCE:
                choice = self._neighbour(choice, generator, helpful)
            is_known = choice == best or choice in self.ratios or choice in self.failures
            if not is_known and (script := self.kernel.code_of(choice)) not in self._scripts:
                self._scripts.add(script)
                return choice
        self.is_exhausted = True
        return None

    def _neighbour(self, choice: Choice, generator: random.Random, helpful: Sequence[Move]) -> Choice:
        # A point of a small nest, such as a softmax, costs more than one of a large contraction.
        (nest,) = generator.choices(range(len(choice)), list(map(math.sqrt, self.kernel.points)))
        kinds = {kind: moves for kind, moves in self.kernel.moves(choice, nest).items() if moves}
        if not kinds:
            return choice
        (kind,) = generator.choices(list(kinds), [KIND_WEIGHTS[kind] for kind in kinds])
        moves = kinds[kind]
        if helpful and generator.random() < BORROWING_CHANCE:
            moves = _most_like(generator.choice(helpful), [move for own in kinds.values() for move in own]) or moves
        return self.kernel.moved(choice, nest, generator.choice(moves))


def _most_like(model: Move, moves: Sequence[Move]) -> list[Move]:
    shared = [len(move.items() & model.items()) for move in moves]
    most = max(shared)
    return [move for move, count in zip(moves, shared) if count == most > 0]
