"""A block computes one tile of a matmul or a convolution, from tiles of its operands in shared memory.

While it multiplies one pair of tiles, its loads of the next pair are under way, into registers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from xdsl.ir import SSAValue

from glow.analysis.addresses import stride_in, trips_of
from glow.analysis.gemm import Gemm
from glow.dialects.emitter import Emitter, Values
from glow.dialects.gpu_schedule import GpuSchedule, require_legal
from glow.dialects.index import Dim, delinearize, minimum
from glow.dialects.structured import Access, Structured
from glow.dialects.sums import PRODUCT_BLOCK_TERMS, Blocking, reduction_loops
from glow.dialects.types import element_bytes, element_type
from glow.lowering.to_gpu.kernel import Kernel, Point, barrier, guarded, is_below, overhang, spread, store, whole
from glow.lowering.to_gpu.nests import finish, start
from glow.lowering.to_gpu.oldnest import Nest
from glow.lowering.to_gpu.products import Product, add, product_for

VECTOR_BYTES = 16


def gemm_of(op: Structured) -> Gemm:
    gemm = Gemm.of(op)
    require_legal(op.op, gemm and 0 not in gemm.sizes, "only a plain contraction that is not empty has tiles")
    assert gemm is not None
    return gemm


def tile_counts(gemm: Gemm, schedule: GpuSchedule) -> tuple[int, int, int]:
    batch, rows, columns, _ = gemm.sizes
    return batch, -(-rows // schedule.rows), -(-columns // schedule.columns)


def emit_tiles(kernel: Kernel, emit: Emitter, block: Dim, nest: Nest, schedule: GpuSchedule) -> None:
    tiles = Tiles(kernel, nest, schedule)
    batch, row, column = delinearize(block, tile_counts(tiles.gemm, schedule))
    tiles.emit(emit, batch, row * schedule.rows, column * schedule.columns)


def _neighbours(op: Structured, loops: Sequence[int], first: Dim, count: int) -> list[Point]:
    """Points that follow each other in the last loop, whose extent `count` divides."""
    point = spread(op, loops, first)
    return [point, *(point | {loops[-1]: point[loops[-1]] + step} for step in range(1, count))]


def _clamped(position: Dim, limit: int, tile: int, length: int) -> Dim:
    """Past the end of an operand, threads read its last elements again. Nothing comes of those."""
    return minimum(position, limit - length) if limit % tile else position


@dataclass(frozen=True)
class _Operand:
    """How the threads of a block share the copying of one operand's tile."""

    op: Structured
    access: Access
    line_loops: tuple[int, ...]
    step_loops: tuple[int, ...]
    lines: int
    depth: int
    tile: SSAValue
    decodes: bool

    def chunks(self, kernel: Kernel) -> tuple[list[tuple[Dim, Dim]], int, int]:
        """The first line and step of each of this thread's chunks, and how many lines and steps a chunk has.

        Chunks, and neighbouring threads, follow whichever of the two is contiguous in memory.
        """
        by_line = bool(self.line_loops) and stride_in(self.access, self.line_loops[-1]) == 1
        loops, side = (self.line_loops, self.lines) if by_line else (self.step_loops, self.depth)
        size, length = self.lines * self.depth, VECTOR_BYTES // element_bytes(self.tile.type)
        while length > 1 and (
            trips_of(self.op, loops[-1:]) % length or side % length or size < length * kernel.threads
        ):
            length //= 2
        total, across = size // length, side // length
        numbers = [kernel.thread + first for first in range(0, total, kernel.threads)]
        if total % kernel.threads:
            numbers[-1] = minimum(numbers[-1], total - 1)
        starts = [(number % across * length, number // across) for number in numbers]
        return (starts, length, 1) if by_line else ([(line, step) for step, line in starts], 1, length)

    def fetch(self, kernel: Kernel, emit: Emitter, fixed: Point, first_line: Dim, first_step: Dim) -> list[SSAValue]:
        (starts, lines, steps), op, values = self.chunks(kernel), self.op, []
        line_limit, step_limit = trips_of(op, self.line_loops), trips_of(op, self.step_loops)
        for line, step in starts:
            line, step = first_line + line, first_step + step
            across = _neighbours(op, self.line_loops, _clamped(line, line_limit, self.lines, lines), lines)
            along = _neighbours(op, self.step_loops, _clamped(step, step_limit, self.depth, steps), steps)
            chunk = [self._element(kernel, emit, whole(op, {**fixed, **a, **b})) for a in across for b in along]
            if bounds := overhang(step, step_limit, self.depth):
                # Both operands get zeros past the end of the sum, since one zero times an infinity is not 0.
                chunk = [emit.select(is_below(emit, bounds), x, emit.constant(0, x.type)) for x in chunk]
            values += chunk
        return values

    def _element(self, kernel: Kernel, emit: Emitter, point: Sequence[Dim]) -> SSAValue:
        if not self.decodes:
            return kernel.load(emit, self.access.at(point))
        # The op's own body gives the weight, as 0 + 1 * weight.
        data, one = self.op.inputs[0].at(point), emit.constant(1, self.op.body.args[0].type)
        zero = emit.constant(-0.0, element_type(self.tile.type))
        return self.op.evaluate(emit, point, lambda x: one if x == data else kernel.load(emit, x), [zero])[0]

    def stage(self, kernel: Kernel, emit: Emitter, product: Product, values: Values) -> None:
        starts, lines, steps = self.chunks(kernel)
        places = ((line + a, step + b) for line, step in starts for a in range(lines) for b in range(steps))
        for (line, step), value in zip(places, values):
            store(emit, self.tile, product.place(self.lines, line, step), value)


class Tiles:
    def __init__(self, kernel: Kernel, nest: Nest, schedule: GpuSchedule) -> None:
        self.kernel, self.nest, self.schedule = kernel, nest, schedule
        self.gemm = gemm = gemm_of(nest.root)
        self.product = product_for(gemm, schedule, kernel.gpu, kernel.thread)
        self.step_loops = gemm.tiled_depth(schedule.depth)
        self.operands = []
        sides = (gemm.rows, schedule.rows, False), (gemm.columns, schedule.columns, gemm.decodes)
        for access, type, (loops, lines, decodes) in zip(gemm.operands, gemm.operand_types, sides):
            tile = kernel.shared(self.product.tile_size(lines), type)
            self.operands.append(
                _Operand(gemm.op, access, loops, self.step_loops, lines, schedule.depth, tile, decodes)
            )

    def emit(self, emit: Emitter, batch: Dim, row: Dim, column: Dim, repeats: bool = False) -> None:
        """Computes the tile with this corner. With `repeats`, the block goes on to another one."""
        kernel, op, depth = self.kernel, self.gemm.op, self.schedule.depth
        fixed, taps = spread(op, self.gemm.batch, batch), self.gemm.depth[: -len(self.step_loops)]
        counts = trips_of(op, taps), -(-trips_of(op, self.step_loops) // depth)
        total = counts[0] * counts[1]

        def fetch(inner: Emitter, number: Dim) -> list[list[SSAValue]]:
            tap, part = delinearize(number, counts) if taps else (0, number)
            point = fixed | spread(op, taps, tap)
            return [x.fetch(kernel, inner, point, at, part * depth) for x, at in zip(self.operands, (row, column))]

        data, weights = fetch(emit, 0)
        middle, fetched = len(data), len(data) + len(weights)

        def step(inner: Emitter, counters: list[Dim], carried: Values) -> Values:
            for operand, values in zip(self.operands, (carried[:middle], carried[middle:fetched])):
                operand.stage(kernel, inner, self.product, values)
            barrier(inner)
            following = fetch(inner, minimum(counters[0] + 1, total - 1)) if total > 1 else (data, weights)
            sums = self.product.multiply(inner, self.operands[0].tile, self.operands[1].tile, carried[fetched:])
            if total > 1 or repeats:
                barrier(inner)
            return [*following[0], *following[1], *sums]

        zeros = [emit.constant(0, self.gemm.sum_type)] * sum(run.length for run in self.product.runs())
        blocking = Blocking(depth, PRODUCT_BLOCK_TERMS)
        results = reduction_loops(emit, op, [total], step, [*data, *weights, *zeros], blocking, others=fetched)
        self._write(emit, fixed, row, column, results[fetched:])

    def _write(self, emit: Emitter, fixed: Point, first_row: Dim, first_column: Dim, sums: Values) -> None:
        gemm, (_, rows, columns, _), position = self.gemm, self.gemm.sizes, 0
        for run in self.product.runs():
            length = 1 if trips_of(gemm.op, gemm.columns[-1:]) % run.length else run.length
            for offset in range(0, run.length, length):
                row, column = first_row + run.row, first_column + run.column + offset
                bounds = [*overhang(row, rows, self.schedule.rows), *overhang(column, columns, self.schedule.columns)]
                down = {**fixed, **spread(gemm.op, gemm.rows, row)}
                points = [{**down, **across} for across in _neighbours(gemm.op, gemm.columns, column, length)]
                guarded(emit, bounds, partial(self._write_run, points, sums[position : position + length]))
                position += length

    def _write_run(self, points: Sequence[Point], sums: Values, emit: Emitter) -> None:
        kernel, nest, stores = self.kernel, self.nest, []
        for point, total in zip((whole(nest.root, point) for point in points), sums):
            stores += finish(kernel, emit, nest, point, [add(emit, total, *start(kernel, emit, nest, point))])
        for access, value in stores:
            kernel.store(emit, access, value)
