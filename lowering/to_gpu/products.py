"""The two ways in which a block multiplies the tiles in its shared memory: by its threads, or by tensor cores."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from xdsl.dialects.builtin import UnitAttr, VectorType, f16
from xdsl.ir import Attribute, SSAValue

from glow.analysis.gemm import Gemm
from glow.dialects.attributes import to_attribute
from glow.dialects.emitter import CONTRACT, Emitter, Values
from glow.dialects.gpu_schedule import GpuSchedule, require_legal
from glow.dialects.index import Dim
from glow.dialects.shapes import producer
from glow.dialects.structured import WIDENINGS
from glow.dialects.types import F32, element_bytes, is_float
from glow.lowering.to_gpu.kernel import load
from glow.targets.gpu import WARP, Gpu

RUN = 4
"""This many neighbouring words are one instruction to load or store."""
MAX_SUMS = 128
"""In one thread, which has 255 registers."""
MMA_ROWS, MMA_COLUMNS, MMA_DEPTH_BYTES = 16, 8, 32


@dataclass(frozen=True)
class Run:
    """Sums of one thread that are neighbours in a row of the tile."""

    row: Dim
    column: Dim
    length: int


class Product(Protocol):
    """A line is a row of the data's tile, or a column of the weights'."""

    def tile_size(self, lines: int) -> int: ...

    def place(self, lines: int, line: Dim, step: Dim) -> Dim:
        """Where an element lies in a tile of so many lines."""

    def runs(self) -> list[Run]:
        """This thread's sums, in order."""

    def multiply(self, emit: Emitter, data: SSAValue, weights: SSAValue, sums: Values) -> Values: ...


def product_for(gemm: Gemm, schedule: GpuSchedule, gpu: Gpu, thread: Dim) -> Product:
    op, s = gemm.op.op, schedule
    require_legal(op, s.thread_rows * s.thread_columns <= MAX_SUMS, f"a thread can keep {MAX_SUMS} sums at most")
    covers = s.rows % s.thread_rows == s.columns % s.thread_columns == 0
    covers &= s.threads * s.thread_rows * s.thread_columns == s.rows * s.columns
    require_legal(op, covers, "threads of thread_rows by thread_columns must cover rows by columns exactly")
    if not s.tensor_cores:
        fits = all(size <= RUN or size % RUN == 0 for size in (s.thread_rows, s.thread_columns))
        require_legal(op, fits, f"thread_rows and thread_columns above {RUN} must be multiples of {RUN}")
        return _ByThreads(gemm, s, thread)
    require_legal(op, suits_tensor_cores(gemm, gpu), "tensor cores need sm_80, and f16 operands or the option tf32")
    product = _ByTensorCores(gemm.operand_types[0], s, thread)
    fits = s.thread_rows % 2 == s.thread_columns % 2 == s.depth % product.step == 0
    fits &= s.rows % product.warp_rows == s.columns % product.warp_columns == 0
    require_legal(op, fits, f"each warp must have whole tiles of {MMA_ROWS} x {MMA_COLUMNS} x {product.step}")
    return product


def suits_tensor_cores(gemm: Gemm, gpu: Gpu) -> bool:
    types = set(gemm.operand_types)
    return gpu.tensor_cores and gemm.sum_type == F32 and (types == {f16} or (types == {F32} and gpu.tf32))


def add(emit: Emitter, a: SSAValue, b: SSAValue) -> SSAValue:
    return emit.pure("arith.addf", [a, b], fastmath=CONTRACT) if is_float(a.type) else emit.pure("arith.addi", [a, b])


@dataclass(frozen=True)
class _ByThreads:
    """Each step of the sum is an outer product in registers. Tiles hold their lines side by side."""

    gemm: Gemm
    schedule: GpuSchedule
    thread: Dim

    def tile_size(self, lines: int) -> int:
        # The padding puts the steps of one line, which neighbouring threads store, in different banks.
        return self.schedule.depth * (lines + RUN)

    def place(self, lines: int, line: Dim, step: Dim) -> Dim:
        return step * (lines + RUN) + line

    def _lines(self) -> list[list[Dim]]:
        """The rows and the columns. Beyond a run they are interleaved, so that a warp's loads have no gaps."""
        s = self.schedule
        across = s.columns // s.thread_columns
        sides = (self.thread // across, s.rows, s.thread_rows), (self.thread % across, s.columns, s.thread_columns)
        return [
            [own * min(count, RUN) + line // RUN * (size // count * RUN) + line % RUN for line in range(count)]
            for own, size, count in sides
        ]

    def runs(self) -> list[Run]:
        rows, columns = self._lines()
        return [Run(row, column, min(len(columns), RUN)) for row in rows for column in columns[::RUN]]

    def multiply(self, emit: Emitter, data: SSAValue, weights: SSAValue, sums: Values) -> Values:
        s, factors = self.schedule, self.gemm.op.factors or ()

        def widened(inner: Emitter, value: SSAValue, factor: SSAValue) -> SSAValue:
            widening = producer(factor, *WIDENINGS)
            return inner.pure(widening.name, [value], factor.type) if widening and value.type != factor.type else value

        def times(inner: Emitter, a: SSAValue, b: SSAValue) -> SSAValue:
            if is_float(a.type):
                return inner.pure("arith.mulf", [a, b], fastmath=CONTRACT)
            return inner.pure("arith.muli", [a, b])

        def step(inner: Emitter, k: Dim, carried: Values) -> Values:
            left, right = (
                [widened(inner, load(inner, tile, self.place(size, line, k)), factor) for line in lines]
                for tile, size, lines, factor in zip((data, weights), (s.rows, s.columns), self._lines(), factors)
            )
            pairs = ((a, b) for a in left for b in right)
            return [add(inner, total, times(inner, a, b)) for total, (a, b) in zip(carried, pairs)]

        return emit.loop(0, s.depth, step, sums)


@dataclass(frozen=True)
class _ByTensorCores:
    """A warp's part of the tile is a grid of `mma.m16n8`. Tiles hold each line's steps side by side.

    The fragments are laid out as in PTX's manual: a warp is 8 groups of 4 threads, a group has a line, and its threads
    have a word each of every 16 bytes of that line.
    """

    element: Attribute
    schedule: GpuSchedule
    thread: Dim

    @property
    def step(self) -> int:
        return MMA_DEPTH_BYTES // element_bytes(self.element)

    @property
    def warp_rows(self) -> int:
        return self.schedule.thread_rows * 8

    @property
    def warp_columns(self) -> int:
        return self.schedule.thread_columns * 4

    def tile_size(self, lines: int) -> int:
        # With 16 bytes of padding, the 8 lines that a warp reads at once lie in different banks.
        return lines * (self.schedule.depth + self.step // 2)

    def place(self, lines: int, line: Dim, step: Dim) -> Dim:
        return line * self.tile_size(1) + step

    def _corners(self) -> tuple[list[Dim], list[Dim]]:
        """Where the warp's tiles start."""
        warp, across = self.thread // WARP, self.schedule.columns // self.warp_columns
        rows = [warp // across * self.warp_rows + row for row in range(0, self.warp_rows, MMA_ROWS)]
        return rows, [warp % across * self.warp_columns + at for at in range(0, self.warp_columns, MMA_COLUMNS)]

    def runs(self) -> list[Run]:
        (rows, columns), group, member = self._corners(), self.thread % WARP // 4, self.thread % 4
        return [Run(row + group + half, at + member * 2, 2) for row in rows for at in columns for half in (0, 8)]

    def multiply(self, emit: Emitter, data: SSAValue, weights: SSAValue, sums: Values) -> Values:
        (rows, columns), group, member = self._corners(), self.thread % WARP // 4, self.thread % 4
        per_word, type = self.step // 8, VectorType(F32, [2, 2])
        options = {"mmaShape": to_attribute([MMA_ROWS, MMA_COLUMNS, self.step])}
        options |= {"tf32Enabled": UnitAttr()} if self.element == F32 else {}

        def fragment(inner: Emitter, tile: SSAValue, lines: list[Dim], k: Dim) -> SSAValue:
            starts = [self.place(0, line + group, k + half) for half in (0, self.step // 2) for line in lines]
            parts = [load(inner, tile, at + member * per_word + part) for at in starts for part in range(per_word)]
            return inner.value("vector.from_elements", parts, VectorType(self.element, [len(starts), per_word]))

        def step(inner: Emitter, number: Dim, carried: Values) -> Values:
            left = [fragment(inner, data, [row, row + 8], number * self.step) for row in rows]
            right = [fragment(inner, weights, [column], number * self.step) for column in columns]
            results: list[SSAValue] = []
            for a, b in ((a, b) for a in left for b in right):
                before = inner.value("vector.from_elements", carried[len(results) : len(results) + 4], type)
                after = inner.value("nvgpu.mma.sync", [a, b, before], type, **options)
                results += inner.op("vector.to_elements", [after], [F32] * 4).results
            return results

        return emit.loop(0, self.schedule.depth // self.step, step, sums)
