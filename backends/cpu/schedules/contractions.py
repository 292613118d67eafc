"""The heuristics for matmuls and convolutions: their register tiles, their blocks and their tasks."""

import math
from dataclasses import replace

from glow.analysis.nests import Nest
from glow.backends.cpu.schedules.problem import (
    MIN_TASKS,
    TASK_ROW_TILES,
    UNROLLED_STEPS,
    Problem,
    decoding_steps,
)
from glow.dialects.index import bounds, loop
from glow.dialects.rewriting import users
from glow.dialects.schedule import Schedule
from glow.dialects.shapes import producer
from glow.dialects.structured import Structured
from glow.dialects.sums import BLOCK_TERMS
from glow.targets.registers import contraction_rows, unrolls_contractions

PREFETCH_BYTES = 32_768
"""Weights smaller than this are not worth fetching ahead."""
FMA_LATENCY = 8
"""Two units of four cycles each: a tile with fewer accumulators than this leaves them idle."""
ROW_ADDRESS_STEPS = 8
"""How many multiply-adds could run in the time that it takes to divide a row's number into subscripts."""
DIVIDING_STEPS = 1000
"""With this many multiply-adds for a row, dividing its number by a dynamic width takes a twentieth of the time."""
BROADCAST_STEPS, LOAD_STEPS = 0.3, 0.6
"""What a broadcast and a load of a vector cost, in multiply-adds. They overlap with those, though not for free."""
MAX_ROWS = 14
"""With two vectors of columns, more would not fit 32 registers."""
PANEL_SHARE = 0.4
"""Of the L2 cache, for a block of weights. The next block and the rows of data need room too."""
ADDRESS_REGISTERS = 8
"""How many rows of a tile can each have a pointer of their own."""
DECODING_REGISTERS = 2
"""For the masks and scales that unpack compressed weights."""
SMALL_TILE_DEPTH = 4
"""How many steps a small tile takes at once. On a Zen 3, the tuner chose this more often than 2 or 8."""
AHEAD_BYTES = 8192
"""How far ahead one row fetches compressed weights. It reads them as one stream: two ran at 2/3 of the speed."""


def few_filters_schedule(problem: Problem, column: int) -> Schedule:
    """A convolution with its filters as the rows. Each step loads neighbouring pixels, and broadcasts the weights."""
    row_loops = tuple(position for position in problem.other_loops(column) if position in problem.op.inputs[1].loops)
    rows = problem.extent(*row_loops)
    vectors = max(
        count for count in range(1, 9) if count == 1 or contraction_rows(problem.machine, count, True) >= rows
    )
    columns = problem.columns(column, vectors if rows == 1 else min(vectors, 4))
    return Schedule(column, columns, row_loops=row_loops, rows=rows, task_columns=TASK_ROW_TILES)


def _rows_of(problem: Problem, column: int) -> tuple[int, ...]:
    """The loops of a contraction's rows. Flattening lines of a dynamic width takes divisions, which short sums feel."""
    op = problem.op
    loops = problem.other_loops(column, op.read_inputs[1].loops)
    if len(loops) < 2 or isinstance(op.extents[loops[-1]], int):
        return loops
    steps = problem.extent(*op.reduction_loops) * min(problem.extent(column) / problem.lanes, 4)
    is_small = (
        problem.extent(column, *op.reduction_loops) * problem.weight_bytes < PANEL_SHARE * problem.machine.l2_bytes
    )
    return loops[-1:] if steps < DIVIDING_STEPS and is_small and not _is_dense(op, loops) else loops


def _is_dense(op: Structured, loops: tuple[int, ...]) -> bool:
    """Whether each line of the data and of the result starts where the one before it ends."""
    data, result = op.read_inputs[0], Nest.around(op).last.op.results
    is_window = not {loop(position) for position in loops} <= set(data.subscripts)
    writes_part = any(user.name in ("tensor.pad", "tensor.parallel_insert_slice") for x in result for user in users(x))
    return not (is_window or writes_part or producer(data.value, "tensor.extract_slice"))


def contraction_schedule(problem: Problem, column: int) -> Schedule:
    """Each step loads a row of the second input as vectors, and broadcasts an element of the first for each row."""
    op = problem.op
    row_loops = _rows_of(problem, column)
    rows, columns = _register_tile(problem, column, row_loops)
    row_tiles, panels = math.ceil(problem.extent(*row_loops) / rows), math.ceil(problem.extent(column) / columns)
    others = panels * problem.extent(*problem.other_loops(column, row_loops))

    # A task works on one panel of weights. If they outweigh the data, the tasks of one panel run back to back.
    columns_first = problem.extent(column) >= problem.extent(*row_loops)
    blocks = math.ceil(MIN_TASKS / others) if columns_first else math.ceil(row_tiles / TASK_ROW_TILES)
    blocks = max(blocks, math.ceil(row_tiles / (4 * TASK_ROW_TILES)))
    depth = _depth(problem)
    reduction_block = _reduction_block(problem, columns, depth) if row_tiles > 1 else 0
    if reduction_block and columns_first and others >= MIN_TASKS // 4:
        blocks = math.ceil(row_tiles / (4 * TASK_ROW_TILES))
    weight_bytes = problem.extent(*{column, *op.reduction_loops, *op.inputs[1].loops}) * problem.weight_bytes
    is_large = weight_bytes >= PREFETCH_BYTES and problem.machine.has_vectors
    is_streamed = is_large and problem.has_constant_weights
    heights = {op.extents[position] for position in problem.other_loops(column, op.read_inputs[1].loops)}
    may_be_one_row = len(op.reduction_loops) == 1 and all(bounds(height)[0] <= 1 for height in heights)
    schedule = Schedule(
        column_loop=column,
        columns=columns,
        row_loops=row_loops,
        rows=rows,
        task_rows=max(math.ceil(row_tiles / blocks), min(row_tiles, 4)),
        task_columns=1,
        columns_first=columns_first,
        reduction_block=reduction_block,
        unrolled_loops=problem.unrolled_loops() if depth == 1 and unrolls_contractions(problem.machine) else (),
        depth=depth,
        prefetch=is_streamed and row_tiles > 1 and problem.machine.can_prefetch,
        single_row=is_streamed and may_be_one_row and bool(heights),
        decode_once=problem.decodes_once,
    )
    if is_streamed and problem.has_long_decoding and problem.machine.can_prefetch:
        schedule = replace(schedule, streams=1, ahead=AHEAD_BYTES)
    if len(row_loops) < len(problem.other_loops(column, op.read_inputs[1].loops)):
        # A task is a part of one line, with all the weights.
        return replace(schedule, task_rows=TASK_ROW_TILES, task_columns=0, prefetch=False, single_row=False)
    if is_streamed and not heights and _group_width(problem, column) is None:
        return replace(schedule, columns=problem.columns(column, 4)).for_one_row()
    return schedule


def _depth(problem: Problem) -> int:
    """One row only waits for its weights, and weights that are decoded make a step long enough."""
    if not problem.needs_longer_steps or problem.rows == 1 or decoding_steps(problem) > 0:
        return problem.depth
    terms = problem.op.extents[problem.op.reduction_loops[-1]]
    is_even = isinstance(terms, int) and terms > UNROLLED_STEPS and terms % SMALL_TILE_DEPTH == 0
    return SMALL_TILE_DEPTH if is_even else problem.depth


def _register_tile(problem: Problem, column: int, row_loops: tuple[int, ...]) -> tuple[int, int]:
    """The rows and columns that take the fewest cycles, of those whose accumulators and operands fit the registers."""
    lanes, height, width = problem.lanes, problem.extent(*row_loops), problem.extent(column)
    decoding = 0 if problem.decodes_once else decoding_steps(problem)
    # A product that is added in a step of its own needs a register too.
    reserved = DECODING_REGISTERS if decoding > 2 else 0
    if problem.dot is not None and not problem.dot.accumulates:
        reserved += 1
    machine = problem.machine
    if machine.has_fma:
        machine = replace(machine, registers=machine.registers - reserved)
    group, depth = _group_width(problem, column), problem.extent(*problem.op.reduction_loops)
    depth //= 1 if problem.dot is None else problem.dot.depth
    innermost = problem.op.extents[row_loops[-1]] if row_loops else 1

    def cycles(tile: tuple[int, int]) -> float:
        rows, columns = tile
        panels = [columns] * (width // columns) + [width % columns] * (width % columns > 0)
        vectors = [math.ceil(panel / lanes) for panel in panels]
        step = sum(
            max(rows * count, rows + count, FMA_LATENCY) + BROADCAST_STEPS * rows + LOAD_STEPS * count
            for count in vectors
        )
        step += decoding * sum(vectors)
        # Each row of a tile that may straddle the end of a line of the image has to find its own place.
        is_aligned = len(row_loops) < 2 or (isinstance(innermost, int) and innermost % rows == 0)
        return math.ceil(height / rows) * (step * depth + len(panels) * ROW_ADDRESS_STEPS * (1 if is_aligned else rows))

    widths = [problem.columns(column, vectors) for vectors in range(1, 6)]
    if group is not None:
        widths = [columns for columns in widths if group % columns == 0] or [min(group & -group, lanes)]
    most = {x: contraction_rows(machine, math.ceil(x / lanes), problem.sums_floats) for x in widths}
    tiles = [
        (rows, columns)
        for columns in widths
        for rows in range(1, min(height, most[columns], MAX_ROWS) + 1)
        if rows <= ADDRESS_REGISTERS or (isinstance(innermost, int) and innermost % rows == 0)
    ]
    return min(tiles, key=cycles)


def _group_width(problem: Problem, column: int) -> int | None:
    """In a grouped convolution, how many neighbouring filters read the same channels."""
    data = problem.op.read_inputs[0]
    if column not in data.loops:
        return None
    origin = [0] * len(problem.op.extents)
    steps = range(1, problem.extent(column))
    return next((n for n in steps if data.at([*origin[:column], n, *origin[column + 1 :]]) != data.at(origin)), None)


def _reduction_block(problem: Problem, columns: int, depth: int) -> int:
    """Splits the first reduction loop, if a panel of weights and the next would not fit in the L2 cache together."""
    first = problem.op.reduction_loops[0]
    weight_bytes = problem.element_bytes if problem.decodes_once else problem.weight_bytes
    panel_bytes = problem.extent(*problem.op.reduction_loops) * columns * weight_bytes
    # The blocks' sums are added one by one, so there must not be many.
    blocks = min(math.ceil(panel_bytes / (PANEL_SHARE * problem.machine.l2_bytes)), BLOCK_TERMS)
    if (
        blocks == 1
        or problem.machine.is_microcontroller
        or first in problem.unrolled_loops()
        or not isinstance(problem.op.extents[first], int)
    ):
        return 0
    extent = problem.extent(first)
    size = max(math.ceil(extent / blocks) if extent > UNROLLED_STEPS else extent // blocks, 1)
    return size + -size % depth if len(problem.op.reduction_loops) == 1 else size
