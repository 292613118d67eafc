"""Converts kernels to NVVM IR: LLVM IR with NVIDIA's intrinsics, in which an index has 32 bits."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntAttr, IntegerType, f16
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from glow.backends.llvm.functions import FunctionPrinter
from glow.dialects.attributes import get, int_array, integer
from glow.dialects.emitter import Values
from glow.dialects.extensions.gpu import FuncOp, axis_of
from glow.dialects.extensions.llvm import DYNAMIC_GEP_INDEX
from glow.dialects.locations import located
from glow.dialects.shapes import constant_int, producer
from glow.dialects.types import F32, I1, I32, INDEX, byte_size, element_bytes, element_type, rank, vector_type
from glow.lowering.to_gpu.requirements import SCALAR_OPS
from glow.lowering.to_llvm.buffer import Buffer
from glow.lowering.to_llvm.flatten import flatten
from glow.lowering.to_llvm.instructions import POINTER, LlvmEmitter, llvm_type
from glow.lowering.to_llvm.narrow_floats import convert_arithmetic
from glow.support.errors import UnsupportedError
from glow.targets.gpu import BINDING_ALIGNMENT, WARP

NVPTX_TRIPLE = "nvptx64-nvidia-cuda"
SHARED_ALIGNMENT = 16
"""That of the widest load."""
SHARED_POINTER = "ptr addrspace(3)"
BODY_ATTRIBUTES = "attributes #0 = { alwaysinline convergent nounwind }\n"

_REGISTERS = {"gpu.thread_id": "tid", "gpu.block_id": "ctaid"}
_SHARED_POINTER = llvm.LLVMPointerType(IntAttr(3))
_HALVES = vector_type(2, f16)


def nvvm_ir(kernels: Sequence[FuncOp]) -> str:
    return "\n".join([*(text for kernel in kernels for text in (body_ir(kernel), _entry_ir(kernel))), BODY_ATTRIBUTES])


def body_name(kernel: FuncOp) -> str:
    return f"{kernel.sym_name.data}.body"


def body_ir(kernel: FuncOp) -> str:
    """A function of pointers to the kernel's arguments and to its shared buffers. The emulator runs the same one."""
    pointers = [POINTER] * len(kernel.arguments) + [_SHARED_POINTER] * len(kernel.shared)
    emit = LlvmEmitter(Block(arg_types=pointers or [POINTER]))
    converter = _Converter()
    converter.values.update((old, [new]) for old, new in zip(kernel.body.block.args, emit.block.args))
    converter.convert(emit, kernel.body.block)
    emit.op("llvm.return")
    type = llvm.LLVMFunctionType(emit.block.arg_types, llvm.LLVMVoidType())
    function = llvm.FuncOp(body_name(kernel), type, linkage=llvm.LinkageAttr("internal"), body=Region(emit.block))
    flatten(function)
    return _Printer(function).definition().replace("define", "define internal", 1)


def _entry_ir(kernel: FuncOp) -> str:
    """What the driver launches. No buffer that a kernel writes overlaps another of its arguments."""
    name, count = kernel.sym_name.data, len(kernel.arguments)
    parameters = ", ".join(f"ptr noalias align {BINDING_ALIGNMENT} %a{number}" for number in range(count))
    pointers, lines = [f"ptr %a{number}" for number in range(count)], []
    for number, buffer in enumerate(kernel.shared):
        symbol, type = f"@{name}.shared{number}", f"[{byte_size(buffer.type)} x i8]"
        lines.append(f"{symbol} = internal addrspace(3) global {type} undef, align {SHARED_ALIGNMENT}")
        pointers.append(f"{SHARED_POINTER} {symbol}")
    # Unless one block for each multiprocessor is said to be enough, ptxas spills registers to fit more.
    bounds = f'"nvvm.maxntid"="{kernel.threads}" "nvvm.minctasm"="1"'
    lines.append(f"define ptx_kernel void @{name}({parameters}) convergent {bounds} {{")
    return "\n".join(
        [*lines, f"  call void @{body_name(kernel)}({', '.join(pointers) or 'ptr null'})", "  ret void", "}\n"]
    )


def _type(type: Attribute) -> Attribute:
    return I32 if type == INDEX else llvm_type(type)


class _Printer(FunctionPrinter):
    def typed(self, values: Iterable[SSAValue]) -> str:
        plain = super().typed
        return ", ".join(
            f"{SHARED_POINTER} {self.name(x)}" if x.type == _SHARED_POINTER else plain([x]) for x in values
        )


class _Converter:
    def __init__(self) -> None:
        self.values: dict[SSAValue, Values] = {}
        """A vector, which is only ever a fragment of a matrix, stays a list of its elements."""
        self.divisors: dict[SSAValue, int] = {}
        """For an index, a power of two that divides it."""

    def flat(self, values: Values) -> list[SSAValue]:
        return [new for old in values for new in self.values[old]]

    def convert(self, emit: LlvmEmitter, block: Block) -> Values:
        """Gives what the block yields."""
        *ops, terminator = block.ops
        for op in ops:
            results = self._convert(emit, op, self.flat(op.operands))
            self.values.update(zip(op.results, [results] if len(op.results) == 1 else zip(results)))
        return self.flat(terminator.operands)

    def _convert(self, emit: LlvmEmitter, op: Operation, operands: Values) -> Values:
        match op.name:
            case name if name in SCALAR_OPS and element_type(op.results[0].type) == op.results[0].type:
                if op.results[0].type == INDEX:
                    self._note_divisor(op)
                return [_arithmetic(emit, op, operands)]
            case "gpu.thread_id" | "gpu.block_id":
                return [emit.intrinsic(f"nvvm.read.ptx.sreg.{_REGISTERS[op.name]}.{axis_of(op)}", (), I32)]
            case "gpu.barrier":
                return emit.effect("nvvm.barrier.cta.sync.aligned.all", [emit.constant(0, I32)])
            case "gpu.shuffle" if op.results[0].type in (F32, I32) and constant_int(op.operands[2]) == WARP:
                arguments = [emit.constant(-1, I32), *operands[:2], emit.constant(WARP - 1, I32)]
                shuffled = emit.effect(f"nvvm.shfl.sync.bfly.{operands[0].type}", arguments, [operands[0].type])
                return [*shuffled, emit.constant(1, I1)]
            case "memref.load" if rank(op.operands[0].type) == 1:
                at, alignment = self._element(emit, *op.operands)
                return [at.from_memory(emit, emit.value("llvm.load", [at.base], at.stored, alignment=alignment))]
            case "memref.store" if rank(op.operands[1].type) == 1:
                at, alignment = self._element(emit, *op.operands[1:])
                emit.op("llvm.store", [at.to_memory(emit, operands[0]), at.base], alignment=alignment)
                return ()
            case "scf.for" | "scf.if":
                if op.name == "scf.for":
                    start, _, step = (self.divisors.get(bound, 1) for bound in op.operands[:3])
                    self.divisors[op.regions[0].block.args[0]] = math.gcd(start, step)
                blocks = [self._region(emit, region) for region in op.regions]
                return emit.op(op.name, operands, list(map(_type, op.result_types)), *blocks).results
            case "vector.from_elements" | "vector.to_elements":
                return operands
            case "nvgpu.mma.sync":
                return _mma(emit, op, operands)
        raise UnsupportedError(located(op, "cannot be part of a CUDA kernel"))

    def _region(self, emit: LlvmEmitter, region: Region) -> Block:
        inner = emit.nested([_type(type) for block in region.blocks for type in block.arg_types])
        if region.blocks:
            self.values.update(zip(region.block.args, zip(inner.block.args)))
        inner.op("scf.yield", self.convert(inner, region.block) if region.blocks else ())
        return inner.block

    def _element(self, emit: LlvmEmitter, array: SSAValue, index: SSAValue) -> tuple[Buffer, Attribute]:
        """Its address and its alignment, in a form from which LLVM can make one vector of neighbouring accesses."""
        total, (pointer,) = producer(index, "arith.addi"), self.values[array]
        terms = total.operands if total and constant_int(total.operands[1]) is not None else [index]
        buffer = Buffer.row_major(pointer, array.type, ())
        options = {"elem_type": buffer.stored, "rawConstantIndices": int_array([DYNAMIC_GEP_INDEX], I32)}
        for term in self.flat(terms):
            pointer = emit.pure("llvm.getelementptr", [pointer, term], pointer.type, **options)
        alignment = math.gcd(self.divisors.get(index, 1) * element_bytes(array.type), SHARED_ALIGNMENT)
        return replace(buffer, base=pointer), integer(alignment)

    def _note_divisor(self, op: Operation) -> None:
        known = [self.divisors.get(operand, 1) for operand in op.operands]
        if op.name == "arith.constant":
            self.divisors[op.results[0]] = math.gcd(constant_int(op.results[0]) or 0, SHARED_ALIGNMENT)
        elif op.name == "arith.muli":
            self.divisors[op.results[0]] = math.gcd(math.prod(known), SHARED_ALIGNMENT)
        elif op.name in ("arith.addi", "arith.subi", "arith.minsi", "arith.remui"):
            self.divisors[op.results[0]] = math.gcd(*known)


def _arithmetic(emit: LlvmEmitter, op: Operation, operands: Values) -> SSAValue:
    type = op.results[0].type
    if type == INDEX:
        constant = constant_int(op.results[0])
        return emit.pure(op.name, operands, I32, **op.properties) if constant is None else emit.constant(constant, I32)
    if f16 not in (type, *op.operand_types) or op.name in ("arith.bitcast", "arith.constant", "arith.select"):
        return convert_arithmetic(emit, op, operands)
    # As on the CPU, an f16 is held as its bits. The GPU has instructions to convert it.
    wide = [
        emit.pure("llvm.fpext", [emit.pure("llvm.bitcast", [new], f16)], F32) if old.type == f16 else new
        for old, new in zip(op.operands, operands)
    ]
    working = F32 if type == f16 else type
    is_cast = op.name == "arith.truncf" or (op.name == "arith.extf" and type == F32)
    value = wide[0] if is_cast else emit.pure(op.name, wide, working, **op.properties)
    return (
        emit.pure("llvm.bitcast", [emit.pure("llvm.fptrunc", [value], f16)], IntegerType(16)) if type == f16 else value
    )


def _mma(emit: LlvmEmitter, op: Operation, operands: Values) -> Values:
    elements, sums = operands[:-4], operands[-4:]
    shape, element = get(op, "mmaShape"), element_type(op.operands[0].type)
    if (shape, element, len(elements)) == ([16, 8, 16], f16, 12):
        pairs = (emit.from_lanes(pair) for pair in zip(elements[::2], elements[1::2]))
        name, words = "m16n8k16.row.col.f32.f32", [emit.pure("llvm.bitcast", [pair], _HALVES) for pair in pairs]
    elif (shape, element, len(elements)) == ([16, 8, 8], F32, 6):
        name, words = "m16n8k8.row.col.tf32", [emit.intrinsic("nvvm.f2tf32.rna", [x], I32) for x in elements]
    else:
        raise UnsupportedError(located(op, "must be 16 x 8 x 16 on f16, or 16 x 8 x 8 on f32"))
    (record,) = emit.effect(f"nvvm.mma.{name}", [*words, *sums], [llvm.LLVMStructType.from_type_list([F32] * 4)])
    return [emit.pure("llvm.extractvalue", [record], F32, position=int_array([number])) for number in range(4)]
