"""Chooses GPU schedules from an op's sizes and the GPU's description. No choice here has been timed on a GPU."""

from collections.abc import Sequence
from dataclasses import replace

from glow.analysis.addresses import stride_in, trips_of
from glow.analysis.chains import Chain
from glow.analysis.gemm import Gemm
from glow.analysis.typical_sizes import typical
from glow.backends.gpu.schedules.products import Product
from glow.backends.gpu.schedules.staged_products import RUN
from glow.backends.gpu.schedules.tile_costs import Problem, best_tiles
from glow.dialects.gpu_schedule import GpuSchedule
from glow.dialects.index import Dim, loops_in
from glow.dialects.structured import Structured
from glow.dialects.sums import BLOCK_TERMS
from glow.dialects.types import element_bytes, element_type
from glow.dialects.weights import constant_attribute
from glow.lowering.to_gpu.requirements import shared_element_bytes
from glow.targets.gpu import VECTOR_BYTES, WARP, Gpu
from glow.transforms.gpu.points import thread_loops

THREADS = 128
"""In a block, where nothing speaks for another number."""
THREADS_PER_CORE = 512
"""A multiprocessor needs about so many to hide the wait for memory."""

RUNS, ITEMS, MOST_POINTS = (2, 4, 8), (2, 4, 7), 32
"""What a thread may take along the last axis, along a window, and in all."""

MIN_TILED_ROWS = 8
"""With fewer, as in decoding, a tile would be mostly empty and no operand is read often enough to stage it."""
MIN_SHARED_REDUCTION = 32
LONG_ROW = 1024
"""Up to here a warp reduces a row, which needs no barrier."""
SHORTEST_PART = 8192
"""Of a row that blocks share. One block is through with less before a second launch has started."""
EXCHANGE_BYTES = 1024
"""The most that a reduction needs for its parts, with 4-byte elements."""


def schedule_for(op: Structured, gpu: Gpu) -> GpuSchedule:
    if not op.is_regular or 0 in op.extents:
        return GpuSchedule()
    if (gemm := tiled_gemm(op)) is not None:
        is_constant = constant_attribute(gemm.operands[1].value) is not None
        batch, rows, columns, depth = (_typical(op, x) for x in (gemm.batch, gemm.rows, gemm.columns, gemm.depth))
        may_split = bool(op.op.results) and all(isinstance(op.extents[position], int) for position in gemm.depth)
        return best_tiles(Problem(Product.of_gemm(gemm, gpu), batch, rows, columns, depth, is_constant, may_split), gpu)
    outputs = _typical(op, op.parallel_loops)
    if op.combiner is not None and _is_worth_sharing(op, outputs, gpu):
        length = trips_of(op, op.reduction_loops)
        schedule = _shared_rows(length, outputs, THREADS, gpu)
        if op.op.results and isinstance(length, int):
            return replace(schedule, splits=_splits(length, outputs, gpu))
        return schedule
    return _points(op, outputs, gpu)


def tiled_gemm(op: Structured) -> Gemm | None:
    """If the op is a product that is large enough for tiles."""
    gemm = Gemm.of(op)
    is_large = gemm is not None and min(_typical(op, gemm.rows), _typical(op, gemm.columns)) >= MIN_TILED_ROWS
    return gemm if is_large else None


def _typical(op: Structured, loops: Sequence[int]) -> int:
    return typical(trips_of(op, loops))


def _splits(length: int, rows: int, gpu: Gpu) -> int:
    most = min(2 * gpu.busy_blocks // rows, length // SHORTEST_PART, BLOCK_TERMS)
    return max((count for count in range(1, most + 1) if length % count == 0), default=1)


def _is_worth_sharing(op: Structured, outputs: int, gpu: Gpu) -> bool:
    """If neighbouring lanes would read neighbouring elements, or there are too few outputs to keep threads busy."""
    length = _typical(op, op.reduction_loops)
    # `transpose-weights` gives a constant whichever layout suits the schedule.
    moving = [x for x in op.read_inputs if constant_attribute(x.value) is None or not op.is_contraction]
    is_contiguous = all(any(stride_in(x, position) == 1 for position in op.reduction_loops) for x in moving)
    is_few = outputs * WARP < gpu.busy_blocks * THREADS_PER_CORE and length >= LONG_ROW / 4
    return length >= MIN_SHARED_REDUCTION and (is_contiguous or is_few)


def _points(op: Structured, outputs: int, gpu: Gpu) -> GpuSchedule:
    """With work to spare, a thread takes a run of a row as one vector, and then neighbours whose windows overlap."""
    loops, spare = thread_loops(op), outputs // (gpu.busy_blocks * THREADS_PER_CORE // 2)
    run = 1
    if loops and all(stride_in(x, loops[-1]) in (0, 1) for x in op.read_inputs):
        widest = max(element_bytes(x.value.type) for x in (*op.outputs, *op.read_inputs[:1]))
        run = _dividing(op.extents[loops[-1]], RUNS, min(spare, max(VECTOR_BYTES // widest, RUN)))
    along = _sliding_loop(op, loops[:-1] if run > 1 else loops)
    if along is not None and (items := _dividing(op.extents[along], ITEMS, min(spare, MOST_POINTS) // run)) > 1:
        return GpuSchedule(threads=THREADS, run=run, item_loop=along, items=items)
    return GpuSchedule(threads=THREADS, run=run)


def _dividing(extent: Dim, counts: Sequence[int], most: int) -> int:
    """A kernel takes a dynamic size as an argument, and then no longer knows what divides it."""
    dividing = (count for count in counts if count <= most and isinstance(extent, int) and extent % count == 0)
    return max(dividing, default=1)


def _sliding_loop(op: Structured, loops: Sequence[int]) -> int | None:
    """The one along which the last loop of a window moves."""
    subscripts = [x for access in op.read_inputs[:1] for x in access.subscripts] if op.reduction_loops else []
    return next((x for x in loops for each in subscripts if {x, op.reduction_loops[-1]} <= loops_in([each])), None)


def chain_schedule(chain: Chain, gpu: Gpu) -> GpuSchedule | None:
    """For all its links. None if even one row may not fit in shared memory."""
    words = max(element_bytes(link.nest.root.yielded[0].type) for link in chain.links) / 4
    fixed = sum(EXCHANGE_BYTES for link in chain.links if link.is_cooperative)
    room = gpu.portable_shared_bytes - fixed * max(words, 1)
    slots = set(chain.slots.values())
    row_bytes = sum(chain.width_of(slot) * shared_element_bytes(gpu, element_type(slot.type)) for slot in slots)
    if not isinstance(row_bytes, int) or room < row_bytes:
        return None
    most = room // row_bytes if row_bytes else THREADS
    return _shared_rows(max((link.width for link in chain.links), key=typical), typical(chain.count), most, gpu)


def _shared_rows(length: Dim, count: int, most: float, gpu: Gpu) -> GpuSchedule:
    """For so many rows of that length, of which a block has room for `most`."""
    width = typical(length)
    lanes = min(1 << max(width // RUN, 1).bit_length() - 1, WARP) if width <= LONG_ROW else 2 * THREADS
    rows = max(THREADS // lanes, 1)
    while rows > most or (rows * lanes > WARP and rows > 1 and count < rows * gpu.busy_blocks):
        rows //= 2
    threads = max(rows * lanes, WARP)
    return GpuSchedule("rows", threads, rows=rows, run=_dividing(length, RUNS, min(width * rows // threads, RUN)))
