"""Splits the last, partial step off a loop, so that all the others work on whole tiles.

    scf.for %i = %c0 to %c100 step %c32 { ...a tile of min(32, 100 - %i)... }
becomes
    scf.for %i = %c0 to %c96 step %c32 { ...a tile of 32... }
    scf.for %i = %c96 to %c100 step %c32 { ...a tile of 4... }
"""

from xdsl.ir import Operation

from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, is_multiple, maximum, minimum, remainders
from glow.dialects.rewriting import ops_in
from glow.dialects.shapes import FOR_BOUNDS, INDEX_ARITHMETIC, dim_of, loop_ranges
from glow.dialects.tracing import remembering_traces
from glow.dialects.types import INDEX
from glow.transforms.base import Refused, require, transformation
from glow.transforms.editing import discard

__all__ = ["peel"]


@transformation("loop.peel", on="scf.for")
def peel(
    loop: Operation, peel_front: bool = False, fail_if_already_divisible: bool = False
) -> tuple[Operation, Operation | None]:
    """Gives the main loop, and the one for the last step, or with `peel_front` for the first.

    >>> main, first = peel(loop, peel_front=True)
    >>> loop_ranges(main)
    [(1, 8, 1)]
    """
    require(loop.operands[0].type == INDEX, "its counter is not an index")
    ((start, stop, step),) = loop_ranges(loop)
    if not isinstance(step, int):
        raise Refused("its step is not a constant")
    length = maximum(stop - start, 0)
    if not peel_front and is_multiple(length, step):
        require(not fail_if_already_divisible, "its step divides its length already")
        return loop, None
    first = Emitter.at(loop).insert(loop.clone())
    if peel_front:
        split = minimum(start + step, stop)
    else:
        split = start + length // step * step
        rests = (remainders(length, step) or set()) - {0}
        _set_tile_length(first, step)
        _set_tile_length(loop, rests.pop() if len(rests) == 1 else length % step)
    emit = Emitter.sharing(first)
    first.operands[1] = emit.index(split)
    second_start = emit.index(start + step if peel_front else split)
    loop.operands = [second_start, *loop.operands[1:FOR_BOUNDS], *first.results]
    return (loop, first) if peel_front else (first, loop)


def _set_tile_length(loop: Operation, length: Dim) -> None:
    for op in reversed(_tile_lengths(loop)):
        if op.parent is not None:
            discard(op, [Emitter.sharing(loop).index(length)])


@remembering_traces()
def _tile_lengths(loop: Operation) -> list[Operation]:
    """The ops that compute how much of a step is left."""
    ((_, stop, step),) = loop_ranges(loop)
    left = stop - dim_of(loop.regions[0].block.args[0])
    spellings = (minimum(step, left), minimum(left, step))
    candidates = [op for op in ops_in(loop) if op.name in (*INDEX_ARITHMETIC, "affine.min", "affine.apply")]
    return [op for op in candidates if op.results[0].type == INDEX and dim_of(op.results[0]) in spellings]
