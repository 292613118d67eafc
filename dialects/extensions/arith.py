"""Casts, comparisons and select on vectors as well as scalars, and the flags that xDSL lacks."""

from typing import ClassVar, Self

from xdsl.dialects import arith
from xdsl.dialects.arith import FastMathFlagsAttr, FloatingPointLikeBinaryOperation, IntegerOverflowAttr
from xdsl.dialects.builtin import I32, IntegerAttr, UnitAttr, i32
from xdsl.ir import Attribute
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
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

from glow.dialects.extensions.common import (
    FLOAT_PREDICATES,
    INTEGER_PREDICATES,
    Comparison,
    in_place_of,
    refines,
    require,
)
from glow.dialects.extensions.directives import Tested, keyword_directive
from glow.dialects.types import I1, INDEX, bit_width, element_type, is_float, is_integer, is_memref, like, sizes

ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")
Rounding = keyword_directive("Rounding", ROUNDING_MODES, i32)
FAST_MATH = "(`fastmath` `` $fastmath^)?"
NO_FAST_MATH = FastMathFlagsAttr("none")

_CASTS = {
    "arith.extsi": ("integer", "wider integer"),
    "arith.extui": ("integer", "wider integer"),
    "arith.trunci": ("integer", "narrower integer"),
    "arith.extf": ("float", "wider float"),
    "arith.truncf": ("float", "narrower float"),
    "arith.sitofp": ("integer", "float"),
    "arith.uitofp": ("integer", "float"),
    "arith.fptosi": ("float", "integer"),
    "arith.fptoui": ("float", "integer"),
}
_CAST_TYPES = "attr-dict `:` type($input) `to` type($result)"


def _kind(type: Attribute) -> str:
    return "float" if is_float(type) else "index" if type == INDEX else "integer" if is_integer(type) else ""


class Cast(IRDLOperation):
    input = operand_def()
    result = result_def()
    traits = traits_def(Pure())

    def verify_(self) -> None:
        source, target = self.input.type, self.result.type
        same_shape = source.__class__ is target.__class__ and sizes(source) == sizes(target)
        valid = same_shape if is_memref(source) else like(source, element_type(target)) == target
        valid = valid and self._converts(element_type(source), element_type(target))
        require(valid, "cannot cast {} to {}", source, target)

    def _converts(self, source: Attribute, target: Attribute) -> bool:
        if self.name not in _CASTS:
            return {_kind(source), _kind(target)} == {"index", "integer"}
        kinds = _kind(source), _kind(target)
        if kinds[0] == kinds[1] != "" and bit_width(source) != bit_width(target):
            kinds = kinds[0], f"{'wider' if bit_width(target) > bit_width(source) else 'narrower'} {kinds[1]}"
        return kinds == _CASTS[self.name]


@irdl_op_definition
class IndexCastUIOp(Cast):
    name = "arith.index_castui"

    assembly_format = f"$input {_CAST_TYPES}"


@refines(arith.TruncIOp)
class TruncIOp(Cast):
    name = "arith.trunci"

    overflowFlags = opt_prop_def(IntegerOverflowAttr, default_value=IntegerOverflowAttr("none"))
    assembly_format = f"$input (`overflow` `` $overflowFlags^)? {_CAST_TYPES}"


@refines(arith.ExtFOp)
class ExtFOp(Cast):
    name = "arith.extf"

    fastmath = opt_prop_def(FastMathFlagsAttr)
    assembly_format = f"$input {FAST_MATH} {_CAST_TYPES}"


@refines(arith.TruncFOp)
class TruncFOp(Cast):
    name = "arith.truncf"

    roundingmode = opt_prop_def(IntegerAttr[I32])
    fastmath = opt_prop_def(FastMathFlagsAttr)
    assembly_format = f"$input custom<Rounding>($roundingmode) {FAST_MATH} {_CAST_TYPES}"
    custom_directives = (Rounding,)


@irdl_op_definition
class Inexact(IRDLOperation):
    """A division or a shift, which may promise that it drops no bits."""

    name = "arith.inexact"

    T: ClassVar = VarConstraint("T", arith.signlessIntegerLike)
    lhs = operand_def(T)
    rhs = operand_def(T)
    result = result_def(T)
    isExact = opt_prop_def(UnitAttr)
    assembly_format = "$lhs `,` $rhs (`exact` $isExact^)? attr-dict `:` type($result)"


_COMPARED = "attr-dict `:` custom<Tested>(type($lhs), type($result))"


@refines(arith.CmpiOp)
class CmpiOp(Comparison):
    name = "arith.cmpi"

    PREDICATES: ClassVar = INTEGER_PREDICATES
    assembly_format = f"custom<Predicate>($predicate) `,` $lhs `,` $rhs {_COMPARED}"
    custom_directives = (keyword_directive("Predicate", INTEGER_PREDICATES), Tested)

    def verify_(self) -> None:
        super().verify_()
        require(is_integer(self.lhs.type), "cannot compare values of type {}", self.lhs.type)


@refines(arith.CmpfOp)
class CmpfOp(Comparison):
    name = "arith.cmpf"

    PREDICATES: ClassVar = FLOAT_PREDICATES
    fastmath = opt_prop_def(FastMathFlagsAttr, default_value=NO_FAST_MATH)
    assembly_format = f"custom<Predicate>($predicate) `,` $lhs `,` $rhs {FAST_MATH} {_COMPARED}"
    custom_directives = (keyword_directive("Predicate", FLOAT_PREDICATES), Tested)

    def verify_(self) -> None:
        super().verify_()
        require(is_float(self.lhs.type), "cannot compare values of type {}", self.lhs.type)


@refines(arith.SelectOp)
class SelectOp(IRDLOperation):
    name = "arith.select"

    T: ClassVar = VarConstraint("T", AnyAttr())
    cond = operand_def()
    lhs = operand_def(T)
    rhs = operand_def(T)
    result = result_def(T)
    traits = traits_def(Pure())

    def verify_(self) -> None:
        condition, type = self.cond.type, self.result.type
        require(condition in (I1, like(type, I1)), "a condition of type {} cannot select {}", condition, type)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        *condition, result = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        values = parser.resolve_operands(operands, [*(condition or [I1]), result, result], parser.pos)
        return cls.create(operands=values, result_types=[result], attributes=attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_operand)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        shown = [self.result.type] if self.cond.type == I1 else [self.cond.type, self.result.type]
        printer.print_list(shown, printer.print_attribute)


@irdl_op_definition
class RemFOp(FloatingPointLikeBinaryOperation):
    name = "arith.remf"

    traits = traits_def(Pure())


_PLAIN_CASTS = (arith.ExtSIOp, arith.ExtUIOp, arith.SIToFPOp, arith.UIToFPOp, arith.FPToSIOp, arith.FPToUIOp)
_INEXACT = (arith.DivSIOp, arith.DivUIOp, arith.ShRSIOp, arith.ShRUIOp)

OPS = [
    *(CmpfOp, CmpiOp, ExtFOp, IndexCastUIOp, RemFOp, SelectOp, TruncFOp, TruncIOp),
    *(in_place_of(stock, IndexCastUIOp) for stock in (*_PLAIN_CASTS, arith.IndexCastOp)),
    *(in_place_of(stock, Inexact, traits=stock.traits) for stock in _INEXACT),
]
