"""Gathers, scatters, lane numbers, shape casts and contractions."""

import math
from typing import Self

from xdsl.dialects.builtin import (
    AffineMapAttr,
    ArrayAttr,
    DictionaryAttr,
    IndexType,
    MemRefType,
    StringAttr,
    TensorType,
    VectorType,
)
from xdsl.dialects.linalg.attrs import IteratorType
from xdsl.dialects.utils import EnumAttribute
from xdsl.dialects.vector import CombiningKindAttr, CombiningKindFlag
from xdsl.ir import Attribute, SSAValue
from xdsl.ir.affine import AffineDimExpr
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect, Pure
from xdsl.utils.exceptions import VerifyException

from glow.dialects.affine import to_map
from glow.dialects.extensions import vector_tiles
from glow.dialects.index import loop
from glow.dialects.types import I1, element_type, like, sizes, static_sizes


class IndexedAccess(IRDLOperation):
    """Each lane's element lies `offsets[lane]` elements after `base[indices]`."""

    base = operand_def(MemRefType | TensorType)
    indices = var_operand_def(IndexType)
    offsets = operand_def(VectorType)
    mask = operand_def(VectorType)
    value = operand_def(VectorType)

    def verify_(self) -> None:
        if len(self.indices) != len(sizes(self.base.type)):
            raise VerifyException("expected one index for each dimension of the base")
        lanes = self.offsets.type
        if self.mask.type != like(lanes, I1) or self.value.type != like(lanes, element_type(self.base.type)):
            raise VerifyException("the mask and the value must match the offsets and the base's element type")


_OPERANDS = (
    "$base `[` $indices `]` `[` $offsets `]` `,` $mask `,` $value attr-dict "
    "`:` type($base) `,` type($offsets) `,` type($mask) `,` type($value)"
)


@irdl_op_definition
class GatherOp(IndexedAccess):
    name = "vector.gather"

    result = result_def(VectorType)
    traits = traits_def(MemoryReadEffect())
    assembly_format = _OPERANDS + " `into` type($result)"


@irdl_op_definition
class ScatterOp(IndexedAccess):
    name = "vector.scatter"

    traits = traits_def(MemoryWriteEffect())
    assembly_format = _OPERANDS

    def verify_(self) -> None:
        super().verify_()
        if not isinstance(self.base.type, MemRefType):
            raise VerifyException("the base must be a memref")


@irdl_op_definition
class StepOp(IRDLOperation):
    name = "vector.step"

    result = result_def(VectorType[IndexType])
    traits = traits_def(Pure())
    assembly_format = "attr-dict `:` type($result)"


@irdl_op_definition
class ShapeCastOp(IRDLOperation):
    name = "vector.shape_cast"

    source = operand_def(VectorType)
    result = result_def(VectorType)
    traits = traits_def(Pure())
    assembly_format = "$source attr-dict `:` type($source) `to` type($result)"

    def verify_(self) -> None:
        source, result = self.source.type, self.result.type
        same_count = math.prod(static_sizes(source)) == math.prod(static_sizes(result))
        if not same_count or element_type(source) != element_type(result):
            raise VerifyException(f"cannot cast {source} to {result}")


@irdl_op_definition
class FromElementsOp(IRDLOperation):
    name = "vector.from_elements"

    elements = var_operand_def()
    result = result_def(VectorType)
    traits = traits_def(Pure())


@irdl_op_definition
class ToElementsOp(IRDLOperation):
    name = "vector.to_elements"

    source = operand_def(VectorType)
    elements = var_result_def()
    traits = traits_def(Pure())


@irdl_attr_definition
class IteratorTypeAttr(EnumAttribute[IteratorType]):
    name = "vector.iterator_type"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> IteratorType:
        with parser.in_angle_brackets():
            return super().parse_parameter(parser)

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            super().print_parameter(printer)


@irdl_op_definition
class ContractOp(IRDLOperation):
    """Adds to `acc` the products of `lhs` and `rhs` over the loops that it lacks."""

    name = "vector.contract"

    lhs = operand_def(VectorType)
    rhs = operand_def(VectorType)
    acc = operand_def()
    result = result_def()
    indexing_maps = prop_def(ArrayAttr[AffineMapAttr])
    iterator_types = prop_def(ArrayAttr[IteratorTypeAttr])
    kind = opt_prop_def(CombiningKindAttr)
    traits = traits_def(Pure())

    @property
    def loops(self) -> list[list[int]]:
        """For each operand, the loop that walks each of its axes."""
        results = (map.data.results for map in self.indexing_maps)
        return [[x.position if isinstance(x, AffineDimExpr) else -1 for x in subscripts] for subscripts in results]

    @property
    def extents(self) -> dict[int, int]:
        return {loop: size for x, loops in zip(self.operands, self.loops) for loop, size in zip(loops, _shape(x))}

    def verify_(self) -> None:
        loops, extents = self.loops, self.extents
        if len(loops) != 3 or sorted(extents) != list(range(len(self.iterator_types))):
            raise VerifyException("expected three indexing maps, which pick loops and together use them all")
        if any([extents.get(loop) for loop in own] != list(_shape(x)) for x, own in zip(self.operands, loops)):
            raise VerifyException("the shapes do not fit the indexing maps")
        parallel = [loop for loop, kind in enumerate(self.iterator_types) if kind.data == IteratorType.PARALLEL]
        if self.result.type != self.acc.type or sorted(loops[2]) != parallel:
            raise VerifyException("the accumulator must have the result's type, and an axis for each parallel loop")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        trait = parser.parse_attribute()
        if not isinstance(trait, DictionaryAttr) or not isinstance(
            kinds := trait.data.get("iterator_types"), ArrayAttr
        ):
            parser.raise_error("expected a dictionary with indexing_maps and iterator_types")
        names = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        parser.parse_keyword("into")
        result = parser.parse_type()
        operands = parser.resolve_operands(names, [*types, result], parser.pos)
        named: dict[Attribute, Attribute] = {StringAttr(kind.value): IteratorTypeAttr(kind) for kind in IteratorType}
        iterators: list[Attribute] = [named.get(kind) or kind for kind in kinds]
        properties = {**trait.data, "iterator_types": ArrayAttr(iterators)}
        return cls.create(operands=operands, result_types=[result], properties=properties, attributes=attributes)

    def print(self, printer: Printer) -> None:
        kinds = ArrayAttr([StringAttr(kind.data.value) for kind in self.iterator_types])
        printer.print_string(" ")
        printer.print_attribute(DictionaryAttr(self.properties | {"iterator_types": kinds}))
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_operand)
        printer.print_op_attributes(self.attributes)
        printer.print_string(f" : {self.lhs.type}, {self.rhs.type} into {self.result.type}")


def _shape(value: SSAValue) -> tuple[int, ...]:
    return static_sizes(value.type) if isinstance(value.type, VectorType) else ()


DOT_PROPERTIES: dict[str, Attribute] = {
    "indexing_maps": ArrayAttr([to_map(2, tuple(map(loop, loops))) for loops in ([1], [0, 1], [0])]),
    "iterator_types": ArrayAttr([IteratorTypeAttr(IteratorType.PARALLEL), IteratorTypeAttr(IteratorType.REDUCTION)]),
    "kind": CombiningKindAttr(CombiningKindFlag.ADD),
}
"""Those of a contraction that multiplies each row of `rhs` by the vector `lhs`."""

OPS = [ContractOp, FromElementsOp, GatherOp, ScatterOp, ShapeCastOp, StepOp, ToElementsOp, *vector_tiles.OPS]
ATTRIBUTES = [IteratorTypeAttr]
