"""The instructions that xDSL's llvm dialect lacks, or refuses on vectors."""

from typing import Any, ClassVar, Self, cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import DenseArrayBase, IntAttr, IntegerAttr, IntegerType, StringAttr, UnitAttr, VectorType
from xdsl.ir import ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
    ParsePropInAttrDict,
    VarConstraint,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from glow.dialects.attributes import get, int_array, integer
from glow.dialects.extensions.common import FLOAT_PREDICATES, INTEGER_PREDICATES, Comparison, variant
from glow.dialects.types import I8, I32, element_type

DYNAMIC_GEP_INDEX = -(2**31)


class LlvmComparison(Comparison):
    fastmathFlags = opt_prop_def(llvm.FastMathAttr)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls.parse_operands(parser, parser.parse_str_literal())

    def print(self, printer: Printer) -> None:
        printer.print_string(f' "{self.PREDICATES[self.predicate.value.data]}" ')
        self.print_operands(printer)


@irdl_op_definition
class SelectOp(IRDLOperation):
    name = "llvm.select"

    T: ClassVar = VarConstraint("T", AnyAttr())
    cond = operand_def()
    lhs = operand_def(T)
    rhs = operand_def(T)
    res = result_def(T)
    fastmathFlags = opt_prop_def(llvm.FastMathAttr)
    traits = traits_def(Pure())
    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "$cond `,` $lhs `,` $rhs attr-dict `:` type($cond) `,` type($res)"


@irdl_op_definition
class ExtractElementOp(IRDLOperation):
    name = "llvm.extractelement"

    vector = operand_def(VectorType)
    position = operand_def(IntegerType)
    res = result_def()
    traits = traits_def(Pure())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        vector = parser.parse_unresolved_operand()
        with parser.in_square_brackets():
            position = parser.parse_unresolved_operand()
            parser.parse_punctuation(":")
            position_type = parser.parse_type()
        parser.parse_punctuation(":")
        source = parser.parse_type()
        operands = parser.resolve_operands([vector, position], [source, position_type], parser.pos)
        return cls.create(operands=operands, result_types=[element_type(source)])

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_operand(self.vector)
        with printer.in_square_brackets():
            printer.print_operand(self.position)
            printer.print_string(f" : {self.position.type}")
        printer.print_string(f" : {self.vector.type}")


@irdl_op_definition
class GEPOp(IRDLOperation):
    """With a vector of indices, it gives a vector of pointers."""

    name = "llvm.getelementptr"

    base = operand_def()
    indices = var_operand_def()
    res = result_def()
    elem_type = prop_def()
    rawConstantIndices = prop_def(DenseArrayBase)
    noWrapFlags = opt_prop_def(IntegerAttr)
    traits = traits_def(Pure())

    def mixed_indices(self) -> list[SSAValue | int]:
        values = iter(self.indices)
        return [next(values) if index == DYNAMIC_GEP_INDEX else index for index in get(self, "rawConstantIndices")]

    def verify_(self) -> None:
        if get(self, "rawConstantIndices").count(DYNAMIC_GEP_INDEX) != len(self.indices):
            raise VerifyException("expected an operand for each dynamic index")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        # The flags only promise that nothing wraps, so they are safe to forget.
        while parser.parse_optional_identifier() or parser.parse_optional_punctuation("|"):
            pass
        base = parser.parse_unresolved_operand()
        indices = parser.parse_comma_separated_list(
            parser.Delimiter.SQUARE, lambda: parser.parse_optional_unresolved_operand() or parser.parse_integer()
        )
        parser.parse_punctuation(":")
        type = parser.parse_function_type()
        parser.parse_punctuation(",")
        operands = [base, *(index for index in indices if not isinstance(index, int))]
        raw = int_array((index if isinstance(index, int) else DYNAMIC_GEP_INDEX for index in indices), I32)
        return cls.create(
            operands=parser.resolve_operands(operands, type.inputs.data, parser.pos),
            result_types=type.outputs.data,
            properties={"elem_type": parser.parse_type(), "rawConstantIndices": raw},
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_operand(self.base)
        with printer.in_square_brackets():
            printer.print_list(
                self.mixed_indices(), lambda x: printer.print_int(x) if isinstance(x, int) else printer.print_operand(x)
            )
        printer.print_string(" : ")
        printer.print_function_type(self.operand_types, self.result_types)
        printer.print_string(", ")
        printer.print_attribute(self.elem_type)


@irdl_op_definition
class PoisonOp(IRDLOperation):
    name = "llvm.mlir.poison"

    res = result_def()
    traits = traits_def(Pure())
    assembly_format = "attr-dict `:` type($res)"


@irdl_op_definition
class FreezeOp(IRDLOperation):
    name = "llvm.freeze"

    T: ClassVar = VarConstraint("T", AnyAttr())
    val = operand_def(T)
    res = result_def(T)
    traits = traits_def(Pure())
    assembly_format = "$val attr-dict `:` type($res)"


class TruncOp(llvm.TruncOp):
    @classmethod
    def create(cls, **parts: Any) -> Self:
        if isinstance(parts.get("properties", {}).get("overflowFlags"), IntegerAttr):
            # Upstream's generic form gives them as a number. They only promise, so they are safe to forget.
            del parts["properties"]
        return super().create(**parts)


@irdl_op_definition
class LoadOp(llvm.LoadOp):
    ptr = operand_def(llvm.LLVMPointerType)
    alignment = opt_prop_def(IntegerAttr[IntegerType])
    ordering = prop_def(IntegerAttr[IntegerType], default_value=IntegerAttr(0, 64))
    volatile_ = opt_prop_def(UnitAttr)
    dereferenced_value = result_def()

    def verify_(self) -> None:
        """The inherited method would refuse the flag. The definition above is checked in any case."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        is_volatile = parser.parse_optional_keyword("volatile") is not None
        op = cast(Self, super().parse(parser))
        op.volatile_ = UnitAttr() if is_volatile else None
        return op

    def print(self, printer: Printer) -> None:
        if self.volatile_ is not None:
            printer.print_string(" volatile")
        super().print(printer)


class GlobalOp(llvm.GlobalOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        op = cast(Self, super().parse(parser))
        op.properties.setdefault("unnamed_addr", integer(0))
        if isinstance(op.value, StringAttr):
            # xDSL counts characters, and the array holds bytes.
            op.global_type = llvm.LLVMArrayType(IntAttr(len(op.value.data.encode())), I8)
        return op

    def print(self, printer: Printer) -> None:
        if get(self, "visibility_") == 0:
            # Upstream writes this default in the generic form, and refuses it in the custom one.
            del self.properties["visibility_"]
        super().print(printer)


@irdl_attr_definition
class AmxType(ParametrizedAttribute, TypeAttribute):
    """What a tile register holds."""

    name = "llvm.x86_amx"


ATTRIBUTES = [AmxType]
OPS = [
    ExtractElementOp,
    FreezeOp,
    GEPOp,
    GlobalOp,
    LoadOp,
    PoisonOp,
    SelectOp,
    TruncOp,
    variant(LlvmComparison, "llvm.icmp", PREDICATES=INTEGER_PREDICATES),
    variant(LlvmComparison, "llvm.fcmp", PREDICATES=("_false", *FLOAT_PREDICATES[1:-1], "_true")),
    *(variant(llvm.GenericCastOp, f"llvm.{name}") for name in ("fptosi", "fptoui", "uitofp", "inttoptr", "ptrtoint")),
]
