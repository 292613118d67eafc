"""Whether the numbers of a `glow.gpu_schedule` suit its op. If they do not, that is an error that says why."""

from glow.analysis.addresses import trips_of
from glow.analysis.gemm import Gemm
from glow.backends.gpu.schedules.attention import require_stages
from glow.backends.gpu.schedules.products import Product
from glow.backends.gpu.schedules.staged_products import RUN
from glow.dialects.gpu_schedule import GpuSchedule, gpu_schedule_of, require_legal
from glow.dialects.index import is_multiple
from glow.dialects.structured import Structured
from glow.dialects.sums import BLOCK_TERMS
from glow.lowering.to_gpu.requirements import require_room
from glow.targets.gpu import WARP, Gpu
from glow.targets.tensor_cores import GROUPS, MEMBERS, MMA_COLUMNS, MMA_ROWS, why_no_mma
from glow.transforms.gpu.points import thread_loops

MAX_ITEMS = 64
MAX_SUMS = 128
"""In one thread, which has 255 registers."""


def checked_schedule(op: Structured, gpu: Gpu) -> GpuSchedule:
    schedule = gpu_schedule_of(op.op)
    require_legal(op.op, schedule.threads <= gpu.max_threads, f"a block has {gpu.max_threads} threads at most")
    require_legal(op.op, schedule.kind != "attention", "only the first product of a running softmax has that kind")
    if schedule.kind == "points":
        _check_points(op, schedule)
    elif schedule.kind == "tiles":
        _check_tiles(op, schedule, gpu)
    else:
        require_legal(op.op, op.is_regular and 0 not in op.extents, "only a regular op that is not empty has rows")
        _check_lanes(op, schedule)
    _check_splits(op, schedule)
    return schedule


def _check_lanes(op: Structured, schedule: GpuSchedule) -> None:
    lanes, rest = divmod(schedule.threads, schedule.rows)
    is_even = not rest and lanes.bit_count() == 1 and schedule.threads % WARP == 0
    require_legal(op.op, is_even, f"threads must be a multiple of {WARP}, and a power of two times rows")
    require_legal(op.op, RUN % schedule.run == 0, f"run must divide {RUN}")


def _check_points(op: Structured, schedule: GpuSchedule) -> None:
    loops, items = thread_loops(op), schedule.items
    divides = schedule.item_loop in loops and is_multiple(op.extents[schedule.item_loop], items)
    require_legal(op.op, items == 1 or divides, f"items must divide item_loop, which must be among {list(loops)}")
    run = schedule.run * (items if loops and schedule.item_loop == loops[-1] else 1)
    require_legal(
        op.op, run == 1 or (loops and is_multiple(op.extents[loops[-1]], run)), "run must divide the last axis"
    )
    require_legal(op.op, items * schedule.run <= MAX_ITEMS, f"a thread can take {MAX_ITEMS} items at most")


def _check_splits(op: Structured, schedule: GpuSchedule) -> None:
    if schedule.splits > 1:
        can_split = schedule.kind != "points" and op.op.results and op.combiner is not None
        require_legal(op.op, can_split, "only tiles or rows of a sum on tensors can have splits")
        terms = trips_of(op, op.reduction_loops)
        require_legal(op.op, terms % schedule.splits == 0, f"splits must divide its {terms} terms")
        require_legal(op.op, schedule.splits <= BLOCK_TERMS, f"there can be {BLOCK_TERMS} splits at most")


def _check_tiles(root: Structured, s: GpuSchedule, gpu: Gpu) -> None:
    op, gemm = root.op, Gemm.of(root)
    require_legal(op, gemm and 0 not in gemm.sizes, "only a plain contraction that is not empty has tiles")
    assert gemm is not None
    require_legal(op, s.thread_rows * s.thread_columns <= MAX_SUMS, f"a thread can keep {MAX_SUMS} sums at most")
    divides = s.rows % s.thread_rows == s.columns % s.thread_columns == 0
    covers = divides and s.threads * s.thread_rows * s.thread_columns == s.slices * s.rows * s.columns
    require_legal(
        op, covers, "threads of thread_rows by thread_columns must cover rows by columns exactly, in each slice"
    )
    require_legal(op, s.depth % s.slices == 0, "slices must divide depth")
    product = Product.of_gemm(gemm, gpu)
    if s.tensor_cores:
        require_legal(op, product.mma, why_no_mma(gpu))
        assert product.mma is not None
        has_whole_tiles = s.thread_rows % 2 == s.thread_columns % 2 == s.depth % (s.slices * product.mma.depth) == 0
        has_whole_warps = s.rows % (s.thread_rows * GROUPS) == s.columns % (s.thread_columns * MEMBERS) == 0
        fits = has_whole_tiles and has_whole_warps
        require_legal(op, fits, f"each warp must have whole tiles of {MMA_ROWS} x {MMA_COLUMNS} x {product.mma.depth}")
    else:
        fits = all(size <= RUN or size % RUN == 0 for size in (s.thread_rows, s.thread_columns))
        require_legal(op, fits, f"thread_rows and thread_columns above {RUN} must be multiples of {RUN}")
    require_stages(op, s, gpu)
    require_room(op, product.shared_bytes(s, gpu), gpu)
