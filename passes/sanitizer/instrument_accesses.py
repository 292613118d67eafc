import math
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.passes import ModulePass

from glow.dialects.attributes import get
from glow.dialects.rewriting import SymbolNames, replace
from glow.dialects.types import I8, I64, element_bytes, is_float, is_integer, is_vector, like
from glow.lowering.to_llvm.converter import string_global
from glow.lowering.to_llvm.instructions import POINTER, LlvmEmitter, lane_count
from glow.lowering.to_llvm.module import declarations
from glow.passes.sanitizer.hooks import CHECKED, PREFIX, WIDEST_ELEMENT, Kind, site_of

_MASKED = {
    "llvm.masked.load": Kind.READ,
    "llvm.masked.gather": Kind.READ,
    "llvm.masked.expandload": Kind.READ | Kind.PACKED,
    "llvm.masked.store": Kind.WRITE,
    "llvm.masked.scatter": Kind.WRITE,
    "llvm.masked.compressstore": Kind.WRITE | Kind.PACKED,
}


@dataclass(frozen=True)
class InstrumentAccesses(ModulePass):
    """Tells the sanitizer of each load and store of numbers in the llvm dialect, with the op that it came from.

    A masked access passes its mask. A prefetch is left alone, and so is a load or a store of a pointer. Buffers move
    from the stack to the sanitizer's heap, and the calls that the other instrumenting passes made get their sites.

        %0 = llvm.load %p : !llvm.ptr -> vector<8xf32>
    becomes
        llvm.call @glow_sanitizer_access(%site, %p, 8, 2, 0)
        %0 = llvm.load %p : !llvm.ptr -> vector<8xf32>
    """

    name = "instrument-accesses"

    def apply(self, ctx: Context, module: ModuleOp) -> None:
        sites = _Sites(module)
        for function in [op for op in module.ops if isinstance(op, llvm.FuncOp) and op.body.blocks]:
            _Function(function, sites).instrument()
        module.body.block.add_ops(list(declarations(module)))


class _Sites:
    """A global for each distinct text."""

    def __init__(self, module: ModuleOp) -> None:
        self._module, self._names, self._known = module, SymbolNames(module), dict[str, str]()

    def global_for(self, text: str) -> str:
        if text not in self._known:
            self._known[text] = self._names.new("site")
            self._module.body.block.add_op(string_global(self._known[text], text))
        return self._known[text]


class _Function:
    def __init__(self, function: llvm.FuncOp, sites: _Sites) -> None:
        self.function, self.sites = function, sites
        self.ops = [op for block in function.body.blocks for op in block.ops]
        # Constants go here, once each. It inserts before an op of its own, since the first op may be replaced.
        self.entry = LlvmEmitter.at(LlvmEmitter.at(self.ops[0]).op("llvm.mlir.zero", (), [POINTER]))
        self.slots: dict[Attribute, SSAValue] = {}

    def instrument(self) -> None:
        buffers: list[SSAValue] = []
        for op in self.ops:
            if op.location == CHECKED and op.name in ("llvm.load", "llvm.call_intrinsic"):
                continue
            if op.name == "llvm.load":
                self._access(op, op.operands[0], op.results[0].type, Kind.READ)
            elif op.name == "llvm.store":
                self._access(op, op.operands[1], op.operands[0].type, Kind.WRITE)
            elif op.name == "llvm.call_intrinsic" and get(op, "intrin") in _MASKED:
                self._masked_access(op, _MASKED[get(op, "intrin")])
            elif op.name == "llvm.call" and (get(op, "callee") or "").startswith(PREFIX):
                op.operands[0] = self._site(op)
            elif op.name == "llvm.alloca" and op.properties["elem_type"] == I8 and op.parent is self.entry.block:
                buffers += LlvmEmitter.at(op).call(PREFIX + "push", [self._site(op), op.operands[0]], [POINTER])
                replace(op, buffers[-1:])
            elif op.name == "llvm.return":
                for buffer in buffers:
                    LlvmEmitter.at(op).call(PREFIX + "pop", [self._site(op), buffer])

    def _site(self, op: Operation) -> SSAValue:
        return self.entry.address_of(self.sites.global_for(site_of(op, self.function)))

    def _access(self, op: Operation, pointer: SSAValue, type: Attribute, kind: Kind) -> None:
        if is_float(type) or is_integer(type):
            unit = math.gcd(element_bytes(type), WIDEST_ELEMENT)
            count = lane_count(type) * element_bytes(type) // unit
            numbers = self.entry.indices([count, unit.bit_length() - 1, int(kind)])
            LlvmEmitter.at(op).call(PREFIX + "access", [self._site(op), pointer, *numbers])

    def _masked_access(self, op: Operation, kind: Kind) -> None:
        emit, type = LlvmEmitter.at(op), (op.results or op.operands)[0].type
        pointer, mask = op.operands[1:3] if kind & Kind.WRITE else op.operands[:2]
        flags = self._spilled(emit, emit.pure("llvm.zext", [mask], like(mask.type, I8)))
        if is_vector(pointer.type):
            addresses = self._spilled(emit, emit.pure("llvm.ptrtoint", [pointer], like(mask.type, I64)))
            hook, pointer = "scattered_lanes", addresses
        else:
            hook = "lanes"
        numbers = self.entry.indices([lane_count(type), element_bytes(type).bit_length() - 1, int(kind)])
        emit.call(PREFIX + hook, [self._site(op), pointer, flags, *numbers])

    def _spilled(self, emit: LlvmEmitter, vector: SSAValue) -> SSAValue:
        """The address of a copy."""
        if vector.type not in self.slots:
            self.slots[vector.type] = self.entry.value(
                "llvm.alloca", [self.entry.index(1)], POINTER, elem_type=vector.type
            )
        emit.store(vector, self.slots[vector.type])
        return self.slots[vector.type]
