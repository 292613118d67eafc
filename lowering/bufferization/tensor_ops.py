"""What each op of the tensor dialect becomes, once its operands are memrefs."""

from collections.abc import Callable, Sequence

import numpy as np
from xdsl.dialects.builtin import TensorType, UnrankedMemRefType
from xdsl.ir import Attribute, Operation, SSAValue

from glow.analysis.aliasing import root_of
from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, symbol
from glow.dialects.shapes import (
    Window,
    kept_axes,
    literal,
    mixed,
    padding_of,
    padding_value,
    producer,
    shape_of,
)
from glow.dialects.structured import Access, Tracer, fill
from glow.dialects.types import element_type, is_row_major, is_tensor, memref_type, sizes, static_sizes
from glow.lowering.bufferization.ownership import inserts_back, uncast
from glow.support.errors import UnsupportedError

Rewrite = Callable[[Emitter, Operation], SSAValue]

TENSOR_OPS: dict[str, Rewrite] = {}


def _rewrites(*names: str) -> Callable[[Rewrite], Rewrite]:
    def register(rewrite: Rewrite) -> Rewrite:
        TENSOR_OPS.update((f"tensor.{name}", rewrite) for name in names)
        return rewrite

    return register


def buffer_type(type: Attribute) -> Attribute:
    if is_tensor(type) and not isinstance(type, TensorType):
        raise UnsupportedError(f"the unranked type {type} is not supported outside the onnx dialect")
    return memref_type(sizes(type), element_type(type)) if is_tensor(type) else type


def argument_type(type: Attribute) -> Attribute:
    """For a function that is only declared, such as `printMemrefF32`, which may take a tensor of unknown rank."""
    is_unranked = is_tensor(type) and not isinstance(type, TensorType)
    return UnrankedMemRefType.from_type(element_type(type)) if is_unranked else buffer_type(type)


def _allocate(emit: Emitter, shape: Sequence[Dim], like_value: SSAValue) -> SSAValue:
    """A buffer with exactly the static sizes of a value's type."""
    static = sizes(like_value.type)
    typed = [symbol(emit.index(dim), True) if size is None else size for size, dim in zip(static, shape)]
    return shaped.allocate(emit, typed, element_type(like_value.type))


def like(emit: Emitter, buffer: SSAValue) -> SSAValue:
    return _allocate(emit, shape_of(buffer), buffer)


def copy_of(emit: Emitter, buffer: SSAValue) -> SSAValue:
    copy = like(emit, buffer)
    emit.op("memref.copy", [buffer, copy])
    return copy


def _row_major(emit: Emitter, buffer: SSAValue) -> SSAValue:
    return buffer if is_row_major(buffer.type) else copy_of(emit, buffer)


@_rewrites("empty")
def _empty(emit: Emitter, op: Operation) -> SSAValue:
    return _allocate(emit, shape_of(op.results[0]), op.results[0])


@_rewrites("splat")
def _splat(emit: Emitter, op: Operation) -> SSAValue:
    buffer = _allocate(emit, mixed(sizes(op.results[0].type), op.operands[1:]), op.results[0])
    fill(emit, op.operands[0], buffer)
    return buffer


@_rewrites("from_elements")
def _from_elements(emit: Emitter, op: Operation) -> SSAValue:
    shape = static_sizes(op.results[0].type)
    buffer = _allocate(emit, shape, op.results[0])
    for element, subscripts in zip(op.operands, np.ndindex(*shape)):
        emit.op("memref.store", [element, buffer, *emit.indices(subscripts)])
    return buffer


@_rewrites("dim", "extract")
def _query(emit: Emitter, op: Operation) -> SSAValue:
    return emit.value("memref.dim" if op.name == "tensor.dim" else "memref.load", op.operands, op.results[0].type)


@_rewrites("cast", "collapse_shape", "expand_shape")
def _view(emit: Emitter, op: Operation) -> SSAValue:
    is_only_passed = all(use.operation.name == "func.call" for use in op.results[0].uses)
    type = (argument_type if is_only_passed else buffer_type)(op.results[0].type)
    operands = [_row_major(emit, op.operands[0]), *op.operands[1:]]
    return emit.value(op.name.replace("tensor", "memref"), operands, type, **op.properties)


@_rewrites("reshape")
def _reshape(emit: Emitter, op: Operation) -> SSAValue:
    source, shape = op.operands
    return shaped.reinterpret_as_listed(emit, _row_major(emit, source), shape, sizes(op.results[0].type))


@_rewrites("extract_slice")
def _extract_slice(emit: Emitter, op: Operation) -> SSAValue:
    return shaped.take(emit, op.operands[0], Window.of(op, literal), kept_axes(op, op.results[0].type))


def is_inserted_already(op: Operation) -> bool:
    """Whether what an op inserts is the very part of the buffer where it goes, as it is after an update in place."""
    part = producer(uncast(op.operands[0]), "memref.subview") if op.name.endswith("insert_slice") else None
    return part is not None and inserts_back(op, part)


def update(emit: Emitter, op: Operation, buffer: SSAValue) -> None:
    """Carries out a `tensor.insert` or a `tensor.insert_slice` in `buffer`, which holds the destination."""
    part = op.operands[0]
    if op.name == "tensor.insert":
        emit.op("memref.store", [part, buffer, *op.operands[2:]])
        return
    part = copy_of(emit, part) if root_of(part) is root_of(buffer) else part
    emit.op("memref.copy", [part, shaped.take(emit, buffer, Window.of(op, literal), kept_axes(op, part.type))])


@_rewrites("concat")
def _concat(emit: Emitter, op: Operation) -> SSAValue:
    axis, shape = get(op, "dim"), list(shape_of(op.operands[0]))
    shape[axis] = sum(shape_of(part)[axis] for part in op.operands)
    buffer = _allocate(emit, shape, op.results[0])
    offsets: list[Dim] = [0] * len(shape)
    for part in op.operands:
        emit.op("memref.copy", [part, shaped.take(emit, buffer, Window.dense(offsets, shape_of(part)))])
        offsets[axis] += shape_of(part)[axis]
    return buffer


@_rewrites("generate")
def _generate(emit: Emitter, op: Operation) -> SSAValue:
    shape = mixed(sizes(op.results[0].type), op.operands)
    buffer = _allocate(emit, shape, op.results[0])
    _generate_into(emit, op, buffer, shape)
    return buffer


def _generate_into(emit: Emitter, op: Operation, buffer: SSAValue, shape: Sequence[Dim]) -> None:
    """Fills a buffer with what the op's body gives for each element's subscripts."""
    tracer, (*body, terminator) = Tracer(emit, shape), op.regions[0].block.ops
    values: dict[SSAValue, SSAValue] = dict(zip(op.regions[0].block.args, tracer.body.indices(tracer.point)))
    for inner_op in body:
        tracer.body.insert(inner_op.clone(values))
    tracer.finish([Access(buffer, tracer.point)], [values.get(x, x) for x in terminator.operands])


@_rewrites("pad")
def _pad(emit: Emitter, op: Operation) -> SSAValue:
    """Copies the source in first and fills the border after, so that the source's producer can write there directly."""
    source, (low, high) = op.operands[0], padding_of(op)
    inner = shape_of(source)
    shape = [size + before + after for size, before, after in zip(inner, low, high)]
    buffer, value = _allocate(emit, shape, op.results[0]), padding_value(op)
    if value is None:
        _generate_into(emit, op, buffer, shape)
    emit.op("memref.copy", [source, shaped.take(emit, buffer, Window.dense(low, inner))])
    for axis in range(len(shape)):
        for start, length in ((0, low[axis]), (low[axis] + inner[axis], high[axis])):
            if length != 0 and value is not None:
                offsets = [*low[:axis], start, *[0] * len(shape[axis + 1 :])]
                border = Window.dense(offsets, [*inner[:axis], length, *shape[axis + 1 :]])
                fill(emit, value, shaped.take(emit, buffer, border))
    return buffer
