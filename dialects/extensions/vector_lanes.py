"""The ops that make a vector from elements, take them out of one, or move them between lanes."""

import math
from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects import vector
from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, IntegerAttr, VectorType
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

from glow.dialects.attributes import get
from glow.dialects.extensions.common import require
from glow.dialects.extensions.vector_shapes import Axis, axes_of, require_type, vector_or_scalar, vector_with
from glow.dialects.types import I64, INDEX, bit_width, element_type, static_sizes

POISON_INDEX = -1
"""As a position, it makes the result poison."""


class BroadcastOp(vector.BroadcastOp):
    def verify_(self) -> None:
        super().verify_()  # type: ignore[no-untyped-call]
        source, result = axes_of(self.source.type), axes_of(self.vector.type)
        fits = all(axis in (Axis(1), wanted) for axis, wanted in zip(reversed(source), reversed(result)))
        require(fits and len(source) <= len(result), f"cannot broadcast {self.source.type} to {self.vector.type}")


class BitcastOp(vector.BitcastOp):
    traits = traits_def(Pure())

    def verify_(self) -> None:
        def in_bits(type: Attribute) -> list[Axis]:
            *outer, last = axes_of(type) or [Axis(1)]
            return [*outer, Axis(last.size * bit_width(type), last.is_scalable)]

        self.get_irdl_definition().verify(self)
        source, result = self.source.type, self.result.type
        fits = in_bits(source) == in_bits(result) and len(axes_of(source)) == len(axes_of(result))
        require(fits, f"the rows of {source} and {result} must be as many, and have as many bits")


def _verify_position(op: Operation, whole: Attribute, part: Attribute) -> None:
    axes, position = axes_of(whole), get(op, "static_position")
    for index, axis in zip(position, axes):
        is_inside = 0 <= index < axis.size or index in (DYNAMIC_INDEX, POISON_INDEX)
        require(is_inside, f"the position {index} lies outside {whole}")
    require_type(part, vector_or_scalar(axes[len(position) :], element_type(whole)))


class ExtractOp(vector.ExtractOp):
    def verify_(self) -> None:
        super().verify_()  # type: ignore[no-untyped-call]
        _verify_position(self, self.vector.type, self.result.type)


class InsertOp(vector.InsertOp):
    def verify_(self) -> None:
        super().verify_()  # type: ignore[no-untyped-call]
        _verify_position(self, self.dest.type, self.source.type)


@irdl_op_definition
class StepOp(IRDLOperation):
    name = "vector.step"

    result = result_def(VectorType[IndexType])
    traits = traits_def(Pure())
    assembly_format = "attr-dict `:` type($result)"

    def verify_(self) -> None:
        require(len(axes_of(self.result.type)) == 1, "the result must have one axis")


@irdl_op_definition
class ShapeCastOp(IRDLOperation):
    name = "vector.shape_cast"

    source = operand_def(VectorType)
    result = result_def(VectorType)
    traits = traits_def(Pure())
    assembly_format = "$source attr-dict `:` type($source) `to` type($result)"

    def verify_(self) -> None:
        def contents(type: VectorType) -> object:
            return math.prod(type.get_shape()), type.get_num_scalable_dims(), type.element_type

        source, result = self.source.type, self.result.type
        require(contents(source) == contents(result), f"cannot cast {source} to {result}")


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


OPS = [
    *(BitcastOp, BroadcastOp, DeinterleaveOp, ExtractOp, FromElementsOp, InsertOp, InterleaveOp, ScalableExtractOp),
    *(ScalableInsertOp, ShapeCastOp, StepOp, ToElementsOp, VscaleOp),
]
