"""Emits the loops around the tiles of a nest.

for each task: the outer loops, a block of rows and a block of columns      (in parallel)
  for each tile of columns in the block
    for each block of the reduction
      for each tile of rows in the block
        the tile
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from glow.analysis.nests import Nest
from glow.dialects.emitter import Emitter, Values, segment_sizes
from glow.dialects.index import Dim, ceildiv, delinearize, maximum, minimum, product, symbol
from glow.dialects.rewriting import replace
from glow.dialects.schedule import Schedule, wrapped_loop
from glow.dialects.types import INDEX, element_bytes
from glow.lowering.linalg_to_vector.lanes import SCALAR, Piece
from glow.lowering.linalg_to_vector.tiles import Coordinates, Tile, reduction_blocks, segments_of
from glow.targets.machine import Machine


@dataclass(frozen=True)
class _Blocks:
    """`tiles` tiles, dealt to tasks at most `size` at a time."""

    tiles: Dim
    size: int

    @property
    def is_whole(self) -> bool:
        return self.size == 0 or (isinstance(self.tiles, int) and self.tiles <= self.size)

    @property
    def count(self) -> Dim:
        return 1 if self.is_whole else ceildiv(self.tiles, self.size)

    @property
    def step(self) -> Dim:
        """A dynamic number of tiles is dealt evenly, so that no task loads its weights for a few leftover rows."""
        if isinstance(self.tiles, int) or self.size == 1:
            return self.size
        return maximum(self.tiles - 1, 0) // maximum(self.count, 1) + 1

    def span(self, block: Dim, limit: Dim) -> tuple[Dim, Dim]:
        """The tiles of one block that come before `limit`."""
        if self.is_whole:
            return 0, limit
        start, is_even = block * self.step, limit == self.tiles and limit % self.size == 0
        return start, start + self.step if is_even else minimum(start + self.step, limit)


def lower_nest(nest: Nest, schedule: Schedule, machine: Machine) -> None:
    emit = Emitter.at(nest.ops[-1])
    emit.location = nest.root.op.location
    usual = _TaskLoops(nest, schedule, machine)
    if schedule.single_row and not isinstance(usual.height, int):
        single = _TaskLoops(nest, schedule.for_one_row(), machine, height=1)
        emit.branch(emit.compare("eq", *emit.indices((usual.height, 1))), single.emit, usual.emit)
    else:
        usual.emit(emit)
    for op in nest.ops:
        replace(op)


class _TaskLoops:
    def __init__(self, nest: Nest, schedule: Schedule, machine: Machine, height: int | None = None) -> None:
        self.nest, self.schedule = nest, schedule
        root = nest.root
        self.lanes = machine.lanes(max(4, element_bytes(root.output.value.type)))
        self.wrapped = wrapped_loop(root, schedule.column_loop) if schedule.wraps else None
        in_tiles = (schedule.column_loop, self.wrapped, *schedule.row_loops)
        self.outer = [loop for loop in root.parallel_loops if loop not in in_tiles]
        self.row_extents = [root.extents[loop] for loop in schedule.row_loops]
        self.height = height or product(self.row_extents)
        self.rows = _Blocks(ceildiv(self.height, schedule.rows), schedule.task_rows)
        self.width = root.extents[schedule.column_loop] if schedule.column_loop in root.parallel_loops else None
        if self.width is not None and self.wrapped is not None:
            self.width *= root.extents[self.wrapped]
        self.columns = _Blocks(ceildiv(self.width or 1, schedule.columns), schedule.task_columns)

    def emit(self, emit: Emitter) -> None:
        order = -1 if self.schedule.columns_first else 1
        blocks = [self.rows.count, self.columns.count][::order]
        extents = [*(self.nest.root.extents[loop] for loop in self.outer), *blocks]

        def task(inner: Emitter, counters: Sequence[Dim], _: Values = ()) -> None:
            row_block, column_block = counters[-2:][::order]
            self._task(inner, dict(zip(self.outer, counters)), row_block, column_block)

        if self.schedule.parallel and product(extents) != 1:
            _parallel(emit, extents, task)
        else:
            emit.loops(extents, task)

    def _task(self, emit: Emitter, outer: Coordinates, row_block: Dim, column_block: Dim) -> None:
        if self.width is None:
            return self._panel(emit, outer, row_block, 0, [SCALAR])
        whole, rest = segments_of(self.width, self.schedule, self.lanes)

        def whole_tile(inner: Emitter, tile: Dim, _: Values) -> None:
            self._panel(inner, outer, row_block, tile * whole.width, whole.pieces(0))

        def rest_tile(inner: Emitter, tile: Dim, _: Values) -> None:
            column = rest.start + tile * rest.width
            self._panel(inner, outer, row_block, column, rest.pieces(column))

        emit.loop(*self.columns.span(column_block, whole.count), whole_tile)
        if self.columns.count == 1:
            emit.loop(0, rest.count, rest_tile)
        elif rest.count != 0:
            is_last = emit.compare("eq", *emit.indices((column_block, self.columns.count - 1)))
            emit.branch(is_last, lambda inner: inner.loop(0, rest.count, rest_tile))

    def _panel(self, emit: Emitter, outer: Coordinates, row_block: Dim, column: Dim, pieces: list[Piece]) -> None:
        start, stop = self.rows.span(row_block, self.rows.tiles)

        def tile(inner: Emitter, block: Dim, number: Dim) -> None:
            rows = [{**outer, **self._row(number, row)} for row in range(self.schedule.rows)]
            # Tasks that keep their columns go on with the same weights, unless blocks of the reduction come between.
            across_tasks = self.rows.is_whole or (self.schedule.columns_first and not self.schedule.reduction_block)
            share = (number, self.rows.tiles) if across_tasks else (number - start, self.rows.step)
            Tile(self.nest, self.schedule, self.lanes, rows, column, pieces, block, share, self.wrapped).emit(inner)

        def block(inner: Emitter, counter: Dim, _: Values) -> None:
            inner.loop(start, stop, lambda innermost, number, _: tile(innermost, counter, number))

        emit.loop(0, reduction_blocks(self.nest, self.schedule), block)

    def _row(self, tile: Dim, row: int) -> Coordinates:
        """Rows past the end are clamped to the last one, which they compute again. So there is no tail to emit."""
        height, rows = self.height, self.schedule.rows
        position = tile * rows + row
        always_exists = row == 0 or (isinstance(last := (height - 1) % rows, int) and row <= last)
        clamped = position if always_exists else minimum(position, maximum(height - 1, 0))
        return dict(zip(self.schedule.row_loops, delinearize(clamped, self.row_extents)))


def _parallel(emit: Emitter, extents: Sequence[Dim], body: Callable[[Emitter, Sequence[Dim]], None]) -> None:
    """An `scf.parallel` over the extents that are not 1."""
    kept = [extent for extent in extents if extent != 1]
    bounds = emit.indices([*[0] * len(kept), *kept, *[1] * len(kept)])
    inner = emit.nested([INDEX] * len(kept))
    counters = iter(inner.block.args)
    body(inner, [0 if extent == 1 else symbol(next(counters), nonnegative=True) for extent in extents])
    inner.op("scf.reduce")
    emit.op("scf.parallel", bounds, (), inner.block, operandSegmentSizes=segment_sizes(*[len(kept)] * 3, 0))
