"""Reorders the loops of a structured op, or spells a named op out as a `linalg.generic`."""

from collections.abc import Sequence

from xdsl.ir import Operation

from glow.dialects.emitter import Emitter
from glow.dialects.structured import Structured, Tracer
from glow.transforms.base import require, require_plain, require_reorderable, transformation
from glow.transforms.editing import discard, replay

__all__ = ["generalize", "interchange"]


@transformation("structured.interchange", order="iterator_interchange")
def interchange(op: Structured, order: Sequence[int] = ()) -> Operation:
    """Loop `i` of the new op is the loop `order[i]` of the old one.

    >>> Structured.of(interchange(matmul, [2, 0, 1])).extents
    (8, 4, 16)
    """
    loops = list(range(len(op.extents)))
    order = list(order) or loops
    require(sorted(order) == loops, f"{order} is no permutation of its {len(loops)} loops")
    require_plain(op)
    reductions = [position for position in order if op.is_reduction[position] and op.extents[position] != 1]
    if reductions != sorted(reductions):
        require_reorderable(op)
    tracer = Tracer.with_loops(Emitter.at(op.op), [op.extents[x] for x in order], [op.is_reduction[x] for x in order])
    point = [tracer.point[order.index(position)] for position in loops]
    new = replay(op, tracer, point, [output.at(point) for output in op.outputs])
    discard(op.op, new.results)
    return new


@transformation("structured.generalize")
def generalize(op: Structured) -> Operation:
    """Spells a named op as a `linalg.generic`.

    >>> generalize(matmul).name
    'linalg.generic'
    """
    return op.op if op.op.name == "linalg.generic" else interchange(op)
