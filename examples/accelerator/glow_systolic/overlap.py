from dataclasses import dataclass
from itertools import product

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.backend import entry_function
from glow_systolic.dialect import InstructionOp
from glow_systolic.isa import Load, Store


@dataclass(frozen=True)
class OverlapTransfers(ModulePass):
    """Moves each store behind the loads that follow it, as far as they use other bytes.

    The DMA engine works in order, and a store waits for the array. Loads behind it would wait too, instead of bringing
    the next tile in while the array works on this one.

        systolic.multiply   (tile 1)
        systolic.store      (tile 1)
        systolic.load       (tile 2)
    becomes
        systolic.multiply   (tile 1)
        systolic.load       (tile 2)
        systolic.store      (tile 1)
    """

    name = "systolic-overlap-transfers"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        block = entry_function(op).body.block
        for store in [op for op in block.ops if isinstance(op, InstructionOp) and op.kind is Store]:
            last: Operation = store
            while last.next_op is not None and _may_pass(store, last.next_op):
                last = last.next_op
            if last is not store:
                block.insert_op_after(block.detach_op(store), last)


def _may_pass(store: InstructionOp, other: Operation) -> bool:
    if not isinstance(other, InstructionOp) or other.kind is not Load:
        return False
    return not any(a.conflicts_with(b) for a, b in product(store.instruction.spans(), other.instruction.spans()))
