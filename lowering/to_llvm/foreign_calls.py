"""Calls to functions that the module only declares, by upstream's conventions, and `vector.print`, which makes some."""

from collections.abc import Sequence

from xdsl.dialects import builtin, llvm
from xdsl.dialects.builtin import IntegerType, Signedness
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.emitter import Values
from glow.dialects.types import F32, F64, I1, I64, INDEX, element_type, is_memref, is_unranked_memref, like, rank
from glow.lowering.to_llvm.buffer import MAX_RANK, Unranked
from glow.lowering.to_llvm.converter import Converter, Lowered, converts
from glow.lowering.to_llvm.instructions import POINTER, LlvmEmitter, llvm_type
from glow.support.errors import IRError, UnsupportedError

C_INTERFACE_ATTRIBUTE = "llvm.emit_c_interface"
C_INTERFACE_PREFIX = "_mlir_ciface_"
HEADER_WORDS = 3
"""A descriptor starts with the allocated pointer, the aligned one and the offset. The sizes and the strides follow."""
_PUNCTUATION = {"newline": "printNewline", "comma": "printComma", "open": "printOpen", "close": "printClose"}


def call_foreign(to: Converter, emit: LlvmEmitter, callee: FuncOp, arguments: Values) -> Sequence[Lowered]:
    """A memref is passed as the fields of its descriptor, or under the C interface as a pointer to that."""
    name, outputs = callee.sym_name.data, callee.function_type.outputs.data
    if any(is_memref(type) or is_unranked_memref(type) for type in outputs):
        raise UnsupportedError(f"gets a memref from @{name}, which is only declared; pass one in for it to fill")
    has_c_interface = C_INTERFACE_ATTRIBUTE in callee.attributes
    operands: list[SSAValue] = []
    for argument in arguments:
        fields = _fields(to, emit, argument)
        is_record = has_c_interface and (is_memref(argument.type) or is_unranked_memref(argument.type))
        operands += [_record(to, emit, fields)] if is_record else fields
    name = C_INTERFACE_PREFIX + name if has_c_interface else name
    types = [_c_type(type) for type in outputs]
    if len(types) <= 1:
        results = emit.call(name, operands, types)
    elif has_c_interface:
        struct = llvm.LLVMStructType.from_type_list(types)
        slot = to.entry.value("llvm.alloca", [to.entry.index(1)], POINTER, elem_type=struct)
        emit.call(name, [slot, *operands])
        results = emit.unpacked([emit.load(slot, struct)], types)
    else:
        results = emit.unpacked(emit.call(name, operands, [llvm.LLVMStructType.from_type_list(types)]), types)
    return [_bitcast(emit, result, llvm_type(type)) for result, type in zip(results, outputs)]


def _c_type(type: Attribute) -> Attribute:
    """Within Glow's code, a 16-bit float is an integer, which would be passed in another register."""
    if rank(type) > 1:
        raise UnsupportedError(f"passes {type} to or from a function that is only declared; use one axis")
    is_half = element_type(type) in (builtin.f16, builtin.bf16)
    return like(llvm_type(type), element_type(type)) if is_half else llvm_type(type)


def _bitcast(emit: LlvmEmitter, value: SSAValue, type: Attribute) -> SSAValue:
    return value if value.type == type else emit.pure("llvm.bitcast", [value], type)


def _fields(to: Converter, emit: LlvmEmitter, value: SSAValue) -> list[SSAValue]:
    if isinstance(found := to.values[value], Unranked):
        return [found.rank, _ranked_descriptor(to, emit, found)]
    if is_memref(value.type):
        buffer = to.buffer(value).as_typed(emit, value.type)
        return [buffer.base, buffer.base, *emit.indices((buffer.offset, *buffer.shape, *buffer.strides))]
    return [_bitcast(emit, to.value(emit, value), _c_type(value.type))]


def _record(to: Converter, emit: LlvmEmitter, fields: Values, spare_words: int = 0) -> SSAValue:
    if to.program.machine.pointer_bytes != 8:
        raise UnsupportedError("passes a descriptor by pointer, which needs a 64-bit machine")
    record = to.entry.value("llvm.alloca", [to.entry.index(len(fields) + spare_words)], POINTER, elem_type=I64)
    for position, field in enumerate(fields):
        emit.store(field, emit.advance(record, I64, position))
    return record


def _ranked_descriptor(to: Converter, emit: LlvmEmitter, unranked: Unranked) -> SSAValue:
    """The strides are stored last, over the sizes that lie beyond the rank."""
    record = _record(to, emit, [unranked.base, unranked.base, unranked.offset], 2 * MAX_RANK)
    shape = emit.advance(record, I64, HEADER_WORDS)
    emit.store(unranked.shape, shape)
    emit.store(unranked.strides, emit.advance(shape, I64, unranked.rank))
    return record


@converts("vector.print")
def _print(to: Converter, emit: LlvmEmitter, op: Operation) -> None:
    if (text := get(op, "stringLiteral")) is not None:
        emit.call("printString", [emit.address_of(to.program.message(text))])
        return
    for value in op.operands:
        _print_number(emit, to.value(emit, value), value.type)
    if (mark := get(op, "punctuation").data) in _PUNCTUATION:
        emit.call(_PUNCTUATION[mark], [])


def _print_number(emit: LlvmEmitter, value: SSAValue, type: Attribute) -> None:
    if type in (F32, F64, INDEX):
        emit.call({F32: "printF32", F64: "printF64", INDEX: "printU64"}[type], [value])
        return
    if not isinstance(type, IntegerType):
        raise IRError(f"cannot print {type} here; run decompose-ops first")
    if type.bitwidth > I64.bitwidth:
        raise UnsupportedError(f"cannot print {type}, which has more than 64 bits")
    is_unsigned = type == I1 or type.signedness.data == Signedness.UNSIGNED
    if type.bitwidth < I64.bitwidth:
        value = emit.pure("llvm.zext" if is_unsigned else "llvm.sext", [value], I64)
    emit.call("printU64" if is_unsigned else "printI64", [value])
