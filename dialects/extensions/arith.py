"""Casts, comparisons and select, on vectors as well as scalars."""

from typing import ClassVar, Self

from xdsl.dialects.arith import FastMathFlagsAttr, FloatingPointLikeBinaryOperation
from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType
from xdsl.ir import Attribute
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
    ParsePropInAttrDict,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from glow.dialects.extensions.common import FLOAT_PREDICATES, INTEGER_PREDICATES, Comparison, variant
from glow.dialects.types import I1, INDEX, bit_width, element_type, is_float, like


class Cast(IRDLOperation):
    SOURCE: ClassVar[type] = object
    TARGET: ClassVar[type] = object

    input = operand_def()
    result = result_def()
    overflowFlags = opt_prop_def()
    irdl_options = (ParsePropInAttrDict(),)
    traits = traits_def(Pure())
    assembly_format = "$input attr-dict `:` type($input) `to` type($result)"

    def verify_(self) -> None:
        source, target = element_type(self.input.type), element_type(self.result.type)
        valid = isinstance(source, self.SOURCE) and isinstance(target, self.TARGET)
        if valid and self.name in ("arith.extsi", "arith.extui"):
            valid = bit_width(source) < bit_width(target)
        if valid and self.name == "arith.trunci":
            valid = bit_width(source) > bit_width(target)
        if valid and self.name.startswith("arith.index_cast"):
            valid = (source == INDEX) != (target == INDEX)
        if not valid or like(self.input.type, target) != self.result.type:
            raise VerifyException(f"cannot cast {self.input.type} to {self.result.type}")


class ArithComparison(Comparison):
    fastmath = opt_prop_def(FastMathFlagsAttr)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        predicate = parser.parse_identifier()
        parser.parse_punctuation(",")
        return cls.parse_operands(parser, predicate)

    @classmethod
    def parse_flags(cls, parser: Parser) -> dict[str, Attribute]:
        if parser.parse_optional_keyword("fastmath"):
            return {"fastmath": FastMathFlagsAttr(FastMathFlagsAttr.parse_parameter(parser))}
        return {}

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.PREDICATES[self.predicate.value.data]}, ")
        self.print_operands(printer)

    def verify_(self) -> None:
        super().verify_()
        if is_float(self.lhs.type) != (self.name == "arith.cmpf"):
            raise VerifyException(f"cannot compare values of type {self.lhs.type}")


@irdl_op_definition
class SelectOp(IRDLOperation):
    name = "arith.select"

    T: ClassVar = VarConstraint("T", AnyAttr())
    cond = operand_def()
    lhs = operand_def(T)
    rhs = operand_def(T)
    result = result_def(T)
    traits = traits_def(Pure())

    def verify_(self) -> None:
        if self.cond.type not in (I1, like(self.result.type, I1)):
            raise VerifyException(f"a condition of type {self.cond.type} cannot select {self.result.type}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        parser.parse_punctuation(":")
        *condition, result = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        values = parser.resolve_operands(operands, [*(condition or [I1]), result, result], parser.pos)
        return cls.create(operands=values, result_types=[result])

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_operand)
        printer.print_string(" : ")
        shown = [self.result.type] if self.cond.type == I1 else [self.cond.type, self.result.type]
        printer.print_list(shown, printer.print_attribute)


@irdl_op_definition
class RemFOp(FloatingPointLikeBinaryOperation):
    name = "arith.remf"

    traits = traits_def(Pure())


OPS = [
    SelectOp,
    RemFOp,
    variant(ArithComparison, "arith.cmpi", PREDICATES=INTEGER_PREDICATES),
    variant(ArithComparison, "arith.cmpf", PREDICATES=FLOAT_PREDICATES),
    *(variant(Cast, f"arith.{name}", SOURCE=IntegerType, TARGET=AnyFloat) for name in ("sitofp", "uitofp")),
    *(variant(Cast, f"arith.{name}", SOURCE=AnyFloat, TARGET=IntegerType) for name in ("fptosi", "fptoui")),
    *(variant(Cast, f"arith.{name}", SOURCE=IntegerType, TARGET=IntegerType) for name in ("extsi", "extui", "trunci")),
    *(
        variant(Cast, f"arith.{name}", SOURCE=IntegerType | IndexType, TARGET=IntegerType | IndexType)
        for name in ("index_cast", "index_castui")
    ),
]
