"""The vector ops that list or interleave elements, and those on scalable vectors."""

import math
from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects.builtin import IntegerAttr, VectorType
from xdsl.ir import Attribute, Operation
from xdsl.irdl import (
    IRDLOperation,
    VarConstraint,
    base,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from glow.dialects.extensions.common import require
from glow.dialects.extensions.vector_shapes import Axis, axes_of, require_type, vector_with
from glow.dialects.types import I64, INDEX, element_type, static_sizes


def _element_types(type: Attribute) -> list[Attribute]:
    require(not any(axis.is_scalable for axis in axes_of(type)), f"{type} has no fixed number of elements")
    return [element_type(type)] * math.prod(static_sizes(type))


def _parse_type(parser: Parser) -> tuple[dict[str, Attribute], Attribute]:
    """With the attributes before it."""
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    return attributes, parser.parse_type()


def _print_with_types(printer: Printer, op: Operation, types: Sequence[Attribute]) -> None:
    printer.print_string(" ")
    printer.print_list(op.operands, printer.print_operand)
    printer.print_op_attributes(op.attributes)
    printer.print_string(" : ")
    printer.print_list(types, printer.print_attribute, " -> ")


@irdl_op_definition
class FromElementsOp(IRDLOperation):
    name = "vector.from_elements"

    elements = var_operand_def()
    result = result_def(VectorType)
    traits = traits_def(Pure())

    def verify_(self) -> None:
        require(list(self.operand_types) == _element_types(self.result.type), "expected an operand for each element")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        names = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        attributes, type = _parse_type(parser)
        operands = [parser.resolve_operand(name, element_type(type)) for name in names]
        return cls.create(operands=operands, result_types=[type], attributes=attributes)

    def print(self, printer: Printer) -> None:
        _print_with_types(printer, self, self.result_types)


@irdl_op_definition
class ToElementsOp(IRDLOperation):
    name = "vector.to_elements"

    source = operand_def(VectorType)
    elements = var_result_def()
    traits = traits_def(Pure())

    def verify_(self) -> None:
        require(list(self.result_types) == _element_types(self.source.type), "expected a result for each element")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_unresolved_operand()
        attributes, type = _parse_type(parser)
        source = parser.resolve_operand(name, type)
        return cls.create(operands=[source], result_types=_element_types(type), attributes=attributes)

    def print(self, printer: Printer) -> None:
        _print_with_types(printer, self, self.operand_types)


def _doubled(type: Attribute) -> Attribute:
    *outer, last = axes_of(type) or [Axis(1)]
    return vector_with([*outer, Axis(2 * last.size, last.is_scalable)], element_type(type))


@irdl_op_definition
class InterleaveOp(IRDLOperation):
    name = "vector.interleave"

    HALF: ClassVar = VarConstraint("HALF", base(VectorType))
    lhs = operand_def(HALF)
    rhs = operand_def(HALF)
    result = result_def(VectorType)
    traits = traits_def(Pure())
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)"

    def verify_(self) -> None:
        require_type(self.result.type, _doubled(self.lhs.type))


@irdl_op_definition
class DeinterleaveOp(IRDLOperation):
    name = "vector.deinterleave"

    HALF: ClassVar = VarConstraint("HALF", base(VectorType))
    source = operand_def(VectorType)
    res1 = result_def(HALF)
    res2 = result_def(HALF)
    traits = traits_def(Pure())
    assembly_format = "$source attr-dict `:` type($source) `->` type($res1)"

    def verify_(self) -> None:
        require_type(self.source.type, _doubled(self.res1.type))


@irdl_op_definition
class VscaleOp(IRDLOperation):
    name = "vector.vscale"

    res = result_def(INDEX)
    traits = traits_def(Pure())
    assembly_format = "attr-dict"


@irdl_op_definition
class ScalableExtractOp(IRDLOperation):
    name = "vector.scalable.extract"

    source = operand_def(VectorType)
    result = result_def(VectorType)
    pos = prop_def(IntegerAttr.constr(type=I64))
    traits = traits_def(Pure())
    assembly_format = "$source `[` $pos `]` attr-dict `:` type($result) `from` type($source)"


@irdl_op_definition
class ScalableInsertOp(IRDLOperation):
    name = "vector.scalable.insert"

    WHOLE: ClassVar = VarConstraint("WHOLE", base(VectorType))
    source = operand_def(VectorType)
    dest = operand_def(WHOLE)
    result = result_def(WHOLE)
    pos = prop_def(IntegerAttr.constr(type=I64))
    traits = traits_def(Pure())
    assembly_format = "$source `,` $dest `[` $pos `]` attr-dict `:` type($source) `into` type($dest)"


OPS = [DeinterleaveOp, FromElementsOp, InterleaveOp, ScalableExtractOp, ScalableInsertOp, ToElementsOp, VscaleOp]
