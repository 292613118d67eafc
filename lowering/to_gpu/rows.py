"""A block runs a chain on a few rows. Each row has some neighbouring threads, its lanes, which reduce together."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from xdsl.ir import Attribute, SSAValue

from glow.analysis.addresses import storage_of
from glow.dialects.emitter import Emitter, Values
from glow.dialects.extensions.gpu import XOR
from glow.dialects.gpu_schedule import GpuSchedule, gpu_schedule_of, require_legal
from glow.dialects.index import Dim, delinearize, minimum
from glow.dialects.structured import Structured
from glow.dialects.sums import reduction_loops
from glow.dialects.types import F32, I1, I32, bit_width, element_type
from glow.lowering.to_gpu.chains import Chain, Link
from glow.lowering.to_gpu.kernel import Kernel, Point, Window, barrier, guarded, load, overhang, spread, store, whole
from glow.lowering.to_gpu.nests import Store, finish, start
from glow.lowering.to_gpu.points import compute
from glow.lowering.to_gpu.tiles import Tiles, tile_counts
from glow.targets.gpu import WARP


def row_blocks(chain: Chain, schedule: GpuSchedule) -> tuple[int, int]:
    """The groups, and the blocks for each."""
    return chain.count // chain.group, -(-chain.group // schedule.rows)


def emit_rows(kernel: Kernel, emit: Emitter, block: Dim, chain: Chain, schedule: GpuSchedule) -> None:
    lanes, op = schedule.threads // schedule.rows, chain.links[-1].nest.root.op
    is_even = lanes * schedule.rows == schedule.threads and lanes.bit_count() == 1 and schedule.threads % WARP == 0
    require_legal(op, is_even, f"threads must be a multiple of {WARP}, and a power of two times rows")
    rows = _Rows(kernel, emit, chain, schedule.rows, *delinearize(block, row_blocks(chain, schedule)))
    pending: list[Link] = []
    for link in chain.links:
        if any(chain.must_wait(link, earlier) for earlier in pending):
            barrier(emit)
            pending.clear()
        pending.append(link)
        own, op = gpu_schedule_of(link.nest.root.op), link.nest.root.op
        if own.kind == "tiles":
            fits = link.gemm and (own.rows, own.threads) == (schedule.rows, schedule.threads)
            require_legal(op, fits, "the tiles of a chain must have its rows and its threads")
            rows.multiply(link, own)
        elif link.is_cooperative:
            rows.reduce(link)
        else:
            rows.map(link)


class _Rows:
    def __init__(self, kernel: Kernel, emit: Emitter, chain: Chain, rows: int, group: Dim, block: Dim) -> None:
        self.kernel, self.emit, self.chain = kernel, emit, chain
        self.group, self.first, self.lanes = group, block * rows, kernel.threads // rows
        self.own_row, self.lane = (kernel.thread // self.lanes, kernel.thread % self.lanes)
        within = self.first + self.own_row
        # Threads without a row cannot leave, since barriers and shuffles need them all.
        self.bounds = overhang(within, chain.group, rows)
        self.row = group * chain.group + (minimum(within, chain.group - 1) if self.bounds else within)
        slots = dict.fromkeys(chain.slots.values())
        buffers = {slot: kernel.shared(rows * chain.width_of(slot), element_type(slot.type)) for slot in slots}
        for storage, slot in chain.slots.items():
            kernel.windows[storage] = Window(buffers[slot], (group * chain.group + self.first) * chain.width_of(slot))

    def _point(self, link: Link) -> Point:
        return spread(link.nest.root, link.row_loops, self.row)

    def _along(self, link: Link, body: Callable[[Point, Values, Emitter], Values | None], carried: Values) -> Values:
        """Runs the body at this lane's positions in the row."""

        def step(emit: Emitter, counters: list[Dim], values: Values) -> Values:
            position = counters[0] * self.lanes + self.lane
            point = {**self._point(link), **spread(link.nest.root, link.lane_loops, position)}
            bounds = [*self.bounds, *overhang(position, link.width, self.lanes)]
            return guarded(emit, bounds, partial(body, point, values), values)

        steps = [-(-link.width // self.lanes)]
        return (
            reduction_loops(self.emit, link.nest.root, steps, step, carried)
            if carried
            else self.emit.loops(steps, step)
        )

    def _store(self, stores: Sequence[Store], emit: Emitter) -> None:
        for access, value in stores:
            self.kernel.store(emit, access, value)

    def _keep(self, stores: Sequence[Store]) -> None:
        """Takes the one result of a row, which all its lanes have computed."""
        if (storage := storage_of(stores[0][0].value)) in self.chain.in_registers:
            self.kernel.registers[storage] = stores[0][1]
        else:
            guarded(self.emit, [*self.bounds, (self.lane, 1)], partial(self._store, stores))

    def map(self, link: Link) -> None:
        def body(point: Point, _: Values, emit: Emitter) -> None:
            self._store(compute(self.kernel, emit, link.nest, [point]), emit)

        if link.width == 1:
            self._keep(compute(self.kernel, self.emit, link.nest, [self._point(link)]))
        else:
            self._along(link, body, ())

    def multiply(self, link: Link, schedule: GpuSchedule) -> None:
        tiles = Tiles(self.kernel, link.nest, schedule)
        count = tile_counts(tiles.gemm, schedule)[2]

        def tile(emit: Emitter, number: Dim, _: Values) -> None:
            tiles.emit(emit, self.group, self.first, number * schedule.columns, repeats=count > 1)

        self.emit.loop(0, count, tile)

    def reduce(self, link: Link) -> None:
        kernel, emit, op = self.kernel, self.emit, link.nest.root
        assert op.combiner is not None
        combiner, type, point = op.combiner[0], op.yielded[0].type, whole(op, self._point(link))

        def body(here: Point, carried: Values, inner: Emitter) -> Values:
            return op.evaluate(inner, whole(op, here), partial(kernel.load, inner), carried)

        (part,) = self._along(link, body, [emit.constant(_identity(combiner, type), type)])
        total = emit.pure(combiner, [*start(kernel, emit, link.nest, point), self._combine(op, part)])
        self._keep(finish(kernel, emit, link.nest, point, [total]))

    def _combine(self, op: Structured, part: SSAValue) -> SSAValue:
        """Gives every lane the total: by shuffles within a warp, and through shared memory beyond."""
        assert op.combiner is not None
        kernel, emit, type, combiner = self.kernel, self.emit, part.type, op.combiner[0]
        span = min(self.lanes, WARP) if kernel.gpu.shuffles and type in (F32, I32) else 1
        for bit in range(span.bit_length() - 1):
            operands = [part, emit.constant(1 << bit, I32), emit.constant(WARP, I32)]
            part = emit.pure(combiner, [part, emit.op("gpu.shuffle", operands, [type, I1], mode=XOR).results[0]])
        if span == self.lanes:
            return part
        parts, count = kernel.shared(kernel.threads // span, type), self.lanes // span
        leaders = [(kernel.thread % span, 1)] if span > 1 else []
        guarded(emit, leaders, lambda inner: store(inner, parts, kernel.thread // span, part))
        barrier(emit)

        def step(inner: Emitter, counters: list[Dim], carried: Values) -> Values:
            return [inner.pure(combiner, [carried[0], load(inner, parts, self.own_row * count + 1 + counters[0])])]

        return reduction_loops(emit, op, [count - 1], step, [load(emit, parts, self.own_row * count)])[0]


def _identity(combiner: str, type: Attribute) -> float:
    half = 2 ** (bit_width(type) - 1)
    floats = {"addf": -0.0, "maximumf": -math.inf, "minimumf": math.inf, "maxnumf": math.nan, "minnumf": math.nan}
    integers = {"muli": 1, "andi": -1, "minui": -1, "maxsi": -half, "minsi": half - 1}
    return (floats | integers | {"mulf": 1.0}).get(combiner.removeprefix("arith."), 0)
