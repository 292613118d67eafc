"""Loops that add up floats in blocks, so that the rounding error grows with the logarithm of the number of terms.

    for k in range(n):                      for first in range(0, n, 64):
        total += term(k)          becomes       part = 0
                                                for k in range(first, min(first + 64, n)):
                                                    part += term(k)
                                                total += part

Blocks are gathered into larger blocks in the same way, until no accumulator takes more than a few dozen additions.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim, bounds, minimum
from glow.dialects.structured import Structured

BLOCK_TERMS = 64
"""Adding n equal terms one by one loses up to n * 2.3e-8 of an f32 sum, so 10 million terms lose at most 6e-6."""
PRODUCT_BLOCK_TERMS = 384
"""For the innermost block of a register tile, whose sums go to memory and back at the end of each block."""
LONGEST_SUM = 2**24
"""A loop of dynamic length gets the levels of blocks that this many terms need."""

Body = Callable[[Emitter, list[Dim], Values], Values]


@dataclass(frozen=True)
class Blocking:
    """What decides the sizes of the blocks."""

    step_terms: int = 1
    """How many terms one step of the innermost loop adds to each accumulator."""
    block_terms: int = BLOCK_TERMS
    """The most terms of an innermost block."""
    most_steps: int = LONGEST_SUM
    """What a loop of dynamic length is prepared for."""

    def block_sizes(self, extents: Sequence[Dim]) -> list[list[int]]:
        """For each loop, how many of its steps make a block at each level, the largest first."""
        found: list[list[int]] = []
        terms, limit = self.step_terms, self.block_terms
        for extent in reversed(extents):
            count = extent if isinstance(extent, int) else int(min(bounds(extent)[1], self.most_steps))
            sizes: list[int] = []
            size = 1
            while count > 1 and count * terms > limit:
                blocks = math.ceil(count / max(limit // terms, 1))
                size *= math.ceil(count / blocks)
                sizes.insert(0, size)
                count, terms, limit = blocks, 1, BLOCK_TERMS
            terms *= count
            found.insert(0, sizes)
        return found


PLAIN_BLOCKING = Blocking()


def reduction_loops(emit: Emitter, op: Structured, extents: Sequence[Dim], body: Body, carried: Values) -> Values:
    """`Emitter.loops` for the steps of a reduction, in blocks if it sums floats."""
    return sum_loops(emit, extents, body, carried) if op.sums_floats else emit.loops(extents, body, carried)


def sum_loops(emit: Emitter, extents: Sequence[Dim], body: Body, carried: Values) -> Values:
    """For a body that adds to the floats that the loops carry."""
    block_sizes = PLAIN_BLOCKING.block_sizes(extents)

    def nest(emit: Emitter, counters: list[Dim], values: Values) -> Values:
        depth = len(counters)
        if depth == len(extents):
            return body(emit, counters, values)
        return span(emit, counters, 0, extents[depth], block_sizes[depth], values)

    def span(emit: Emitter, counters: list[Dim], start: Dim, stop: Dim, sizes: list[int], values: Values) -> Values:
        if not sizes:
            return emit.loop(start, stop, lambda inner, k, state: nest(inner, [*counters, k], state), values)
        size, *smaller = sizes

        def block(inner: Emitter, first: Dim, totals: Values) -> Values:
            last = first + size if (stop - start) % size == 0 else minimum(first + size, stop)
            zeros = [inner.constant(-0.0, total.type) for total in totals]
            parts = span(inner, counters, first, last, smaller, zeros)
            return [inner.pure("arith.addf", pair) for pair in zip(totals, parts)]

        return emit.loop(start, stop, block, values, step=size)

    return nest(emit, [], carried)
