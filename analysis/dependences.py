"""Whether two accesses to memory in loops may touch the same element, and in which iterations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue
from xdsl.traits import RecursiveMemoryEffect

from glow.analysis.aliasing import may_write
from glow.analysis.inequalities import may_all_hold
from glow.analysis.overlap import Overlap
from glow.dialects.affine_values import Range, affine_dim, counter_of, map_results
from glow.dialects.index import Atom, Dim, Loop, Shape, Symbol, substitute, symbol, variable
from glow.dialects.rewriting import is_pure
from glow.dialects.types import is_memref

__all__ = ["accesses_in", "may_conflict"]

_TOUCHING_OPERANDS = ("affine", "linalg", "memref", "vector")
"""The ops of these dialects touch only the buffers that they are given."""


@dataclass(frozen=True)
class MemoryAccess:
    op: Operation
    buffer: SSAValue
    subscripts: Shape | None
    """None if it may touch any element."""
    writes: bool


def accesses_in(root: Operation) -> list[MemoryAccess] | None:
    """Those of an op and the ops inside it. None if one has other effects, or unknown ones, as a call has.

    >>> [(access.op.name, access.writes) for access in accesses_in(loop)]
    [('memref.store', True)]
    """
    accesses: list[MemoryAccess] = []
    for op in root.walk():
        if is_pure(op) or op.has_trait(RecursiveMemoryEffect, value_if_unregistered=False):
            continue
        has_plain_buffers = not any(type.name == "unranked_memref" for type in op.operand_types)
        if op.dialect_name() not in _TOUCHING_OPERANDS or op.name == "vector.print" or not has_plain_buffers:
            return None
        for buffer in dict.fromkeys(operand for operand in op.operands if is_memref(operand.type)):
            writes = any(may_write(use) for use in buffer.uses if use.operation is op)
            accesses.append(MemoryAccess(op, buffer, _subscripts(op, buffer), writes))
    return accesses


def _subscripts(op: Operation, buffer: SSAValue) -> Shape | None:
    position = 1 if op.name.endswith(".store") else 0
    if op.operands[position] is not buffer:
        return None
    if op.name in ("affine.load", "affine.store"):
        return map_results(op)
    return tuple(map(affine_dim, op.operands[position + 1 :])) if op.name in ("memref.load", "memref.store") else None


class Dependence:
    """Two accesses to one element. What `scope` defines may have other values for the second than for the first."""

    def __init__(self, first: MemoryAccess, second: MemoryAccess, scope: Operation | None = None) -> None:
        self._scope = scope
        self._copies: dict[SSAValue, Atom] = {}
        self._facts = [*_bounds_around(first.op), *map(self._for_second, _bounds_around(second.op))]
        if first.buffer is second.buffer and not self._varies(first.buffer):
            for a, b in zip(first.subscripts or (), second.subscripts or ()):
                self._facts += equal(a - self._for_second(b))

    def distance(self, first_loop: Operation, second_loop: Operation) -> Dim:
        """How far the second access's counter is ahead of the first's."""
        return self._for_second(symbol(counter_of(second_loop))) - symbol(counter_of(first_loop))

    def is_possible(self, *nonnegative: Dim) -> bool:
        return may_all_hold([*self._facts, *nonnegative])

    def _varies(self, value: SSAValue) -> bool:
        return self._scope is not None and self._scope.is_ancestor(value.owner)

    def _for_second(self, dim: Dim) -> Dim:
        def renamed(atom: Atom) -> Dim:
            if isinstance(atom, Symbol) and self._varies(atom.value):
                atom = self._copies.setdefault(atom.value, Loop(len(self._copies)))
            return variable(atom)

        return substitute(dim, renamed)


def equal(difference: Dim) -> list[Dim]:
    """The inequalities that make it zero."""
    return [difference, -difference]


def _bounds_around(op: Operation) -> Iterator[Dim]:
    loop = op.parent_op()
    while loop is not None:
        if loop.name == "affine.for":
            bounds, counter = Range.of(loop), symbol(counter_of(loop))
            yield from (counter - start for start in bounds.starts)
            yield from (stop - 1 - counter for stop in bounds.stops)
            if bounds.step > 1 and len(bounds.starts) == 1:
                yield from equal((counter - bounds.starts[0]) % bounds.step)
        loop = loop.parent_op()


def dependences(
    firsts: Sequence[MemoryAccess], seconds: Sequence[MemoryAccess], overlap: Overlap, scope: Operation | None = None
) -> Iterator[Dependence]:
    """One for each pair of accesses to memory that may be shared, of which at least one writes."""
    for first in firsts:
        for second in seconds:
            if (first.writes or second.writes) and overlap.is_possible(first.buffer, second.buffer):
                yield Dependence(first, second, scope)


def may_conflict(firsts: Sequence[MemoryAccess], seconds: Sequence[MemoryAccess], overlap: Overlap) -> bool:
    """For accesses in different ops of one block, or of blocks around each other, within one run of those.

    >>> may_conflict(accesses_in(loop), accesses_in(loop), Overlap(module))
    True
    """
    return any(dependence.is_possible() for dependence in dependences(firsts, seconds, overlap))
