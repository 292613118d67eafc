from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, OpResult, SSAValue, Use

from glow.dialects import shaped
from glow.dialects.buffers import RESHAPES, VIEWS, accesses_of, escapes, root_of
from glow.dialects.emitter import Emitter
from glow.dialects.module import OUTPUT_ATTRIBUTE, argument_attributes
from glow.dialects.rewriting import ancestor_in, blocks_in, erase_dead_ops, is_pure, replace
from glow.dialects.shapes import producer
from glow.dialects.structured import Structured
from glow.dialects.types import byte_size, element_type, is_row_major, is_static, sizes, static_sizes
from glow.passes.base import FunctionPass


@dataclass(frozen=True)
class UpdateInPlace(FunctionPass):
    """Builds a temporary buffer's contents in the buffer that they are headed for.

    That applies where the temporary's last use copies it, or maps it element by element, to a local buffer or an
    output that nothing else touches in the meantime. Inputs and constants are never written.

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


def _temporaries(transfer: Structured) -> Iterator[tuple[Operation, SSAValue]]:
    """The allocations that the op reads element for element, each with the operand through which it does."""
    for access in transfer.inputs:
        source, target = access.value, transfer.output.value
        same_shape = sizes(source.type) == sizes(target.type) and access.subscripts == transfer.output.subscripts
        whole = source
        while (reshape := producer(whole, *RESHAPES[:2])) is not None:
            whole = reshape.operands[0]
        allocation = producer(whole, "memref.alloc")
        others = [other for other in transfer.inputs if root_of(other.value) is whole and other != access]
        if allocation and same_shape and element_type(source.type) == element_type(target.type) and not others:
            yield allocation, source


class _Forwarding:
    def __init__(self, block: Block, outputs: set[SSAValue]) -> None:
        self.block, self.outputs = block, outputs
        self.positions: dict[Operation | None, float] = {}
        self._renumber()

    def position(self, use: Use) -> float:
        """That of the op in this block that holds the use. A use elsewhere is neither before nor after."""
        return self.positions.get(ancestor_in(self.block, use.operation), float("nan"))

    def try_forward(self, transfer: Structured) -> None:
        target = transfer.output.value
        if root_of(target) not in self.outputs and producer(root_of(target), "memref.alloc") is None:
            return
        for allocation, source in _temporaries(transfer):
            if allocation.parent is self.block and self._forward(allocation, source, transfer):
                return

    def _forward(self, allocation: Operation, source: SSAValue, transfer: Structured) -> bool:
        temporary, target, end = allocation.results[0], transfer.output.value, self.positions[transfer.op]
        uses = [use for use in accesses_of(temporary) if use.operation.name != "memref.dim"]
        if root_of(target) is temporary or not all(self.position(use) <= end and not escapes(use) for use in uses):
            return False
        if any(self.position(use) == end and use.operation is not transfer.op for use in uses):
            return False
        first = min(uses, key=self.position).operation
        start = min(map(self.position, uses))
        # A temporary that starts as a copy of its target is an update of it.
        is_update = (
            first.name == "memref.copy" and tuple(first.operands) == (target, temporary) and first.parent is self.block
        )
        for use in accesses_of(root_of(target)):
            is_own = (use.operation is transfer.op and use.index == len(transfer.inputs)) or (
                is_update and use.operation is first
            )
            is_returned = use.operation.name == "func.return"
            if not is_own and ((escapes(use) and not is_returned) or start <= self.position(use) <= end):
                return False
        if not self._fits(temporary, source, target) or not self._hoist(target, allocation):
            return False
        if target.type != temporary.type and is_row_major(target.type):
            target = shaped.reshape(Emitter.at(allocation), target, static_sizes(temporary.type))
        replace(allocation, [target])
        for copy in {transfer.op, *([first] if is_update else [])}:
            if copy.name == "memref.copy":
                replace(copy)
        self._renumber()
        return True

    def _fits(self, temporary: SSAValue, source: SSAValue, target: SSAValue) -> bool:
        """Whether all the temporary's users can work on the target instead."""
        if target.type == temporary.type:
            return source is temporary or is_static(target.type)
        if is_row_major(target.type):
            return is_static(target.type) and is_static(temporary.type) and byte_size(target.type) > 0
        any_layout = ("linalg.", "memref.copy", "memref.load", "memref.store", "memref.dim")
        return source is temporary and all(use.operation.name.startswith(any_layout) for use in temporary.uses)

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
        return True

    def _renumber(self) -> None:
        self.positions = {op: position for position, op in enumerate(self.block.ops)}
