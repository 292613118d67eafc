"""Converts kernels to NVVM IR: LLVM IR with NVIDIA's intrinsics, in which an index has 32 bits."""

import math
from collections.abc import Iterable, Sequence
from itertools import count

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntAttr, IntegerType, f16
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from glow.analysis.kernels import module_of
from glow.backends.gpu import nvvm_matrices
from glow.backends.gpu.shared_accesses import Divisors, Run, array_and_index, base_and_constant, runs_in
from glow.backends.llvm.functions import FunctionPrinter
from glow.backends.llvm.values import type_text
from glow.dialects.attributes import get, int_array, integer
from glow.dialects.emitter import Values
from glow.dialects.extensions import nvgpu
from glow.dialects.extensions.gpu import FuncOp, axis_of
from glow.dialects.extensions.llvm import DYNAMIC_GEP_INDEX
from glow.dialects.gpu_schedule import gpu_of
from glow.dialects.locations import located
from glow.dialects.shapes import constant_int
from glow.dialects.types import (
    F32,
    I1,
    I32,
    INDEX,
    element_bytes,
    element_type,
    is_memref,
    rank,
    static_sizes,
    vector_type,
)
from glow.lowering.to_gpu.requirements import SCALAR_OPS, shared_offsets
from glow.lowering.to_llvm.buffer import Buffer
from glow.lowering.to_llvm.flatten import flatten
from glow.lowering.to_llvm.instructions import LlvmEmitter, llvm_type
from glow.lowering.to_llvm.narrow_floats import convert_arithmetic
from glow.support.errors import UnsupportedError
from glow.targets.gpu import BINDING_ALIGNMENT, VECTOR_BYTES, WARP, WORD_BYTES

NVPTX_TRIPLE = "nvptx64-nvidia-cuda"
GLOBAL_POINTER, SHARED_POINTER = "ptr addrspace(1)", "ptr addrspace(3)"
SHARED_MEMORY = "@_shared"
"""All of a block's. No kernel can have this name."""
BODY_ATTRIBUTES = "attributes #0 = { alwaysinline convergent nounwind }\n"

_REGISTERS = {"gpu.thread_id": "tid", "gpu.block_id": "ctaid"}
_COLLECTIVES = ("llvm.nvvm.mma.", "llvm.nvvm.ldmatrix.")
_EARLY_START = tuple(f"  call void @llvm.nvvm.griddepcontrol.{step}()" for step in ("wait", "launch.dependents"))
"""Waits until the launch before has ended and its writes can be seen, and lets the next one get ready."""
_GLOBAL, _SHARED = llvm.LLVMPointerType(IntAttr(1)), llvm.LLVMPointerType(IntAttr(3))
_POINTERS: dict[Attribute, str] = {_GLOBAL: GLOBAL_POINTER, _SHARED: SHARED_POINTER}


def nvvm_ir(kernels: Sequence[FuncOp]) -> str:
    """Shared memory gets its size at the launch, since code can declare no more than 48 KiB."""
    shared = f"{SHARED_MEMORY} = external addrspace(3) global [0 x i8], align {VECTOR_BYTES}"
    functions = (text for kernel in kernels for text in (body_ir(kernel), _entry_ir(kernel)))
    return "\n".join([shared, *functions, BODY_ATTRIBUTES])


def body_ir(kernel: FuncOp, notes_accesses: bool = False) -> str:
    """A function of the kernel's arguments and of its shared buffers. The emulator runs the same one.

    With `notes_accesses`, it tells the emulator of each access to shared memory in a loop.
    """
    types = [_GLOBAL if is_memref(x.type) else _type(x.type) for x in kernel.arguments]
    emit = LlvmEmitter(Block(arg_types=[*types, *[_SHARED] * len(kernel.shared)] or [_GLOBAL]))
    converter = _Converter(kernel, notes_accesses)
    converter.values.update((old, [new]) for old, new in zip(kernel.body.block.args, emit.block.args))
    converter.convert(emit, kernel.body.block)
    emit.op("llvm.return")
    type = llvm.LLVMFunctionType(emit.block.arg_types, llvm.LLVMVoidType())
    function = llvm.FuncOp(_body_name(kernel), type, linkage=llvm.LinkageAttr("internal"), body=Region(emit.block))
    flatten(function)
    head, _, rest = _Printer(function).definition().partition("\n")
    head = head.replace("define", "define internal", 1).replace(GLOBAL_POINTER, f"{GLOBAL_POINTER} noalias")
    return f"{head}\n{rest}"


def _body_name(kernel: FuncOp) -> str:
    return f"{kernel.sym_name.data}.body"


def parameter_types(kernel: FuncOp) -> list[str]:
    return [GLOBAL_POINTER if is_memref(x.type) else type_text(_type(x.type)) for x in kernel.arguments]


def body_call(kernel: FuncOp) -> str:
    """With the arguments `%a0`, `%a1` and so on."""
    pointers = [f"{type} %a{number}" for number, type in enumerate(parameter_types(kernel))]
    for offset in shared_offsets(gpu_of(module_of(kernel)), kernel)[:-1]:
        pointers.append(f"{SHARED_POINTER} getelementptr (i8, {SHARED_POINTER} {SHARED_MEMORY}, i32 {offset})")
    return f"  call void @{_body_name(kernel)}({', '.join(pointers) or f'{GLOBAL_POINTER} null'})"


def _entry_ir(kernel: FuncOp) -> str:
    """What the driver launches.

    No buffer that it writes overlaps another of its arguments, but only the body is told so. Here that would make the
    loads of the others `ld.global.nc`, which may move before the wait for the launch that still writes them.
    """
    promises = {GLOBAL_POINTER: f" align {BINDING_ALIGNMENT}"}
    parameters = ", ".join(f"{x}{promises.get(x, '')} %a{number}" for number, x in enumerate(parameter_types(kernel)))
    # Unless one block for each multiprocessor is said to be enough, ptxas spills registers to fit more.
    bounds = f'"nvvm.maxntid"="{kernel.threads}" "nvvm.minctasm"="1"'
    head = f"define ptx_kernel void @{kernel.sym_name.data}({parameters}) convergent {bounds} {{"
    start = _EARLY_START if gpu_of(module_of(kernel)).early_launches else ()
    return "\n".join([head, *start, body_call(kernel), "  ret void", "}\n"])


def _type(type: Attribute) -> Attribute:
    return I32 if type == INDEX else llvm_type(type)


class _Printer(FunctionPrinter):
    def typed(self, values: Iterable[SSAValue]) -> str:
        plain = super().typed
        return ", ".join(f"{_POINTERS[x.type]} {self.name(x)}" if x.type in _POINTERS else plain([x]) for x in values)

    def _instruction(self, op: Operation) -> str:
        """What a whole warp must do together may not move into a branch, and LLVM does not know that of these."""
        is_collective = op.name == "llvm.call_intrinsic" and get(op, "intrin").startswith(_COLLECTIVES)
        return super()._instruction(op) + (" convergent" if is_collective else "")


class _Converter:
    def __init__(self, kernel: FuncOp, notes_accesses: bool) -> None:
        self.values: dict[SSAValue, Values] = {}
        """A vector, which is only ever a fragment of a matrix, is a list of words."""
        self.shared, self.divisors = set(kernel.shared), Divisors()
        self.runs: dict[Operation, Run] = {}
        self.stored: set[Operation] = set()
        self.sites = count() if notes_accesses else None

    def flat(self, values: Values) -> list[SSAValue]:
        return [new for old in values for new in self.values[old]]

    def convert(self, emit: LlvmEmitter, block: Block) -> Values:
        """Gives what the block yields."""
        self.runs |= runs_in(block, self.shared, self.divisors) if self.shared else {}
        *ops, terminator = block.ops
        for op in ops:
            results = self._convert(emit, op, self.flat(op.operands))
            self.values.update(zip(op.results, [results] if len(op.results) == 1 else zip(results)))
        return self.flat(terminator.operands)

    def _convert(self, emit: LlvmEmitter, op: Operation, operands: Values) -> Values:
        match op.name:
            case name if name in SCALAR_OPS and element_type(op.results[0].type) == op.results[0].type:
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
                return self.values.get(op.results[0]) or self._load(emit, op)
            case "memref.store" if rank(op.operands[1].type) == 1:
                self._store(emit, op)
                return ()
            case "scf.for" | "scf.if" | "scf.while":
                blocks = [self._region(emit, region) for region in op.regions]
                return emit.op(op.name, operands, list(map(_type, op.result_types)), *blocks).results
            case "vector.from_elements":
                return nvvm_matrices.packed(emit, operands, op.results[0].type)
            case "vector.to_elements" if element_bytes(op.operands[0].type) >= WORD_BYTES:
                return operands
            case "vector.extract_strided_slice" if _takes_words(op):
                (first,), (length,) = get(op, "offsets"), get(op, "sizes")
                return operands[first : first + length]
            case nvgpu.MMA:
                return nvvm_matrices.multiply(emit, op, [self.values[operand] for operand in op.operands])
            case nvgpu.LOAD_MATRICES if op.operands[0] in self.shared and len(op.operands) == 2:
                array, index = op.operands
                return nvvm_matrices.load_matrices(emit, op, self._pointer(emit, op, array, index, VECTOR_BYTES))
            case nvgpu.COPY if self._is_plain_copy(op):
                return self._copy(emit, op)
            case nvgpu.COMMIT:
                return emit.effect(op.name, ())
            case nvgpu.WAIT:
                return emit.effect(op.name, [emit.constant(get(op, "n"), I32)])
        raise UnsupportedError(located(op, "cannot be part of a CUDA kernel"))

    def _region(self, emit: LlvmEmitter, region: Region) -> Block:
        inner = emit.nested([_type(type) for block in region.blocks for type in block.arg_types])
        if region.blocks:
            self.values.update(zip(region.block.args, zip(inner.block.args)))
        is_test = bool(region.blocks) and getattr(region.block.last_op, "name", "") == "scf.condition"
        inner.op(
            "scf.condition" if is_test else "scf.yield", self.convert(inner, region.block) if region.blocks else ()
        )
        return inner.block

    def _load(self, emit: LlvmEmitter, op: Operation) -> Values:
        """The first load of a run does them all."""
        run = self.runs.get(op, [op])
        buffer, pointer, alignment = self._start_of(emit, run)
        type = buffer.stored if len(run) == 1 else vector_type(len(run), buffer.stored)
        loaded = emit.value("llvm.load", [pointer], type, alignment=alignment)
        for lane, load in enumerate(run):
            self.values[load.results[0]] = [buffer.from_memory(emit, emit.lane(loaded, lane) if run[1:] else loaded)]
        return self.values[op.results[0]]

    def _store(self, emit: LlvmEmitter, op: Operation) -> None:
        """The last store of a run does them all."""
        run = self.runs.get(op, [op])
        self.stored.add(op)
        if self.stored.issuperset(run):
            buffer, pointer, alignment = self._start_of(emit, run)
            elements = [buffer.to_memory(emit, self.values[store.operands[0]][0]) for store in run]
            emit.op("llvm.store", [emit.from_lanes(elements) if run[1:] else elements[0], pointer], alignment=alignment)

    def _start_of(self, emit: LlvmEmitter, run: Run) -> tuple[Buffer, SSAValue, Attribute]:
        array, index = array_and_index(run[0])
        pointer = self._pointer(emit, run[0], array, index, len(run) * element_bytes(array.type))
        alignment = math.gcd(self.divisors[index] * element_bytes(array.type), VECTOR_BYTES)
        return Buffer.row_major(pointer, array.type, ()), pointer, integer(alignment)

    def _pointer(self, emit: LlvmEmitter, op: Operation, array: SSAValue, index: SSAValue, size: int) -> SSAValue:
        """For an access of so many bytes, in a form from which LLVM sees which accesses are neighbours."""
        (base, constant), (pointer,) = base_and_constant(index), self.values[array]
        element = Buffer.row_major(pointer, array.type, ()).stored
        options = {"elem_type": element, "rawConstantIndices": int_array([DYNAMIC_GEP_INDEX], I32)}
        for term in (*self.values[base], *([emit.constant(constant, I32)] if constant else [])):
            pointer = emit.pure("llvm.getelementptr", [pointer, term], pointer.type, **options)
        if self.sites is not None and array in self.shared and _is_in_loop(op):
            emit.effect("nvvm.note_access", [emit.constant(next(self.sites), I32), pointer, emit.constant(size, I32)])
        return pointer

    def _is_plain_copy(self, op: Operation) -> bool:
        """From a flat argument to a flat shared buffer, and of a size that the instruction has."""
        if get(op, "operandSegmentSizes")[:4] != [1, 1, 1, 1]:
            return False
        target, _, source, *_ = op.operands
        size = get(op, "dstElements") * element_bytes(target.type)
        return target in self.shared and source not in self.shared and size in nvgpu.COPY_BYTES

    def _copy(self, emit: LlvmEmitter, op: Operation) -> Values:
        target, target_index, source, source_index, *present = op.operands
        width = element_bytes(target.type)
        size = get(op, "dstElements") * width
        operands = [self._pointer(emit, op, *x, size) for x in ((target, target_index), (source, source_index))]
        operands += [emit.pure("arith.muli", [x, emit.constant(width, I32)]) for x in self.flat(present)]
        cache = "cg" if "bypassL1" in op.properties and size == VECTOR_BYTES else "ca"
        return emit.effect(f"nvvm.cp.async.{cache}.shared.global.{size}{'.s' if present else ''}", operands)


def _takes_words(slicing: Operation) -> bool:
    """Whether it cuts only the first axis of a fragment, each step of which is a word."""
    type = slicing.operands[0].type
    return len(get(slicing, "sizes")) == 1 and math.prod(static_sizes(type)[1:]) * element_bytes(type) == WORD_BYTES


def _is_in_loop(op: Operation) -> bool:
    parent = op.parent_op()
    return parent is not None and (parent.name == "scf.for" or _is_in_loop(parent))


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
