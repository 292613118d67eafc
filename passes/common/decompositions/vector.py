"""Rare ops of the vector dialect as common ones."""

from xdsl.dialects.builtin import ArrayAttr
from xdsl.dialects.linalg.attrs import IteratorType
from xdsl.ir import Operation, SSAValue

from glow.analysis.transfers import READ, WRITE, mask_counts
from glow.dialects.affine import to_map
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.extensions.vector import ContractOp, IteratorTypeAttr
from glow.dialects.index import Shape, loop
from glow.dialects.locations import located
from glow.dialects.patterns import Outcome
from glow.dialects.structured import identity_of
from glow.dialects.types import element_type, is_float, is_vector, static_sizes, vector_type
from glow.passes.common.decompositions import decomposes
from glow.support.errors import UnsupportedError
from glow.transforms.vectors import SUMS, Vectors, combiner_named


@decomposes("vector.outerproduct")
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


@decomposes("vector.mask")
def _masked(op: Operation) -> Outcome:
    emit, (mask, *otherwise), inner = Emitter.at(op), op.operands, op.regions[0].block.first_op
    assert inner is not None
    new = inner.clone()
    if inner.name in (READ, WRITE) and not get(inner, "operandSegmentSizes")[-1]:
        new.operands = [*new.operands, mask]
        new.properties["operandSegmentSizes"] = segment_sizes(*get(inner, "operandSegmentSizes")[:-1], 1)
    elif inner.name == "vector.gather":
        new.operands[-2] = emit.pure("arith.andi", [inner.operands[-2], mask])
    elif inner.name == "vector.multi_reduction":
        element = element_type(inner.operands[0].type)
        neutral = identity_of(combiner_named(inner.properties["kind"], element), element)
        new.operands[0] = emit.select(mask, inner.operands[0], emit.constant(neutral, inner.operands[0].type))
    elif isinstance(inner, ContractOp) and (counts := mask_counts(mask)) is not None:
        new.operands = [*_masked_factors(emit, inner, counts), inner.operands[2]]
    else:
        new.erase()
        raise UnsupportedError(located(op, f"is not supported around '{inner.name}' with this mask"))
    results = emit.insert(new).results
    return emit.select(mask, results[0], otherwise[0]) if otherwise else results


def _masked_factors(emit: Emitter, op: ContractOp, counts: Shape) -> list[SSAValue]:
    """Both get zeros past the end of the sum. The results that are masked off may be anything."""
    summed = [position for position in op.extents if position not in op.loops[2]]
    factors = []
    for factor, loops in zip(op.operands[:2], op.loops):
        vectors = Vectors(emit, {x: op.extents[x] for x in loops}, {x: counts[x] for x in loops if x in summed})
        factors.append(vectors.masked(factor, summed, 0))
    return factors
