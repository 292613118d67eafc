"""Says where in memory the elements of a vector lie, so that one instruction can fetch several of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, OpResult, SSAValue

from glow.analysis.aliasing import may_overwrite
from glow.dialects.extensions.nvgpu import COPY
from glow.dialects.index import Shape, is_multiple
from glow.transforms.gpu.elements import MOVES, Elements
from glow.transforms.gpu.memory import Place
from glow.transforms.gpu.transfers import is_plain_read, place_read


@dataclass(frozen=True)
class Source:
    """For a vector that is read from memory, and at most rearranged."""

    elements: Elements
    moves: Sequence[Operation]
    """From the vector back to the read."""
    read: Operation

    @staticmethod
    def of(elements: Elements, vector: SSAValue, user: Operation) -> Source | None:
        """None unless the memory still holds the vector where `user` stands."""
        moves = []
        while isinstance(vector, OpResult) and vector.op.name in MOVES:
            moves.append(vector.op)
            vector = vector.op.operands[0]
        if not isinstance(vector, OpResult) or not is_plain_read(elements, vector.op):
            return None
        return Source(elements, moves, vector.op) if _is_unchanged(vector.op, user) else None

    def at(self, point: Shape) -> Place:
        for op in self.moves:
            point = MOVES[op.name](op, point)
        return place_read(self.elements, self.read, point)


def aligned_run(places: Sequence[Place]) -> Place | None:
    """The first of the places, if the others follow it and its address is a multiple of their number."""
    first = places[0]
    are_neighbours = all(place == first + step for step, place in enumerate(places))
    return first if are_neighbours and is_multiple(first.address, len(places)) and first.is_bounded else None


def _is_unchanged(read: Operation, user: Operation) -> bool:
    if read.parent is not user.parent:
        return False
    between: list[Operation] = []
    op = read.next_op
    while op is not None and op is not user:
        between += op.walk()
        op = op.next_op
    # An asynchronous copy only reads its source, and the write that it stands for is still there.
    return not any(op.name != COPY and may_overwrite(op, read.operands[0]) for op in between)
