"""Moves a reduction across the elements of a vector out of a loop, so that a block's threads combine their parts once.

    scf.for ... iter_args(%sums = %start : vector<4xf32>) { vector.multi_reduction <add>, %terms, %sums [1] }
becomes
    %parts = scf.for ... iter_args(%parts = %zeros : vector<4x32xf32>) { arith.addf %parts, %terms }
    vector.multi_reduction <add>, %parts, %start [1]
"""

from xdsl.ir import Attribute, Operation, SSAValue

from glow.dialects.attributes import get, int_array
from glow.dialects.emitter import CONTRACT, Emitter
from glow.dialects.extensions.vector import ContractOp
from glow.dialects.shapes import loop_arguments, loop_inits
from glow.dialects.structured import identity_of
from glow.dialects.types import element_type, is_float
from glow.transforms.base import transformation
from glow.transforms.editing import add_carried, discard, terminator_of
from glow.transforms.simplification import stop_carrying_unchanged
from glow.transforms.vectors import Vectors, combiner_named, combining_kind


@transformation("glow.reduce_after_loop", on="scf.for", consumes=False)
def reduce_after_loop(loop: Operation) -> None:
    """For each value that the loop carries only through one `vector.multi_reduction` or `vector.contract`."""
    for position, argument in enumerate(list(loop_arguments(loop))):
        op, yielded = argument.get_user_of_unique_use(), terminator_of(loop).operands[position]
        if op is not None and op is yielded.owner and yielded.has_one_use() and _can_move(op, argument):
            _move(loop, op, position)
    stop_carrying_unchanged(loop)


def _can_move(op: Operation, start: SSAValue) -> bool:
    if isinstance(op, ContractOp):
        return op.acc is start and len({element_type(operand.type) for operand in op.operands}) == 1
    return op.name == "vector.multi_reduction" and op.operands[1] is start


def _move(loop: Operation, op: Operation, position: int) -> None:
    emit, total = Emitter.at(op), loop.results[position]
    element = element_type(total.type)
    combiner = combiner_named(op.properties.get("kind"), element)
    flags: dict[str, Attribute] = {}
    if isinstance(op, ContractOp):
        flags = {"fastmath": CONTRACT} if combiner == "arith.addf" else {}
        terms = _products(emit, op, flags)
        reduced = list(range(len(op.loops[2]), len(op.extents)))
    else:
        terms, reduced = op.operands[0], get(op, "reduction_dims")
    parts, result = add_carried(loop, Emitter.at(loop).constant(identity_of(combiner, element), terms.type))
    terminator_of(loop).operands[result.index] = emit.pure(combiner, [parts, terms], **flags)
    discard(op, [loop_arguments(loop)[position]])

    assert loop.next_op is not None
    properties = {"kind": combining_kind(combiner), "reduction_dims": int_array(reduced)}
    operands = [result, loop_inits(loop)[position]]
    total.replace_all_uses_with(
        Emitter.at(loop.next_op).value("vector.multi_reduction", operands, total.type, **properties)
    )


def _products(emit: Emitter, op: ContractOp, flags: dict[str, Attribute]) -> SSAValue:
    """With the axes of the sums first."""
    element = element_type(op.acc.type)
    order = [*op.loops[2], *sorted(set(op.extents) - set(op.loops[2]))]
    vectors, factors = Vectors(emit, {position: op.extents[position] for position in order}), []
    for factor, loops in zip(op.operands[:2], op.loops):
        axes = vectors.union(loops)
        if list(axes) != loops:
            permutation = int_array(map(loops.index, axes))
            factor = emit.value("vector.transpose", [factor], vectors.type(axes, element), permutation=permutation)
        factors.append(vectors.noted(factor, axes))
    return vectors.apply("arith.mulf" if is_float(element) else "arith.muli", factors, element, **flags)
