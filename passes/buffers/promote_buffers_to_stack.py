from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from glow.dialects.emitter import Emitter
from glow.dialects.rewriting import replace
from glow.dialects.shapes import producer
from glow.dialects.types import is_static
from glow.passes.base import FunctionPass
from glow.passes.canonical.matching import has_plain_types
from glow.passes.vector.plan_memory import local_buffers


@dataclass(frozen=True)
class PromoteBuffersToStack(FunctionPass):
    """Puts the small buffers that never leave their function on its stack, and no longer frees them.

    A buffer stays if its size is dynamic or above the limit, or if a loop may allocate it again.

        %0 = memref.alloc() : memref<16xf32>; ...; memref.dealloc %0
    becomes
        %0 = memref.alloca() : memref<16xf32>; ...
    """

    name = "promote-buffers-to-stack"

    max_alloc_size_in_bytes: int = 1024

    def run(self, function: FuncOp) -> None:
        for buffer in list(local_buffers(function)):
            op = producer(buffer.value, "memref.alloc")
            if op is None or not has_plain_types(op) or not is_static(buffer.value.type) or not _runs_once(op):
                continue
            if buffer.most_bytes <= self.max_alloc_size_in_bytes:
                buffer.settle_deallocation(is_planned=True)
                replace(op, Emitter.at(op).op("memref.alloca", (), op.result_types, **op.properties).results)


def _runs_once(op: Operation) -> bool:
    parent = op.parent_op()
    if isinstance(parent, FuncOp):
        return op.parent is parent.body.first_block
    return parent is not None and parent.name in ("scf.if", "affine.if") and _runs_once(parent)
