"""Gives buffers offsets in one arena, so that those which are live together do not overlap."""

import random
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)

GOOD_ENOUGH = 1.01
"""The search stops this near to the bytes that are live at once, which no placement can beat."""
SEARCH_STEPS = 100_000
"""How many pairs of buffers the search may look at, which keeps it to a few hundredths of a second."""
MAX_ROUNDS = 64


@dataclass
class Arena(Generic[Key]):
    alignment: int
    sizes: dict[Key, int] = field(default_factory=dict)
    """In the order in which the buffers come to life."""
    conflicts: dict[Key, set[Key]] = field(default_factory=dict)

    def add(self, buffer: Key, size: int, live: Iterable[Key]) -> None:
        """`live` are the earlier buffers that it may not overlap."""
        self.sizes[buffer], self.conflicts[buffer] = -(-size // self.alignment) * self.alignment, set(live)
        for other in self.conflicts[buffer]:
            self.conflicts[other].add(buffer)

    def bytes_of(self, buffers: Iterable[Key]) -> int:
        return sum(self.sizes[buffer] for buffer in buffers)

    def end_of(self, offsets: Mapping[Key, int]) -> int:
        return max((offset + self.sizes[buffer] for buffer, offset in offsets.items()), default=0)

    def place(self, least: int) -> dict[Key, int]:
        """Placing them as they come to life keeps reusing the same cache lines, so that is tried first.

        If it takes more than `least` bytes, the largest go first, and each round promotes those that ended too high.
        """
        best, goal = self._first_fit(self.sizes), least * GOOD_ENOUGH
        ranks = {buffer: float(size) for buffer, size in self.sizes.items()}
        # A fixed promotion would go round in circles. The seed keeps the result the same each time.
        dice, pairs = random.Random(0), sum(map(len, self.conflicts.values()))
        for _ in range(min(SEARCH_STEPS // (pairs + 1) + 1, MAX_ROUNDS)):
            if self.end_of(best) <= goal:
                break
            offsets = self._first_fit(sorted(ranks, key=ranks.__getitem__, reverse=True))
            best = min(best, offsets, key=self.end_of)
            for buffer, offset in offsets.items():
                if offset + self.sizes[buffer] > goal:
                    ranks[buffer] *= 1 + dice.random()
        return best

    def _first_fit(self, order: Iterable[Key]) -> dict[Key, int]:
        """Each buffer takes the lowest gap that fits."""
        offsets: dict[Key, int] = {}
        for buffer in order:
            offset = 0
            for start, size in sorted((offsets[x], self.sizes[x]) for x in self.conflicts[buffer] if x in offsets):
                if offset + self.sizes[buffer] <= start:
                    break
                offset = max(offset, start + size)
            offsets[buffer] = offset
        return offsets
