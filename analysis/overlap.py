"""Whether two memrefs may share memory."""

from collections import defaultdict
from functools import cached_property

from xdsl.ir import BlockArgument, Operation, SSAValue

from glow.analysis.aliasing import root_of
from glow.analysis.symbols import references
from glow.dialects.attributes import get
from glow.dialects.shapes import producer

__all__ = ["Overlap"]

_ALLOCATIONS = ("memref.alloc", "memref.alloca")


class Overlap:
    """Says whether two buffers may share memory.

    As upstream does, it takes a function's arguments to be apart, unless a call in the module says otherwise.

    >>> Overlap(module).is_possible(buffer, allocate(emit, [8], F32))
    False
    """

    def __init__(self, op: Operation) -> None:
        self._top = op.get_toplevel_object()

    def is_possible(self, a: SSAValue, b: SSAValue, asked: frozenset[SSAValue] = frozenset()) -> bool:
        """`asked` are the arguments whose callers are being looked at."""
        a, b = root_of(a), root_of(b)
        if a is b or not (_is_known(a) and _is_known(b)):
            return True
        if producer(a, *_ALLOCATIONS) or producer(b, *_ALLOCATIONS):
            return False
        a, b = (b, a) if isinstance(b, BlockArgument) else (a, b)
        if not isinstance(a, BlockArgument):
            return bool(get(a.owner, "name") == get(b.owner, "name"))  # type: ignore[arg-type]
        if a in asked:
            return True
        for call in self._users[get(a.block.parent_op(), "sym_name")]:  # type: ignore[arg-type]
            if call.name != "func.call":
                return True
            other = call.operands[b.index] if isinstance(b, BlockArgument) else b
            if self.is_possible(call.operands[a.index], other, asked | {a}):
                return True
        return False

    @cached_property
    def _users(self) -> dict[str, list[Operation]]:
        users: dict[str, list[Operation]] = defaultdict(list)
        for op in self._top.walk():
            for name in references(op):
                users[name].append(op)
        return users


def _is_known(root: SSAValue) -> bool:
    """Whether it is an allocation, a global or a function's argument, and not a buffer that control flow chose."""
    if not isinstance(root, BlockArgument):
        return producer(root, *_ALLOCATIONS, "memref.get_global") is not None
    function = root.block.parent_op()
    return function is not None and function.name == "func.func" and root.block is function.regions[0].first_block
