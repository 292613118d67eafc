"""The ops of the bufferization dialect as ops on tensors and memrefs."""

from functools import partial, reduce

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, SSAValue

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Outcome
from glow.dialects.shapes import Window, segments, shape_of
from glow.dialects.types import I1, INDEX, element_type, is_memref, is_tensor, memref_type, sizes
from glow.passes.common.decompositions import decomposes


@decomposes("bufferization.alloc_tensor")
def _allocated(op: Operation) -> Outcome:
    dynamic, copy, _ = segments(op)
    type = op.results[0].type
    return copy[0] if copy else Emitter.at(op).value("tensor.empty", dynamic, type)


@decomposes("bufferization.materialize_in_destination")
def _materialized(op: Operation) -> Outcome:
    source, target = op.operands
    emit = Emitter.at(op)
    if not is_tensor(target.type):
        type = memref_type(sizes(source.type), element_type(source.type))
        emit.op("memref.copy", [emit.value("bufferization.to_buffer", [source], type, read_only=UnitAttr()), target])
        return ()
    window = Window.dense([0] * len(sizes(source.type)), shape_of(source))
    return shaped.insert(emit, source, target, window)


@decomposes("bufferization.dealloc_tensor")
def _freed_tensor(_: Operation) -> Outcome:
    return ()


@decomposes("bufferization.clone")
def _cloned(op: Operation) -> Outcome:
    emit, (source,) = Emitter.at(op), op.operands
    if not is_memref(source.type):
        return None
    copy = shaped.allocate(emit, shape_of(source), element_type(source.type))
    emit.op("memref.copy", [source, copy])
    return shaped.cast(emit, copy, op.results[0].type)


@decomposes("bufferization.dealloc")
def _freed(op: Operation) -> Outcome:
    """Addresses tell which buffers are the same."""
    emit, (buffers, conditions, retained) = Emitter.at(op), segments(op)

    def same(a: SSAValue, b: SSAValue) -> SSAValue:
        return emit.compare("eq", *(emit.pure("memref.extract_aligned_pointer_as_index", [x], INDEX) for x in (a, b)))

    def either(flags: list[SSAValue]) -> SSAValue:
        return reduce(lambda a, b: emit.pure("arith.ori", [a, b]), flags, emit.constant(0, I1))

    def is_owned(buffer: SSAValue, count: int) -> SSAValue:
        """By one of the first so many."""
        owners = zip(buffers[:count], conditions)
        return either([emit.pure("arith.andi", [same(buffer, owner), flag]) for owner, flag in owners])

    def free(buffer: SSAValue, inner: Emitter) -> None:
        inner.op("memref.dealloc", [buffer])

    owned = [is_owned(buffer, len(buffers)) for buffer in retained]
    stays = [either([is_owned(x, n), *(same(x, kept) for kept in retained)]) for n, x in enumerate(buffers)]
    for buffer, condition, is_kept in zip(buffers, conditions, stays):
        emit.branch(emit.select(is_kept, emit.constant(0, I1), condition), partial(free, buffer))
    return owned
