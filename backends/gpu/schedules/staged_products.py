"""The steps of a script that make a block's `vector.contract` multiply from shared memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import SSAValue

from glow.backends.gpu.schedules.products import Factor, Product
from glow.dialects.gpu_schedule import GpuSchedule
from glow.dialects.index import Dim, is_multiple
from glow.targets.gpu import VECTOR_BYTES
from glow.targets.tensor_cores import GROUPS, MEMBERS, PAIR, RUNS, SPLIT_TERMS
from glow.transforms.scripts.building import Script

RUN = 4
"""So many neighbouring words are one instruction to load or store."""


@dataclass(frozen=True)
class Staged:
    """Handles to the two copies, and to the contraction that reads their tiles."""

    data: SSAValue
    weights: SSAValue
    product: SSAValue


def stage(script: Script, contraction: SSAValue, product: Product, schedule: GpuSchedule, run: int = PAIR) -> Staged:
    """For a contraction of the schedule's `rows`, `columns` and `depth`."""
    options = {
        **_run_option(run),
        "step": _step(product, schedule) * schedule.slices,
        "depth_last": [factor.depth_last for factor in product.factors],
        "padding": [factor.padding(schedule.tensor_cores) for factor in product.factors],
    }
    data, weights, inner = script.op("glow.promote_factors", [contraction], "data", "weights", "product", **options)
    script.op("glow.set_layout", [data], **_copy_layout(product.data, schedule.rows, True, schedule))
    if not product.holds_weights:
        script.op("glow.set_layout", [weights], **_copy_layout(product.weights, schedule.columns, False, schedule))
    if schedule.slices > 1:
        (inner,) = script.op("glow.split_among_warps", [inner], "product", slices=schedule.slices)
    return Staged(data, weights, inner)


def deal_sums(script: Script, contraction: SSAValue, product: Product, s: GpuSchedule, run: int) -> None:
    """Says which thread keeps which of a tile's sums."""
    slices = [s.slices] if s.slices > 1 else []
    threads = s.rows // s.thread_rows, s.columns // s.thread_columns
    if s.tensor_cores:
        warps = [*slices, threads[0] // GROUPS, threads[1] // MEMBERS]
        script.op("glow.use_tensor_cores", [contraction], warps=warps, **_run_option(run))
        return
    # A thread loads a run along a tile's last axis. Neighbouring threads take neighbouring runs, or neighbouring rows.
    runs = [1 if x.depth_last else min(own, RUN) for x, own in zip(product.factors, (s.thread_rows, s.thread_columns))]
    script.op("glow.set_layout", [contraction], threads=[*slices, *threads], runs=[*(1 for _ in slices), *runs])


def run_of_sums(product: Product, s: GpuSchedule, columns: Dim, width: int) -> int:
    """How many neighbouring results of so many bytes a thread is to have, so that one instruction stores them."""
    if not s.tensor_cores or s.slices > 1 or not product.weights.depth_last:
        return PAIR
    fitting = (run for run in RUNS if run * width <= VECTOR_BYTES and s.thread_columns % run == 0)
    return max((run for run in fitting if is_multiple(columns, run)), default=PAIR)


def _run_option(run: int) -> dict[str, int]:
    return {} if run == PAIR else {"run": run}


def _step(product: Product, schedule: GpuSchedule) -> int:
    """The terms that a thread takes at a time."""
    terms = schedule.depth // schedule.slices
    if not schedule.tensor_cores or product.mma is None:
        return math.gcd(terms, RUN)
    return math.gcd(terms, SPLIT_TERMS) if product.mma.is_split else product.mma.depth


def _copy_layout(factor: Factor, lines: int, has_lines_first: bool, schedule: GpuSchedule) -> dict[str, Sequence[int]]:
    """Runs, and neighbouring threads, follow the last axis of the tile."""
    along, across = (schedule.depth, lines) if factor.depth_last else (lines, schedule.depth)
    run = math.gcd(factor.run, along)
    neighbours = min(along // run, schedule.threads)
    threads, runs = [min(schedule.threads // neighbours, across), neighbours], [1, run]
    if factor.depth_last == has_lines_first:
        return {"threads": threads, "runs": runs}
    return {"threads": threads[::-1], "runs": runs[::-1], "order": [1, 0]}
