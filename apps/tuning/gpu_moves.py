"""The changes that are worth trying on a GPU's schedule. Whether one is legal is checked afterwards."""

from itertools import product

from glow.apps.tuning.cpu_moves import Move
from glow.dialects.gpu_schedule import ROWS_ATTRIBUTE, GpuSchedule
from glow.dialects.structured import Structured
from glow.transforms.gpu.points import thread_loops

THREADS = (32, 64, 128, 256, 512)
SIDES = (16, 32, 64, 128, 256)
DEPTHS = (4, 8, 16, 32, 64, 128)
THREAD_SIDES = (2, 4, 8, 16)
ITEMS, RUNS = (1, 2, 4, 7, 8), (1, 2, 4, 8)
SHARED_ROWS = (1, 2, 4, 8, 16, 32)
STAGES = (1, 2, 3, 4, 5)
SLICES = (1, 2, 4, 8)
SPLITS = (1, 2, 3, 4, 6, 8, 9, 12, 16, 18, 24, 32)


def gpu_moves(op: Structured, schedule: GpuSchedule) -> dict[str, list[Move]]:
    """By the kind of change."""
    stages: list[Move] = [{"stages": count} for count in STAGES]
    splits: list[Move] = [{"splits": count} for count in SPLITS]
    runs: list[Move] = [{"run": length} for length in RUNS]
    if schedule.kind == "tiles":
        depths: list[Move] = [{"depth": depth * schedule.slices} for depth in DEPTHS]
        return {"tile": _tiles(schedule), "tasks": [*splits, *_slices(schedule)], "blocks": depths, "prefetch": stages}
    if schedule.kind == "attention":
        choices = product(THREADS, (1, *THREAD_SIDES), (False, True))
        shares: list[Move] = [{"threads": x, "thread_columns": y, "tensor_cores": z} for x, y, z in choices]
        return {"tile": shares, "prefetch": stages}
    if schedule.kind == "rows":
        rows: list[Move] = [{"threads": threads, "rows": count} for threads, count in product(THREADS, SHARED_ROWS)]
        return {"tile": rows, "blocks": runs, **({} if ROWS_ATTRIBUTE in op.op.attributes else {"tasks": splits})}
    items: list[Move] = [{"item_loop": loop, "items": count} for loop, count in product(thread_loops(op), ITEMS)]
    return {"tile": items, "blocks": runs, "tasks": [{"threads": threads} for threads in THREADS]}


def _tiles(schedule: GpuSchedule) -> list[Move]:
    names = ("rows", "columns", "thread_rows", "thread_columns", "tensor_cores")
    moves: list[Move] = []
    for values in product(SIDES, SIDES, THREAD_SIDES, THREAD_SIDES, (False, True)):
        rows, columns, own_rows, own_columns, _ = values
        if (threads := schedule.slices * rows * columns // (own_rows * own_columns)) in THREADS:
            moves.append(dict(zip(names, values), threads=threads))
    return moves


def _slices(schedule: GpuSchedule) -> list[Move]:
    """Each slice keeps its threads and its depth."""
    threads, depth = schedule.threads // schedule.slices, schedule.depth // schedule.slices
    return [{"slices": count, "threads": threads * count, "depth": depth * count} for count in SLICES]
