"""Chooses the tiles of a matmul or a convolution by an estimate of its cycles. Nothing here has been timed on a GPU.

A multiprocessor holds as many blocks at once as its shared memory, registers and threads allow. The blocks run in
*waves* of that size. A step of a wave takes as long as its busiest unit needs, or as one warp needs alone.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from glow.backends.gpu.schedules.products import Product
from glow.dialects.gpu_schedule import GpuSchedule
from glow.targets.gpu import BANKS, VECTOR_BYTES, WARP, WEBGPU, WORD_BYTES, Gpu
from glow.targets.tensor_cores import GROUPS, MEMBERS, MMA_COLUMNS, MMA_ROWS, SPLIT_TERMS, TF32

# Rows, columns, and the rows and columns of one thread.
_TILES = (
    *((128, 128, 8, 8), (128, 64, 8, 4), (64, 64, 4, 4), (64, 32, 4, 4), (32, 64, 4, 4)),
    *((128, 16, 4, 4), (32, 32, 4, 4), (32, 32, 2, 4), (16, 32, 4, 4), (16, 16, 2, 4)),
)
_TENSOR_CORE_TILES = (
    *((128, 128, 8, 8), (128, 64, 4, 8), (64, 64, 4, 8), (64, 32, 4, 8), (32, 64, 4, 8), (64, 32, 4, 4)),
    *((32, 32, 4, 8), (32, 32, 2, 4), (16, 32, 2, 8), (32, 16, 4, 4), (16, 16, 2, 4)),
)
_SLICES, _STAGES = (1, 2, 4), (2, 3, 4)
MAX_SPLITS = 32
FEWEST_THREADS, MOST_THREADS = 64, 256

# From NVIDIA's tuning guides. They hold from sm_80 on, within a factor of 1.5.
SCHEDULERS, REGISTERS, RESIDENT_THREADS = 4, 65536, 1536
MOST_REGISTERS = 208
"""Of the 255 that a thread can have. The estimate is rough, and a spill costs more than a smaller tile."""
OTHER_REGISTERS = 40
"""For addresses and counters."""
# These are round numbers from published measurements.
L2_BYTES = 32
"""What a multiprocessor gets from the L2 cache in a cycle, if all of them ask."""
MEMORY_CYCLES, BARRIER_CYCLES, LAUNCH_CYCLES = 600, 40, 4000
INSTRUCTION_CYCLES = 2
"""For a warp that has no other to take turns with."""
EXPOSED = 0.2
"""The share of its time by which a unit that is not the busiest still delays a step. It is a guess."""
# These are counted from the code.
SPLIT_INSTRUCTIONS, COPY_INSTRUCTIONS = 5, 3
"""To cut an f32 into two parts, and to copy a run to shared memory."""

FULL = 0.95
IDLE_PENALTY = 1.5
"""On the time of a launch that has blocks for less than that share of the multiprocessors. The estimate has no term for
device memory, whose bandwidth a part of the chip cannot draw."""


@dataclass(frozen=True)
class Problem:
    product: Product
    batch: int
    rows: int
    columns: int
    depth: int
    has_constant_weights: bool
    may_split: bool
    """Only an op on tensors can have its sum split among blocks."""

    def product_for(self, tensor_cores: bool) -> Product:
        return self.product.with_weights_for(tensor_cores) if self.has_constant_weights else self.product


@cache
def best_tiles(problem: Problem, gpu: Gpu) -> GpuSchedule:
    """If none fits the GPU, it gives one that is then refused with the reason."""
    estimates = (Estimate(problem, problem.product_for(x.tensor_cores), x, gpu) for x in _candidates(problem, gpu))
    return min(estimates, key=lambda estimate: (not estimate.fits, estimate.cycles)).schedule


def _candidates(problem: Problem, gpu: Gpu) -> Iterator[GpuSchedule]:
    for tensor_cores, tiles in ((False, _TILES), (True, _TENSOR_CORE_TILES)):
        product = problem.product_for(tensor_cores)
        if tensor_cores and product.mma is None:
            continue
        line = _line(product, problem.depth, tensor_cores, gpu)
        for (rows, columns, own_rows, own_columns), slices in itertools.product(tiles, _SLICES):
            threads, depth = slices * rows * columns // (own_rows * own_columns), slices * line
            if FEWEST_THREADS <= threads <= MOST_THREADS and (slices == 1 or depth <= problem.depth):
                sizes = {"rows": rows, "columns": columns, "thread_rows": own_rows, "thread_columns": own_columns}
                tile = GpuSchedule("tiles", threads, depth=depth, tensor_cores=tensor_cores, slices=slices, **sizes)
                yield from _pipelines(problem, product, tile, gpu)


def _line(product: Product, terms: int, tensor_cores: bool, gpu: Gpu) -> int:
    """The depth for one slice. A line of a tile covers each bank once, since copies of shorter ones would conflict."""
    widest = max(factor.width for factor in product.factors)
    if gpu.arch == WEBGPU:
        depth = BANKS * WORD_BYTES // 2 // max(widest, WORD_BYTES)
    else:
        depth = BANKS * WORD_BYTES // (widest if tensor_cores else max(widest, WORD_BYTES))
    least = product.mma.depth if product.mma and tensor_cores else VECTOR_BYTES // WORD_BYTES
    while depth // 2 >= max(terms, least):
        depth //= 2
    return depth


def _pipelines(problem: Problem, product: Product, tile: GpuSchedule, gpu: Gpu) -> Iterator[GpuSchedule]:
    blocks = _blocks(problem, tile)
    most = min(MAX_SPLITS, math.ceil(2 * gpu.busy_blocks / blocks)) if problem.may_split else 1
    for splits in (n for n in range(1, most + 1) if n == 1 or problem.depth % (n * tile.depth) == 0):
        steps = math.ceil(problem.depth / (splits * tile.depth))
        is_async = gpu.async_copies and product.copies_asynchronously and steps > 1
        for stages in (n for n in _STAGES if n <= steps + 1) if is_async else (1,):
            yield replace(tile, splits=splits, stages=stages)


def _blocks(problem: Problem, schedule: GpuSchedule) -> int:
    tiles = math.ceil(problem.rows / schedule.rows) * math.ceil(problem.columns / schedule.columns)
    return problem.batch * tiles * schedule.splits


@dataclass(frozen=True)
class Estimate:
    problem: Problem
    product: Product
    schedule: GpuSchedule
    gpu: Gpu

    @property
    def fits(self) -> bool:
        has_room = self.product.shared_bytes(self.schedule, self.gpu) <= self.gpu.portable_shared_bytes
        return has_room and self._registers <= MOST_REGISTERS and self.schedule.threads <= self.gpu.max_threads

    @property
    def cycles(self) -> float:
        s, gpu, problem = self.schedule, self.gpu, self.problem
        blocks, steps = _blocks(problem, s), math.ceil(problem.depth / (s.splits * s.depth))
        each = math.ceil(blocks / gpu.busy_blocks)
        together = min(each, self._resident_blocks)
        instructions, busiest = self._step()
        alone = _overlapped(instructions * INSTRUCTION_CYCLES + BARRIER_CYCLES, MEMORY_CYCLES / max(s.stages - 1, 1))
        # Nothing hides a wave's first loads and last stores.
        written = s.rows * s.columns * self.product.sum_bytes
        ends = MEMORY_CYCLES + written / L2_BYTES + (s.slices - 1) * (BARRIER_CYCLES + written / (BANKS * WORD_BYTES))
        waves = each / together
        cycles = waves * (steps * _overlapped(together * busiest, alone) + ends)
        if blocks < FULL * gpu.busy_blocks:
            cycles *= IDLE_PENALTY
        if s.splits > 1:
            cycles += LAUNCH_CYCLES + 2 * blocks * written / (gpu.busy_blocks * L2_BYTES)
        return cycles

    @property
    def _is_split(self) -> bool:
        return self.schedule.tensor_cores and self.product.mma is not None and self.product.mma.is_split

    @property
    def _copied_bytes(self) -> int:
        s = self.schedule
        return s.depth * (s.rows * self.product.data.width + s.columns * self.product.weights.width)

    @property
    def _registers(self) -> int:
        s = self.schedule
        is_long = self.problem.depth > s.splits * s.slices * self.product.block_terms(s.tensor_cores)
        copies = 1 + int(is_long) + (2 if self._is_split else 0)
        sums = s.thread_rows * s.thread_columns * copies * max(self.product.sum_bytes // WORD_BYTES, 1)
        operands = (s.thread_rows + s.thread_columns) * (2 if s.tensor_cores else VECTOR_BYTES // WORD_BYTES)
        prefetched = self._copied_bytes // (s.threads * WORD_BYTES) if s.stages == 1 else 0
        return sums + operands + prefetched + OTHER_REGISTERS

    @property
    def _resident_blocks(self) -> int:
        threads = self.schedule.threads
        by_memory = self.gpu.shared_bytes // self.product.shared_bytes(self.schedule, self.gpu)
        return max(min(by_memory, REGISTERS // (self._registers * threads), RESIDENT_THREADS // threads), 1)

    def _step(self) -> tuple[float, float]:
        """The instructions of one warp, and the cycles for which the block keeps the multiprocessor busy."""
        s, (data, weights) = self.schedule, self.product.factors
        warps, terms, sums = s.threads / WARP, s.depth / s.slices, s.thread_rows * s.thread_columns
        if s.tensor_cores and (mma := self.product.mma) is not None:
            lines = s.thread_rows * GROUPS + s.thread_columns * MEMBERS
            count = sums * WARP / (MMA_ROWS * MMA_COLUMNS) * terms / mma.depth * (3 if mma.is_split else 1)
            arithmetic = warps * count * MMA_ROWS * MMA_COLUMNS * TF32.depth / self.gpu.tf32_rate
            passes = lines * terms * data.width / (BANKS * WORD_BYTES)
            instructions = count + passes / 3
            if mma.is_split:
                instructions += lines * terms / WARP * SPLIT_INSTRUCTIONS + 2 * sums * math.ceil(terms / SPLIT_TERMS)
        else:
            arithmetic = s.rows * s.columns * s.depth / self.gpu.f32_rate
            loads = terms * (s.thread_rows * data.width + s.thread_columns * weights.width) / VECTOR_BYTES
            instructions, passes = terms * sums + loads, 2 * loads
        runs = s.depth * (s.rows / data.run + s.columns / weights.run)
        instructions += runs / s.threads * COPY_INSTRUCTIONS
        shared = warps * passes + self._copied_bytes / (BANKS * WORD_BYTES)
        issue = warps * instructions / SCHEDULERS
        return instructions, _overlapped(arithmetic, issue, shared, self._copied_bytes / L2_BYTES)


def _overlapped(*cycles: float) -> float:
    return max(cycles) + EXPOSED * (sum(cycles) - max(cycles))
