"""Damages the bytes of a model, as a bad disk or a careless tool might."""

import struct
from contextlib import suppress

import numpy as np

from glow import GlowError
from glow.dialects.context import new_context
from glow.sources import read_source

WORDS = (0, 1, 2, 3, 5, 127, 2**16, 2**31 - 1, 2**31, 2**32 - 2, 2**32 - 1)
HEADER_BYTES = 8


def mutations(data, count, seed=0):
    rng = np.random.default_rng([seed, len(data)])
    for _ in range(count):
        changed = bytearray(data)
        for position in rng.integers(HEADER_BYTES, len(data) - 4, rng.integers(1, 3)):
            match rng.integers(3):
                case 0:
                    changed[position] ^= 1 << rng.integers(8)
                case 1:
                    changed[position] = rng.integers(256)
                case _:
                    struct.pack_into("<I", changed, position - position % 4, rng.choice(WORDS))
        yield bytes(changed)


def assert_read_or_refused(data):
    """Any other exception fails the test."""
    with suppress(GlowError):
        assert read_source(new_context(), data).body.block.ops
