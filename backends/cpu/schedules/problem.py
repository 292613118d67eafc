"""An op that is to be scheduled on a machine, with what the heuristics ask about the two."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from glow.analysis.nests import loops_behind
from glow.dialects.index import as_loop, bounds, is_multiple
from glow.dialects.schedule import codes_per_element, is_in_parallel_loop
from glow.dialects.structured import Structured
from glow.dialects.types import element_bytes, element_type, is_float
from glow.targets.dot_products import DotProduct, dot_product_of
from glow.targets.machine import Machine
from glow.targets.registers import has_small_tiles

ASSUMED_EXTENT = 192
"""Stands in for a dynamic size when costs are compared. Like most real sizes, the usual tiles divide it."""
MIN_TASKS = 16
"""Enough for a few threads to finish at about the same time."""
TASK_ROW_TILES = 16
"""Enough to reuse a block of weights well, and few enough that the rows stay in the cache."""
UNROLLED_STEPS = 7
"""An innermost reduction loop up to this long costs more in branches than in work."""
UNROLLING_POINTS = 65_536
"""Fewer multiply-adds take about a microsecond, so a longer loop body would only slow their compilation."""
SHARED_DECODING_ROWS = 24
"""From so many rows on, weights that take several steps to decode are decoded once for all the rows of a task."""
DECODED_TERMS = 8
"""So many codes of a column share the work on their scale and zero point, where no tile of rows needs the registers."""


@dataclass(frozen=True)
class Problem:
    op: Structured
    machine: Machine
    has_constant_weights: bool

    @property
    def element_bytes(self) -> int:
        return max(4, *(element_bytes(access.value.type) for access in (*self.op.read_inputs, self.op.output)))

    @property
    def lanes(self) -> int:
        return self.machine.lanes(self.element_bytes)

    @property
    def sums_floats(self) -> bool:
        return is_float(element_type(self.op.output.value.type))

    def extent(self, *loops: int) -> int:
        extents = (self.op.extents[position] for position in loops)
        return math.prod(x if isinstance(x, int) else int(max(min(bounds(x)[1], ASSUMED_EXTENT), 1)) for x in extents)

    @cached_property
    def dot(self) -> DotProduct | None:
        """The machine's instruction for this op, if it has one."""
        dot, types = dot_product_of(self.machine, self.sums_floats), self.op.narrow_types
        if dot is None or types is None or not dot.takes(*types):
            return None
        last = self.op.reduction_loops[-1]
        extent = self.op.extents[last]
        return dot if isinstance(extent, int) and extent % dot.depth == 0 and last in self.op.inputs[1].loops else None

    @property
    def depth(self) -> int:
        if self.dot is not None:
            return self.dot.depth
        codes, extent = codes_per_element(self.op), self.op.extents[self.op.reduction_loops[-1]]
        if codes > 1 and (self.decodes_once or self.rows == 1) and is_multiple(extent, DECODED_TERMS):
            codes = DECODED_TERMS if self.machine.has_vectors else codes
        return codes if isinstance(extent, int) and extent % codes == 0 else 1

    @property
    def needs_longer_steps(self) -> bool:
        """Whether it multiplies floats in tiles so small that it pays to unroll more of its sum."""
        is_large = self.extent(*range(len(self.op.extents))) >= UNROLLING_POINTS
        return has_small_tiles(self.machine) and self.op.is_contraction and self.sums_floats and is_large

    @property
    def weight_bytes(self) -> float:
        return element_bytes(self.op.inputs[1].value.type) / codes_per_element(self.op)

    @property
    def rows(self) -> int:
        """How many times a contraction uses each weight."""
        return self.extent(*(x for x in self.op.parallel_loops if x not in self.op.inputs[1].loops))

    @cached_property
    def has_long_decoding(self) -> bool:
        """Whether its weights are a matrix that takes several steps to decode."""
        op = self.op
        loops = loops_behind(op, op.factors[1]) if op.factors else set()
        is_matrix = len(loops) == 2 and len(op.reduction_loops) == 1 and op.reduction_loops[0] in loops
        return is_matrix and all(isinstance(op.extents[x], int) for x in loops) and decoding_steps(self) > 2

    @property
    def decodes_once(self) -> bool:
        has_room = self.machine.has_vectors and not is_in_parallel_loop(self.op.op)
        return has_room and self.has_long_decoding and self.rows >= SHARED_DECODING_ROWS

    def columns(self, loop: int, vectors: int) -> int:
        """That many vectors, or as few as cover the loop."""
        return min(vectors, math.ceil(self.extent(loop) / self.lanes)) * self.lanes

    def other_loops(self, column: int, excluded: Iterable[int] = ()) -> tuple[int, ...]:
        """The remaining parallel loops, in the order of the output's axes."""
        loops = (as_loop(subscript) for subscript in self.op.output.subscripts)
        return tuple(position for position in loops if position is not None and position not in (column, *excluded))

    def unrolled_loops(self) -> tuple[int, ...]:
        last = (position for position in self.op.reduction_loops[-1:] if isinstance(self.op.extents[position], int))
        return tuple(position for position in last if self.extent(position) <= UNROLLED_STEPS)


def decoding_steps(problem: Problem) -> int:
    """About how many instructions it takes to make a vector of narrow weights ready."""
    op = problem.op
    if problem.dot is not None:
        return int(problem.dot.bits > 8 * problem.weight_bytes)
    if op.integer_types is not None or op.factors is None or op.factors[1] is op.body.args[1]:
        return 0
    kinds = ("ext", "itofp", "mulf", "subi", "subf", "shr")
    return sum(any(kind in step.name for kind in kinds) for step in op.body.ops) - 1
