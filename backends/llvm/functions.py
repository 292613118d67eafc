"""Prints one `llvm.func` as LLVM IR. Constants are written where they are used, and block arguments become phis."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from xdsl.dialects import llvm
from xdsl.ir import Block, Operation, OpResult, SSAValue

from glow.backends.llvm.values import constant_text, symbol_text, type_text
from glow.dialects.attributes import get
from glow.dialects.extensions.common import predicate_of
from glow.dialects.extensions.llvm import GEPOp
from glow.dialects.locations import located
from glow.dialects.shapes import segments
from glow.dialects.types import element_bytes, element_type
from glow.support.errors import IRError, UnsupportedError

_ARITHMETIC = {
    *("add", "sub", "mul", "sdiv", "udiv", "srem", "urem", "and", "or", "xor", "shl", "ashr", "lshr"),
    *("fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "icmp", "fcmp"),
}
_CASTS = {
    *("trunc", "zext", "sext", "fptrunc", "fpext", "fptosi", "fptoui", "sitofp", "uitofp"),
    *("bitcast", "inttoptr", "ptrtoint"),
}
_LITERALS = {"llvm.mlir.poison": "poison", "llvm.mlir.undef": "undef", "llvm.mlir.zero": "zeroinitializer"}


class FunctionPrinter:
    def __init__(self, function: llvm.FuncOp) -> None:
        self.function = function
        self.labels = {block: f"b{number}" for number, block in enumerate(function.body.blocks)}
        self.names: dict[SSAValue, str] = {}
        self.incoming: dict[Block, list[tuple[str, Sequence[SSAValue]]]] = defaultdict(list)

    def definition(self) -> str:
        entry, type = self.function.body.blocks[0], self.function.function_type
        parameters = self.typed(entry.args)
        bodies = {block: [line for op in block.ops for line in self._lines(op)] for block in self.labels}
        lines = [f"define {type_text(type.output)} {symbol_text(self.function.sym_name.data)}({parameters}) #0 {{"]
        for block, label in self.labels.items():
            lines.append(f"{label}:")
            for argument in block.args if block is not entry else ():
                sources = ", ".join(
                    f"[ {self.name(values[argument.index])}, %{source} ]" for source, values in self.incoming[block]
                )
                lines.append(f"  {self.name(argument)} = phi {type_text(argument.type)} {sources}")
            lines += bodies[block]
        return "\n".join([*lines, "}\n"])

    def name(self, value: SSAValue) -> str:
        if value not in self.names:
            self.names[value] = _literal(value) or f"%v{len(self.names)}"
        return self.names[value]

    def typed(self, values: Iterable[SSAValue]) -> str:
        return ", ".join(f"{type_text(value.type)} {self.name(value)}" for value in values)

    def _lines(self, op: Operation) -> list[str]:
        if not op.name.startswith("llvm."):
            raise IRError(located(op, "is not in the llvm dialect; run glow-to-llvm first"))
        if op.successors:
            return self._branch(op)
        if op.results and _literal(op.results[0]):
            return []
        return [
            f"  {self.name(op.results[0])} = {self._instruction(op)}" if op.results else f"  {self._instruction(op)}"
        ]

    def _branch(self, op: Operation) -> list[str]:
        assert op.parent is not None
        here, targets = self.labels[op.parent], [self.labels[block] for block in op.successors]
        groups = segments(op)[1:] if op.name == "llvm.cond_br" else [op.operands]
        if any(tuple(v.type for v in group) != tuple(block.arg_types) for block, group in zip(op.successors, groups)):
            raise IRError(located(op, "passes values that do not match its target's arguments"))
        sources, detour = [here] * len(targets), []
        if len(set(targets)) < len(targets):
            # A phi cannot tell two edges from one block apart.
            sources[1], detour = f"{here}.else", [f"{here}.else:", f"  br label %{targets[1]}"]
            targets[1] = sources[1]
        for block, source, values in zip(op.successors, sources, groups):
            self.incoming[block].append((source, values))
        condition = [self.typed(op.operands[:1])] if op.name == "llvm.cond_br" else []
        return ["  br " + ", ".join([*condition, *(f"label %{target}" for target in targets)]), *detour]

    def _instruction(self, op: Operation) -> str:
        kind, operands = op.name.removeprefix("llvm."), op.operands
        result = type_text(op.results[0].type) if op.results else "void"
        if kind in _ARITHMETIC:
            predicate = f" {predicate_of(op)}" if kind.endswith("cmp") else ""
            return f"{kind}{_flags(op)}{predicate} {type_text(operands[0].type)} {', '.join(map(self.name, operands))}"
        if kind in _CASTS:
            return f"{kind} {self.typed(operands)} to {result}"
        if isinstance(op, GEPOp):
            indices = (
                f"i32 {index}" if isinstance(index, int) else self.typed([index]) for index in op.mixed_indices()
            )
            return f"getelementptr {type_text(op.elem_type)}, {self.typed([op.base])}, {', '.join(indices)}"
        alignment = f", align {get(op, 'alignment')}" if "alignment" in op.properties else ""
        match kind:
            case "select" | "freeze" | "extractelement" | "insertelement":
                return f"{kind} {self.typed(operands)}"
            case "load" | "store" if not get(op, "ordering"):
                volatile = " volatile" if "volatile_" in op.properties else ""
                return f"{kind}{volatile} {result + ', ' if op.results else ''}{self.typed(operands)}{alignment}"
            case "alloca":
                return f"alloca {type_text(op.properties['elem_type'])}, {self.typed(operands)}{alignment}"
            case "shufflevector":
                lanes = [f"i32 {lane if lane >= 0 else 'poison'}" for lane in get(op, "mask")]
                mask = "zeroinitializer" if set(lanes) == {"i32 0"} else f"<{', '.join(lanes)}>"
                return f"shufflevector {self.typed(operands)}, <{len(lanes)} x i32> {mask}"
            case "extractvalue" | "insertvalue":
                return f"{kind} {self.typed(operands)}, {', '.join(map(str, get(op, 'position')))}"
            case "return":
                return f"ret {self.typed(operands) or 'void'}"
            case "unreachable":
                return kind
            case "call" if get(op, "callee") is None:
                return f"call {result} {self.name(operands[0])}({self.typed(operands[1:])})"
            case "call_intrinsic" if get(op, "intrin").startswith("llvm.masked."):
                return f"call {result} {symbol_text(get(op, 'intrin'))}({self._masked_operands(op)})"
            case "call" | "call_intrinsic":
                callee = get(op, "callee" if kind == "call" else "intrin")
                return f"call{_flags(op)} {result} {symbol_text(callee)}({self.typed(operands)})"
        if kind.startswith("intr."):
            return f"call{_flags(op)} {result} @llvm.{kind.removeprefix('intr.')}({self.typed(operands)})"
        raise UnsupportedError(located(op, "cannot be printed as LLVM IR"))

    def _masked_operands(self, op: Operation) -> str:
        """Unless it is told that the elements are aligned, LLVM moves them a byte at a time on RISC-V."""
        aligned = f" align {element_bytes((op.results or op.operands)[0].type)}"
        return ", ".join(
            f"{type_text(x.type)}{aligned * isinstance(element_type(x.type), llvm.LLVMPointerType)} {self.name(x)}"
            for x in op.operands
        )


def _literal(value: SSAValue) -> str | None:
    if not isinstance(value, OpResult):
        return None
    if value.op.name == "llvm.mlir.constant":
        return constant_text(value.op.properties["value"], value.type)
    if value.op.name == "llvm.mlir.addressof":
        return symbol_text(get(value.op, "global_name"))
    return _LITERALS.get(value.op.name)


def _flags(op: Operation) -> str:
    flags = op.properties.get("fastmathFlags")
    return "".join(sorted(f" {flag.value}" for flag in flags.data)) if isinstance(flags, llvm.FastMathAttr) else ""
