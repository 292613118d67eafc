import random
from itertools import pairwise

import pytest

from glow.passes.vector.placement import Arena


@pytest.mark.parametrize("seed", range(20))
def test_live_buffers_never_overlap_and_leave_little_room_between_them(seed):
    dice, arena, lives = random.Random(seed), Arena(alignment=8), {}
    for buffer in range(60):
        lives[buffer] = range(buffer, buffer + dice.choice([2, 2, 2, 3, 4, 9]))
        arena.add(buffer, dice.randrange(1, 5000), [x for x in range(buffer) if buffer in lives[x]])
    moments = [[x for x, life in lives.items() if moment in life] for moment in range(60)]
    least = max(map(arena.bytes_of, moments))
    offsets = arena.place(least)
    for live in moments:
        spans = sorted((offsets[x], offsets[x] + arena.sizes[x]) for x in live)
        assert all(end <= start for (_, end), (start, _) in pairwise(spans))
    assert all(offset % 8 == 0 for offset in offsets.values())
    assert least <= arena.end_of(offsets) <= 1.1 * least
