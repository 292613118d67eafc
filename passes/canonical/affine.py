"""Folds of the affine dialect: maps take in the constants and the `affine.apply` ops that feed them."""

from collections.abc import Sequence

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineConstraintKind, AffineMap

from glow.dialects.affine import apply_map
from glow.dialects.affine_values import (
    MAP_OPERANDS,
    Range,
    affine_dim,
    emit_index,
    map_over,
    map_results,
    set_range,
    values_in,
)
from glow.dialects.attributes import get
from glow.dialects.branches import splice
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, Symbol, as_atom, delinearize, dot, row_major_strides
from glow.dialects.patterns import CHANGED_IN_PLACE, Outcome, pattern
from glow.dialects.shapes import constant_int, loop_inits, producer, segments
from glow.passes.canonical.scf import inline_region


def _differ(new: Sequence[SSAValue], old: Sequence[SSAValue]) -> bool:
    return len(new) != len(old) or set(new) != set(old)


def _extremes(dims: Sequence[Dim], sign: int) -> list[Dim]:
    """Those that may be the greatest, or with a sign of -1 the least."""
    distinct = list(dict.fromkeys(dims))
    gaps = [[(other - dim) * sign for other in distinct] for dim in distinct]
    return [dim for dim, row in zip(distinct, gaps) if not any(isinstance(gap, int) and gap > 0 for gap in row)]


@pattern(*MAP_OPERANDS)
def compose_map(op: Operation) -> Outcome:
    first, old = MAP_OPERANDS[op.name], map_results(op)
    results = _extremes(old, 1 if op.name == "affine.max" else -1) if first == 0 else old
    found = map_over(results)
    if found is None:
        return None
    if first == 0 and len(results) == 1:
        is_trivial = isinstance(results[0], int) or isinstance(as_atom(results[0]), Symbol)
        if is_trivial or op.name != "affine.apply":
            return emit_index(Emitter.at(op), results[0])
    if len(results) == len(old) and not _differ(found[1], op.operands[first:]):
        return None
    op.properties["map"], op.operands = found[0], [*op.operands[:first], *found[1]]
    return CHANGED_IN_PLACE


@pattern("affine.for")
def compose_bounds(loop: Operation) -> Outcome:
    old, (lower, upper, inits) = Range.of(loop), segments(loop)
    new = Range(tuple(_extremes(old.starts, 1)), tuple(_extremes(old.stops, -1)), old.step)
    has_other_operands = _differ(values_in(new.starts), lower) or _differ(values_in(new.stops), upper)
    if not new.is_affine or (new == old and not has_other_operands):
        return None
    set_range(loop, new, inits)
    return CHANGED_IN_PLACE


@pattern("affine.for")
def inline_short_loop(loop: Operation) -> Outcome:
    bounds = Range.of(loop)
    if bounds.trips == 0:
        return loop_inits(loop)
    if bounds.trips != 1 or len(bounds.starts) != 1 or not bounds.is_affine:
        return None
    return splice(loop.regions[0].block, [emit_index(Emitter.at(loop), bounds.starts[0]), *loop_inits(loop)], loop)


@pattern("affine.if")
def take_known_branch(op: Operation) -> Outcome:
    space = get(op, "condition").data
    differences = AffineMap(space.num_dims, space.num_symbols, tuple(x.lhs - x.rhs for x in space.constraints))
    truths = []
    for constraint, gap in zip(space.constraints, apply_map(differences, list(map(affine_dim, op.operands)))):
        if isinstance(gap, int):
            kinds = AffineConstraintKind
            truths.append({kinds.eq: gap == 0, kinds.ge: gap >= 0, kinds.le: gap <= 0}[constraint.kind])
    if not all(truths):
        return inline_region(op.regions[1], op)
    return inline_region(op.regions[0], op) if len(truths) == len(space.constraints) else None


@pattern("affine.delinearize_index", "affine.linearize_index")
def compute_constant_indices(op: Operation) -> Outcome:
    basis, known = get(op, "static_basis"), [x for x in map(constant_int, op.operands) if x is not None]
    if DYNAMIC_INDEX in basis or len(known) != len(op.operands):
        return None
    # The first size changes no result, and may be left out.
    shape = [1, *basis][-max(len(known), len(op.results)) :]
    if op.name == "affine.linearize_index":
        return Emitter.at(op).index(dot(known, row_major_strides(shape)))
    return Emitter.at(op).indices(delinearize(known[0], shape))


@pattern("affine.linearize_index")
def undo_delinearization(op: Operation) -> Outcome:
    indices, basis = segments(op)
    inner = producer(indices[0], "affine.delinearize_index")
    if inner is None or tuple(inner.results) != tuple(indices) or tuple(inner.operands[1:]) != tuple(basis):
        return None
    return inner.operands[0] if get(op, "static_basis") == get(inner, "static_basis") else None


PATTERNS = (
    *(compose_map, compose_bounds, inline_short_loop, take_known_branch),
    *(compute_constant_indices, undo_delinearization),
)
