"""Finds the ops that share one loop nest: a scheduled op, with its init and its epilogue."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation

from glow.analysis.aliasing import accesses_of, root_of
from glow.dialects.index import Dim, as_loop
from glow.dialects.rewriting import free_values, is_pure
from glow.dialects.shapes import producer
from glow.dialects.structured import Structured
from glow.dialects.types import is_memref

FUSED_ATTRIBUTE = "glow.fused"


@dataclass(frozen=True)
class Nest:
    root: Structured
    init: Structured | None
    epilogue: Structured | None

    @staticmethod
    def around(root: Structured) -> "Nest":
        """A mark is obeyed only where the buffers allow it. An op that is left out still runs, in loops of its own."""
        if root.is_elementwise:
            return Nest(root, None, None)
        init = _neighbour(root.op, lambda op: op.prev_op, "init")
        epilogue = _neighbour(root.op, lambda op: op.next_op, "epilogue")
        sums = root.output.value
        if init is not None and (init.output.value is not sums or root_of(sums) in _read_roots(init, root)):
            init = None
        if epilogue is not None and not _can_follow(epilogue, root, init):
            epilogue = None
        return Nest(root, init, epilogue)

    @property
    def ops(self) -> list[Operation]:
        return [op.op for op in (self.init, self.root, self.epilogue) if op is not None]

    @property
    def stores_sums(self) -> bool:
        """Whether the root's own results have to reach memory."""
        sums = self.root.output.value
        if self.epilogue is None:
            return True
        is_private = producer(sums, "memref.alloc") and all(use.operation in self.ops for use in accesses_of(sums))
        return self.epilogue.output.value is not sums and not is_private

    def epilogue_point(self, subscripts: Sequence[Dim]) -> list[Dim]:
        """The point of the epilogue's loops that reads this element of the root's output."""
        assert self.epilogue is not None
        read = next(access for access in self.epilogue.inputs if access.value is self.root.output.value)
        found = dict(zip(map(as_loop, read.subscripts), subscripts))
        return [found[position] for position in range(len(self.epilogue.extents))]


def _neighbour(op: Operation, step: Callable[[Operation], Operation | None], role: str) -> Structured | None:
    """The next op in one direction that touches memory, if it is marked for this role."""
    current = step(op)
    while current is not None and (current.name in ("memref.alloc", "memref.subview") or is_pure(current)):
        current = step(current)
    found = Structured.of(current)
    return found if found is not None and found.is_elementwise else None


def _read_roots(*ops: Structured | None) -> Iterator[object]:
    for op in filter(None, ops):
        captured = free_values(op.body.ops)
        yield from (root_of(x) for x in (*(a.value for a in op.inputs), *captured) if is_memref(x.type))


def _can_follow(epilogue: Structured, root: Structured, init: Structured | None) -> bool:
    """Each tile must read just its own sums, and write nothing that another tile still needs."""
    sums, output = root.output.value, epilogue.output
    reads = {access for access in epilogue.inputs if root_of(access.value) is root_of(sums)}
    if len(reads) != 1 or sum(found is root_of(sums) for found in _read_roots(epilogue)) > sum(
        a in reads for a in epilogue.inputs
    ):
        return False
    (read,) = reads
    loops = [as_loop(subscript) for subscript, own in zip(read.subscripts, root.output.subscripts) if own != 0]
    if read.value is not sums or len(loops) != len(epilogue.extents) or set(loops) != set(range(len(loops))):
        return False
    if root_of(output.value) is root_of(sums):
        return output == read
    return root_of(output.value) not in _read_roots(root, init)
