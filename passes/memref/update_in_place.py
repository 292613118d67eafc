from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, OpResult, SSAValue, Use

from glow.analysis.aliasing import RESHAPES, VIEWS, accesses_of, escapes, root_of
from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.index import is_nonnegative, symbol
from glow.dialects.module import OUTPUT_ATTRIBUTE, argument_attributes
from glow.dialects.remarks import remark
from glow.dialects.rewriting import ancestor_in, blocks_in, erase_dead_ops, is_pure, replace, users
from glow.dialects.shapes import Window, kept_axes, producer
from glow.dialects.structured import Structured
from glow.dialects.types import byte_size, element_type, is_row_major, is_static, sizes, static_sizes
from glow.passes.base import FunctionPass
from glow.passes.memref.redirection import can_redirect, redirect


@dataclass(frozen=True)
class UpdateInPlace(FunctionPass):
    """Builds a temporary buffer's contents in the buffer that they are headed for.

    That applies where the temporary's last use copies it, or maps it element by element, to a local buffer or an
    output that nothing else touches in the meantime. Inputs and constants are never written. If the copy reshapes or
    transposes tiles that were written as vectors, these are written to their final places instead.

        %tmp = memref.alloc()
        linalg.generic ...matmul... outs(%tmp)
        linalg.generic ...relu... ins(%tmp) outs(%out)
    becomes
        linalg.generic ...matmul... outs(%out)
        linalg.generic ...relu... ins(%out) outs(%out)
    """

    name = "update-in-place"

    def run(self, function: FuncOp) -> None:
        arguments = zip(function.args, argument_attributes(function))
        outputs: set[SSAValue] = {argument for argument, attributes in arguments if OUTPUT_ATTRIBUTE in attributes}
        for block in blocks_in(function):
            forwarding = _Forwarding(block, outputs)
            for op in reversed(list(block.ops)):
                if op.parent is block and (transfer := Structured.of(op)) is not None and transfer.is_elementwise:
                    forwarding.try_forward(transfer)
        erase_dead_ops(function)


def _temporaries(transfer: Structured) -> Iterator[tuple[Operation, SSAValue, bool]]:
    """The allocations that the op reads element for element, or transposes.

    Each comes with the operand through which it does, and whether that has the axes of the output.
    """
    for access in transfer.inputs:
        source, target = access.value, transfer.output.value
        same_shape = sizes(source.type) == sizes(target.type) and access.subscripts == transfer.output.subscripts
        whole = source
        while (reshape := producer(whole, *RESHAPES[:2])) is not None:
            whole = reshape.operands[0]
        allocation = producer(whole, "memref.alloc")
        others = [other for other in transfer.inputs if root_of(other.value) is whole and other != access]
        is_alike = element_type(source.type) == element_type(target.type) and not others
        if allocation and is_alike and (same_shape or can_redirect(whole, transfer)):
            yield allocation, source, same_shape


def _takes_any_layout(buffer: SSAValue, besides: Operation | None = None) -> bool:
    indifferent = ("linalg.", "memref.copy", "memref.load", "memref.store", "memref.dim", "vector.transfer_")
    return all(
        _takes_any_layout(user.results[0]) if user.name == "memref.subview" else user.name.startswith(indifferent)
        for user in users(buffer)
        if user is not besides
    )


def _operand(use: Use) -> SSAValue:
    return use.operation.operands[use.index]


def _are_apart(buffer: SSAValue, target: SSAValue) -> bool:
    """Whether the target is a window, and the buffer lies within another of the same memref that it does not meet."""
    own = producer(target, "memref.subview")
    while own is not None and (view := producer(buffer, "memref.subview", *RESHAPES[:2])) is not None:
        buffer = view.operands[0]
        if view.name == "memref.subview" and buffer is own.operands[0]:
            a, b = Window.of(own), Window.of(view)
            gaps = (q - p - n for x, y in ((a, b), (b, a)) for p, n, q in zip(x.offsets, x.sizes, y.offsets))
            return set(a.steps) == set(b.steps) == {1} and any(map(is_nonnegative, gaps))
    return False


class _Forwarding:
    def __init__(self, block: Block, outputs: set[SSAValue]) -> None:
        self.block, self.outputs = block, outputs
        self._renumber()

    def _renumber(self) -> None:
        self.positions: dict[Operation | None, float] = {op: position for position, op in enumerate(self.block.ops)}

    def position(self, use: Use) -> float:
        """That of the op in this block that holds the use. A use elsewhere is neither before nor after."""
        return self.positions.get(ancestor_in(self.block, use.operation), float("nan"))

    def try_forward(self, transfer: Structured) -> None:
        for allocation, source, is_aligned in _temporaries(transfer):
            temporary, target = allocation.results[0], transfer.output.value
            if allocation.parent is not self.block or root_of(target) is temporary:
                continue
            uses = [use for use in accesses_of(temporary) if use.operation.name != "memref.dim"]
            # A temporary that starts as a copy of its target is an update of it, and that copy goes too.
            first = min(uses, key=self.position).operation
            is_update = first.name == "memref.copy" and tuple(first.operands) == (target, temporary)
            copies = [first] if is_update and first.parent is self.block else []
            obstacle = self._conflict(uses, transfer, copies)
            fits = is_aligned and self._fits(temporary, source, target)
            can_move = fits or can_redirect(temporary, transfer)
            if obstacle is None and not can_move:
                obstacle = "its destination has a layout that the other users of its input cannot take"
            elif obstacle is None and not self._hoist(target, allocation):
                obstacle = "its destination is not defined early enough"
            if obstacle is not None:
                remark(transfer.op, f"not updated in place: {obstacle}")
                continue
            if not fits:
                redirect(temporary, transfer)
                self._renumber()
                return replace(transfer.op)
            self._substitute(temporary, source, target)
            for copy in [*copies, transfer.op] if transfer.op.name == "memref.copy" else copies:
                replace(copy)
            return

    def _conflict(self, uses: list[Use], transfer: Structured, copies: list[Operation]) -> str | None:
        """Why the temporary with these uses cannot share memory with the transfer's destination."""
        destination = root_of(transfer.output.value)
        start, end = min(map(self.position, uses)), self.positions[transfer.op]
        if destination not in self.outputs and producer(destination, "memref.alloc") is None:
            return "its destination is neither a local buffer nor an output"
        if not all(self.position(use) <= end and not escapes(use) for use in uses):
            return "its input is used again later"
        if any(self.position(use) == end and use.operation is not transfer.op for use in uses):
            return "it also reads other elements of its input"
        for use in accesses_of(destination):
            is_own = use.operation in copies or (use.operation is transfer.op and use.index == len(transfer.inputs))
            is_returned = use.operation.name == "func.return"
            overlaps = start <= self.position(use) <= end and not _are_apart(_operand(use), transfer.output.value)
            if not is_own and ((escapes(use) and not is_returned) or overlaps):
                return "its destination is in use while its input is being computed"
        return None

    def _fits(self, temporary: SSAValue, source: SSAValue, target: SSAValue) -> bool:
        """Whether all the temporary's users can work on the target instead."""
        if target.type == temporary.type:
            return source is temporary or is_static(target.type)
        if is_row_major(target.type):
            return is_static(target.type) and byte_size(target.type) > 0
        if source is temporary:
            return _takes_any_layout(temporary)
        # The way back through a collapse is an expansion, which any layout allows.
        collapse = producer(source, "memref.collapse_shape")
        if not is_static(temporary.type):
            return False
        return _takes_any_layout(source) and _takes_any_layout(temporary, besides=collapse)

    def _substitute(self, temporary: SSAValue, source: SSAValue, target: SSAValue) -> None:
        allocation = temporary.owner
        assert isinstance(allocation, Operation)
        emit, previous, view = Emitter.at(allocation), allocation.prev_op, target
        if target.type != temporary.type and is_row_major(target.type):
            view = shaped.reshape(emit, target, static_sizes(temporary.type))
        elif target.type != temporary.type and (collapse := producer(source, "memref.collapse_shape")):
            view = shaped.expand(emit, target, get(collapse, "reassociation"), static_sizes(temporary.type))
            self._redirect(collapse, target)
        self._number_from(previous, allocation)
        self._redirect(allocation, view)

    def _redirect(self, op: Operation, buffer: SSAValue) -> None:
        """Replaces an op by a buffer. If the layouts differ, so will those of the subviews."""
        is_alike = op.results[0].type == buffer.type
        subviews = [] if is_alike else [user for user in users(op.results[0]) if user.name == "memref.subview"]
        for subview in subviews:
            previous, window = subview.prev_op, Window.of(subview, symbol)
            new = shaped.take(Emitter.at(subview), buffer, window, kept_axes(subview, subview.results[0].type))
            if subview.parent is self.block:
                self._number_from(previous, subview)
            self._redirect(subview, new)
        replace(op, [buffer])

    def _hoist(self, value: SSAValue, before: Operation) -> bool:
        """Moves what defines `value` ahead of an op, if that is only views, allocations and arithmetic."""
        limit, moved = self.positions[before], list[Operation]()

        def collect(value: SSAValue) -> bool:
            if not isinstance(value, OpResult) or self.positions.get(value.op, -1) < limit or value.op in moved:
                return True
            op = value.op
            movable = op.name in (*VIEWS, "memref.alloc") or (is_pure(op) and not op.regions)
            if op is before or not movable or not all(map(collect, op.operands)):
                return False
            moved.append(op)
            return True

        if not collect(value):
            return False
        for op in moved:
            op.detach()
            self.block.insert_op_before(op, before)
            self._place(op, before)
        return True

    def _number_from(self, previous: Operation | None, following: Operation) -> None:
        """Numbers the new ops between these two."""
        while (previous := previous.next_op if previous else self.block.first_op) and previous is not following:
            self._place(previous, following)

    def _place(self, op: Operation, following: Operation) -> None:
        """Numbers an op that was put right before another, without numbering the whole block again."""
        self.positions[op] = (self.positions.get(op.prev_op, -1) + self.positions[following]) / 2
