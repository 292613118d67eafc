"""Which GPU a module is for, and how a structured op is spread over its threads. docs/gpu-compiler.md explains both."""

from dataclasses import asdict, dataclass
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from glow.dialects.attributes import get, to_attribute
from glow.dialects.locations import located
from glow.support.errors import IRError, suggestion
from glow.targets.gpu import Gpu

GPU_ATTRIBUTE = "glow.gpu"
GPU_SCHEDULE_ATTRIBUTE = "glow.gpu_schedule"
ROWS_ATTRIBUTE = "glow.gpu_rows"
"""On ops that each work on that many rows, and need only the same row of one another's results.

If the number is dynamic, it lists the loops over the rows instead.
"""
THREADS_ATTRIBUTE = "glow.threads"
"""On an `scf.forall`: how many threads each block of its launch has."""
LAYOUT_ATTRIBUTE = "glow.layout"
"""On an op on vectors: which thread of the block holds which elements."""
OWNERS_ATTRIBUTE = "glow.owners"
"""On a load or a store. An element that two of these with the same number touch is touched by the same thread."""
ASYNC_ATTRIBUTE = "glow.async"
"""On a write to shared memory that need not have happened until its group of copies is waited for."""
TRAFFIC_ATTRIBUTE = "glow.bytes_moved"
"""On a launch: the bytes of device memory that it reads and writes, if it reads each element once."""

KINDS = ("points", "rows", "tiles", "attention")


@dataclass(frozen=True)
class GpuSchedule:
    kind: str = "points"
    """A thread computes `items` points, the threads of a block share `rows` rows, or a block multiplies a tile.

    With `attention`, a block runs a running softmax for `columns` queries.
    """
    threads: int = 256
    """In a block."""
    item_loop: int = -1
    """The parallel loop along which a thread's points are neighbours, or -1 for none."""
    items: int = 1
    run: int = 1
    """So many neighbours along the last axis make one point, or go to one thread of a row."""
    rows: int = 1
    columns: int = 1
    depth: int = 1
    """How much of a contraction's sum one pair of tiles in shared memory holds."""
    thread_rows: int = 1
    thread_columns: int = 1
    """The part of a tile that one thread keeps in registers."""
    tensor_cores: bool = False
    stages: int = 1
    """How many pairs of tiles shared memory holds. With more than one, they are copied asynchronously."""
    slices: int = 1
    """So many groups of a block's threads each take a part of the depth."""
    splits: int = 1
    """So many blocks each take a part of a sum, and a second launch adds up their results."""

    def attach(self, op: Operation) -> None:
        defaults = asdict(GpuSchedule())
        stored = {name: value for name, value in asdict(self).items() if value != defaults[name] or name == "kind"}
        op.attributes[GPU_SCHEDULE_ATTRIBUTE] = to_attribute(stored)


def require_legal(op: Operation, condition: object, reason: str) -> None:
    if not condition:
        raise IRError(located(op, f"has an illegal GPU schedule: {reason}"))


def gpu_schedule_of(op: Operation) -> GpuSchedule:
    """An op without one gets a thread for each point. Whether one suits its op is checked where it is applied."""
    stored: Any = get(op, GPU_SCHEDULE_ATTRIBUTE) or {}
    defaults = asdict(GpuSchedule())
    require_legal(op, isinstance(stored, dict), "it must be a dictionary")
    for name, value in stored.items():
        require_legal(op, name in defaults, f"it has no field '{name}'{suggestion(name, defaults)}")
        wanted = type(defaults[name])
        require_legal(op, type(value) is wanted, f"{name} must be of the type {wanted.__name__}")
        require_legal(op, wanted is not int or name == "item_loop" or value > 0, f"{name} must be positive")
    schedule = GpuSchedule(**stored)
    require_legal(op, schedule.kind in KINDS, f"kind must be one of {', '.join(KINDS)}")
    return schedule


def gpu_of(module: ModuleOp) -> Gpu:
    stored = get(module, GPU_ATTRIBUTE)
    if stored is None:
        raise IRError(f"the module has no {GPU_ATTRIBUTE}; run declare-gpu or glow-to-gpu first")
    try:
        gpu = Gpu(**stored)
        if min(gpu.shared_bytes, gpu.max_threads, gpu.max_blocks, gpu.busy_blocks, gpu.f32_rate) <= 0:
            raise TypeError
        if gpu.tensor_cores and gpu.tf32_rate <= 0:
            raise TypeError
    except TypeError:
        raise IRError(f"{GPU_ATTRIBUTE} is not a valid description of a GPU") from None
    return gpu
