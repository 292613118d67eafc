"""The affine ops that address a memref by an affine map."""

from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects import affine
from xdsl.dialects.builtin import AffineMapAttr, BoolAttr, IntegerAttr, MemRefType, VectorType
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def, result_def, traits_def, var_operand_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect

from glow.dialects.attributes import get, integer
from glow.dialects.extensions.affine_syntax import input_count, parse_subscripts, print_subscripts
from glow.dialects.extensions.common import refines, require
from glow.dialects.types import I32, INDEX, element_type, is_memref, rank


def _verify_subscripts(memref: SSAValue, map: AffineMapAttr, indices: Sequence[SSAValue]) -> None:
    require(is_memref(memref.type), f"expected a memref, not {memref.type}")
    require(len(map.data.results) == rank(memref.type), "expected a subscript for each dimension of the memref")
    require(len(indices) == input_count(map.data), "expected an operand for each dimension and symbol of the map")


class Access(IRDLOperation):
    """A load or a store of an element, or of a vector whose type is written last."""

    IS_STORE: ClassVar[bool] = False
    IS_VECTOR: ClassVar[bool] = False

    map = prop_def(AffineMapAttr)

    @property
    def moved(self) -> SSAValue:
        return self.operands[0] if self.IS_STORE else self.results[0]

    @property
    def address(self) -> Sequence[SSAValue]:
        """The memref, and then the operands of the map."""
        return self.operands[1:] if self.IS_STORE else self.operands

    def verify_(self) -> None:
        memref, *indices = self.address
        _verify_subscripts(memref, self.map, indices)
        element = element_type(self.moved.type) if self.IS_VECTOR else self.moved.type
        require(element == element_type(memref.type), f"{self.moved.type} does not match {memref.type}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        names = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        subscripts = parse_subscripts(parser)
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        memref = parser.parse_type()
        moved = element_type(memref)
        if cls.IS_VECTOR:
            parser.parse_punctuation(",")
            moved = parser.parse_type()
        operands = parser.resolve_operands(names, [moved, memref] if cls.IS_STORE else [memref], parser.pos)
        return cls.create(
            operands=[*operands, *subscripts.operands],
            result_types=[] if cls.IS_STORE else [moved],
            properties={"map": subscripts.map},
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        memref, *indices = self.address
        printer.print_string(" ")
        printer.print_list([self.moved, memref] if self.IS_STORE else [memref], printer.print_operand)
        print_subscripts(printer, self.map.data, indices)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_list([memref.type, self.moved.type] if self.IS_VECTOR else [memref.type], printer.print_attribute)


class Load(Access):
    memref = operand_def(MemRefType)
    indices = var_operand_def(INDEX)
    traits = traits_def(MemoryReadEffect())


@refines(affine.LoadOp)
class LoadOp(Load):
    name = "affine.load"

    result = result_def()


@refines(affine.VectorLoadOp)
class VectorLoadOp(Load):
    name = "affine.vector_load"

    IS_VECTOR: ClassVar[bool] = True
    result = result_def(VectorType)


@refines(affine.StoreOp)
class StoreOp(Access):
    name = "affine.store"

    IS_STORE: ClassVar[bool] = True
    value = operand_def()
    memref = operand_def(MemRefType)
    indices = var_operand_def(INDEX)
    traits = traits_def(MemoryWriteEffect())


@refines(affine.VectorStoreOp)
class VectorStoreOp(Access):
    name = "affine.vector_store"

    IS_STORE: ClassVar[bool] = True
    IS_VECTOR: ClassVar[bool] = True
    value = operand_def(VectorType)
    memref = operand_def(MemRefType)
    indices = var_operand_def(INDEX)
    traits = traits_def(MemoryWriteEffect())


@irdl_op_definition
class PrefetchOp(IRDLOperation):
    name = "affine.prefetch"

    memref = operand_def(MemRefType)
    indices = var_operand_def(INDEX)
    map = prop_def(AffineMapAttr)
    isWrite = prop_def(BoolAttr)
    localityHint = prop_def(IntegerAttr)
    isDataCache = prop_def(BoolAttr)

    def verify_(self) -> None:
        _verify_subscripts(self.memref, self.map, self.indices)
        require(0 <= get(self, "localityHint") <= 3, "the locality must be from 0 to 3")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def choice(yes: str, no: str) -> Attribute:
            parser.parse_punctuation(",")
            return BoolAttr.from_bool((parser.parse_optional_keyword(yes) or parser.parse_keyword(no)) == yes)

        name, subscripts = parser.parse_unresolved_operand(), parse_subscripts(parser)
        properties = {"map": subscripts.map, "isWrite": choice("write", "read")}
        parser.parse_punctuation(",")
        parser.parse_keyword("locality")
        with parser.in_angle_brackets():
            properties["localityHint"] = integer(parser.parse_integer(), I32)
        properties["isDataCache"] = choice("data", "instr")
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        memref = parser.resolve_operand(name, parser.parse_type())
        return cls.create(operands=[memref, *subscripts.operands], properties=properties, attributes=attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_operand(self.memref)
        print_subscripts(printer, self.map.data, self.indices)
        access = "write" if get(self, "isWrite") else "read"
        cache = "data" if get(self, "isDataCache") else "instr"
        printer.print_string(f", {access}, locality<{get(self, 'localityHint')}>, {cache}")
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_attribute(self.memref.type)


class Dma(IRDLOperation):
    """Its operands are a memref and the operands of a map for each of `MAPS`, and then some counts."""

    MAPS: ClassVar[Sequence[str]] = ()

    arguments = var_operand_def()

    def _parts(self) -> tuple[list[tuple[SSAValue, AffineMapAttr, Sequence[SSAValue]]], Sequence[SSAValue]]:
        places, rest = [], self.operands[:]
        for name in self.MAPS:
            map = get(self, name)
            end = 1 + input_count(map.data)
            places.append((rest[0], map, rest[1:end]))
            rest = rest[end:]
        return places, rest

    def verify_(self) -> None:
        places, counts = self._parts()
        require(all(is_memref(memref.type) for memref, _, _ in places), "expected memrefs")
        require(len(counts) in (1, len(self.MAPS)), "expected a count of elements, and both or neither of the strides")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        places = []
        for _ in cls.MAPS:
            places.append((parser.parse_unresolved_operand(), parse_subscripts(parser)))
            parser.parse_punctuation(",")
        counts = parser.parse_comma_separated_list(parser.Delimiter.NONE, lambda: parser.parse_operand(INDEX))
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        memrefs = parser.resolve_operands([name for name, _ in places], types, parser.pos)
        operands = [x for memref, (_, subscripts) in zip(memrefs, places) for x in (memref, *subscripts.operands)]
        maps = {name: subscripts.map for name, (_, subscripts) in zip(cls.MAPS, places)}
        return cls.create(operands=[*operands, *counts], attributes=maps)

    def print(self, printer: Printer) -> None:
        places, counts = self._parts()
        printer.print_string(" ")
        for memref, map, indices in places:
            printer.print_operand(memref)
            print_subscripts(printer, map.data, indices)
            printer.print_string(", ")
        printer.print_list(counts, printer.print_operand)
        printer.print_string(" : ")
        printer.print_list([memref.type for memref, _, _ in places], printer.print_attribute)


@irdl_op_definition
class DmaStartOp(Dma):
    name = "affine.dma_start"

    MAPS: ClassVar[Sequence[str]] = ("src_map", "dst_map", "tag_map")


@irdl_op_definition
class DmaWaitOp(Dma):
    name = "affine.dma_wait"

    MAPS: ClassVar[Sequence[str]] = ("tag_map",)


OPS = [DmaStartOp, DmaWaitOp, LoadOp, PrefetchOp, StoreOp, VectorLoadOp, VectorStoreOp]
