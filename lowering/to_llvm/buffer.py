"""What a memref becomes: a pointer, with an offset, sizes and strides that stay symbolic until an access needs them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute, SSAValue

from glow.dialects.index import Dim, Shape, dot, row_major_strides, symbol
from glow.dialects.types import I1, I8, I64, element_type, is_row_major, like, sizes, static_layout, vector_type
from glow.lowering.to_llvm.instructions import POINTER, LlvmEmitter, lane_count, llvm_type
from glow.support.errors import UnsupportedError

MAX_RANK = 16
"""Of an unranked memref."""


@dataclass(frozen=True)
class Buffer:
    base: SSAValue
    element: Attribute
    offset: Dim
    shape: Shape
    strides: Shape

    @staticmethod
    def row_major(base: SSAValue, type: Attribute, shape: Sequence[Dim], offset: Dim = 0) -> Buffer:
        return Buffer(base, llvm_type(element_type(type)), offset, tuple(shape), row_major_strides(shape))

    @property
    def scalar(self) -> Attribute:
        return element_type(self.element)

    @property
    def stored(self) -> Attribute:
        """The type of a scalar in memory, where a boolean or a 4-bit number takes a byte."""
        return I8 if isinstance(self.scalar, IntegerType) and self.scalar.bitwidth < 8 else self.scalar

    def _advanced(self, emit: LlvmEmitter, elements: Dim) -> SSAValue:
        """Elements that are vectors lie without gaps, so `vector.type_cast` changes no address."""
        return emit.advance(self.base, self.stored, elements * lane_count(self.element))

    def address(self, emit: LlvmEmitter, subscripts: Sequence[Dim] = ()) -> SSAValue:
        return self._advanced(emit, self.offset + dot(subscripts, self.strides))

    def to_memory(self, emit: LlvmEmitter, value: SSAValue) -> SSAValue:
        return emit.pure("llvm.zext", [value], like(value.type, I8)) if self.stored != self.scalar else value

    def from_memory(self, emit: LlvmEmitter, value: SSAValue) -> SSAValue:
        if self.scalar == I1:
            return emit.compare("ne", value, emit.constant(0, value.type))
        return value if self.stored == self.scalar else emit.pure("llvm.trunc", [value], like(value.type, self.scalar))

    def load(self, emit: LlvmEmitter, subscripts: Sequence[Dim], type: Attribute) -> SSAValue:
        return self.from_memory(emit, emit.load(self.address(emit, subscripts), like(type, self.stored)))

    def store(self, emit: LlvmEmitter, subscripts: Sequence[Dim], value: SSAValue) -> None:
        emit.store(self.to_memory(emit, value), self.address(emit, subscripts))

    def copy_to(self, emit: LlvmEmitter, target: Buffer) -> None:
        emit.loops(self.shape, lambda inner, i, _: target.store(inner, i, self.load(inner, i, self.element)))

    # Across a call or a branch, a memref travels as its pointer and whatever its type leaves dynamic.

    @staticmethod
    def types(type: Attribute) -> list[Attribute]:
        return [POINTER, *(I64 for entry in _layout(type) if entry is None)]

    def pack(self, emit: LlvmEmitter, type: Attribute) -> list[SSAValue]:
        if is_row_major(type):
            dims, base = (0, *self.shape), self.address(emit)
        else:
            dims, base = (self.offset, *self.shape, *self.strides), self.base
            if (wanted := _layout(type)[0]) is not None:
                base = self._advanced(emit, self.offset - wanted)
        return [base, *(emit.index(dim) for dim, static in zip(dims, _layout(type)) if static is None)]

    def as_typed(self, emit: LlvmEmitter, type: Attribute) -> Buffer:
        """The same elements, from the pointer and at the offset that the type says."""
        return Buffer.unpack(iter(self.pack(emit, type)), type)

    @staticmethod
    def unpack(values: Iterator[SSAValue], type: Attribute) -> Buffer:
        base, count = next(values), len(sizes(type))
        offset, *dims = (
            symbol(next(values), nonnegative=0 < position <= count) if static is None else static
            for position, static in enumerate(_layout(type))
        )
        buffer = Buffer.row_major(base, type, dims[:count])
        return buffer if is_row_major(type) else Buffer(base, buffer.element, offset, buffer.shape, tuple(dims[count:]))


@dataclass(frozen=True)
class Unranked:
    """A memref of unknown rank. Its sizes and strides are vectors, so that it needs no descriptor in memory."""

    base: SSAValue
    offset: SSAValue
    rank: SSAValue
    shape: SSAValue
    strides: SSAValue

    TYPES: ClassVar = (POINTER, I64, I64, vector_type(MAX_RANK, I64), vector_type(MAX_RANK, I64))

    @staticmethod
    def of(emit: LlvmEmitter, buffer: Buffer) -> Unranked:
        def lanes(dims: Shape) -> SSAValue:
            vector = emit.constant(0, Unranked.TYPES[-1])
            for axis, value in enumerate(emit.indices(dims)):
                vector = emit.with_lane(vector, axis, value)
            return vector

        if len(buffer.shape) > MAX_RANK:
            raise UnsupportedError(f"makes an unranked memref of more than {MAX_RANK} dimensions")
        offset, rank = emit.indices((buffer.offset, len(buffer.shape)))
        return Unranked(buffer.base, offset, rank, lanes(buffer.shape), lanes(buffer.strides))

    def pack(self) -> list[SSAValue]:
        return [self.base, self.offset, self.rank, self.shape, self.strides]


def _layout(type: Attribute) -> tuple[int | None, ...]:
    """The offset, the sizes, and the strides unless they follow from the sizes."""
    strides, offset = static_layout(type)
    return (offset, *sizes(type), *(() if is_row_major(type) else strides))
