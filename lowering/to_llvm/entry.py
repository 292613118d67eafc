"""Builds the bundle's entry point, which unpacks the descriptors and calls the module's entry function."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, OpResult, Region, SSAValue

from glow.analysis.aliasing import FRESH_ATTRIBUTE, RESHAPES
from glow.dialects.index import Dim, product, symbol
from glow.dialects.locations import located
from glow.dialects.module import INTERFACE_ATTRIBUTE, OUTPUT_ATTRIBUTE, argument_attributes, refined
from glow.dialects.rewriting import returns_of
from glow.dialects.shapes import producer
from glow.dialects.types import (
    I32,
    I64,
    element_bytes,
    element_type,
    is_memref,
    is_static,
    is_unranked_memref,
    rank,
    signless_type,
    sizes,
    static_layout,
)
from glow.lowering.to_llvm.buffer import Buffer
from glow.lowering.to_llvm.control_ops import call_function
from glow.lowering.to_llvm.converter import MEMORIES, Converter, Lowered, Place, Program
from glow.lowering.to_llvm.instructions import POINTER, LlvmEmitter, llvm_type
from glow.lowering.to_llvm.seeding import seed_from_system
from glow.support.errors import IRError, UnsupportedError
from glow.support.interface import Interface, TensorInfo
from glow.targets.abi import ENTRY_SYMBOL, DescriptorField


def add_entry_point(program: Program, function: FuncOp, interface: Interface, generator: Place | None) -> Interface:
    """Gives the interface as the function's types now have it."""
    if any(map(is_unranked_memref, (*function.function_type.inputs, *function.function_type.outputs))):
        raise UnsupportedError(located(function, "is the entry function, so its memrefs must have ranks"))
    emit = LlvmEmitter(Block(arg_types=[POINTER] * (3 + len(MEMORIES))), function.location)
    context, *memories, inputs, outputs = emit.block.args
    to = Converter(program, ENTRY_SYMBOL, emit, context, memories)
    if generator is not None and program.machine.has_threads:
        seed_from_system(to, emit, generator)

    input_types: list[Attribute] = []
    output_types: dict[int, Attribute] = {}
    arguments: list[SSAValue] = []
    for type, attributes in zip(function.function_type.inputs, argument_attributes(function)):
        if OUTPUT_ATTRIBUTE in attributes:
            output_types[attributes[OUTPUT_ATTRIBUTE]] = type
            buffer = _Descriptor(emit, outputs, attributes[OUTPUT_ATTRIBUTE]).read(type)
        else:
            buffer = _Descriptor(emit, inputs, len(input_types)).read(type)
            input_types.append(type)
        arguments += buffer.pack(emit, type) if is_memref(type) else [buffer.load(emit, (), llvm_type(type))]

    returned = function.function_type.outputs.data
    positions = [position for position in range(len(output_types) + len(returned)) if position not in output_types]
    results = call_function(to, emit, function.sym_name.data, arguments, returned)
    for index, (position, type, result) in enumerate(zip(positions, returned, results)):
        _Descriptor(emit, outputs, position).write(to, result, type, _returns_allocation(function, index))
        output_types[position] = type
    emit.op("llvm.return", [emit.constant(0, I32)])
    program.add_function(ENTRY_SYMBOL, emit.block.arg_types, I32, Region(emit.block))

    ordered = [output_types[position] for position in sorted(output_types)]
    flat = interface.flattened
    for infos, types in ((flat.inputs, input_types), (flat.outputs, ordered)):
        elements = [llvm_type(element_type(type)) for type in types]
        if [llvm_type(signless_type(info.dtype)) for info in infos] != elements or sorted(output_types) != list(
            range(len(ordered))
        ):
            raise IRError(
                located(function, f"does not match the module's {INTERFACE_ATTRIBUTE}; update or delete that")
            )
    return Interface(
        _updated(interface.inputs, input_types, _input_info), _updated(interface.outputs, ordered, refined)
    )


def _updated(
    infos: Sequence[TensorInfo], types: Sequence[Attribute], update: Callable[[TensorInfo, Attribute], TensorInfo]
) -> tuple[TensorInfo, ...]:
    """A sequence or an optional, which has several of the types, stays as it is."""
    starts = accumulate((len(info.parts) for info in infos), initial=0)
    return tuple(update(info, types[start]) if info.is_plain else info for info, start in zip(infos, starts))


def _input_info(info: TensorInfo, type: Attribute) -> TensorInfo:
    """A size that was pinned after the types were made stays pinned."""
    if len(info.shape) != rank(type):
        return refined(info, type)
    return replace(info, shape=tuple(extent if size is None else size for size, extent in zip(sizes(type), info.shape)))


def _returns_allocation(function: FuncOp, index: int) -> bool:
    """Whether that result is always a whole buffer from the allocator, and no other result is the same one."""

    def whole(value: SSAValue) -> SSAValue:
        view = producer(value, *RESHAPES[:2], "memref.cast")
        return value if view is None else whole(view.operands[0])

    def is_fresh(values: list[SSAValue]) -> bool:
        op = values[index].op if isinstance(values[index], OpResult) else None  # type: ignore[attr-defined]
        is_allocated = op is not None and (op.name == "memref.alloc" or FRESH_ATTRIBUTE in op.attributes)
        return is_allocated and values.count(values[index]) == 1

    returned = (list(map(whole, terminator.operands)) for terminator in returns_of(function))
    return FRESH_ATTRIBUTE in function.attributes or all(map(is_fresh, returned))


class _Descriptor:
    def __init__(self, emit: LlvmEmitter, descriptors: SSAValue, position: int) -> None:
        self.emit = emit
        self.data, self.sizes = (emit.field(descriptors, position * len(DescriptorField) + f) for f in DescriptorField)

    def _size_address(self, axis: int) -> SSAValue:
        return self.emit.advance(self.emit.load(self.sizes, POINTER), I64, axis)

    def read(self, type: Attribute) -> Buffer:
        """A scalar is an array of rank 0, and a vector one of its shape."""
        shape: list[Dim] = [
            symbol(self.emit.load(self._size_address(axis), I64), True) if size is None else size
            for axis, size in enumerate(sizes(type))
        ]
        buffer = Buffer.row_major(self.emit.load(self.data, POINTER), type, shape)
        strides, offset = static_layout(type) if is_memref(type) else ((), 0)
        if offset or any(static not in (None, dense) for static, dense in zip(strides, buffer.strides)):
            raise UnsupportedError(f"the entry function's arguments are row-major arrays, which {type} is not")
        return buffer

    def write(self, to: Converter, result: Lowered, type: Attribute, is_allocated: bool) -> None:
        emit = self.emit
        if not isinstance(result, Buffer):
            assert isinstance(result, SSAValue)
            return self.read(type).store(emit, (), result)
        if is_static(type):
            return result.copy_to(emit, Buffer.row_major(emit.load(self.data, POINTER), type, result.shape))
        if not is_allocated:
            copy = Buffer.row_major(to.allocate(emit, product(result.shape) * element_bytes(type)), type, result.shape)
            result.copy_to(emit, copy)
            result = copy
        emit.store(result.address(emit), self.data)
        for axis, size in enumerate(result.shape):
            emit.store(emit.index(size), self._size_address(axis))
