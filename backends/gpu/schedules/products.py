"""What a schedule needs to know of a matrix product: its factors, and how their tiles lie in shared memory.

A *line* is a row of the data or a column of the weights. A tile keeps the order that its factor has in device memory,
so that a copy moves whole runs.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from xdsl.ir import SSAValue

from glow.analysis.gemm import Gemm
from glow.dialects.extensions.nvgpu import COPY_BYTES
from glow.dialects.gpu_schedule import GpuSchedule
from glow.dialects.index import is_multiple
from glow.dialects.shapes import producer
from glow.dialects.structured import WIDENINGS, Structured
from glow.dialects.sums import BLOCK_TERMS, PRODUCT_BLOCK_TERMS
from glow.dialects.types import element_bytes
from glow.targets.gpu import VECTOR_BYTES, WEBGPU, WORD_BYTES, Gpu
from glow.targets.tensor_cores import GROUPS, MMA_COLUMNS, SPLIT_TERMS, Mma, mma_for


@dataclass(frozen=True)
class Factor:
    width: int
    """The bytes of an element in its tile."""
    is_copied: bool
    """Whether its tile holds what device memory does. Compressed weights are decoded on the way."""
    depth_run: int
    line_run: int
    """How many elements one instruction could load along the depth and across the lines, were those contiguous."""
    depth_last: bool
    is_contiguous: bool
    """Along the last axis of its tile."""

    @property
    def run(self) -> int:
        return (self.depth_run if self.depth_last else self.line_run) if self.is_contiguous else 1

    def padding(self, tensor_cores: bool) -> int:
        """It puts in different banks what the threads of a warp read at once from neighbouring rows of the tile."""
        if self.depth_last:
            return VECTOR_BYTES // self.width
        return max(GROUPS, VECTOR_BYTES // self.width) if tensor_cores else 0


@dataclass(frozen=True)
class Product:
    data: Factor
    weights: Factor
    sum_bytes: int
    mma: Mma | None
    """The instruction, if tensor cores can take it."""
    holds_weights: bool = False
    """Whether the weights come from registers, and so are stored by the threads that have them."""

    @staticmethod
    def of(op: Structured, rows: Sequence[int], columns: Sequence[int], depth: Sequence[int], gpu: Gpu) -> Product:
        assert op.factors is not None
        stored = list(map(_before_widening, op.factors))
        data, weights = (_factor(op, side, stored[side], lines, depth) for side, lines in enumerate((rows, columns)))
        sums, is_unsigned = op.yielded[0].type, any(producer(factor, "arith.extui") for factor in op.factors)
        mma = None if is_unsigned else mma_for(gpu, stored[0].type, stored[1].type, sums)
        return Product(data, weights, element_bytes(sums), mma)

    @staticmethod
    def of_gemm(gemm: Gemm, gpu: Gpu) -> Product:
        return Product.of(gemm.op, gemm.rows, gemm.columns, gemm.depth, gpu)

    @property
    def factors(self) -> tuple[Factor, Factor]:
        return self.data, self.weights

    @property
    def copies_asynchronously(self) -> bool:
        return all(x.is_copied and x.run * x.width >= min(COPY_BYTES) for x in self.factors)

    def block_terms(self, tensor_cores: bool) -> int:
        """The most terms that one accumulator of floats takes.

        An instruction rounds once for all its terms, though perhaps towards zero, which loses twice as much. Split
        factors have an innermost block of their own.
        """
        if not tensor_cores or self.mma is None:
            return PRODUCT_BLOCK_TERMS
        return BLOCK_TERMS * SPLIT_TERMS if self.mma.is_split else PRODUCT_BLOCK_TERMS // 2 * self.mma.depth

    def with_weights_for(self, tensor_cores: bool) -> Product:
        """As `transpose-weights` will store constant ones."""
        return replace(self, weights=replace(self.weights, depth_last=tensor_cores, is_contiguous=True))

    def tile_bytes(self, schedule: GpuSchedule, gpu: Gpu) -> list[int]:
        """Of one stage of each factor."""
        sizes = []
        for factor, lines in zip(self.factors, (schedule.rows, schedule.columns)):
            outer, last = (lines, schedule.depth) if factor.depth_last else (schedule.depth, lines)
            width = max(factor.width, WORD_BYTES) if gpu.arch == WEBGPU else factor.width
            sizes.append(outer * (last + factor.padding(schedule.tensor_cores)) * width)
        return sizes

    def shared_bytes(self, schedule: GpuSchedule, gpu: Gpu) -> int:
        slices = schedule.slices if schedule.slices > 1 else 0
        exchanged = slices * schedule.rows * (schedule.columns + MMA_COLUMNS) * self.sum_bytes
        return schedule.stages * sum(self.tile_bytes(schedule, gpu)) + exchanged


def _before_widening(factor: SSAValue) -> SSAValue:
    widening = producer(factor, *WIDENINGS)
    return widening.operands[0] if widening else factor


def _factor(op: Structured, side: int, stored: SSAValue, lines: Sequence[int], depth: Sequence[int]) -> Factor:
    access, width = op.inputs[side], element_bytes(stored.type)

    def run_along(loops: Sequence[int]) -> int:
        run = VECTOR_BYTES // width if loops else 1
        while run > 1 and not is_multiple(op.extents[loops[-1]], run):
            run //= 2
        return run

    follows_lines = bool(lines) and access.is_contiguous_in(lines[-1])
    is_contiguous = follows_lines or access.is_contiguous_in(depth[-1])
    is_copied = stored is op.body.args[side]
    return Factor(width, is_copied, run_along(depth), run_along(lines), not follows_lines, is_contiguous)
