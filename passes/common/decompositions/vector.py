"""Rare ops of the vector dialect as common ones."""

from collections.abc import Callable
from itertools import accumulate

from xdsl.dialects.builtin import ArrayAttr
from xdsl.dialects.linalg.attrs import IteratorType
from xdsl.ir import Operation

from glow.dialects.affine import to_map
from glow.dialects.attributes import get, int_array
from glow.dialects.emitter import Emitter
from glow.dialects.extensions.vector import IteratorTypeAttr
from glow.dialects.index import loop
from glow.dialects.patterns import Outcome, Pattern
from glow.dialects.types import (
    F32,
    element_type,
    is_float,
    is_narrow_float,
    is_scalable,
    is_vector,
    rank,
    static_sizes,
    vector_type,
)
from glow.lowering.vector_tiles.memory import interleaved
from glow.lowering.vector_tiles.pieces import flattened, from_lanes, lane_of, shuffled
from glow.lowering.vector_to_scf.prints import print_elements
from glow.lowering.vector_to_scf.transfers import transposed
from glow.passes.common.decompositions import decomposes, vector_masks
from glow.transforms.vectors import SUMS, Vectors, combiner_named

__all__ = ["vector_masks"]


def _decomposes_fixed(name: str) -> Callable[[Pattern], Pattern]:
    """An op on scalable vectors stays, and is refused before it would be compiled."""

    def register(rewrite: Pattern) -> Pattern:
        def attempt(op: Operation) -> Outcome:
            return None if any(is_scalable(value.type) for value in (*op.operands, *op.results)) else rewrite(op)

        return decomposes(name)(attempt)

    return register


@_decomposes_fixed("vector.outerproduct")
def _outer_product(op: Operation) -> Outcome:
    emit, type, (left, right, *start) = Emitter.at(op), op.results[0].type, op.operands
    shape, element = static_sizes(type), element_type(type)
    combiner = combiner_named(op.properties.get("kind"), element)
    if start and combiner in SUMS and is_vector(right.type):
        factors = [
            emit.value("vector.shape_cast", [x], vector_type((*static_sizes(x.type), 1), element))
            for x in (left, right)
        ]
        maps = [to_map(3, tuple(map(loop, loops))) for loops in ((0, 2), (1, 2), (0, 1))]
        kinds = map(IteratorTypeAttr, (IteratorType.PARALLEL, IteratorType.PARALLEL, IteratorType.REDUCTION))
        return emit.value(
            "vector.contract", [*factors, *start], type, indexing_maps=ArrayAttr(maps), iterator_types=ArrayAttr(kinds)
        )
    vectors = Vectors(emit, dict(enumerate(shape)))
    factors = [vectors.noted(left, (0,)), vectors.noted(right, (1,)) if is_vector(right.type) else right]
    product = vectors.apply("arith.mulf" if is_float(type) else "arith.muli", factors, element)
    return emit.pure(combiner, [*start, product]) if start else product


@_decomposes_fixed("vector.from_elements")
def _from_elements(op: Operation) -> Outcome:
    emit = Emitter.at(op)
    return emit.pure("vector.shape_cast", [from_lanes(emit, op.operands)], op.results[0].type)


@_decomposes_fixed("vector.to_elements")
def _to_elements(op: Operation) -> Outcome:
    emit = Emitter.at(op)
    return [lane_of(emit, flattened(emit, op.operands[0]), position) for position in range(len(op.results))]


@_decomposes_fixed("vector.interleave")
def _interleave(op: Operation) -> Outcome:
    emit = Emitter.at(op)
    flat = interleaved(emit, [flattened(emit, operand) for operand in op.operands])
    return emit.pure("vector.shape_cast", [flat], op.results[0].type)


@_decomposes_fixed("vector.deinterleave")
def _deinterleave(op: Operation) -> Outcome:
    emit = Emitter.at(op)
    flat = flattened(emit, op.operands[0])
    halves = (shuffled(emit, flat, flat, range(first, static_sizes(flat.type)[0], 2)) for first in (0, 1))
    return [emit.pure("vector.shape_cast", [half], op.results[0].type) for half in halves]


@_decomposes_fixed("vector.scan")
def _scan(op: Operation) -> Outcome:
    """As upstream, an inclusive scan starts from its first slice and ignores the initial value."""
    emit, (source, initial), axis = Emitter.at(op), op.operands, get(op, "reduction_dim")
    order = [axis, *(other for other in range(rank(source.type)) if other != axis)]
    totals = rows = transposed(emit, source, order)
    row_type = initial.type if rank(initial.type) else element_type(initial.type)
    count = static_sizes(rows.type)[0]
    terms = [emit.pure("vector.extract", [rows], row_type, static_position=int_array([x])) for x in range(count)]
    if not get(op, "inclusive"):
        terms = [initial if rank(initial.type) else lane_of(emit, flattened(emit, initial), 0), *terms[:-1]]
    combiner = combiner_named(op.properties["kind"], element_type(source.type))
    running = list(accumulate(terms, lambda total, term: emit.pure(combiner, [total, term])))
    for position, total in enumerate(running):
        totals = emit.pure("vector.insert", [total, totals], static_position=int_array([position]))
    restored = transposed(emit, totals, [order.index(other) for other in range(len(order))])
    return [restored, emit.pure("vector.broadcast", [running[-1]], initial.type)]


@_decomposes_fixed("vector.print")
def _print(op: Operation) -> Outcome:
    if not op.operands or is_vector(type := op.operands[0].type):
        return print_elements(op)
    if not is_narrow_float(type):
        return None
    emit = Emitter.at(op)
    return emit.op(op.name, [emit.pure("arith.extf", op.operands, F32)], **op.properties).results
