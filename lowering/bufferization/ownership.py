"""Who may write to a buffer, and who frees it.

A buffer that a function makes has a home: the block that it lives for. An op may overwrite it, or hand it on to a loop,
a branch's result or the caller, if the op runs at most once in that time and nothing reads the buffer afterwards.
"""

from xdsl.ir import Block, Operation, OpResult, SSAValue, Use

from glow.analysis.aliasing import FRESH_ATTRIBUTE, RESHAPES, accesses_of, root_of
from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.rewriting import ancestor_in
from glow.dialects.shapes import Window, producer, shape_of
from glow.dialects.types import element_type


def uncast(buffer: SSAValue) -> SSAValue:
    while (cast := producer(buffer, "memref.cast")) is not None:
        buffer = cast.operands[0]
    return buffer


def whole(buffer: SSAValue) -> SSAValue:
    """The buffer that this one is, in another shape or type."""
    while (view := producer(buffer, "memref.cast", *RESHAPES)) is not None:
        buffer = view.operands[0]
    return buffer


def inserts_back(op: Operation, subview: Operation) -> bool:
    """Whether the op inserts a slice in just the place that the subview takes."""
    is_same_array = op.name.endswith("insert_slice") and uncast(op.operands[1]) is uncast(subview.operands[0])
    return is_same_array and Window.of(op) == Window.of(subview)


def _home(buffer: SSAValue) -> Block:
    home = buffer.op.parent if isinstance(buffer, OpResult) else buffer.owner
    assert isinstance(home, Block)
    return home


class Ownership:
    """For one function, whose ops are converted in order. Those still to come have the only later uses of a buffer."""

    def __init__(self, function: Operation) -> None:
        self._order = {op: position for position, op in enumerate(function.walk())}
        self._received: dict[SSAValue, None] = {}
        """The block arguments and the results of control flow that are allocations of their own."""
        self._borrowed: set[SSAValue] = set()
        """Block arguments that may be written, but not handed on."""
        self.slices: set[SSAValue] = set()
        """Tensors that became strided views. Calls and control flow need them copied to row-major buffers."""
        self._shared: set[SSAValue] = set()
        self._handed: dict[SSAValue, set[Operation]] = {}

    def receive(self, buffer: SSAValue) -> None:
        self._received[buffer] = None

    def borrow(self, buffer: SSAValue) -> None:
        self._borrowed.add(buffer)

    def forget(self, buffer: SSAValue) -> None:
        self._received.pop(buffer, None)

    def share(self, buffer: SSAValue) -> None:
        """Notes that it lives on under a name that cannot be traced, so it must stay as it is."""
        self._shared.add(root_of(buffer))
        self.forget(root_of(buffer))

    def rename(self, old: Operation, new: Operation) -> None:
        """`new` takes the place of an op, and with it the buffers that were handed to that."""
        for takers in (self._handed.get(whole(operand), set()) for operand in new.operands):
            if old in takers:
                takers ^= {old, new}

    def may_overwrite(self, op: Operation, buffer: SSAValue) -> bool:
        """The op's other operands are for the caller to consider.

        A slice may be overwritten although the whole is needed later, if that is only to insert a slice in its place.
        """
        root, subviews = whole(buffer), []
        while (subview := producer(root, "memref.subview")) is not None:
            subviews.append(subview)
            root = whole(subview.operands[0])
        if root in self._shared or not (self._is_allocation(root) or root in self._borrowed):
            return False
        home = _home(root)
        exclusive: list[Block] = []
        place = op
        while place.parent is not home:
            branch = place.parent_op()
            if branch is None or branch.name != "scf.if" or not branch.regions[1].blocks:
                return False
            exclusive += (region.block for region in branch.regions if region.block is not place.parent)
            place = branch

        def is_later(use: Use) -> bool:
            user = use.operation
            if use.index == 1 and any(inserts_back(user, subview) for subview in subviews):
                return False
            if user.name in ("tensor.dim", "memref.dim") or any(ancestor_in(block, user) for block in exclusive):
                return False
            return self._order.get(user, -1) > self._order[op] or ancestor_in(home, user) is None

        return not any(map(is_later, accesses_of(root)))

    def hand_on(self, op: Operation, buffer: SSAValue, is_last_use: bool) -> SSAValue:
        """A buffer with these contents, which `op` then owns: this one if nothing else needs it, or else a copy."""
        root = whole(buffer)
        if not is_last_use or not self._is_allocation(root) or op in self._handed.get(root, ()):
            emit = Emitter.at(op)
            root = shaped.allocate(emit, shape_of(buffer), element_type(buffer.type))
            emit.op("memref.copy", [buffer, root])
            buffer = root
        self._handed.setdefault(root, set()).add(op)
        return buffer

    def _is_allocation(self, root: SSAValue) -> bool:
        is_fresh = isinstance(root, OpResult) and (
            root.op.name == "memref.alloc" or FRESH_ATTRIBUTE in root.op.attributes
        )
        return is_fresh or root in self._received

    def free_buffers(self) -> None:
        """Frees what passes through control flow, wherever it is not handed on. `plan-memory` does the rest."""
        for buffer in dict.fromkeys((*self._received, *self._handed)):
            if buffer not in self._shared:
                self._free(buffer, _home(buffer), accesses_of(buffer))

    def _free(self, buffer: SSAValue, block: Block, uses: list[Use]) -> None:
        takers = [taker for taker in self._handed.get(buffer, ()) if ancestor_in(block, taker) is not None]
        if takers:
            holder = ancestor_in(block, takers[0])
            for region in holder.regions if holder is not None and holder is not takers[0] else ():
                self._free(buffer, region.block, uses)
            return
        holders = {ancestor_in(block, use.operation) for use in uses}
        if None in holders and block.parent is not None and len(block.parent.blocks) > 1:
            return
        last = next((op for op in reversed(block.ops) if op in holders or op is buffer.owner), None)
        following = block.first_op if last is None else last.next_op
        if following is not None:
            Emitter.at(following).op("memref.dealloc", [buffer])
