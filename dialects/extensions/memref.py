"""Globals that hold weights, prefetching, and upstream's syntax for copies and casts."""

from typing import Self

from xdsl.dialects.builtin import (
    BoolAttr,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
    StringAttr,
    UnitAttr,
    i32,
)
from xdsl.ir import Attribute
from xdsl.irdl import (
    IRDLOperation,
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
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect, NoMemoryEffect, SymbolOpInterface
from xdsl.utils.exceptions import VerifyException

from glow.dialects.extensions.common import variant
from glow.dialects.types import INDEX, compatible, element_type, sizes, tensor_type


@irdl_op_definition
class GlobalOp(IRDLOperation):
    name = "memref.global"

    sym_name = prop_def(StringAttr)
    sym_visibility = opt_prop_def(StringAttr)
    type = prop_def(MemRefType)
    initial_value = opt_prop_def(UnitAttr | DenseIntOrFPElementsAttr | DenseResourceAttr)
    constant = opt_prop_def(UnitAttr)
    alignment = opt_prop_def(IntegerAttr)
    traits = traits_def(SymbolOpInterface())

    def verify_(self) -> None:
        if None in sizes(self.type):
            raise VerifyException("a global needs a static shape")
        value = self.initial_value
        if isinstance(value, DenseIntOrFPElementsAttr | DenseResourceAttr) and not compatible(value.type, self.type):
            raise VerifyException(f"the initial value is a {value.type}, which does not fit {self.type}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        properties: dict[str, Attribute] = {}
        if (visibility := parser.parse_optional_str_literal()) is not None:
            properties["sym_visibility"] = StringAttr(visibility)
        if parser.parse_optional_keyword("constant"):
            properties["constant"] = UnitAttr()
        properties["sym_name"] = parser.parse_symbol_name()
        parser.parse_punctuation(":")
        declared = properties["type"] = parser.parse_type()
        if parser.parse_optional_punctuation("="):
            if parser.parse_optional_keyword("uninitialized"):
                properties["initial_value"] = UnitAttr()
            else:
                from glow.dialects.text.parser import GlowParser

                assert isinstance(parser, GlowParser)
                properties["initial_value"] = parser.parse_elements(
                    tensor_type(sizes(declared), element_type(declared))
                )
        attributes = parser.parse_optional_attr_dict()
        if "alignment" in attributes:
            properties["alignment"] = attributes.pop("alignment")
        return cls.create(properties=properties, attributes=attributes)

    def print(self, printer: Printer) -> None:
        from glow.dialects.text.printer import GlowPrinter

        if self.sym_visibility is not None:
            printer.print_string(f' "{self.sym_visibility.data}"')
        printer.print_string(" constant " if self.constant else " ")
        printer.print_symbol_name(self.sym_name)
        printer.print_string(f" : {self.type}")
        if isinstance(self.initial_value, UnitAttr):
            printer.print_string(" = uninitialized")
        elif self.initial_value is not None:
            printer.print_string(" = ")
            if isinstance(printer, GlowPrinter):
                printer.print_elements(self.initial_value)
            else:
                self.initial_value.print_without_type(printer)
        printer.print_op_attributes(({"alignment": self.alignment} if self.alignment else {}) | self.attributes)


@irdl_op_definition
class CopyOp(IRDLOperation):
    name = "memref.copy"

    source = operand_def(MemRefType)
    target = operand_def(MemRefType)
    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())
    assembly_format = "$source `,` $target attr-dict `:` type($source) `to` type($target)"

    def verify_(self) -> None:
        if not compatible(self.source.type, self.target.type):
            raise VerifyException(f"cannot copy {self.source.type} to {self.target.type}")


@irdl_op_definition
class CastOp(IRDLOperation):
    name = "memref.cast"

    source = operand_def(MemRefType)
    dest = result_def(MemRefType)
    traits = traits_def(NoMemoryEffect())
    assembly_format = "$source attr-dict `:` type($source) `to` type($dest)"

    def verify_(self) -> None:
        if not compatible(self.source.type, self.dest.type):
            raise VerifyException(f"cannot cast {self.source.type} to {self.dest.type}")


@irdl_op_definition
class PrefetchOp(IRDLOperation):
    name = "memref.prefetch"

    memref = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    isWrite = prop_def(BoolAttr)
    localityHint = prop_def(IntegerAttr)
    isDataCache = prop_def(BoolAttr)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        memref = parser.parse_unresolved_operand()
        indices = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, lambda: parser.parse_operand(INDEX))
        parser.parse_punctuation(",")
        is_write = parser.parse_identifier() == "write"
        parser.parse_punctuation(",")
        parser.parse_keyword("locality")
        with parser.in_angle_brackets():
            locality = parser.parse_integer()
        parser.parse_punctuation(",")
        is_data = parser.parse_identifier() == "data"
        parser.parse_punctuation(":")
        properties = {
            "isWrite": BoolAttr.from_bool(is_write),
            "localityHint": IntegerAttr(locality, i32),
            "isDataCache": BoolAttr.from_bool(is_data),
        }
        base = parser.resolve_operand(memref, parser.parse_type())
        return cls.create(operands=[base, *indices], properties=properties)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_operand(self.memref)
        with printer.in_square_brackets():
            printer.print_list(self.indices, printer.print_operand)
        access, cache = "write" if self.isWrite else "read", "data" if self.isDataCache else "instr"
        printer.print_string(f", {access}, locality<{self.localityHint.value.data}>, {cache} : {self.memref.type}")


class Query(IRDLOperation):
    source = operand_def(MemRefType)
    result = result_def(INDEX)
    traits = traits_def(NoMemoryEffect())


_QUERY = "$source attr-dict `:` type($source)"

OPS = [
    CastOp,
    CopyOp,
    GlobalOp,
    PrefetchOp,
    variant(Query, "memref.rank", assembly_format=_QUERY),
    variant(Query, "memref.extract_aligned_pointer_as_index", assembly_format=_QUERY + " `->` type($result)"),
]
