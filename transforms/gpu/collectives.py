"""What the threads of a block compute together: reductions across them, and products on tensor cores.

Each thread then has the elements of its share. One that needs another gets it through shared memory.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from functools import partial

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Attribute, Operation, SSAValue

from glow.analysis.kernels import module_of
from glow.dialects.attributes import get, to_attribute
from glow.dialects.emitter import CONTRACT, Emitter, Values
from glow.dialects.extensions.gpu import XOR
from glow.dialects.extensions.vector import ContractOp
from glow.dialects.gpu_schedule import gpu_of
from glow.dialects.index import Dim, Shape, dot, row_major_strides
from glow.dialects.structured import Access, identity_of
from glow.dialects.sums import sum_loops
from glow.dialects.types import F32, I1, I32, element_type, is_float, static_sizes, vector_type
from glow.targets.gpu import WARP
from glow.targets.tensor_cores import GROUPS, MMA_COLUMNS, MMA_ROWS
from glow.transforms.gpu.elements import Element, Elements, rule
from glow.transforms.gpu.launches import Threads, at_start, barrier, clamped, conditions_for, guarded
from glow.transforms.gpu.layouts import (
    Layout,
    Share,
    WarpLayout,
    factors_of,
    instruction_for,
    layout_of,
    narrow,
    place_in_warp,
    sums_at,
)
from glow.transforms.gpu.memory import Place
from glow.transforms.gpu.shared_memory import allocate_shared
from glow.transforms.scalar_loops import load
from glow.transforms.vectors import combiner_named


@dataclass
class _Results:
    share: Share
    values: dict[Shape, SSAValue]
    buffer: SSAValue | None = None
    """Has them all, once a thread has needed another's."""

    def at(self, elements: Elements, op: Operation, point: Shape) -> SSAValue:
        if point in self.values:
            return self.values[point]
        emit, shape = elements.emitter(op), static_sizes(op.results[0].type)
        point, strides = tuple(map(clamped, point, shape)), row_major_strides(shape)
        if point in self.values:
            return self.values[point]
        if self.buffer is None:
            element = element_type(op.results[0].type)
            self.buffer = allocate_shared(at_start(elements.launch), [math.prod(shape)], element)
            barrier(emit)
            for own, value in self.values.items():
                conditions = conditions_for(emit, [*zip(own, shape), (self.share.copy, 1)])
                guarded(emit, conditions, partial(_store, Place(self.buffer, dot(own, strides)), value))
            barrier(emit)
        return Place(self.buffer, dot(point, strides)).load(emit)


def _store(place: Place, value: SSAValue, emit: Emitter) -> None:
    place.store(emit, value)


@dataclass(frozen=True)
class Reduction:
    """How a `vector.multi_reduction` is divided. If it reduces its last axis, neighbouring lanes share that."""

    terms: Share
    results: Share
    kept: list[int]
    lanes: int

    @staticmethod
    def of(op: Operation, threads: Threads) -> Reduction:
        shape, reduced = static_sizes(op.operands[0].type), get(op, "reduction_dims")
        last = len(shape) - 1
        layout = Layout.plain(shape, threads.count, whole=set(reduced) - {last})
        terms, kept = layout.share(shape, threads), [axis for axis in range(len(shape)) if axis not in reduced]
        lanes = layout.threads[last] if last in reduced else 1
        points = dict.fromkeys(tuple(point[axis] for axis in kept) for point in terms.points)
        return Reduction(terms, Share(list(points), terms.copy + threads.number % lanes), kept, lanes)


@rule("vector.multi_reduction")
def _reduction(elements: Elements, op: Operation, point: Shape) -> Element:
    if op not in elements.held:
        elements.held[op] = _reduce(elements, op)
    results: _Results = elements.held[op]
    return results.at(elements, op, point)


def _reduce(elements: Elements, op: Operation) -> _Results:
    (source, start), emit = op.operands, elements.emitter(op)
    shape, type = static_sizes(source.type), element_type(source.type)
    plan, combiner = Reduction.of(op, elements.threads(op)), combiner_named(op.properties["kind"], type)
    is_alone = plan.lanes == 1
    parts = {point: elements.scalar(op, start, point) for point in plan.results.points} if is_alone else {}
    for point in plan.terms.points:
        term, kept = elements.scalar(op, source, point), tuple(point[axis] for axis in plan.kept)
        for is_inside in conditions_for(emit, [(point[axis], shape[axis]) for axis in get(op, "reduction_dims")]):
            term = emit.select(is_inside, term, emit.constant(identity_of(combiner, type), type))
        parts[kept] = emit.pure(combiner, [parts[kept], term]) if kept in parts else term
    if not is_alone:
        for point, part in parts.items():
            total = _across_lanes(elements, op, combiner, part, plan.lanes)
            parts[point] = emit.pure(combiner, [elements.scalar(op, start, point), total])
    return _Results(plan.results, parts)


def _across_lanes(elements: Elements, op: Operation, combiner: str, part: SSAValue, lanes: int) -> SSAValue:
    """Gives every lane the total: by shuffles within a warp, and through shared memory beyond."""
    emit, threads, type = elements.emitter(op), elements.block_threads, part.type
    can_shuffle = gpu_of(module_of(op)).shuffles and type in (F32, I32) and threads.count % WARP == 0
    span = min(lanes, WARP) if can_shuffle else 1
    for bit in range(span.bit_length() - 1):
        operands = [part, emit.constant(1 << bit, I32), emit.constant(WARP, I32)]
        part = emit.pure(combiner, [part, emit.op("gpu.shuffle", operands, [type, I1], mode=XOR).results[0]])
    if span == lanes:
        return part
    buffer, count = allocate_shared(at_start(elements.launch), [threads.count // span], type), lanes // span
    barrier(emit)
    is_first = conditions_for(emit, [(threads.number % span, 1)])
    guarded(emit, is_first, partial(_store, Place(buffer, threads.number // span), part))
    barrier(emit)
    first = threads.number // lanes * count

    def add_part(inner: Emitter, counters: list[Dim], totals: Values) -> Values:
        return [inner.pure(combiner, [*totals, load(inner, Access(buffer, (first + 1 + counters[0],)))])]

    loops = sum_loops if combiner == "arith.addf" else Emitter.loops
    return loops(emit, [count - 1], add_part, [load(emit, Access(buffer, (first,)))])[0]


@rule(ContractOp.name)
def _contraction(elements: Elements, op: ContractOp, point: Shape) -> Element:
    """Without tensor cores, a thread computes whichever sums it needs by itself."""
    if op not in elements.held:
        layout = layout_of(op)
        elements.held[op] = _by_tensor_cores(elements, op, layout) if isinstance(layout, WarpLayout) else None
    results: _Results | None = elements.held[op]
    if results is not None:
        return results.at(elements, op, point)
    emit, type = elements.emitter(op), element_type(op.acc.type)
    combiner, total = combiner_named(op.kind, type), elements.scalar(op, op.acc, point)
    flags: dict[str, Attribute] = {"fastmath": CONTRACT} if combiner == "arith.addf" else {}
    widening, multiply = ("arith.extf", "arith.mulf") if is_float(type) else ("arith.extsi", "arith.muli")
    reduced = sorted(set(op.extents) - set(op.loops[2]))
    for step in itertools.product(*(range(op.extents[position]) for position in reduced)):
        known = dict(zip((*op.loops[2], *reduced), (*point, *step)))
        factors = [elements.scalar(op, x, tuple(known[y] for y in own)) for x, own in zip(op.operands, op.loops[:2])]
        factors = [factor if factor.type == type else emit.pure(widening, [factor], type) for factor in factors]
        total = emit.pure(combiner, [total, emit.pure(multiply, factors, **flags)], **flags)
    return total


def _by_tensor_cores(elements: Elements, op: ContractOp, layout: WarpLayout) -> _Results:
    emit, threads, mma = elements.emitter(op), elements.threads(op), instruction_for(op)
    shape, (group, member) = static_sizes(op.acc.type), place_in_warp(threads)
    (rows, columns), share = layout.corners(shape, threads), layout.share(shape, threads)
    (depth,) = set(op.extents) - set(op.loops[2])
    options = {"mmaShape": to_attribute([MMA_ROWS, MMA_COLUMNS, mma.depth])}
    options |= {"tf32Enabled": UnitAttr()} if mma.is_tf32 else {}

    def fragment(side: int, lines: list[Dim], first: int) -> SSAValue:
        """A line is a row of the first factor, or a column of the second."""
        factor, loops = factors_of(op)[side]
        starts = [
            (line + group, first + half + member * mma.per_word) for half in (0, mma.depth // 2) for line in lines
        ]
        places = ((line, start + step) for line, start in starts for step in range(mma.per_word))
        parts = [elements.scalar(op, narrow(factor), x if loops[1] == depth else x[::-1]) for x in places]
        return emit.value("vector.from_elements", parts, vector_type((len(starts), mma.per_word), parts[0].type))

    sums = {point: elements.scalar(op, op.acc, point) for point in share.points}
    for first in range(0, op.extents[depth], mma.depth):
        left = {row: fragment(0, [row, row + GROUPS], first) for row in rows}
        right = {column: fragment(1, [column], first) for column in columns}
        for row, column in itertools.product(rows, columns):
            points, type = sums_at(row, column, threads), vector_type((2, 2), F32)
            before = emit.value("vector.from_elements", [sums[point] for point in points], type)
            after = emit.value("nvgpu.mma.sync", [left[row], right[column], before], type, **options)
            sums |= zip(points, emit.op("vector.to_elements", [after], [F32] * len(points)).results)
    return _Results(share, sums)
