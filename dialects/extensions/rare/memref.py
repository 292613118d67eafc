"""Growing, reshaping and transposing a buffer, and an atomic update with a body."""

from typing import ClassVar, Self

from xdsl.dialects.builtin import AffineMapAttr, IntegerAttr, MemRefType
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
    ParsePropInAttrDict,
    RangeOf,
    RangeVarConstraint,
    VarConstraint,
    base,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import HasParent, IsTerminator, MemoryReadEffect, NoMemoryEffect

from glow.dialects.affine import from_map
from glow.dialects.extensions.common import ANY_MEMREF, require
from glow.dialects.extensions.tensor import verify_reshape_by_operand
from glow.dialects.index import as_loop
from glow.dialects.types import INDEX, element_type, is_memref, is_row_major, rank, sizes, static_layout


@irdl_op_definition
class ReallocOp(IRDLOperation):
    name = "memref.realloc"

    source = operand_def(MemRefType)
    size = opt_operand_def(INDEX)
    result = result_def(MemRefType)
    alignment = opt_prop_def(IntegerAttr)
    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "$source (`(` $size^ `)`)? attr-dict `:` type($source) `to` type($result)"

    def verify_(self) -> None:
        source, target = self.source.type, self.result.type
        require(all(is_row_major(x) and rank(x) == 1 for x in (source, target)), "expected one axis and no layout")
        require(element_type(source) == element_type(target), "the element types must be the same")
        require((self.size is None) == (None not in sizes(target)), "expected an operand for each dynamic size")


@irdl_op_definition
class ReshapeOp(IRDLOperation):
    name = "memref.reshape"

    source = operand_def(ANY_MEMREF)
    shape = operand_def(MemRefType)
    result = result_def(ANY_MEMREF)
    traits = traits_def(MemoryReadEffect())
    assembly_format = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"

    def verify_(self) -> None:
        source, target = self.source.type, self.result.type
        require(all(is_row_major(x) or not is_memref(x) for x in (source, target)), "expected memrefs without a layout")
        verify_reshape_by_operand(self)


@irdl_op_definition
class TransposeOp(IRDLOperation):
    name = "memref.transpose"

    source = operand_def(MemRefType)
    result = result_def(MemRefType)
    permutation = prop_def(AffineMapAttr)
    traits = traits_def(NoMemoryEffect())

    @property
    def order(self) -> list[int]:
        """For each axis of the result, that of the source."""
        return [axis for axis in map(as_loop, from_map(self.permutation.data)) if axis is not None]

    def verify_(self) -> None:
        source, target = self.source.type, self.result.type
        is_whole = self.permutation.data.num_dims == len(self.permutation.data.results) == rank(source)
        require(is_whole and sorted(self.order) == list(range(rank(source))), "expected a permutation of the axes")
        strides, offset = static_layout(source)
        shape, steps = (tuple(values[axis] for axis in self.order) for values in (sizes(source), strides))
        fits = sizes(target) == shape and static_layout(target) == (steps, offset)
        require(fits and element_type(source) == element_type(target), "{} is not {} transposed", target, source)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        source, permutation = parser.parse_unresolved_operand(), AffineMapAttr(parser.parse_affine_map())
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        operand = parser.resolve_operand(source, parser.parse_type())
        parser.parse_keyword("to")
        types, properties = [parser.parse_type()], {"permutation": permutation}
        return cls.create(operands=[operand], result_types=types, properties=properties, attributes=attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_operand(self.source)
        printer.print_string(f" {self.permutation.data}")
        printer.print_op_attributes(self.attributes)
        printer.print_string(f" : {self.source.type} to {self.result.type}")


@irdl_op_definition
class DistinctObjectsOp(IRDLOperation):
    name = "memref.distinct_objects"

    T: ClassVar = RangeVarConstraint("T", RangeOf(base(MemRefType)))
    memrefs = var_operand_def(T)
    res = var_result_def(T)
    traits = traits_def(NoMemoryEffect())
    assembly_format = "$memrefs attr-dict `:` type($memrefs)"


@irdl_op_definition
class GenericAtomicRMWOp(IRDLOperation):
    name = "memref.generic_atomic_rmw"

    T: ClassVar = VarConstraint("T", AnyAttr())
    memref = operand_def(MemRefType.constr(T))
    indices = var_operand_def(INDEX)
    result = result_def(T)
    body = region_def("single_block")
    assembly_format = "$memref `[` $indices `]` `:` type($memref) $body attr-dict"

    def verify_(self) -> None:
        block = self.body.block
        require(len(self.indices) == rank(self.memref.type), "expected an index for each dimension")
        is_update = isinstance(block.last_op, AtomicYieldOp) and block.last_op.operand_types == self.result_types
        require(is_update and block.arg_types == self.result_types, "the body must take an element and yield one")


@irdl_op_definition
class AtomicYieldOp(IRDLOperation):
    name = "memref.atomic_yield"

    value = operand_def()
    traits = traits_def(IsTerminator(), HasParent(GenericAtomicRMWOp))
    assembly_format = "$value attr-dict `:` type($value)"


OPS = [AtomicYieldOp, DistinctObjectsOp, GenericAtomicRMWOp, ReallocOp, ReshapeOp, TransposeOp]
