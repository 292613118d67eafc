"""How a structured op's loops are to be tiled, vectorised and shared among threads. docs/schedules.md explains it."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from xdsl.ir import Operation

from glow.dialects.attributes import get, to_attribute
from glow.dialects.index import Dim, as_loop, loop, loops_in
from glow.dialects.locations import located
from glow.dialects.structured import Structured
from glow.dialects.types import element_type, is_memref, memref_type, sizes, static_layout
from glow.support.errors import IRError, suggestion

__all__ = ["Schedule"]

SCHEDULE_ATTRIBUTE = "glow.schedule"

MAX_TILE_ELEMENTS = 16384
"""Over all rows and unrolled steps. It only keeps a mistyped schedule from producing endless code."""
MAX_STREAMS = 8


@dataclass(frozen=True)
class Schedule:
    """A tile is `rows` by `columns` points of the loops, held in registers. A task is a block of tiles.

    >>> Schedule(column_loop=1, columns=16, row_loops=(0,), rows=4).attach(matmul)
    >>> get(matmul, "glow.schedule")
    {'column_loop': 1, 'columns': 16, 'row_loops': [0], 'rows': 4}
    """

    column_loop: int = -1
    """The loop that becomes vector lanes, or -1 for none. If it is a reduction, the lanes are combined at its end."""
    columns: int = 1
    wraps: bool = False
    """Whether the columns run on into the output's axis before, where the buffers are contiguous across the two."""
    panel: int = 0
    """The width that weights are packed in; 0 for `columns`. A tile of several panels reads that many streams."""
    row_loops: tuple[int, ...] = ()
    """Parallel loops that are flattened into one list of rows. Every other parallel loop counts tasks."""
    rows: int = 1
    peel_rows: bool = False
    """Whether a last tile with fewer rows gets code of its own. Otherwise every tile clamps its rows."""
    task_rows: int = 0
    """In tiles; 0 for all of them."""
    task_columns: int = 0
    columns_first: bool = False
    """Whether consecutive tasks keep their columns, rather than their rows."""
    reduction_block: int = 0
    """How many steps of the first reduction loop all the rows of a task take before the next ones; 0 for all."""
    unrolled_loops: tuple[int, ...] = ()
    depth: int = 1
    """How many steps of the last reduction loop are taken at once. Those of narrow integers make one dot product."""
    decode_once: bool = False
    """Whether a block of compressed weights is decoded into a buffer for all its rows, rather than for each tile."""
    prefetch: bool = False
    """Whether to fetch the second input's next block into the cache, while working on this one."""
    ahead: int = 0
    """For code without `prefetch`, such as that for one row: how many bytes ahead it fetches the second input."""
    single_row: bool = False
    """Whether there is separate code for when a dynamic number of rows turns out to be 1, as it does in decoding."""
    streams: int = 3
    """How many panels of weights that code reads at once."""
    parallel: bool = False
    """Whether tasks are shared among threads."""
    matrix_parts: int = 0
    """If not 0, the matrix unit multiplies tiles of 32 by 32, and each float factor is that many numbers of bf16."""
    matrix_rows: int = 0
    """A dynamic number of rows that is less than this takes the register tile instead."""

    def for_one_row(self) -> "Schedule":
        """One row does little but wait for its weights, and memory serves a few streams faster than one."""
        panel = self.panel or self.columns
        tile = replace(self, rows=1, columns=panel * self.streams, panel=panel)
        return replace(tile, reduction_block=0, decode_once=False, prefetch=False)

    def attach(self, op: Operation) -> None:
        """Writes it on an op, as `glow.schedule`."""
        defaults = vars(Schedule())
        op.attributes[SCHEDULE_ATTRIBUTE] = to_attribute({k: v for k, v in asdict(self).items() if v != defaults[k]})


def is_in_parallel_loop(op: Operation | None) -> bool:
    if op is None:
        return False
    return op.name in ("scf.parallel", "scf.forall") or is_in_parallel_loop(op.parent_op())


def wrapped_loop(op: Structured, column: int) -> int | None:
    """The loop that continues the columns in every operand that either of the two walks, if there is one."""
    loops = [position for position in map(as_loop, op.output.subscripts) if position is not None]
    if len(loops) < 2 or loops[-1] != column or not isinstance(width := op.extents[column], int):
        return None
    if any(inner.name in ("linalg.index", "tensor.extract", "memref.load") for inner in op.body.ops):
        return None
    for access in (*op.read_inputs, op.output):
        type = access.value.type
        if not access.loops.isdisjoint(loops[-2:]):
            strides = static_layout(type if is_memref(type) else memref_type(sizes(type), element_type(type)))[0]
            moving = [(s, stride) for s, stride in zip(access.subscripts, strides) if loops_in([s]) & set(loops[-2:])]
            if moving != [(loop(loops[-2]), width), (loop(column), 1)]:
                return None
    return loops[-2]


def codes_per_element(op: Structured) -> int:
    """How many steps of a reduction read one element of the second input: 2, if its bytes hold 4-bit weights."""
    origin: list[Dim] = [0] * len(op.extents)
    weights, last = op.inputs[1], op.reduction_loops[-1]
    moved = (
        step for step in (1, 2, 4) if weights.at([*origin[:last], step, *origin[last + 1 :]]) != weights.at(origin)
    )
    return next(moved, 1)


def schedule_of(op: Structured) -> Schedule | None:
    """The op's schedule, if it has one. It may have been edited, so it is checked."""
    stored = get(op.op, SCHEDULE_ATTRIBUTE)
    if stored is None:
        return None
    try:
        schedule = _parsed(stored)
        _check(schedule, op)
    except ValueError as reason:
        raise IRError(located(op.op, f"has an illegal schedule: {reason}")) from None
    return schedule


def _parsed(stored: object) -> Schedule:
    if not isinstance(stored, dict):
        raise ValueError("it must be a dictionary")
    defaults = vars(Schedule())
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()
    }
    for name, value in values.items():
        if name not in defaults:
            raise ValueError(f"unknown entry '{name}'{suggestion(name, defaults)}")
        kind = type(defaults[name])
        if type(value) is not kind or (kind is tuple and not all(type(item) is int for item in value)):
            raise ValueError(f"{name} must be {'a list of loops' if kind is tuple else f'of type {kind.__name__}'}")
    return Schedule(**values)


def _check(schedule: Schedule, op: Structured) -> None:
    def require(condition: bool, reason: str) -> None:
        if not condition:
            raise ValueError(reason)

    column, rows, unrolled = schedule.column_loop, schedule.row_loops, schedule.unrolled_loops
    require(op.is_regular, "only an op with one output and a body of plain arithmetic can have one")
    require(-1 <= column < len(op.extents), f"column_loop is {column}, but the op has {len(op.extents)} loops")
    require(min(schedule.rows, schedule.columns) >= 1, "rows and columns must be at least 1")
    blocks = (schedule.task_rows, schedule.task_columns, schedule.reduction_block, schedule.panel, schedule.ahead)
    require(min(blocks) >= 0, "a block size is negative")
    require(schedule.panel <= schedule.columns, "a panel cannot be wider than the columns")
    require(column in op.parallel_loops or not schedule.single_row, "single_row needs a parallel column_loop")
    require(1 <= schedule.streams <= MAX_STREAMS, f"streams must be from 1 to {MAX_STREAMS}")
    require(not schedule.wraps or (op.is_elementwise and not rows), "wraps needs an elementwise op without rows")
    require(column >= 0 or schedule.columns == 1, "columns need a column_loop")
    require(bool(rows) or schedule.rows == 1, "rows need row_loops")
    require(len({column, *rows, *unrolled}) == 1 + len(rows) + len(unrolled), "a loop is named twice")
    require(set(rows) <= set(op.parallel_loops), f"row_loops must be among the parallel loops, {op.parallel_loops}")
    require(
        set(unrolled) <= set(op.reduction_loops), f"unrolled_loops must be among the reductions, {op.reduction_loops}"
    )
    if schedule.depth != 1:
        last = op.reduction_loops[-1] if op.reduction_loops else column
        require(schedule.depth > 1 and last not in (column, *unrolled), "depth needs a last reduction loop of its own")
        extent, block = op.extents[last], schedule.reduction_block if len(op.reduction_loops) == 1 else 0
        divides = isinstance(extent, int) and extent % schedule.depth == block % schedule.depth == 0
        require(divides, "depth must divide the static extent of the last reduction loop, and its blocks")
    elements = schedule.rows * schedule.columns * schedule.depth
    for extent in (op.extents[position] for position in unrolled):
        require(isinstance(extent, int), "an unrolled loop needs a static extent")
        elements *= extent if isinstance(extent, int) else 1
    require(
        elements <= MAX_TILE_ELEMENTS, f"an unrolled tile has {elements} elements; the limit is {MAX_TILE_ELEMENTS}"
    )
    if column in op.reduction_loops:
        require(op.combiner is not None, f"column_loop {column} is a reduction whose terms cannot be reordered")
        require(
            not (schedule.reduction_block or unrolled or schedule.prefetch or schedule.depth != 1),
            "a vectorised reduction takes no blocks",
        )
    if schedule.reduction_block:
        require(
            bool(op.reduction_loops) and op.reduction_loops[0] not in unrolled, "reduction_block has no loop to split"
        )
    if schedule.decode_once:
        decodes = op.factors is not None and op.factors[1] is not op.body.args[1]
        is_matrix = decodes and len(op.reduction_loops) == 1 and op.inputs[1].loops == {column, *op.reduction_loops}
        require(is_matrix, "decode_once needs a matrix of compressed weights, whose columns are the column_loop")
    require(0 <= schedule.matrix_parts <= 3, "matrix_parts must be from 0 to 3")
    has_matrices = op.reduction_loops and column in op.parallel_loops and any(op.extents[x] != 1 for x in rows)
    require(bool(has_matrices) or not schedule.matrix_parts, "matrix_parts needs a reduction with rows and columns")
    require(not schedule.prefetch or len(op.inputs) >= 2, "prefetch needs a second input")
