"""Emits the code for one register tile: start its sums, run the reduction loops, apply the epilogue, and store."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from xdsl.dialects.arith import FastMathFlagsAttr
from xdsl.dialects.builtin import BoolAttr
from xdsl.dialects.utils import FastMathFlag
from xdsl.dialects.vector import CombiningKindAttr, CombiningKindFlag
from xdsl.ir import Attribute, OpResult, SSAValue

from glow.analysis.nests import Nest
from glow.dialects import shaped
from glow.dialects.attributes import integer
from glow.dialects.emitter import CONTRACT, Emitter, Values
from glow.dialects.index import Dim, ceildiv, delinearize, dot, maximum, minimum, product, row_major_strides
from glow.dialects.schedule import Schedule, codes_per_element
from glow.dialects.shapes import shape_of
from glow.dialects.structured import Access
from glow.dialects.sums import BLOCK_TERMS, LONGEST_SUM, PRODUCT_BLOCK_TERMS, Blocking, reduction_loops
from glow.dialects.types import I1, I32, bit_width, element_bytes, element_type, is_row_major, is_static, vector_type
from glow.lowering.linalg_to_vector.dots import dot_step
from glow.lowering.linalg_to_vector.interleaving import store_interleaved
from glow.lowering.linalg_to_vector.lanes import Lanes, Piece, pieces_of
from glow.lowering.linalg_to_vector.transposing import load_transposed
from glow.targets.machine import CACHE_LINE

L2_LOCALITY = 2
REASSOCIATE = FastMathFlagsAttr([FastMathFlag.REASSOC])

Coordinates = Mapping[int, Dim]
"""Values for some of the loops."""


@dataclass(frozen=True)
class Segment:
    """`count` tiles of the same width, side by side from the column `start`."""

    start: Dim
    count: Dim
    width: int
    pieces: Callable[[Dim], list[Piece]]
    """Given a tile's first column."""


def segments_of(extent: Dim, schedule: Schedule, lanes: int) -> tuple[Segment, Segment]:
    """The whole tiles of a row, and the rest of it."""
    columns, panel = schedule.columns, schedule.panel or schedule.columns
    count = extent // columns
    whole, left = Segment(0, count, columns, lambda _: pieces_of(columns, panel, lanes)), extent - count * columns
    if isinstance(left, int):
        return whole, Segment(count * columns, min(left, 1), left, lambda _: pieces_of(left, panel, lanes))
    # The rest must not straddle a panel of packed weights, so its width divides the tile's.
    width = math.gcd(lanes, columns, panel)
    return whole, Segment(
        count * columns,
        # The minimum changes nothing, but tells how few they are.
        minimum(ceildiv(left, width), columns // width),
        width,
        lambda first: [Piece(0, width, extent - first if width > 1 else None)],
    )


@dataclass(frozen=True)
class Tile:
    nest: Nest
    schedule: Schedule
    lanes: int
    rows: Sequence[Coordinates]
    """Each has all the parallel loops but the columns'."""
    column: Dim
    pieces: Sequence[Piece]
    block: Dim
    """Which block of the reduction to run."""
    share: tuple[Dim, Dim]
    """Its number among the tiles that use the same weights, and how many those are."""
    wrapped: int | None
    """The loop that the columns run on into."""

    def emit(self, emit: Emitter) -> None:
        root = self.nest.root
        if root.is_elementwise:
            values = [lanes.evaluate(root, point, {}, root.yielded[0]) for lanes, point in self._with_transposes(emit)]
            return self._store_sums(emit, values)
        if self.schedule.column_loop in root.reduction_loops:
            return self._finish(emit, self._reduce_lanes(emit, self._start(emit)))
        blocks = reduction_blocks(self.nest, self.schedule)
        if blocks == 1:
            return self._finish(emit, self._accumulate(emit, self._start(emit)))
        is_first, is_last = (emit.compare("eq", *emit.indices((self.block, end))) for end in (0, blocks - 1))
        if root.sums_floats:
            # Each block has sums of its own, so that the error of one does not grow through the next.
            zeros = [lanes.widened(emit.constant(-0.0, root.yielded[0].type)) for lanes, _ in self._cells(emit)]
            parts = self._accumulate(emit, zeros)
            earlier = emit.branch(is_first, self._start, self._load_sums)
            sums: Values = [emit.pure("arith.addf", pair) for pair in zip(earlier, parts)]
        else:
            sums = self._accumulate(emit, emit.branch(is_first, self._start, self._load_sums))
        if self.nest.epilogue is None:
            return self._store_sums(emit, sums)
        emit.branch(is_last, partial(self._finish, sums=sums), partial(self._store_sums, sums=sums))

    def _cells(self, emit: Emitter, steps: Sequence[Coordinates] = ({},)) -> Iterator[tuple[Lanes, list[Dim]]]:
        """Each vector of the tile and its point of the loops, for each step of the reduction in turn."""
        loaded: dict[tuple[Piece | None, Access], SSAValue] = {}
        for step in steps:
            for row in self.rows:
                for piece in self.pieces:
                    known = {**self._columns(piece), **row, **step}
                    yield (
                        Lanes(emit, piece, loaded),
                        [known.get(loop, 0) for loop in range(len(self.nest.root.extents))],
                    )

    def _columns(self, piece: Piece) -> Coordinates:
        loop, position = self.schedule.column_loop, self.column + piece.offset + piece.lane
        if self.wrapped is None:
            return {loop: position}
        return dict(zip((self.wrapped, loop), delinearize(position, [0, self.nest.root.extents[loop]])))

    def _with_transposes(self, emit: Emitter) -> list[tuple[Lanes, list[Dim]]]:
        """The cells, with those inputs already loaded that are better read along the rows."""
        cells = list(self._cells(emit))
        for position, piece in enumerate(self.pieces):
            for access in self.nest.root.read_inputs:
                rows = [access.at(point) for _, point in cells[position :: len(self.pieces)]]
                cells[0][0].loaded.update(zip(((piece, row) for row in rows), load_transposed(emit, piece, rows)))
        return cells

    def _load_sums(self, emit: Emitter) -> Values:
        return [lanes.widened(lanes.load(self.nest.root.output.at(point))) for lanes, point in self._cells(emit)]

    def _store_sums(self, emit: Emitter, sums: Values) -> None:
        cells = [(lanes, self.nest.root.output.at(point)) for lanes, point in self._cells(emit)]
        count = len(self.pieces)
        whole = {
            piece
            for position, piece in enumerate(self.pieces)
            if store_interleaved(
                cells[position][0], [access for _, access in cells[position::count]], sums[position::count]
            )
        }
        for (lanes, access), value in zip(cells, sums):
            if lanes.piece not in whole:
                lanes.store(access, value)

    def _start(self, emit: Emitter) -> Values:
        init, output = self.nest.init, self.nest.root.output
        if init is None:
            return self._load_sums(emit)
        return [
            lanes.evaluate(init, init.point_writing(output.at(point).subscripts), {}, init.yielded[0])
            for lanes, point in self._cells(emit)
        ]

    def _finish(self, emit: Emitter, sums: Values) -> None:
        """All loads come before all stores, since clamped rows repeat and an epilogue may work in place."""
        epilogue, output = self.nest.epilogue, self.nest.root.output
        stores: list[tuple[Lanes, Access, SSAValue]] = []
        for (lanes, point), value in zip(self._cells(emit), sums):
            if self.nest.stores_sums:
                stores.append((lanes, output.at(point), value))
            if epilogue is not None:
                own = self.nest.epilogue_point(output.at(point).subscripts)
                given = {position: value for position, x in enumerate(epilogue.inputs) if x.value is output.value}
                stores.append(
                    (lanes, epilogue.output.at(own), lanes.evaluate(epilogue, own, given, epilogue.yielded[0]))
                )
        for lanes, access, value in stores:
            lanes.store(access, value)

    def _accumulate(self, emit: Emitter, sums: Values) -> Values:
        """A tile that has one flag of a masked sum skips its loops where that is false."""
        root = self.nest.root
        in_tile = {self.schedule.column_loop, *self.schedule.row_loops}
        if root.mask is None or not root.inputs[root.mask].loops.isdisjoint(in_tile):
            return self._run_loops(emit, sums, {})
        lanes, point = next(self._cells(emit))
        flag, given = lanes.load(root.inputs[root.mask].at(point)), {root.mask: emit.constant(1, I1)}
        return emit.branch(flag, lambda inner: self._run_loops(inner, sums, given), lambda _: sums)

    def _run_loops(self, emit: Emitter, sums: Values, given: Mapping[int, SSAValue]) -> Values:
        root, schedule = self.nest.root, self.schedule
        loops = root.reduction_loops
        # Only the innermost loops can be unrolled without changing the order of the terms.
        count = len(loops)
        while count and loops[count - 1] in schedule.unrolled_loops:
            count -= 1
        extents = [root.extents[position] for position in loops]
        starts: list[Dim] = [0] * len(loops)
        if reduction_blocks(self.nest, schedule) != 1:
            size = schedule.reduction_block
            starts[0] = self.block * size
            extents[0] = size if extents[0] % size == 0 else minimum(size, extents[0] - starts[0])
        unrolled = list(np.ndindex(*(extent for extent in extents[count:] if isinstance(extent, int))))
        depth = schedule.depth
        is_dot = depth > 1 and root.integer_types is not None
        if depth > 1:
            extents[-1] //= depth

        def body(inner: Emitter, counters: list[Dim], carried: Values) -> Values:
            if schedule.prefetch:
                self._prefetch(
                    inner, dict(zip(loops, starts)), dot(counters, row_major_strides(extents[:count])), count
                )
            points = [(*counters, *rest) for rest in unrolled]
            if depth > 1:
                points = [(*counters[:-1], counters[-1] * depth + step) for step in range(1 if is_dot else depth)]
            steps = [dict(zip(loops, map(operator.add, starts, point))) for point in points]
            values = list(carried)
            for position, (lanes, point) in enumerate(self._cells(inner, steps)):
                cell = position % len(values)
                if is_dot:
                    values[cell] = dot_step(lanes, root, point, depth, values[cell])
                else:
                    known = {**given, len(root.inputs): values[cell]}
                    values[cell] = lanes.evaluate(root, point, known, root.yielded[0])
            return values

        blocking = Blocking(len(unrolled) * depth, PRODUCT_BLOCK_TERMS if root.is_contraction else BLOCK_TERMS)
        return reduction_loops(emit, root, extents[:count], body, sums, blocking)

    def _prefetch(self, emit: Emitter, start: Coordinates, step: Dim, rolled: int) -> None:
        """Packed weights lie in the order of use, so the next block simply follows. Each tile fetches its share."""
        root, (number, tiles) = self.nest.root, self.share
        weights, extents = root.inputs[1], [root.extents[position] for position in root.reduction_loops]
        if not (is_row_major(weights.value.type) and is_static(weights.value.type) and extents):
            return
        extents[0] = minimum(extents[0], self.schedule.reduction_block or extents[0])
        depth = self.schedule.depth
        per_step = product(extents[rolled:]) * ceildiv(depth, codes_per_element(root)) * self.schedule.columns
        steps = product(extents[:rolled]) // depth
        # The number of prefetches in a step is static. For a dynamic number of tiles, it is what a full task needs.
        line = CACHE_LINE // element_bytes(weights.value.type)
        lines = ceildiv(per_step, line * (tiles if isinstance(tiles, int) else max(self.schedule.task_rows, 1)))
        share = minimum(ceildiv(per_step, maximum(tiles, 1)), lines * line)
        known = {**self.rows[0], **start, self.schedule.column_loop: self.column}
        shape = shape_of(weights.value)
        current = dot(
            weights.at([known[loop] for loop in range(len(root.extents))]).subscripts, row_major_strides(shape)
        )
        flat = shaped.reshape(emit, weights.value, [product(shape)])
        for offset in range(0, lines * line if isinstance(lines, int) else 0, line):
            position = current + per_step * steps + (number * steps + step) * share + offset
            hints = {"isWrite": BoolAttr.from_bool(False), "isDataCache": BoolAttr.from_bool(True)}
            emit.op("memref.prefetch", [flat, emit.index(position)], localityHint=integer(L2_LOCALITY, I32), **hints)

    def _reduce_lanes(self, emit: Emitter, sums: Values) -> Values:
        """With a reduction loop as the columns, each lane sums its own terms, and the lanes are combined at the end."""
        root, column = self.nest.root, self.schedule.column_loop
        assert root.combiner is not None
        name, term = root.combiner
        outer = [position for position in root.reduction_loops if position != column]
        assert isinstance(root.yielded[0], OpResult)
        flags = root.yielded[0].op.properties | ({"fastmath": CONTRACT} if root.multiply_add else {})

        def identity(piece: Piece) -> SSAValue:
            type = term.type if piece.width == 1 else vector_type(piece.width, term.type)
            return emit.constant(_identity(name, bit_width(term.type)), type)

        def body(segment: Segment, inner: Emitter, counters: list[Dim], carried: Values) -> Values:
            first = segment.start + counters[-1] * segment.width
            part = replace(self, column=first, pieces=segment.pieces(first))
            values = []
            for (lanes, point), partial_sum in zip(part._cells(inner, [dict(zip(outer, counters))]), carried):
                value = lanes.evaluate(root, point, {len(root.inputs): partial_sum}, term)
                if lanes.piece.active is not None:
                    value = inner.select(lanes.mask(), value, identity(lanes.piece))
                values.append(inner.pure(name, [partial_sum, value], **flags))
            return values

        totals = list(sums)
        for segment in segments_of(root.extents[column], self.schedule, self.lanes):
            pieces = segment.pieces(0) if segment.count != 0 else []
            extents = [*(root.extents[position] for position in outer), segment.count]
            starts = [identity(piece) for _ in self.rows for piece in pieces]
            blocking = Blocking(most_steps=LONGEST_SUM // self.schedule.columns)
            vectors = reduction_loops(emit, root, extents, partial(body, segment), starts, blocking)
            for position, vector in enumerate(vectors):
                row = position // len(pieces)
                totals[row] = emit.pure(name, [totals[row], _across_lanes(emit, name, vector, flags)], **flags)
        return totals


def reduction_blocks(nest: Nest, schedule: Schedule) -> Dim:
    extent = nest.root.extents[nest.root.reduction_loops[0]] if schedule.reduction_block else 0
    return ceildiv(extent, schedule.reduction_block) if isinstance(extent, int) and extent else 1


def _identity(combiner: str, bits: int) -> float:
    identities: dict[str, float] = {
        **dict.fromkeys(("mulf", "muli"), 1),
        **dict.fromkeys(("andi", "minui"), -1),
        **dict.fromkeys(("maxnumf", "minnumf"), math.nan),
        "addf": -0.0,
        "maximumf": -math.inf,
        "minimumf": math.inf,
        "maxsi": -(2 ** (bits - 1)),
        "minsi": 2 ** (bits - 1) - 1,
    }
    return identities.get(combiner.removeprefix("arith."), 0)


def _across_lanes(emit: Emitter, combiner: str, vector: SSAValue, given: Mapping[str, Attribute]) -> SSAValue:
    if vector.type == element_type(vector.type):
        return vector
    name = combiner.removeprefix("arith.")
    kind = CombiningKindFlag(name if name.startswith(("max", "min")) else name[:-1])
    flags = {key: REASSOCIATE if name in ("addf", "mulf") else given[key] for key in given.keys() & {"fastmath"}}
    return emit.pure("vector.reduction", [vector], element_type(vector.type), kind=CombiningKindAttr(kind), **flags)
