"""Whether the numbers of a `glow.gpu_schedule` suit its op. If they do not, that is an error that says why."""

from glow.analysis.addresses import trips_of
from glow.analysis.chains import Chain
from glow.analysis.gemm import Gemm
from glow.backends.gpu.schedules.heuristics import RUN, mma_of
from glow.dialects.gpu_schedule import GpuSchedule, gpu_schedule_of, require_legal
from glow.dialects.structured import Structured
from glow.targets.gpu import WARP, Gpu
from glow.targets.tensor_cores import GROUPS, MEMBERS, MMA_COLUMNS, MMA_ROWS
from glow.transforms.gpu.points import thread_loops

MAX_ITEMS = 64
MAX_SUMS = 128
"""In one thread, which has 255 registers."""


def checked_schedule(op: Structured, gpu: Gpu) -> GpuSchedule:
    schedule = gpu_schedule_of(op.op)
    require_legal(op.op, schedule.threads <= gpu.max_threads, f"a block has {gpu.max_threads} threads at most")
    if schedule.kind == "points":
        _check_points(op, schedule)
    elif schedule.kind == "tiles":
        _check_tiles(op, schedule, gpu)
    else:
        require_legal(op.op, op.is_regular and 0 not in op.extents, "only a regular op that is not empty has rows")
        _check_lanes(op, schedule)
    return schedule


def check_chain(chain: Chain) -> None:
    last = chain.links[-1].nest.root
    schedule = gpu_schedule_of(last.op)
    _check_lanes(last, schedule)
    for link in chain.links:
        own = gpu_schedule_of(link.nest.root.op)
        fits = own.kind != "tiles" or (link.gemm and (own.rows, own.threads) == (schedule.rows, schedule.threads))
        require_legal(link.nest.root.op, fits, "the tiles of a chain must have its rows and its threads")


def _check_lanes(op: Structured, schedule: GpuSchedule) -> None:
    lanes, rest = divmod(schedule.threads, schedule.rows)
    is_even = not rest and lanes.bit_count() == 1 and schedule.threads % WARP == 0
    require_legal(op.op, is_even, f"threads must be a multiple of {WARP}, and a power of two times rows")


def _check_points(op: Structured, schedule: GpuSchedule) -> None:
    loops, items = thread_loops(op), schedule.items
    divides = schedule.item_loop in loops and trips_of(op, [schedule.item_loop]) % items == 0
    require_legal(op.op, items == 1 or divides, f"items must divide item_loop, which must be among {list(loops)}")
    require_legal(op.op, items <= MAX_ITEMS, f"a thread can take {MAX_ITEMS} items at most")


def _check_tiles(root: Structured, s: GpuSchedule, gpu: Gpu) -> None:
    op, gemm = root.op, Gemm.of(root)
    require_legal(op, gemm and 0 not in gemm.sizes, "only a plain contraction that is not empty has tiles")
    require_legal(op, s.thread_rows * s.thread_columns <= MAX_SUMS, f"a thread can keep {MAX_SUMS} sums at most")
    covers = s.rows % s.thread_rows == s.columns % s.thread_columns == 0
    covers &= s.threads * s.thread_rows * s.thread_columns == s.rows * s.columns
    require_legal(op, covers, "threads of thread_rows by thread_columns must cover rows by columns exactly")
    if not s.tensor_cores:
        fits = all(size <= RUN or size % RUN == 0 for size in (s.thread_rows, s.thread_columns))
        return require_legal(op, fits, f"thread_rows and thread_columns above {RUN} must be multiples of {RUN}")
    mma = mma_of(gemm, gpu) if gemm else None
    require_legal(op, mma, "tensor cores need sm_80, and f16 operands or the option tf32")
    assert mma is not None
    fits = s.thread_rows % 2 == s.thread_columns % 2 == s.depth % mma.depth == 0
    fits &= s.rows % (s.thread_rows * GROUPS) == s.columns % (s.thread_columns * MEMBERS) == 0
    require_legal(op, fits, f"each warp must have whole tiles of {MMA_ROWS} x {MMA_COLUMNS} x {mma.depth}")
