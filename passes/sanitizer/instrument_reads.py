from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from glow.analysis.aliasing import accesses_of, escapes
from glow.dialects.emitter import Emitter
from glow.dialects.index import product
from glow.dialects.module import find_entry, functions, is_kernel
from glow.dialects.rewriting import READS, ancestor_in, ops_in
from glow.dialects.shapes import ALL_LOOPS, producer, shape_of
from glow.dialects.types import element_bytes, is_memref, is_row_major
from glow.passes.sanitizer.hooks import CHECKED, WIDEST_ELEMENT, Hooks, base_address

_NO_ACCESS = ("memref.dim", "memref.prefetch", "memref.extract_aligned_pointer_as_index")


@dataclass(frozen=True)
class InstrumentReads(ModulePass):
    """Checks a whole buffer once before a loop that only reads it, in place of a check at each load.

    That keeps calls out of the inner loops. The buffer must be an allocation, a global, or an argument of a kernel or
    of the entry function. The loop must be in the block that defines it, so that no other iteration is writing it.
    A buffer that escapes is left alone. The loads get a location that `instrument-accesses` passes over.

        scf.for ... { memref.load %x[%i] : memref<8xf32> }
    becomes
        call @glow_sanitizer_access(%site, %address, 8, 2, 0)
        scf.for ... { memref.load %x[%i] : memref<8xf32> loc("glow.checked") }
    """

    name = "instrument-reads"

    def apply(self, ctx: Context, module: ModuleOp) -> None:
        hooks, entry = Hooks(module), find_entry(module)
        for function in functions(module):
            for buffer in list(_own_buffers(function, is_outermost=function is entry or is_kernel(function))):
                for loop, reads in _reading_loops(buffer):
                    emit, shift = Emitter.at(loop), element_bytes(buffer.type).bit_length() - 1
                    emit.location = reads[0].location
                    hooks.call(emit, "access", [base_address(emit, buffer), product(shape_of(buffer)), shift, 0])
                    for read in reads:
                        read.location = CHECKED


def _own_buffers(function: FuncOp, is_outermost: bool) -> Iterator[SSAValue]:
    values: list[SSAValue] = list(function.args) if is_outermost else []
    for op in ops_in(function):
        is_on_stack = op.name == "memref.view" and producer(op.operands[0], "memref.alloca") is not None
        is_global = op.name in ("memref.view", "memref.get_global") and is_outermost and op.parent_op() is function
        if op.name == "memref.alloc" or is_on_stack or is_global:
            values += op.results
    for value in values:
        if is_memref(value.type) and is_row_major(value.type) and WIDEST_ELEMENT % element_bytes(value.type) == 0:
            yield value


def _reading_loops(buffer: SSAValue) -> Iterator[tuple[Operation, list[Operation]]]:
    block = buffer.owner.parent if isinstance(buffer.owner, Operation) else buffer.owner
    uses = [use for use in accesses_of(buffer) if use.operation.name not in _NO_ACCESS]
    is_split = any(use.operation.name == "memref.view" for use in buffer.uses)
    if block is None or is_split or any(map(escapes, uses)):
        return
    by_holder: dict[Operation | None, list[Operation]] = defaultdict(list)
    for use in uses:
        by_holder[ancestor_in(block, use.operation)].append(use.operation)
    for holder, ops in by_holder.items():
        if holder is not None and holder.name in ALL_LOOPS and all(op.name in READS for op in ops):
            yield holder, ops
