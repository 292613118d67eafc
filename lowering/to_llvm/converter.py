"""Converts the ops of one function, keeping track of what each value became."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntAttr, StringAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from glow.dialects.affine import apply_map
from glow.dialects.attributes import integer
from glow.dialects.emitter import Values
from glow.dialects.index import Dim, Expr, atom_count, is_nonnegative, minimum, symbol
from glow.dialects.locations import describe, located
from glow.dialects.rewriting import SymbolNames
from glow.dialects.shapes import INDEX_ARITHMETIC, constant_int
from glow.dialects.types import I8, I32, I64, INDEX, is_memref, is_tensor, is_unranked_memref
from glow.lowering.to_llvm.buffer import Buffer, Unranked
from glow.lowering.to_llvm.instructions import POINTER, LlvmEmitter, llvm_type
from glow.lowering.to_llvm.multiply_add import fused_product, is_fused, multiply_add
from glow.lowering.to_llvm.narrow_floats import convert_arithmetic
from glow.support.errors import GlowError, IRError, UnsupportedError
from glow.targets.abi import CHECKPOINT_SYMBOL, ContextField
from glow.targets.machine import Machine

Lowered = SSAValue | Dim | Buffer | Unranked
"""A value of index type stays a `Dim`, so that subscripts and strides combine before any instruction is emitted."""

Handler = Callable[["Converter", LlvmEmitter, Operation], Sequence[Lowered] | None]
HANDLERS: dict[str, Handler] = {}
UNRANKED_HANDLERS: dict[str, Handler] = {}
"""These come first for an op that takes or gives an unranked memref."""

MAX_ATOMS = 48
"""A larger expression becomes a value, since a chain of them can double in size at each step."""

MEMORIES = ("constants", "state", "scratch")
"""Every function takes the context and a pointer to each of these, before its own arguments."""


def converts(*names: str, table: dict[str, Handler] = HANDLERS) -> Callable[[Handler], Handler]:
    """Registers a function that emits what an op becomes, and gives its results."""

    def register(handler: Handler) -> Handler:
        table.update(dict.fromkeys(names, handler))
        return handler

    return register


@dataclass(frozen=True)
class Place:
    """Where a `memref.global` lies."""

    memory: str
    offset: int
    type: Attribute


@dataclass
class Program:
    """What the functions of a module share."""

    machine: Machine
    names: SymbolNames
    globals: dict[str, Place]
    symbols: dict[str, str]
    """For each function that takes the hidden arguments, its name in LLVM."""
    declared: dict[str, FuncOp]
    """The functions without a body."""
    may_fail: set[str]
    with_atomics: set[str]
    checkpoints: dict[Operation, int]
    """The period of each loop or branch that has one."""
    apart: set[str]
    """The kernels that are only declared. Their scratch memory starts where the module's own ends."""
    scratch_bytes: int = 0
    ops: list[Operation] = field(default_factory=list)
    """The new module's contents."""
    _messages: dict[str, str] = field(default_factory=dict)

    def add_function(self, name: str, inputs: Sequence[Attribute], result: Attribute | None, body: Region) -> Operation:
        type = llvm.LLVMFunctionType(inputs, result or llvm.LLVMVoidType())
        self.ops.append(llvm.FuncOp(name, type, linkage=llvm.LinkageAttr("external"), body=body))
        return self.ops[-1]

    def message(self, text: str) -> str:
        """The name of a global that holds `text` as a C string."""
        if text not in self._messages:
            self._messages[text] = self.names.new("message")
            self.ops.append(string_global(self._messages[text], text))
        return self._messages[text]


def string_global(name: str, text: str) -> Operation:
    text = text.replace("\0", "\\0")
    properties = {
        "global_type": llvm.LLVMArrayType(IntAttr(len(text.encode()) + 1), I8),
        "sym_name": StringAttr(name),
        "linkage": llvm.LinkageAttr("private"),
        "constant": UnitAttr(),
        "value": StringAttr(text + "\0"),
        "addr_space": integer(0, I32),
    }
    return llvm.GlobalOp.create(properties=properties, regions=[Region()])


def flat_types(types: Iterable[Attribute]) -> list[Attribute]:
    """The types that carry values across a call or a branch."""
    return [flat for type in types for flat in _flat_types(type)]


def _flat_types(type: Attribute) -> Sequence[Attribute]:
    if is_unranked_memref(type):
        return Unranked.TYPES
    return Buffer.types(type) if is_memref(type) else [llvm_type(type)]


def _unpacked(values: Iterator[SSAValue], type: Attribute) -> Lowered:
    if is_unranked_memref(type):
        return Unranked(*(next(values) for _ in Unranked.TYPES))
    return Buffer.unpack(values, type) if is_memref(type) else next(values)


def result_type(types: Iterable[Attribute]) -> Attribute | None:
    """LLVM returns several values as a struct."""
    flat = flat_types(types)
    return llvm.LLVMStructType.from_type_list(flat) if len(flat) > 1 else flat[0] if flat else None


@dataclass
class Converter:
    program: Program
    name: str
    entry: LlvmEmitter
    """Emits into the function's first block."""
    context: SSAValue
    memories: Values
    values: dict[SSAValue, Lowered] = field(default_factory=dict)
    blocks: dict[Block, Block] = field(default_factory=dict)
    is_task: bool = False

    def dim(self, value: SSAValue) -> Dim:
        found = self.values[value]
        assert not isinstance(found, Buffer | Unranked)
        if not isinstance(found, SSAValue):
            return found
        return symbol(found) if (constant := constant_int(found)) is None else constant

    def dims(self, values: Iterable[SSAValue]) -> list[Dim]:
        return list(map(self.dim, values))

    def buffer(self, value: SSAValue) -> Buffer:
        found = self.values[value]
        if isinstance(found, Unranked):
            raise UnsupportedError("is not supported on an unranked memref; cast that to a ranked one")
        assert isinstance(found, Buffer)
        return found

    def value(self, emit: LlvmEmitter, value: SSAValue) -> SSAValue:
        (flat,) = self.pack(emit, [value])
        return flat

    def pack(self, emit: LlvmEmitter, values: Iterable[SSAValue]) -> list[SSAValue]:
        flat: list[SSAValue] = []
        for value in values:
            found = self.values[value]
            if isinstance(found, Buffer):
                flat += found.pack(emit, value.type)
            elif isinstance(found, Unranked):
                flat += found.pack()
            else:
                flat.append(emit.index(found) if isinstance(found, int | Expr) else found)
        return flat

    @staticmethod
    def unpack(flat: Iterable[SSAValue], types: Iterable[Attribute]) -> list[Lowered]:
        values = iter(flat)
        return [_unpacked(values, type) for type in types]

    def bind(self, values: Values, flat: Iterable[SSAValue]) -> None:
        self.values.update(zip(values, self.unpack(flat, [value.type for value in values])))

    def convert_body(self, emit: LlvmEmitter, block: Block) -> list[SSAValue]:
        """Converts all but the terminator, and gives what that yields."""
        *ops, terminator = block.ops
        self.convert(emit, ops)
        return self.pack(emit, terminator.operands)

    def convert(self, emit: LlvmEmitter, ops: Iterable[Operation]) -> None:
        for op in ops:
            emit.location = op.location
            if is_fused(op):
                continue
            try:
                results = self._convert(emit, op)
            except GlowError as error:
                if op.regions and op.name in HANDLERS:
                    raise
                raise type(error)(located(op, str(error))) from None
            self.values.update(zip(op.results, results or ()))

    def _convert(self, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered] | None:
        if op.name.startswith(("onnx.", "linalg.")) or any(is_tensor(result.type) for result in op.results):
            raise IRError("is not ready for LLVM; run glow-to-vector first")
        if op.name in UNRANKED_HANDLERS and any(map(is_unranked_memref, (*op.operand_types, *op.result_types))):
            return UNRANKED_HANDLERS[op.name](self, emit, op)
        if op.name in HANDLERS:
            return HANDLERS[op.name](self, emit, op)
        if op.name.startswith(("arith.", "math.")) and len(op.results) == 1 and not is_memref(op.results[0].type):
            return [self._arithmetic(emit, op)]
        if op.name == "ub.poison" and not is_memref(op.results[0].type):
            return [emit.constant(0, llvm_type(op.results[0].type))]
        if op.name in ("affine.apply", "affine.min"):
            results = apply_map(op.properties["map"].data, self.dims(op.operands))  # type: ignore[attr-defined]
            return [functools.reduce(minimum, results)]
        if op.name.startswith("llvm.") and not op.regions:
            values = dict(zip(op.operands, self.pack(emit, op.operands)))
            return emit.insert(op.clone(values, self.blocks)).results
        raise UnsupportedError("cannot be lowered to LLVM")

    def _arithmetic(self, emit: LlvmEmitter, op: Operation) -> Lowered:
        result = op.results[0]
        if (product := fused_product(op)) is not None:
            other = next(operand for operand in op.operands if operand is not product.results[0])
            return multiply_add(emit, op, product, *self.pack(emit, [*product.operands, other]))
        if result.type == INDEX:
            symbolic = INDEX_ARITHMETIC[op.name](*self.dims(op.operands)) if op.name in INDEX_ARITHMETIC else None
            if symbolic is not None and atom_count(symbolic) > MAX_ATOMS:
                return symbol(emit.index(symbolic), is_nonnegative(symbolic))
            for known in (symbolic, constant_int(result)):
                if known is not None:
                    return known
        return convert_arithmetic(emit, op, self.pack(emit, op.operands))

    def context_field(self, emit: LlvmEmitter, position: ContextField) -> SSAValue:
        return emit.load(emit.field(self.context, position), POINTER)

    def require(self, emit: LlvmEmitter, condition: SSAValue, message: str) -> None:
        """Records the message and returns, unless the condition holds."""
        emit.check(condition, self.program.message(message))

    def checkpoint(self, emit: LlvmEmitter, op: Operation) -> None:
        """Gives the host its chance to stop the run, if this loop or branch is one that does."""

        def ask_host(inner: LlvmEmitter) -> None:
            inner.call(CHECKPOINT_SYMBOL, [self.context])
            inner.propagate_failure(self.context)

        period = self.program.checkpoints.get(op)
        if period == 1:
            ask_host(emit)
        elif period:
            counter = self.entry.value("llvm.alloca", [self.entry.index(1)], POINTER, elem_type=I64)
            self.entry.store(self.entry.index(0), counter)
            passes = emit.pure("arith.addi", [emit.load(counter, I64), emit.index(1)])
            emit.store(passes, counter)
            phase = emit.pure("arith.andi", [passes, emit.index(period - 1)])
            emit.branch(emit.compare("eq", phase, emit.index(0)), ask_host)

    def allocate(self, emit: LlvmEmitter, size: Dim) -> SSAValue:
        allocate = self.context_field(emit, ContextField.ALLOCATE)
        (pointer,) = emit.call(allocate, [self.context, emit.index(size)], [POINTER])
        where = describe(emit.location) if emit.location else ""
        self.require(emit, emit.is_null(pointer, False), f"{where}: out of memory" if where else "out of memory")
        return pointer
