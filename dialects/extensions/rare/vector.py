"""Outer products, scans, and the rare ways to move a vector through memory."""

from typing import ClassVar, Self

from xdsl.dialects.builtin import (
    BoolAttr,
    IntegerAttr,
    MemRefType,
    VectorType,
)
from xdsl.dialects.vector import CombiningKindAttr
from xdsl.ir import Attribute
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    VarConstraint,
    base,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from glow.dialects.attributes import get
from glow.dialects.extensions.common import require
from glow.dialects.extensions.rare import vector_lanes, vector_masks
from glow.dialects.extensions.vector import Kind
from glow.dialects.extensions.vector_memory import MaskedLoad, MaskedStore
from glow.dialects.extensions.vector_shapes import (
    axes_of,
    require_combinable,
    require_type,
    vector_or_scalar,
    vector_with,
)
from glow.dialects.types import (
    element_type,
    is_static,
    memref_type,
    sizes,
    static_layout,
)


@irdl_op_definition
class OuterProductOp(IRDLOperation):
    name = "vector.outerproduct"

    lhs = operand_def(VectorType)
    rhs = operand_def()
    acc = opt_operand_def(VectorType)
    result = result_def(VectorType)
    kind = opt_prop_def(CombiningKindAttr)
    traits = traits_def(Pure())

    def verify_(self) -> None:
        left, right = axes_of(self.lhs.type), axes_of(self.rhs.type)
        require(len(left) == 1 and len(right) <= 1, "expected a vector of one axis, and another or a scalar")
        require_type(self.rhs.type, vector_or_scalar(right, element_type(self.lhs.type)))
        require_combinable(self.kind, self.lhs.type)
        for value in (self.result, *self.operands[2:]):
            require_type(value.type, vector_with(left + right, element_type(self.lhs.type)))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        names = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        result = vector_with([axis for type in types for axis in axes_of(type)], element_type(types[0]))
        operands = parser.resolve_operands(names, [*types, result][: len(names)], parser.pos)
        properties = {"kind": attributes.pop("kind")} if "kind" in attributes else {}
        return cls.create(operands=operands, result_types=[result], properties=properties, attributes=attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_operand)
        printer.print_op_attributes(self.properties | self.attributes)
        printer.print_string(f" : {self.lhs.type}, {self.rhs.type}")


@irdl_op_definition
class ScanOp(IRDLOperation):
    """Gives the running totals along one axis, and the last of them."""

    name = "vector.scan"

    WHOLE: ClassVar = VarConstraint("WHOLE", base(VectorType))
    SLICE: ClassVar = VarConstraint("SLICE", base(VectorType))
    source = operand_def(WHOLE)
    initial_value = operand_def(SLICE)
    dest = result_def(WHOLE)
    accumulated_value = result_def(SLICE)
    kind = prop_def(CombiningKindAttr)
    reduction_dim = prop_def(IntegerAttr)
    inclusive = prop_def(BoolAttr)
    traits = traits_def(Pure())
    irdl_options = (ParsePropInAttrDict(),)
    custom_directives = (Kind,)
    assembly_format = (
        "custom<Kind>($kind) `,` $source `,` $initial_value attr-dict `:` type($source) `,` type($initial_value)"
    )

    def verify_(self) -> None:
        axes, along = axes_of(self.source.type), get(self, "reduction_dim")
        require(0 <= along < len(axes), f"the reduction_dim must be below {len(axes)}")
        others = axes[:along] + axes[along + 1 :]
        require_type(self.initial_value.type, vector_with(others, element_type(self.source.type)))
        require_combinable(self.kind, self.source.type)


@irdl_op_definition
class ExpandLoadOp(MaskedLoad):
    """The lanes that the mask selects get consecutive elements."""

    name = "vector.expandload"


@irdl_op_definition
class CompressStoreOp(MaskedStore):
    """The lanes that the mask selects go to consecutive elements."""

    name = "vector.compressstore"


@irdl_op_definition
class TypeCastOp(IRDLOperation):
    """A view in which the last dimensions of a memref are those of its elements, or the reverse."""

    name = "vector.type_cast"

    memref = operand_def(MemRefType)
    result = result_def(MemRefType)
    traits = traits_def(Pure())
    assembly_format = "$memref attr-dict `:` type($memref) `to` type($result)"

    def verify_(self) -> None:
        def scalars(type: Attribute) -> object:
            return (*sizes(type), *sizes(element_type(type))), element_type(element_type(type))

        for type in (self.memref.type, self.result.type):
            require(is_static(type), f"{type} must have a static shape")
            dense = memref_type(sizes(type), element_type(type))
            require(static_layout(type)[0] == static_layout(dense)[0], f"{type} must be row-major")
        require(scalars(self.memref.type) == scalars(self.result.type), "the two types must hold the same scalars")


OPS = [CompressStoreOp, ExpandLoadOp, OuterProductOp, ScanOp, TypeCastOp, *vector_lanes.OPS, *vector_masks.OPS]
