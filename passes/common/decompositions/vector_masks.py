"""`vector.mask` as an operand of the op inside it, or as selects around that op."""

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from glow.analysis.transfers import READ, WRITE, Transfer, mask_axes, mask_counts
from glow.dialects.attributes import get, int_array
from glow.dialects.emitter import Emitter, Values, segment_sizes
from glow.dialects.extensions.vector import ContractOp
from glow.dialects.index import Shape, is_nonnegative
from glow.dialects.locations import located
from glow.dialects.patterns import Outcome
from glow.dialects.structured import identity_of
from glow.dialects.types import I1, element_type, is_float, is_scalable, like, static_sizes, vector_type
from glow.lowering.vector_to_scf.transfers import transposed
from glow.passes.common.decompositions import decomposes
from glow.support.errors import UnsupportedError
from glow.transforms.vectors import SUMS, Vectors, combiner_named, combining_kind


@decomposes("vector.mask")
def _masked(op: Operation) -> Outcome:
    emit, (mask, *otherwise), (*inner, terminator) = Emitter.at(op), op.operands, op.regions[0].block.ops
    if is_scalable(mask.type):
        return None
    results = _with_mask(emit, inner[0], mask) if inner else terminator.operands
    if not otherwise:
        return list(results)
    if inner and (transfer := Transfer.of(inner[0])) is not None:
        order = mask_axes(transfer.axes)
        mask = transposed(emit, mask, [order.index(axis) for axis in sorted(order)])
    if mask.type != like(results[0].type, I1):
        raise UnsupportedError(located(op, "has a pass-through value whose shape is not that of the mask"))
    return emit.select(mask, results[0], otherwise[0])


def _with_mask(emit: Emitter, op: Operation, mask: SSAValue) -> Values:
    if isinstance(op, ContractOp):
        return [_masked_contraction(emit, op, mask)]
    new = op.clone()
    if op.name in (READ, WRITE):
        new.operands = [*new.operands, mask]
        new.properties["operandSegmentSizes"] = segment_sizes(*get(op, "operandSegmentSizes")[:-1], 1)
    elif op.name == "vector.gather":
        new.operands[-2] = emit.pure("arith.andi", [op.operands[-2], mask])
    elif op.name == "vector.reduction" or get(op, "reduction_dims"):
        combiner = combiner_named(op.properties["kind"], element_type(op.operands[0].type))
        new.operands[0] = _masked_terms(emit, op, mask, combiner)
    results = emit.insert(new).results
    if op.name == "vector.outerproduct" and (start := op.operands[2:]):
        return [emit.select(mask, results[0], start[0])]
    return results


def _masked_terms(emit: Emitter, op: Operation, mask: SSAValue, combiner: str) -> SSAValue:
    terms, counts, reduced = op.operands[0], mask_counts(mask), get(op, "reduction_dims")
    if counts is None or reduced is None:
        return _only_terms(emit, terms, mask, combiner)
    if not _is_stored_within(op, tuple(count for axis, count in enumerate(counts) if axis not in reduced)):
        return _only_terms(emit, terms, mask, combiner)
    vectors = Vectors(emit, dict(enumerate(static_sizes(terms.type))), dict(enumerate(counts)))
    return vectors.masked(terms, reduced, identity_of(combiner, element_type(terms.type)))


def _is_stored_within(op: Operation, box: Shape) -> bool:
    """Whether nothing sees a masked op's results outside that box, so that they need no select."""
    holder = op.parent_op()
    assert holder is not None
    write = Transfer.of(holder.results[0].get_user_of_unique_use())
    if write is None or mask_axes(write.axes) != list(range(len(box))):
        return False
    around = write.op.parent_op()
    return around is not None and around.name == "vector.mask" and mask_counts(around.operands[0]) == box


def _only_terms(emit: Emitter, terms: SSAValue, mask: SSAValue, combiner: str) -> SSAValue:
    """Where the mask is false, the term changes nothing."""
    element = element_type(terms.type)
    neutral = emit.constant(identity_of(combiner, element), element)
    return emit.select(mask, terms, emit.pure("vector.broadcast", [neutral], terms.type))


def _masked_contraction(emit: Emitter, op: ContractOp, mask: SSAValue) -> SSAValue:
    element, kept = element_type(op.acc.type), op.loops[2]
    combiner = combiner_named(op.kind, element)
    summed = [loop for loop in sorted(op.extents) if loop not in kept]
    if combiner in SUMS and (counts := mask_counts(mask)) is not None:
        new = op.clone()
        new.operands = [*_masked_factors(emit, op, summed, counts), op.acc]
        total = emit.insert(new).results[0]
        if all(is_nonnegative(counts[loop] - op.extents[loop]) for loop in kept):
            return total
        if _is_stored_within(op, tuple(counts[loop] for loop in kept)):
            return total
        inside = emit.pure("vector.create_mask", emit.indices([counts[loop] for loop in kept]), like(total.type, I1))
        return emit.select(inside, total, op.acc)
    factors = [_spread(emit, op, factor, loops) for factor, loops in zip(op.operands[:2], op.loops)]
    products = emit.pure("arith.mulf" if is_float(element) else "arith.muli", factors)
    terms = transposed(emit, _only_terms(emit, products, mask, combiner), [*kept, *summed])
    if not summed:
        return emit.pure(combiner, [op.acc, terms])
    reduced = int_array(range(len(kept), len(op.extents)))
    return emit.pure("vector.multi_reduction", [terms, op.acc], kind=combining_kind(combiner), reduction_dims=reduced)


def _masked_factors(emit: Emitter, op: ContractOp, summed: Sequence[int], counts: Shape) -> list[SSAValue]:
    """Both get zeros past the end of the sum."""
    factors = []
    for factor, loops in zip(op.operands[:2], op.loops):
        vectors = Vectors(emit, {x: op.extents[x] for x in loops}, {x: counts[x] for x in loops if x in summed})
        factors.append(vectors.masked(factor, summed, 0))
    return factors


def _spread(emit: Emitter, op: ContractOp, factor: SSAValue, loops: Sequence[int]) -> SSAValue:
    """The factor with an axis for each loop, and with the accumulator's element type."""
    element, shape = element_type(op.acc.type), tuple(size for _, size in sorted(op.extents.items()))
    if element_type(factor.type) != element:
        factor = emit.pure("arith.extf" if is_float(element) else "arith.extsi", [factor], like(factor.type, element))
    factor = transposed(emit, factor, [loops.index(loop) for loop in sorted(loops)])
    own = tuple(size if loop in loops else 1 for loop, size in enumerate(shape))
    factor = emit.pure("vector.shape_cast", [factor], vector_type(own, element))
    return emit.pure("vector.broadcast", [factor], vector_type(shape, element))
