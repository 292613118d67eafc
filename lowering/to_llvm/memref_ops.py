"""The memref dialect. Views cost nothing: they only change a `Buffer`'s symbolic offset, sizes and strides."""

import math
from collections.abc import Sequence
from dataclasses import replace

from xdsl.ir import Operation

from glow.dialects.attributes import get, integer
from glow.dialects.index import Dim, dot, product, row_major_strides, symbol
from glow.dialects.shapes import Window, constant_int, kept_axes, mixed
from glow.dialects.types import (
    F64,
    I8,
    I32,
    I64,
    byte_size,
    element_bytes,
    is_row_major,
    is_static,
    sizes,
    static_sizes,
)
from glow.lowering.to_llvm.buffer import Buffer
from glow.lowering.to_llvm.converter import MEMORIES, Converter, Lowered, converts
from glow.lowering.to_llvm.instructions import POINTER, LlvmEmitter
from glow.support.arrays import ALIGNMENT
from glow.support.errors import IRError, UnsupportedError
from glow.targets.abi import TASK_STACK_BYTES, ContextField

MAX_STACK_BYTES = 65536
"""A larger `memref.alloca` comes from the allocator, unless it is in a task with room for it."""
MAX_ALLOCATION_BYTES = 2**62


@converts("memref.alloc", "memref.alloca")
def _allocate(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    type = op.results[0].type
    if not is_row_major(type):
        raise UnsupportedError("can only allocate row-major memrefs")
    shape = mixed(sizes(type), op.operands, to.dim)
    if op.name == "memref.alloca" and is_static(type) and byte_size(type) <= _room_on_stack(to):
        size = to.entry.index(byte_size(type))
        pointer = to.entry.value("llvm.alloca", [size], POINTER, elem_type=I8, alignment=integer(ALIGNMENT))
    else:
        pointer = to.allocate(emit, _checked_bytes(emit, shape, element_bytes(type)))
    return [Buffer.row_major(pointer, type, shape)]


def _room_on_stack(to: Converter) -> int:
    if not to.is_task:
        return MAX_STACK_BYTES
    taken = (constant_int(op.operands[0]) or 0 for op in to.entry.block.ops if op.name == "llvm.alloca")
    return max(TASK_STACK_BYTES - sum(taken), MAX_STACK_BYTES)


def _checked_bytes(emit: LlvmEmitter, shape: Sequence[Dim], item_bytes: int) -> Dim:
    """-1, which the allocator refuses, if a size is negative or the product would wrap around."""
    fixed = math.prod(size for size in shape if isinstance(size, int)) * item_bytes
    dynamic = emit.indices([size for size in shape if not isinstance(size, int)])
    if not dynamic or fixed == 0:
        return fixed if fixed <= MAX_ALLOCATION_BYTES else -1
    estimate, *others = (emit.pure("arith.uitofp", [size], F64) for size in dynamic)
    for other in others:
        estimate = emit.pure("arith.mulf", [estimate, other])
    fits = emit.compare("ole", estimate, emit.constant(MAX_ALLOCATION_BYTES // fixed, F64))
    return symbol(emit.select(fits, *emit.indices((product(shape) * item_bytes, -1))))


@converts("memref.dealloc")
def _deallocate(to: Converter, emit: LlvmEmitter, op: Operation) -> None:
    emit.call(to.context_field(emit, ContextField.RELEASE), [to.context, to.buffer(op.operands[0]).base])


@converts("memref.get_global")
def _get_global(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    name, type = get(op, "name"), op.results[0].type
    if name not in to.program.globals or to.program.globals[name].type != type:
        raise IRError(f"needs a memref.global @{name} of type {type}")
    place = to.program.globals[name]
    pointer = emit.advance(to.memories[MEMORIES.index(place.memory)], I8, place.offset)
    return [Buffer.row_major(pointer, type, static_sizes(type))]


@converts("memref.load")
def _load(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    buffer = to.buffer(op.operands[0])
    return [buffer.load(emit, to.dims(op.operands[1:]), buffer.element)]


@converts("memref.store")
def _store(to: Converter, emit: LlvmEmitter, op: Operation) -> None:
    to.buffer(op.operands[1]).store(emit, to.dims(op.operands[2:]), to.value(emit, op.operands[0]))


@converts("memref.generic_atomic_rmw")
def _update(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    """A loop that may reach it runs on one thread. It gives the element as it was."""
    buffer, subscripts, body = to.buffer(op.operands[0]), to.dims(op.operands[1:]), op.regions[0].block
    old = to.values[body.args[0]] = buffer.load(emit, subscripts, buffer.element)
    buffer.store(emit, subscripts, *to.convert_body(emit, body))
    return [old]


@converts("memref.copy")
def _copy(to: Converter, emit: LlvmEmitter, op: Operation) -> None:
    to.buffer(op.operands[0]).copy_to(emit, to.buffer(op.operands[1]))


@converts("memref.prefetch")
def _prefetch(to: Converter, emit: LlvmEmitter, op: Operation) -> None:
    if not to.program.machine.can_prefetch:
        return
    hints = [emit.constant(get(op, name), I32) for name in ("isWrite", "localityHint", "isDataCache")]
    emit.effect("prefetch", [to.buffer(op.operands[0]).address(emit, to.dims(op.operands[1:])), *hints])


@converts("memref.dim")
def _dim(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    shape, axis = to.buffer(op.operands[0]).shape, to.dim(op.operands[1])
    if not isinstance(axis, int):
        return [emit.lane(emit.from_lanes(emit.indices(shape)), axis)]
    if not 0 <= axis < len(shape):
        raise IRError(f"asks for dimension {axis} of a memref of rank {len(shape)}")
    return [shape[axis]]


@converts("memref.rank")
def _rank(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    return [len(to.buffer(op.operands[0]).shape)]


@converts("memref.cast", "memref.assume_alignment", "memref.memory_space_cast")
def _cast(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    buffer, static = to.buffer(op.operands[0]), sizes(op.results[0].type)
    for size, dim in zip(static, buffer.shape):
        if size is not None and dim != size:
            matches = emit.compare("eq", *emit.indices((dim, size)))
            to.require(emit, matches, f"a size at run time does not fit {op.results[0].type}")
    return [replace(buffer, shape=tuple(dim if size is None else size for size, dim in zip(static, buffer.shape)))]


@converts("memref.subview")
def _subview(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    buffer, window, axes = to.buffer(op.operands[0]), Window.of(op, to.dim), kept_axes(op, op.results[0].type)
    shape = tuple(window.sizes[axis] for axis in axes)
    strides = tuple(window.steps[axis] * buffer.strides[axis] for axis in axes)
    return [replace(buffer, offset=buffer.offset + dot(window.offsets, buffer.strides), shape=shape, strides=strides)]


@converts("memref.reinterpret_cast")
def _reinterpret(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    window = Window.of(op, to.dim)
    return [replace(to.buffer(op.operands[0]), offset=window.offsets[0], shape=window.sizes, strides=window.steps)]


@converts("memref.view")
def _view(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    type, pointer = op.results[0].type, to.buffer(op.operands[0]).address(emit, [to.dim(op.operands[1])])
    return [Buffer.row_major(pointer, type, mixed(sizes(type), op.operands[2:], to.dim))]


@converts("memref.collapse_shape")
def _collapse(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    buffer, groups = to.buffer(op.operands[0]), get(op, "reassociation")
    shape = tuple(product(buffer.shape[axis] for axis in group) for group in groups)
    last = (next((axis for axis in reversed(group) if buffer.shape[axis] != 1), group[-1]) for group in groups)
    return [replace(buffer, shape=shape, strides=tuple(buffer.strides[axis] for axis in last))]


@converts("memref.expand_shape")
def _expand(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    buffer, shape = to.buffer(op.operands[0]), mixed(get(op, "static_output_shape"), op.operands[1:], to.dim)
    strides: list[Dim] = []
    for group, stride in zip(get(op, "reassociation"), buffer.strides):
        strides += [stride * inner for inner in row_major_strides([shape[axis] for axis in group])]
    is_dense = is_row_major(op.results[0].type) or not strides
    return [replace(buffer, shape=shape, strides=row_major_strides(shape) if is_dense else tuple(strides))]


@converts("memref.extract_strided_metadata")
def _metadata(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    buffer = to.buffer(op.operands[0])
    return [replace(buffer, offset=0, shape=(), strides=()), buffer.offset, *buffer.shape, *buffer.strides]


@converts("memref.extract_aligned_pointer_as_index")
def _pointer(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    return [emit.pure("llvm.ptrtoint", [to.buffer(op.operands[0]).base], I64)]
