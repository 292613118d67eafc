"""Globals that hold weights, prefetching, unranked memrefs, and upstream's syntax where xDSL has none."""

from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects import memref
from xdsl.dialects.builtin import (
    I64,
    BoolAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
    StringAttr,
    UnitAttr,
    i32,
    i64,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    AnyAttr,
    AttrSizedOperandSegments,
    IRDLOperation,
    VarConstraint,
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

from glow.dialects.extensions.common import ANY_MEMREF, in_place_of, parse_defined, refines, require
from glow.dialects.extensions.directives import keyword_directive
from glow.dialects.types import INDEX, compatible, element_type, is_float, is_memref, rank, sizes, tensor_type

ATOMIC_KINDS = (
    *("addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu"),
    *("minimumf", "minnumf", "mins", "minu", "mulf", "muli", "ori", "xori"),
)


@refines(memref.GlobalOp)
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


@refines(memref.CopyOp)
class CopyOp(IRDLOperation):
    name = "memref.copy"

    source = operand_def(ANY_MEMREF)
    destination = operand_def(ANY_MEMREF)
    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())
    assembly_format = "$source `,` $destination attr-dict `:` type($source) `to` type($destination)"

    def verify_(self) -> None:
        require(compatible(*self.operand_types), "cannot copy {} to {}", *self.operand_types)


@irdl_op_definition
class Cast(IRDLOperation):
    name = "memref.cast"

    source = operand_def(ANY_MEMREF)
    dest = result_def(ANY_MEMREF)
    traits = traits_def(NoMemoryEffect())
    assembly_format = "$source attr-dict `:` type($source) `to` type($dest)"

    def verify_(self) -> None:
        require(compatible(self.source.type, self.dest.type), "cannot cast {} to {}", self.source.type, self.dest.type)


@refines(memref.ReinterpretCastOp)
class ReinterpretCastOp(IRDLOperation):
    name = "memref.reinterpret_cast"

    source = operand_def(ANY_MEMREF)
    offsets = var_operand_def(INDEX)
    sizes = var_operand_def(INDEX)
    strides = var_operand_def(INDEX)
    result = result_def(MemRefType)
    static_offsets = prop_def(DenseArrayBase.constr(i64))
    static_sizes = prop_def(DenseArrayBase.constr(i64))
    static_strides = prop_def(DenseArrayBase.constr(i64))
    traits = traits_def(NoMemoryEffect())
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = memref.ReinterpretCastOp.assembly_format
    custom_directives = memref.ReinterpretCastOp.custom_directives


@refines(memref.AtomicRMWOp)
class AtomicRMWOp(IRDLOperation):
    name = "memref.atomic_rmw"

    T: ClassVar = VarConstraint("T", AnyAttr())
    value = operand_def(T)
    memref = operand_def(MemRefType.constr(T))
    indices = var_operand_def(INDEX)
    result = result_def(T)
    kind = prop_def(IntegerAttr[I64])
    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())
    assembly_format = (
        "custom<Kind>($kind) $value `,` $memref `[` $indices `]` attr-dict "
        "`:` `(` type($value) `,` type($memref) `)` `->` type($result)"
    )
    custom_directives = (keyword_directive("Kind", ATOMIC_KINDS),)

    def verify_(self) -> None:
        kind, type = ATOMIC_KINDS[self.kind.value.data], self.value.type
        require(kind == "assign" or kind.endswith("f") == is_float(type), "cannot apply {} to {}", kind, type)


@refines(memref.DmaStartOp)
class DmaStartOp(IRDLOperation):
    """The source, the destination, the count and the tag, and perhaps two strides. Each memref has its subscripts."""

    name = "memref.dma_start"

    arguments = var_operand_def()

    def _groups(self) -> list[list[SSAValue]]:
        groups, rest = [], list(self.operands)
        while rest:
            groups.append(rest[: 1 + rank(rest[0].type)])
            del rest[: len(groups[-1])]
        return groups

    def verify_(self) -> None:
        kinds = [is_memref(group[0].type) for group in self._groups()]
        require(kinds[:4] == [True, True, False, True] and kinds[4:] in ([], [False] * 2), "its operands are malformed")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def group() -> list[SSAValue]:
            first = parse_defined(parser)
            subscripts = parser.parse_optional_comma_separated_list(
                parser.Delimiter.SQUARE, lambda: parse_defined(parser)
            )
            return [first, *(subscripts or ())]

        groups = parser.parse_comma_separated_list(parser.Delimiter.NONE, group)
        operands = [value for values in groups for value in values]
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        return cls.create(operands=operands, attributes=attributes)

    def print(self, printer: Printer) -> None:
        def show(group: Sequence[SSAValue]) -> None:
            printer.print_operand(group[0])
            if is_memref(group[0].type):
                with printer.in_square_brackets():
                    printer.print_list(group[1:], printer.print_operand)

        printer.print_string(" ")
        printer.print_list(self._groups(), show)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_list(filter(is_memref, self.operand_types), printer.print_attribute)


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
        name = parser.parse_unresolved_operand()
        indices = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, lambda: parser.parse_operand(INDEX))
        parser.parse_punctuation(",")
        access = parser.expect(lambda: parser.parse_optional_keyword_in(("read", "write")), "expected read or write")
        parser.parse_punctuation(",")
        parser.parse_keyword("locality")
        with parser.in_angle_brackets():
            locality = parser.parse_integer()
        parser.parse_punctuation(",")
        is_data = parser.parse_identifier() == "data"
        parser.parse_punctuation(":")
        properties = {
            "isWrite": BoolAttr.from_bool(access == "write"),
            "localityHint": IntegerAttr(locality, i32),
            "isDataCache": BoolAttr.from_bool(is_data),
        }
        base = parser.resolve_operand(name, parser.parse_type())
        return cls.create(operands=[base, *indices], properties=properties)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_operand(self.memref)
        with printer.in_square_brackets():
            printer.print_list(self.indices, printer.print_operand)
        access, cache = "write" if self.isWrite else "read", "data" if self.isDataCache else "instr"
        printer.print_string(f", {access}, locality<{self.localityHint.value.data}>, {cache} : {self.memref.type}")


@refines(memref.RankOp)
class RankOp(IRDLOperation):
    name = "memref.rank"

    source = operand_def(ANY_MEMREF)
    rank = result_def(INDEX)
    traits = traits_def(NoMemoryEffect())
    assembly_format = "$source attr-dict `:` type($source)"


@refines(memref.ExtractAlignedPointerAsIndexOp)
class ExtractAlignedPointerAsIndexOp(IRDLOperation):
    name = "memref.extract_aligned_pointer_as_index"

    source = operand_def(ANY_MEMREF)
    aligned_pointer = result_def(INDEX)
    traits = traits_def(NoMemoryEffect())
    assembly_format = "$source `:` type($source) `->` type($aligned_pointer) attr-dict"


OPS = [
    *(AtomicRMWOp, CopyOp, DmaStartOp, ExtractAlignedPointerAsIndexOp, GlobalOp, PrefetchOp, RankOp, ReinterpretCastOp),
    *(in_place_of(stock, Cast) for stock in (memref.CastOp, memref.MemorySpaceCastOp)),
]
