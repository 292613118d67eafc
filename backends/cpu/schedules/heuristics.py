"""The heuristics that pick a schedule from an op's structure and a machine description."""

import math
from dataclasses import replace

from glow.analysis.few_filters import position_loop
from glow.analysis.nests import channel_loop, inner_loop
from glow.backends.cpu.schedules.contractions import (
    contraction_schedule,
    few_filters_schedule,
)
from glow.backends.cpu.schedules.problem import (
    MIN_TASKS,
    TASK_ROW_TILES,
    UNROLLED_STEPS,
    Problem,
)
from glow.dialects.index import is_multiple, loops_in, product
from glow.dialects.remarks import remark
from glow.dialects.schedule import Schedule, is_in_parallel_loop, wrapped_loop
from glow.dialects.structured import Structured
from glow.dialects.types import element_bytes
from glow.targets.machine import CACHE_LINE, Machine
from glow.targets.registers import elementwise_vectors, window_tile

PARALLEL_POINTS = 32_768
"""With less work than this, handing tasks to other threads costs more than it saves."""
TASK_ELEMENTS = 4096
"""A long row of elementwise work is cut into tasks of this size."""
CLAMPED_WINDOW_ROWS = 4
"""Rows that are clamped share no loads, so more of them would gain nothing."""
POOLING_VECTORS = 8
"""Pooling only waits for memory, which serves whole pixels up to three times as fast as a cache line of each."""
UNROLLED_WINDOW = 9
"""The most terms of a window that a small tile takes without a loop."""
PEELED_ROWS = 16
"""From so many rows on, a transpose gains more from whole squares than the code for its last rows costs."""
NARROW_VECTORS = 2
"""A last axis shorter than this wastes much of its last vector, as the three channels of an image do."""
INTERLEAVED_ROWS = 3
"""With more, transposing squares of 4 takes fewer shuffles."""
COLLIDING_BYTES, COLLIDING_ROWS = 1024, 16
"""Rows that lie a multiple of this apart fall into a few sets of the cache, which holds only so many at once."""


def choose_schedule(op: Structured, machine: Machine, has_constant_weights: bool) -> Schedule:
    problem, inner = Problem(op, machine, has_constant_weights), inner_loop(op)
    if inner is not None and inner == channel_loop(op) and not op.read_inputs[0].is_contiguous_in(inner):
        schedule = contraction_schedule(problem, inner)
    elif inner is not None and inner == position_loop(op, problem.lanes) and op.inputs[0].is_contiguous_in(inner):
        schedule = few_filters_schedule(problem, inner)
    elif (reduced := _contiguous_reduction(problem, inner)) is not None:
        schedule = Schedule(column_loop=reduced, columns=problem.columns(reduced, 4))
    elif inner is None:
        if problem.extent(*op.reduction_loops) > UNROLLED_STEPS:
            remark(op.op, "not vectorised: it has one result, and its terms are strided or cannot be reordered")
        schedule = Schedule()
    elif op.reduction_loops:
        schedule = _window(problem, inner)
    elif machine.has_vectors and (transposing := _transposing(problem, inner)) is not None:
        schedule = transposing
    else:
        # A polynomial is a long chain of dependent steps, so it takes more vectors to keep the units busy.
        vectors = 4 if any(step.name.startswith("math.") for step in op.body.ops) else 2
        vectors, extent = min(vectors, elementwise_vectors(machine)), problem.extent(inner)
        is_narrow = extent < NARROW_VECTORS * problem.lanes and extent % problem.lanes != 0
        wraps = is_narrow and op.is_elementwise and wrapped_loop(op, inner) is not None
        columns = vectors * problem.lanes if wraps else problem.columns(inner, vectors)
        schedule = Schedule(column_loop=inner, columns=columns, wraps=wraps, task_columns=TASK_ELEMENTS // columns)
    schedule = _with_whole_rows(problem, schedule)
    if machine.is_microcontroller:
        # Without threads or a cache, blocks would only add loops.
        return replace(schedule, task_rows=0, task_columns=0)
    if is_in_parallel_loop(op.op):
        return replace(schedule, task_rows=0, task_columns=0, prefetch=False, single_row=False)
    return replace(schedule, parallel=problem.extent(*range(len(op.extents))) >= PARALLEL_POINTS)


def _with_whole_rows(problem: Problem, schedule: Schedule) -> Schedule:
    """Where a dynamic number of rows is cut into short parts, a task takes a whole row. So one needs no threads."""
    if schedule.row_loops or schedule.wraps or schedule.column_loop < 0 or problem.op.is_contraction:
        return schedule
    others, extents = problem.other_loops(schedule.column_loop), problem.op.extents
    parts = tuple(position for position in others if isinstance(extents[position], int))
    row = product(extent for position, extent in enumerate(extents) if position in parts or position not in others)
    is_short = isinstance(row, int) and row <= TASK_ELEMENTS
    return replace(schedule, row_loops=parts) if parts != others and is_short else schedule


def _contiguous_reduction(problem: Problem, inner: int | None) -> int | None:
    """A reduction loop to vectorise, if that reads memory in order where the output's inner loop would not."""
    op = problem.op

    def streams(position: int) -> bool:
        return all(a.is_contiguous_in(position) for a in op.read_inputs if position in a.loops)

    if op.combiner is None or (inner is not None and streams(inner)):
        return None
    long_enough = (position for position in op.reduction_loops if problem.extent(position) > UNROLLED_STEPS)
    return next(filter(streams, long_enough), None)


def _transposing(problem: Problem, column: int) -> Schedule | None:
    """An input that lies across the output is loaded along the rows, a few of them for a cache line of columns.

    If the output's last axis is very short, that is the rows instead, and they are interleaved as they are stored.
    """
    op = problem.op
    across = [a for a in op.read_inputs if column in a.loops and not a.is_contiguous_in(column)]
    few = op.extents[column]
    for long in problem.other_loops(column)[-1:] if isinstance(few, int) and few <= INTERLEAVED_ROWS else ():
        if problem.extent(long) >= problem.lanes > 1 and any(access.is_contiguous_in(long) for access in across):
            return Schedule(long, problem.columns(long, 1), row_loops=(column,), rows=problem.extent(column))
    for row in problem.other_loops(column):
        extent = op.extents[row]
        has_squares = isinstance(extent, int) and (extent % 4 == 0 or extent >= PEELED_ROWS)
        if has_squares and any(access.is_contiguous_in(row) for access in across):
            rows = 8 if extent % 8 == 0 and op.only_moves_data else 4
            columns = problem.columns(column, CACHE_LINE * 8 // problem.machine.vector_bits)
            collides = is_multiple(op.extents[column] * element_bytes(op.output.value.type), COLLIDING_BYTES)
            task_rows = COLLIDING_ROWS // rows if collides else TASK_ROW_TILES
            peels = extent % rows != 0
            return Schedule(column, columns, row_loops=(row,), rows=rows, peel_rows=peels, task_rows=task_rows)
    return None


def _window(problem: Problem, column: int) -> Schedule:
    """Pooling and depthwise convolution. Neighbouring outputs are the rows, since they share their loads."""
    row_loops = problem.other_loops(column)[-1:]
    vectors, most = _window_tile(problem, column, row_loops)
    most = min(most, problem.extent(*row_loops))
    # A tile that does not divide the rows has to clamp them, which hides the sharing.
    rows = _largest_divisor(problem.extent(*row_loops), most)
    is_uneven = rows <= 2 or not all(isinstance(problem.op.extents[position], int) for position in row_loops)
    peels = is_uneven and most > CLAMPED_WINDOW_ROWS and _shares_loads(problem.op, row_loops)
    if is_uneven:
        rows = most if peels else min(most, CLAMPED_WINDOW_ROWS)
    return Schedule(
        column_loop=column,
        columns=problem.columns(column, vectors),
        row_loops=row_loops,
        rows=rows,
        peel_rows=peels,
        task_rows=TASK_ROW_TILES,
        task_columns=0 if problem.extent(*problem.other_loops(column)[:-1]) >= MIN_TASKS // 4 else 1,
        unrolled_loops=_unrolled_window(problem),
    )


def _window_tile(problem: Problem, column: int, row_loops: tuple[int, ...]) -> tuple[int, int]:
    """The vectors and the most rows. The machine's usual tile may be reshaped, with no more sums than it has."""
    vectors, rows = window_tile(problem.machine, problem.sums_floats)
    sums, height = vectors * rows, problem.extent(*row_loops)
    is_pooling = not problem.op.is_contraction and _shares_loads(problem.op, row_loops)
    if is_pooling and problem.machine.architecture == "x86_64":
        wide = min(POOLING_VECTORS, math.ceil(problem.extent(column) / problem.lanes))
        return wide, min(sums // wide, rows)
    if problem.needs_longer_steps and _largest_divisor(height, rows) <= 2 < _largest_divisor(height, sums):
        return 1, sums
    return vectors, rows


def _largest_divisor(number: int, most: int) -> int:
    return max(count for count in range(1, most + 1) if number % count == 0)


def _unrolled_window(problem: Problem) -> tuple[int, ...]:
    loops = tuple(problem.op.reduction_loops)
    is_static = all(isinstance(problem.op.extents[position], int) for position in loops)
    is_whole = problem.needs_longer_steps and is_static and problem.extent(*loops) <= UNROLLED_WINDOW
    return loops if is_whole else problem.unrolled_loops()


def _shares_loads(op: Structured, row_loops: tuple[int, ...]) -> bool:
    """Whether a window slides along the rows."""
    subscripts = (loops_in([subscript]) for access in op.read_inputs for subscript in access.subscripts)
    return any(len(loops) > 1 and not loops.isdisjoint(row_loops) for loops in subscripts)
