from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from glow.analysis.aliasing import accesses_of, escapes, root_of
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.index import product
from glow.dialects.module import SCRATCH_ATTRIBUTE, is_kernel
from glow.dialects.rewriting import ancestor_in, ops_in
from glow.dialects.shapes import producer, shape_of
from glow.dialects.types import element_bytes, element_type, is_memref, is_unranked_memref, static_sizes
from glow.passes.sanitizer.hooks import MAX_AXES, Hooks, after, base_address


@dataclass(frozen=True)
class InstrumentLifetimes(ModulePass):
    """Tells the sanitizer where each buffer begins, with its shape, and where it ends.

    A buffer is an allocation, or a `memref.view` of the arena that `plan-memory` made. It begins with nothing written.
    It ends at its `memref.dealloc`, or else after its last use, unless it is returned or yielded. A part of the arena
    begins only at its first use. A buffer counts as written once a function that is only declared gets it.

        %0 = memref.alloc() : memref<4x8xf32>
        linalg.fill ... outs(%0)
    becomes
        %0 = memref.alloc() : memref<4x8xf32>
        call @glow_sanitizer_begin(%site, %address, 4, 4, 8, -1, ...)
        linalg.fill ... outs(%0)
        call @glow_sanitizer_end(%site, %address)
    """

    name = "instrument-lifetimes"

    def apply(self, ctx: Context, module: ModuleOp) -> None:
        hooks, ops = Hooks(module), ops_in(module)
        arenas = {get(op, "sym_name") for op in module.ops if SCRATCH_ATTRIBUTE in op.attributes}
        foreign = {get(op, "sym_name") for op in module.ops if _is_foreign(op)}
        order = {op: position for position, op in enumerate(ops)}
        # Taking a buffer's address makes it escape, so all the uses are found first.
        users = {op: _users(op, order) for op in ops if op.name in ("memref.alloc", "memref.view")}
        for op in ops:
            if op.name == "memref.dealloc":
                _end(hooks, Emitter.at(op), op.operands[0])
            elif op.name == "memref.alloc" or _is_on_stack(op):
                _begin(hooks, after(op), op.results[0])
                if op.name == "memref.alloc" and users[op]:
                    _end(hooks, after(users[op][-1]), op.results[0])
            elif op.name == "memref.view" and _global_behind(op.results[0]) in arenas and users[op]:
                emit = Emitter.at(users[op][0])
                emit.location = op.location
                _begin(hooks, emit, op.results[0])
                _end(hooks, after(users[op][-1]), op.results[0])
            elif op.name == "func.call" and get(op, "callee") in foreign:
                for buffer in (x for x in op.operands if is_memref(x.type) or is_unranked_memref(x.type)):
                    _assume_written(hooks, after(op), root_of(buffer))


def _is_foreign(op: Operation) -> bool:
    return op.name == "func.func" and not op.regions[0].blocks and not is_kernel(op)


def _is_on_stack(op: Operation) -> bool:
    """`plan-memory` makes a buffer on the stack as the one view of some bytes."""
    if op.name == "memref.view":
        return producer(op.operands[0], "memref.alloca") is not None and len(_views_of(op.operands[0])) == 1
    return op.name == "memref.alloca"


def _views_of(buffer: SSAValue) -> list[Operation]:
    return [use.operation for use in buffer.uses if not use.operation.name.endswith("as_index")]


def _global_behind(buffer: SSAValue) -> str | None:
    source = producer(root_of(buffer), "memref.get_global")
    return get(source, "name") if source else None


def _users(op: Operation, order: dict[Operation, int]) -> list[Operation]:
    """The ops of its own block that use the buffer, in order. None if it escapes, or is released by name."""
    assert op.parent is not None
    uses = accesses_of(op.results[0])
    holders = [ancestor_in(op.parent, use.operation) for use in uses]
    if None in holders or any(escapes(use) or use.operation.name == "memref.dealloc" for use in uses):
        return []
    return sorted(filter(None, holders), key=order.__getitem__)


def _begin(hooks: Hooks, emit: Emitter, buffer: SSAValue) -> None:
    element = element_type(buffer.type)
    shape = [*shape_of(buffer), *static_sizes(element)]
    if len(shape) > MAX_AXES:
        shape = [product(shape)]
    absent = [-1] * (MAX_AXES - len(shape))
    hooks.call(emit, "begin", [base_address(emit, buffer), element_bytes(element), *shape, *absent])


def _end(hooks: Hooks, emit: Emitter, buffer: SSAValue) -> None:
    hooks.call(emit, "end", [base_address(emit, buffer)])


def _assume_written(hooks: Hooks, emit: Emitter, buffer: SSAValue) -> None:
    hooks.call(emit, "assume_written", [base_address(emit, buffer)])
