"""Chooses GPU schedules from an op's sizes and the GPU's description. No choice here has been timed on a GPU."""

from glow.analysis.addresses import stride_in, trips_of
from glow.analysis.chains import MIN_TILED_ROWS, Chain
from glow.analysis.gemm import Gemm
from glow.dialects.gpu_schedule import GpuSchedule
from glow.dialects.index import loops_in
from glow.dialects.structured import Structured
from glow.dialects.types import element_bytes, element_type
from glow.dialects.weights import constant_attribute
from glow.lowering.to_gpu.requirements import shared_element_bytes
from glow.targets.gpu import WARP, Gpu
from glow.targets.tensor_cores import MMA_ROWS, Mma, mma_for
from glow.transforms.gpu.points import thread_loops

VECTOR_BYTES = 16
RUN = 4
"""So many neighbouring bytes, or words, are one instruction to load or store."""
THREADS = 128
"""In a block, where nothing speaks for another number."""
THREADS_PER_CORE = 512
"""A multiprocessor needs about so many to hide the wait for memory."""

# Rows, columns, and the rows and columns of one thread.
_TILES = (
    *((128, 128, 8, 8), (128, 64, 8, 4), (64, 64, 4, 4), (64, 32, 4, 4), (32, 64, 4, 4)),
    *((128, 16, 4, 4), (32, 32, 2, 4), (16, 32, 2, 2)),
)
_TENSOR_CORE_TILES = ((128, 128, 8, 8), (128, 64, 4, 8), (64, 64, 4, 8), (32, 64, 4, 4), (32, 32, 2, 4), (16, 32, 2, 2))
DEPTH_BYTES = 64
"""Of a line of a tile: two sectors of a cache line."""
LOAD_COST = 2
"""Of an element from shared memory, in multiply-adds."""

MIN_SHARED_REDUCTION = 32
LONG_ROW = 1024
"""Up to here a warp reduces a row, which needs no barrier."""
STAGING_BYTES, EXCHANGE_BYTES = 6656, 1024
"""The most that a chain's contraction needs for its tiles, and a reduction for its parts, with 4-byte elements."""


def schedule_for(op: Structured, gpu: Gpu) -> GpuSchedule:
    if not op.is_regular or 0 in op.extents:
        return GpuSchedule()
    gemm = Gemm.of(op)
    if gemm is not None and min(gemm.sizes[1:3]) >= MIN_TILED_ROWS:
        return _tiles(gemm, gpu)
    outputs = trips_of(op, op.parallel_loops)
    if op.combiner is not None and _is_worth_sharing(op, outputs, gpu):
        return _shared_rows(trips_of(op, op.reduction_loops), outputs, THREADS, gpu)
    return _points(op, outputs, gpu)


def mma_of(gemm: Gemm, gpu: Gpu) -> Mma | None:
    data, weights = gemm.operand_types
    return mma_for(gpu, data, weights, gemm.sum_type)


def _tiles(gemm: Gemm, gpu: Gpu) -> GpuSchedule:
    batch, rows, columns, _ = gemm.sizes
    tensor_cores = mma_of(gemm, gpu) is not None

    def cost(tile: tuple[int, int, int, int]) -> float:
        """Large tiles load less for each product, and small ones fill the GPU: two blocks for each multiprocessor."""
        height, width, own_rows, own_columns = tile
        blocks = batch * -(-rows // height) * -(-columns // width)
        return (
            max(-(-blocks // gpu.busy_blocks), 2) * height * width * (1 + LOAD_COST * (1 / own_rows + 1 / own_columns))
        )

    tiles = _TENSOR_CORE_TILES if tensor_cores else _TILES
    # Sums of 8 bytes take two registers each, so a thread cannot keep those of the two largest tiles.
    fitting = tiles[2:] if element_bytes(gemm.sum_type) > 4 else tiles
    return _tile(gemm, tensor_cores, *min(fitting, key=cost))


def _tile(gemm: Gemm, tensor_cores: bool, rows: int, columns: int, own_rows: int, own_columns: int) -> GpuSchedule:
    size = max(map(element_bytes, gemm.operand_types))
    depth = DEPTH_BYTES // (size if tensor_cores else max(size, 4))
    if gemm.sizes[3] % depth == depth // 2 or gemm.sizes[3] < depth // 2:
        depth //= 2
    threads = rows * columns // (own_rows * own_columns)
    sizes = {"rows": rows, "columns": columns, "depth": depth, "thread_rows": own_rows, "thread_columns": own_columns}
    return GpuSchedule("tiles", threads, tensor_cores=tensor_cores, **sizes)


def _is_worth_sharing(op: Structured, outputs: int, gpu: Gpu) -> bool:
    """If neighbouring lanes would read neighbouring elements, or there are too few outputs to keep threads busy."""
    length = trips_of(op, op.reduction_loops)
    # `transpose-weights` gives a constant whichever layout suits the schedule.
    moving = [x for x in op.read_inputs if constant_attribute(x.value) is None or not op.is_contraction]
    is_contiguous = all(any(stride_in(x, position) == 1 for position in op.reduction_loops) for x in moving)
    is_few = outputs * WARP < gpu.busy_blocks * THREADS_PER_CORE and length >= LONG_ROW / 4
    return length >= MIN_SHARED_REDUCTION and (is_contiguous or is_few)


def _points(op: Structured, outputs: int, gpu: Gpu) -> GpuSchedule:
    """With work to spare, a thread takes a run of a row as one vector, or neighbours whose windows overlap."""
    loops = thread_loops(op)
    if op.reduction_loops:
        data = op.read_inputs[:1]
        slides = (x for x in loops for a in data for s in a.subscripts if {x, op.reduction_loops[-1]} <= loops_in([s]))
        along = next(slides, None)
    else:
        along = loops[-1] if loops and all(stride_in(x, loops[-1]) in (0, 1) for x in op.read_inputs) else None
    for items in (RUN, RUN // 2):
        is_enough = outputs >= items * gpu.busy_blocks * THREADS_PER_CORE // 2
        if along is not None and is_enough and trips_of(op, [along]) % items == 0:
            return GpuSchedule(threads=2 * THREADS, item_loop=along, items=items)
    return GpuSchedule(threads=THREADS)


def chain_schedules(chain: Chain, gpu: Gpu) -> list[GpuSchedule] | None:
    """One for each link. None if even the fewest rows do not fit in shared memory."""
    words = max(element_bytes(link.nest.root.yielded[0].type) for link in chain.links) / 4
    fixed = sum(STAGING_BYTES if link.gemm else EXCHANGE_BYTES * link.is_cooperative for link in chain.links)
    room = gpu.shared_bytes - fixed * max(words, 1)
    slots = set(chain.slots.values())
    row_bytes = sum(chain.width_of(slot) * shared_element_bytes(gpu, element_type(slot.type)) for slot in slots)
    if room < row_bytes:
        return None
    most = room // row_bytes if row_bytes else THREADS
    if any(link.gemm for link in chain.links):
        if (rows := next((rows for rows in (MMA_ROWS, MIN_TILED_ROWS) if rows <= most), None)) is None:
            return None
        shared = GpuSchedule("rows", THREADS, rows=rows)
        return [_chained_tile(link.gemm, rows, gpu) if link.gemm else shared for link in chain.links]
    return [_shared_rows(max(link.width for link in chain.links), chain.count, most, gpu)] * len(chain.links)


def _shared_rows(width: int, count: int, most: float, gpu: Gpu) -> GpuSchedule:
    """For so many rows of that width, of which a block has room for `most`."""
    lanes = min(1 << max(width // RUN, 1).bit_length() - 1, WARP) if width <= LONG_ROW else 2 * THREADS
    rows = max(THREADS // lanes, 1)
    while rows > most or (rows * lanes > WARP and rows > 1 and count < rows * gpu.busy_blocks):
        rows //= 2
    return GpuSchedule("rows", max(rows * lanes, WARP), rows=rows)


def _chained_tile(gemm: Gemm, rows: int, gpu: Gpu) -> GpuSchedule:
    columns = 2 * WARP if gemm.sizes[2] > WARP else WARP
    own = rows * columns // THREADS
    tensor_cores = mma_of(gemm, gpu) is not None and rows == MMA_ROWS
    own_rows = 2 if tensor_cores else max(own // RUN, 1)
    return _tile(gemm, tensor_cores, rows, columns, own_rows, own // own_rows)
