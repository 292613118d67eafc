"""Repeats the body of a loop, so that the loop takes fewer and longer steps."""

from xdsl.ir import Operation, SSAValue

from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import ceildiv, maximum
from glow.dialects.rewriting import replace
from glow.dialects.shapes import FOR_BOUNDS, loop_arguments, loop_inits, loop_ranges
from glow.dialects.types import INDEX
from glow.transforms.base import require, transformation
from glow.transforms.editing import terminator_of

__all__ = ["unroll"]

MAX_UNROLLED_OPS = 50_000
"""It only keeps a mistyped factor from producing endless code."""


@transformation("loop.unroll", on="scf.for")
def unroll(loop: Operation, factor: int) -> None:
    """The steps that the factor leaves over stay in the old loop, after the new one. No loop runs just once.

    >>> unroll(loop, 4)
    >>> len(users(buffer))
    4
    """
    require(loop.operands[0].type == INDEX, "its counter is not an index")
    require(factor >= 1, "the factor must be at least 1")
    ((start, stop, step),) = loop_ranges(loop)
    trips = maximum(ceildiv(stop - start, step), 0)
    factor = min(factor, max(trips, 1)) if isinstance(trips, int) else factor
    size = factor * sum(1 for _ in loop.walk())
    require(size <= MAX_UNROLLED_OPS, f"that would make {size} ops, and the limit is {MAX_UNROLLED_OPS}")
    emit, carried, split = Emitter.at(loop), loop_inits(loop), start + trips // factor * factor * step
    unrolled, inner, first = None, emit, start
    if trips // factor != 1:
        unrolled, inner, first = emit.open_for(start, split, step * factor, carried)
        unrolled.attributes.update(loop.attributes)
        carried = loop_arguments(unrolled)
    for number in range(factor):
        carried = copy_body(inner, loop, [inner.index(first + number * step), *carried])
    if unrolled is not None:
        terminator_of(unrolled).operands = carried
        carried = unrolled.results
    if trips % factor == 0:
        return replace(loop, carried)
    loop.operands = [emit.index(split), *loop.operands[1:FOR_BOUNDS], *carried]


def copy_body(emit: Emitter, loop: Operation, arguments: Values) -> list[SSAValue]:
    """Emits one iteration, and gives what it yields."""
    *ops, terminator = loop.regions[0].block.ops
    values: dict[SSAValue, SSAValue] = dict(zip(loop.regions[0].block.args, arguments))
    for op in ops:
        emit.insert(op.clone(values))
    return [values.get(value, value) for value in terminator.operands]
