"""The changes that are worth trying on a GPU's schedule. Whether one is legal is checked afterwards."""

from itertools import product

from glow.apps.tuning.cpu_moves import Move
from glow.dialects.gpu_schedule import GpuSchedule
from glow.dialects.structured import Structured
from glow.transforms.gpu.points import thread_loops

THREADS = (32, 64, 128, 256, 512)
SIDES = (16, 32, 64, 128)
DEPTHS = (4, 8, 16, 32, 64)
THREAD_SIDES = (2, 4, 8)
ITEMS = (1, 2, 4, 8)
SHARED_ROWS = (1, 2, 4, 8, 16, 32)


def gpu_moves(op: Structured, schedule: GpuSchedule) -> dict[str, list[Move]]:
    """By the kind of change."""
    if schedule.kind == "tiles":
        return {"tile": _tiles(), "blocks": [{"depth": depth} for depth in DEPTHS]}
    if schedule.kind == "rows":
        return {"tile": [{"threads": threads, "rows": rows} for threads, rows in product(THREADS, SHARED_ROWS)]}
    items: list[Move] = [{"item_loop": loop, "items": count} for loop, count in product(thread_loops(op), ITEMS)]
    return {"tile": items, "tasks": [{"threads": threads} for threads in THREADS]}


def _tiles() -> list[Move]:
    return [
        {"rows": rows, "columns": columns, "thread_rows": own_rows, "thread_columns": own_columns, "threads": threads}
        for rows, columns, own_rows, own_columns in product(SIDES, SIDES, THREAD_SIDES, THREAD_SIDES)
        if (threads := rows * columns // (own_rows * own_columns)) in THREADS
    ]
