"""Says which thread of a block holds which elements of a vector. `distribute_vectors` obeys that.

    vector.contract ... into vector<64x64xf32>
becomes
    vector.contract ... {glow.layout = {threads = [16, 16], runs = [4, 4], order = [0, 1]}}

Any layout gives the same results. It decides which accesses coalesce, and what a thread keeps in registers.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

from xdsl.ir import Operation, SSAValue

from glow.analysis.kernels import module_of
from glow.analysis.transfers import WRITE
from glow.dialects.attributes import get, to_attribute
from glow.dialects.extensions.vector import ContractOp
from glow.dialects.gpu_schedule import LAYOUT_ATTRIBUTE, gpu_of
from glow.dialects.index import Dim, Shape
from glow.dialects.shapes import producer
from glow.dialects.types import element_type, static_sizes
from glow.targets.gpu import WARP
from glow.targets.tensor_cores import GROUPS, MEMBERS, MMA_ROWS, PAIR, RUNS, Mma, mma_for, why_no_mma
from glow.transforms.base import Refused, require, transformation
from glow.transforms.gpu.launches import Threads
from glow.transforms.vectors import SUMS, combiner_named

MAX_SHARE = 16384
"""Of one thread. It only keeps a mistyped layout from producing endless code."""
PLAIN_RUN = 4
"""So many words are one instruction to load or store."""


@dataclass(frozen=True)
class Share:
    """The elements that one thread holds. Some may lie past the end of the vector."""

    points: Sequence[Shape]
    copy: Dim = 0
    """Where several threads hold the same elements, it is 0 for one of them."""


@dataclass(frozen=True)
class Partners:
    """So many threads that divide an axis among them. Their numbers are `stride` apart."""

    stride: int
    count: int

    def rank(self, number: Dim) -> Dim:
        """Which of them the thread is."""
        return number // self.stride % self.count


@dataclass(frozen=True)
class Layout:
    """Along each axis, so many threads take turns with a run of neighbouring elements each."""

    threads: Sequence[int]
    runs: Sequence[int]
    order: Sequence[int]
    """Of the axes. Threads with neighbouring numbers differ along the last."""

    @staticmethod
    def plain(shape: Sequence[int], count: int, whole: Collection[int] = ()) -> Layout:
        """Neighbouring threads take neighbouring runs, as long as all can have one. Axes in `whole` are not divided."""
        threads, runs = [1] * len(shape), [1] * len(shape)
        if shape and not whole and math.prod(shape) % count == 0:
            runs[-1] = math.gcd(math.prod(shape) // count, shape[-1], PLAIN_RUN)
            shape = (*shape[:-1], shape[-1] // runs[-1])
        for axis in reversed(range(len(shape))):
            if axis not in whole:
                is_outermost = axis == 0 and len(shape) > 1
                power_of_two = 1 << (shape[axis] - 1).bit_length()
                threads[axis] = min(shape[axis], count) if is_outermost else math.gcd(power_of_two, count)
                count //= threads[axis]
        return Layout(threads, runs, range(len(shape)))

    def share(self, shape: Sequence[int], threads: Threads) -> Share:
        needed = math.prod(self.threads)
        require(needed <= threads.count, f"a layout needs {needed} threads, and there are {threads.count}")
        positions: list[list[Dim]] = [[] for _ in shape]
        stride = 1
        for axis in reversed(self.order):
            count, run = self.threads[axis], self.runs[axis]
            own = threads.number // stride % count * run
            turns = range(0, shape[axis], count * run)
            positions[axis] = [first + own + step for first in turns for step in range(min(run, shape[axis] - first))]
            stride *= count
        require(math.prod(map(len, positions)) <= MAX_SHARE, f"a thread would hold over {MAX_SHARE} elements")
        return Share(list(itertools.product(*positions)), threads.number // needed)

    def partners(self, axis: int) -> list[Partners]:
        later = list(self.order)[list(self.order).index(axis) + 1 :]
        return [Partners(math.prod(self.threads[other] for other in later), self.threads[axis])]


@dataclass(frozen=True)
class WarpLayout:
    """Each warp has a box of the sums, and its threads hold them as the tensor cores do."""

    warps: Sequence[int]
    """Along the rows and the columns. If the sums have a third axis before those, each warp has one position of it."""
    run: int = PAIR
    """The neighbouring columns of a thread. An instruction gives it a pair, so a longer run interleaves several."""

    def corners(self, shape: Sequence[int], threads: Threads) -> tuple[Shape, list[Dim], list[Dim]]:
        """This warp's position along a third axis, and the rows and the columns at which its instructions start."""
        needed, warp = math.prod(self.warps) * WARP, threads.number // WARP
        require(needed == threads.count, f"a layout needs {needed} threads, and there are {threads.count}")
        *batch, row, column = (warp // math.prod(self.warps[a + 1 :]) % count for a, count in enumerate(self.warps))

        def starts(axis: int, own: Dim, step: int) -> list[Dim]:
            length = math.ceil(shape[axis] / (self.warps[axis] * step)) * step
            return [own * length + first for first in range(0, length, step)]

        columns = [x + pair for x in starts(-1, column, MEMBERS * self.run) for pair in range(0, self.run, PAIR)]
        return tuple(batch), starts(-2, row, MMA_ROWS), columns

    def sums_at(self, row: Dim, column: Dim, threads: Threads) -> list[Shape]:
        """This thread's part of the sums of the instruction that starts there."""
        group, member = place_in_warp(threads)
        return [(row + group + half, column + member * self.run + x) for half in (0, GROUPS) for x in range(PAIR)]

    def share(self, shape: Sequence[int], threads: Threads) -> Share:
        batch, rows, columns = self.corners(shape, threads)
        corners = itertools.product(rows, columns)
        return Share([(*batch, *point) for corner in corners for point in self.sums_at(*corner, threads)])

    def partners(self, axis: int) -> list[Partners]:
        """Those within a warp come first."""
        within = {1: Partners(1, MEMBERS), 2: Partners(MEMBERS, GROUPS)}.get(len(self.warps) - axis, Partners(1, 1))
        return [within, Partners(WARP * math.prod(self.warps[axis + 1 :]), self.warps[axis])]


def place_in_warp(threads: Threads) -> tuple[Dim, Dim]:
    """The thread's group, and which of its members it is."""
    return threads.number % WARP // MEMBERS, threads.number % MEMBERS


def vector_of(op: Operation) -> SSAValue:
    """The one that the op's layout is about."""
    return op.results[0] if isinstance(op, ContractOp) else op.operands[0]


def layout_of(op: Operation) -> Layout | WarpLayout | None:
    stored = get(op, LAYOUT_ATTRIBUTE)
    try:
        if stored is None:
            return None
        return _checked_warps(op, WarpLayout(**stored)) if "warps" in stored else _checked(op, Layout(**stored))
    except TypeError:
        raise Refused(f"{LAYOUT_ATTRIBUTE} needs lists of threads, runs and order, or one of warps") from None


@transformation("glow.set_layout", on="any", consumes=False)
def set_layout(op: Operation, threads: Sequence[int], runs: Sequence[int], order: Sequence[int] = ()) -> None:
    """For the sums of a `vector.contract`, or what a `vector.transfer_write` writes.

    The vectorizer drops an axis of one element, so entries at the front for which there is no axis are left out.
    """
    require(op.name in (WRITE, ContractOp.name), f"it is neither a {WRITE} nor a {ContractOp.name}")
    dropped = max(len(threads) - len(static_sizes(vector_of(op).type)), 0)
    axes = [axis - dropped for axis in order or range(len(threads)) if not 0 <= axis < dropped]
    layout = _checked(op, Layout(threads[dropped:], runs[dropped:], axes))
    op.attributes[LAYOUT_ATTRIBUTE] = to_attribute(asdict(layout))


def _checked(op: Operation, layout: Layout) -> Layout:
    axes = list(range(len(static_sizes(vector_of(op).type))))
    fits = len(layout.threads) == len(layout.runs) == len(axes) and sorted(layout.order) == axes
    require(fits, f"threads, runs and order need an entry for each of the vector's {len(axes)} axes")
    require(all(count > 0 for count in (*layout.threads, *layout.runs)), "threads and runs must be positive")
    return layout


@transformation("glow.use_tensor_cores", on="any", consumes=False)
def use_tensor_cores(op: Operation, warps: Sequence[int], run: int = PAIR) -> None:
    """The `vector.contract` is to become `mma.sync`, with so many warps along each axis of its sums.

    A thread then has `run` neighbouring sums of a row, which it can store at once.
    """
    op.attributes[LAYOUT_ATTRIBUTE] = to_attribute(asdict(_checked_warps(op, WarpLayout(warps, run))))


def _checked_warps(op: Operation, layout: WarpLayout) -> WarpLayout:
    mma = instruction_for(op)
    assert isinstance(op, ContractOp)
    shape = static_sizes(op.acc.type)
    fits = len(layout.warps) == len(shape) and min(layout.warps) > 0
    require(fits, f"warps must be {len(shape)} positive numbers")
    require(layout.run in RUNS, f"the run must be one of {list(RUNS)}")
    require(tuple(layout.warps[:-2]) == shape[:-2], "each warp must have one position along the first axis")
    depth = math.prod(op.extents.values()) // math.prod(shape)
    require(depth % mma.depth == 0, f"an instruction adds {mma.depth} terms, which does not divide its {depth}")
    return layout


def instruction_for(op: Operation) -> Mma:
    require(isinstance(op, ContractOp), f"it is not a {ContractOp.name}")
    assert isinstance(op, ContractOp)
    factors, sums = factors_of(op), list(op.loops[2])
    kept = [{position for position in loops if position in sums} for _, loops in factors]
    sums_one_loop = len(op.extents) == len(sums) + 1 and all(len(loops) == len(sums) for _, loops in factors)
    is_matmul = len(sums) in (2, 3) and sums_one_loop and kept == [set(sums[:-1]), {*sums[:-2], *sums[-1:]}]
    require(is_matmul and combiner_named(op.kind, op.acc.type) in SUMS, "it is not a product of two matrices")
    gpu, types = gpu_of(module_of(op)), (element_type(x.type) for x in (*(narrow(x) for x, _ in factors), op.acc))
    mma = mma_for(gpu, *types)
    require(mma, why_no_mma(gpu))
    assert mma is not None
    return mma


def factors_of(op: ContractOp) -> list[tuple[SSAValue, Sequence[int]]]:
    """Each with the loops of its axes. The one that moves with the columns of the sums comes second."""
    columns = set(op.loops[2][-1:])
    return sorted(zip(op.operands[:2], op.loops), key=lambda factor: not columns.isdisjoint(factor[1]))


def narrow(factor: SSAValue) -> SSAValue:
    widening = producer(factor, "arith.extf", "arith.extsi")
    return widening.operands[0] if widening else factor
