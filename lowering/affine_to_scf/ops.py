"""What each op of the affine dialect becomes."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineConstantExpr, AffineConstraintKind, AffineMap

from glow.dialects.affine import apply_map
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter, Values, segment_sizes
from glow.dialects.extensions.affine_control import ForOp, IfOp, ParallelOp
from glow.dialects.index import (
    Dim,
    Shape,
    delinearize,
    dot,
    is_nonnegative,
    maximum,
    minimum,
    row_major_strides,
    symbol,
)
from glow.dialects.locations import located
from glow.dialects.rewriting import replace
from glow.dialects.shapes import dim_of, mixed, segments
from glow.dialects.structured import identity_of
from glow.dialects.types import I1
from glow.support.errors import UnsupportedError

_ACCESSES = {
    "affine.load": ("memref.load", 1),
    "affine.store": ("memref.store", 2),
    "affine.vector_load": ("vector.load", 1),
    "affine.vector_store": ("vector.store", 2),
    "affine.prefetch": ("memref.prefetch", 1),
}
"""For each, the op that it becomes and how many operands come before those of its map."""
_DIVISIONS = (AffineBinaryOpKind.FloorDiv, AffineBinaryOpKind.CeilDiv, AffineBinaryOpKind.Mod)


def lower(op: Operation) -> None:
    """An `affine.yield` goes with its parent, which must be lowered first."""
    if op.name in _LOWERINGS:
        try:
            replace(op, _LOWERINGS[op.name](Emitter.at(op), op))
        except UnsupportedError as error:
            raise UnsupportedError(located(op, str(error))) from None


def _opaque(value: SSAValue) -> Dim:
    """What computes the value is there already, and need not be emitted again."""
    return symbol(value, is_nonnegative(dim_of(value)))


def _results(map: AffineMap, operands: Values) -> Shape:
    for expr in (part for result in map.results for part in result.dfs()):
        is_division = isinstance(expr, AffineBinaryOpExpr) and expr.kind in _DIVISIONS
        if is_division and isinstance(divisor := getattr(expr, "rhs", None), AffineConstantExpr) and divisor.value <= 0:
            raise UnsupportedError(f"divides by {divisor.value}, and a divisor must be positive")
    return apply_map(map, [_opaque(operand) for operand in operands])


def _least(emit: Emitter, map: AffineMap, operands: Values) -> SSAValue:
    return emit.index(reduce(minimum, _results(map, operands)))


def _greatest(emit: Emitter, map: AffineMap, operands: Values) -> SSAValue:
    return emit.index(reduce(maximum, _results(map, operands)))


def _access(emit: Emitter, op: Operation) -> Values:
    name, count = _ACCESSES[op.name]
    indices = emit.indices(_results(get(op, "map").data, op.operands[count:]))
    hints = {key: value for key, value in op.properties.items() if key != "map"}
    return emit.op(name, [*op.operands[:count], *indices], op.result_types, **hints).results


def _basis(op: Operation, dynamic: Values, count: int) -> Shape:
    """The first size changes no result, and may be left out."""
    sizes = mixed(get(op, "static_basis"), dynamic, lambda size: symbol(size, nonnegative=True))
    return sizes if len(sizes) == count else (1, *sizes)


def _delinearize(emit: Emitter, op: Operation) -> Values:
    return emit.indices(delinearize(_opaque(op.operands[0]), _basis(op, op.operands[1:], len(op.results))))


def _linearize(emit: Emitter, op: Operation) -> Values:
    indices, dynamic = segments(op)
    return [emit.index(dot(map(_opaque, indices), row_major_strides(_basis(op, dynamic, len(indices)))))]


def _take_body(region: Region) -> tuple[Emitter, Sequence[SSAValue]]:
    """An emitter at the end of its block, which is taken out and loses its terminator, and what that yielded."""
    block = region.detach_block(region.block)
    terminator = block.last_op
    assert terminator is not None
    yielded = tuple(terminator.operands)
    replace(terminator)
    return Emitter(block, terminator.location), yielded


def _scf_body(region: Region) -> Block:
    end, yielded = _take_body(region)
    end.op("scf.yield", yielded)
    return end.block


def _for(emit: Emitter, op: ForOp) -> Values:
    start = _greatest(emit, op.lowerBoundMap.data, op.lowerBoundOperands)
    stop = _least(emit, op.upperBoundMap.data, op.upperBoundOperands)
    operands = [start, stop, emit.index(get(op, "step")), *op.inits]
    return emit.op("scf.for", operands, op.result_types, _scf_body(op.body)).results


def _if(emit: Emitter, op: IfOp) -> Values:
    space = op.condition.data
    differences = AffineMap(space.num_dims, space.num_symbols, tuple(x.lhs - x.rhs for x in space.constraints))
    predicates = {AffineConstraintKind.eq: "eq", AffineConstraintKind.ge: "sge", AffineConstraintKind.le: "sle"}
    tests = [
        emit.compare(predicates[constraint.kind], *emit.indices((difference, 0)))
        for constraint, difference in zip(space.constraints, _results(differences, op.args))
    ]
    holds = reduce(lambda a, b: emit.pure("arith.andi", [a, b]), tests) if tests else emit.constant(1, I1)
    branch = emit.op("scf.if", [holds], op.result_types, *(_scf_body(x) for x in op.regions if x.blocks))
    if len(branch.regions) == 1:
        branch.add_region(Region())
    return branch.results


def _parallel(emit: Emitter, op: ParallelOp) -> Values:
    if "assign" in op.kinds:
        raise UnsupportedError("reduces by 'assign', which has no defined result")
    # A loop without counters runs once, and `scf.parallel` needs one.
    starts = [_greatest(emit, *bound) for bound in op.bounds("lower")] or [emit.index(0)]
    stops = [_least(emit, *bound) for bound in op.bounds("upper")] or [emit.index(1)]
    steps = emit.indices(get(op, "steps") or [1])
    end, yielded = _take_body(op.body)
    if not end.block.args:
        end.block.insert_arg(starts[0].type, 0)
    initial, bodies = [], []
    for kind, type in zip(op.kinds, op.result_types):
        combiner = f"arith.{kind}i" if kind.endswith(("s", "u")) else f"arith.{kind}"
        # Upstream starts a sum from +0.
        initial.append(emit.constant(identity_of(combiner, type) or 0, type))
        inner = Emitter(Block(arg_types=[type, type]), op.location)
        inner.op("scf.reduce.return", [inner.value(combiner, inner.block.args, type)])
        bodies.append(inner.block)
    end.op("scf.reduce", yielded, (), *bodies)
    groups = segment_sizes(len(starts), len(stops), len(steps), len(initial))
    operands = [*starts, *stops, *steps, *initial]
    return emit.op("scf.parallel", operands, op.result_types, end.block, operandSegmentSizes=groups).results


_LOWERINGS: dict[str, Callable[[Emitter, Any], Values]] = {
    **dict.fromkeys(_ACCESSES, _access),
    "affine.apply": lambda emit, op: [_least(emit, op.map.data, op.operands)],
    "affine.min": lambda emit, op: [_least(emit, op.map.data, op.operands)],
    "affine.max": lambda emit, op: [_greatest(emit, op.map.data, op.operands)],
    "affine.delinearize_index": _delinearize,
    "affine.linearize_index": _linearize,
    "affine.for": _for,
    "affine.if": _if,
    "affine.parallel": _parallel,
}
