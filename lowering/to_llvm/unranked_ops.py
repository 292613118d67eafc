"""The ops that take or give a memref of unknown rank."""

from collections.abc import Sequence

from xdsl.ir import Operation

from glow.dialects.index import Dim, symbol
from glow.dialects.types import element_type, is_memref, sizes, static_layout
from glow.lowering.to_llvm.buffer import Buffer, Unranked
from glow.lowering.to_llvm.converter import HANDLERS, UNRANKED_HANDLERS, Converter, Lowered, converts
from glow.lowering.to_llvm.instructions import LlvmEmitter, llvm_type


def _unranked(to: Converter, op: Operation) -> Unranked:
    found = to.values[op.operands[0]]
    assert isinstance(found, Unranked)
    return found


@converts("memref.cast", "memref.memory_space_cast", table=UNRANKED_HANDLERS)
def _cast(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    source, type = op.operands[0], op.results[0].type
    if is_memref(source.type):
        return [Unranked.of(emit, to.buffer(source).as_typed(emit, source.type))]
    unranked = _unranked(to, op)
    if not is_memref(type):
        return [unranked]
    static_strides, _ = static_layout(type)
    to.require(emit, emit.compare("eq", unranked.rank, emit.index(len(sizes(type)))), f"the rank does not fit {type}")
    shape: list[Dim] = []
    strides: list[Dim] = []
    for axis, (size, stride) in enumerate(zip(sizes(type), static_strides)):
        found = emit.lane(unranked.shape, axis)
        if size is not None:
            to.require(emit, emit.compare("eq", found, emit.index(size)), f"a size at run time does not fit {type}")
        shape.append(symbol(found, nonnegative=True) if size is None else size)
        strides.append(symbol(emit.lane(unranked.strides, axis)) if stride is None else stride)
    return [Buffer(unranked.base, llvm_type(element_type(type)), symbol(unranked.offset), tuple(shape), tuple(strides))]


@converts("memref.rank", table=UNRANKED_HANDLERS)
def _rank(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    return [_unranked(to, op).rank]


@converts("memref.dim", table=UNRANKED_HANDLERS)
def _dim(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    return [emit.lane(_unranked(to, op).shape, to.dim(op.operands[1]))]


@converts(
    "memref.dealloc", "memref.reinterpret_cast", "memref.extract_aligned_pointer_as_index", table=UNRANKED_HANDLERS
)
def _on_pointer(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered] | None:
    """These need nothing but the pointer, so they are converted as for a memref of rank 0."""
    source, unranked = op.operands[0], _unranked(to, op)
    to.values[source] = Buffer.row_major(unranked.base, source.type, ())
    results = HANDLERS[op.name](to, emit, op)
    to.values[source] = unranked
    return results
