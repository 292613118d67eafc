"""The ops that rearrange, reduce and mask a vector of several axes."""

from typing import ClassVar, Self

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, VectorType
from xdsl.dialects.vector import CombiningKindAttr
from xdsl.ir import Attribute, Block, Region
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
    ParsePropInAttrDict,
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
from xdsl.traits import IsTerminator, Pure, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from glow.dialects.attributes import get
from glow.dialects.types import I1, I64, element_type, static_sizes, vector_type


def _require_shape(type: Attribute, shape: list[int], like: Attribute) -> None:
    if list(static_sizes(type)) != shape or element_type(type) != element_type(like):
        raise VerifyException(f"expected {vector_type(tuple(shape), element_type(like))}, not {type}")


@irdl_op_definition
class TransposeOp(IRDLOperation):
    name = "vector.transpose"

    vector = operand_def(VectorType)
    result = result_def(VectorType)
    permutation = prop_def(DenseArrayBase.constr(I64))
    traits = traits_def(Pure())
    assembly_format = "$vector `,` $permutation attr-dict `:` type($vector) `to` type($result)"

    def verify_(self) -> None:
        shape, order = static_sizes(self.vector.type), get(self, "permutation")
        if sorted(order) != list(range(len(shape))):
            raise VerifyException(f"{order} is no permutation of {len(shape)} axes")
        _require_shape(self.result.type, [shape[axis] for axis in order], self.vector.type)


@irdl_op_definition
class MultiReductionOp(IRDLOperation):
    name = "vector.multi_reduction"

    RESULT: ClassVar = VarConstraint("RESULT", AnyAttr())
    source = operand_def(VectorType)
    acc = operand_def(RESULT)
    result = result_def(RESULT)
    kind = prop_def(CombiningKindAttr)
    reduction_dims = prop_def(DenseArrayBase.constr(I64))
    traits = traits_def(Pure())
    assembly_format = "$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($acc)"

    def verify_(self) -> None:
        shape, axes = static_sizes(self.source.type), get(self, "reduction_dims")
        if len(set(axes) & set(range(len(shape)))) != len(axes):
            raise VerifyException(f"the reduced axes must be distinct and below {len(shape)}")
        for value in (self.acc, self.result):
            _require_shape(value.type, [size for axis, size in enumerate(shape) if axis not in axes], self.source.type)


@irdl_op_definition
class ConstantMaskOp(IRDLOperation):
    name = "vector.constant_mask"

    result = result_def(VectorType.constr(I1))
    mask_dim_sizes = prop_def(DenseArrayBase.constr(I64))
    traits = traits_def(Pure())
    assembly_format = "$mask_dim_sizes attr-dict `:` type($result)"

    def verify_(self) -> None:
        if len(self.mask_dim_sizes) != max(len(static_sizes(self.result.type)), 1):
            raise VerifyException("expected a size for each axis")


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
        if len(static_sizes(self.lhs.type)) != 1 or len(static_sizes(self.rhs.type)) > 1:
            raise VerifyException("expected a vector of one axis, and another or a scalar")
        shape = [*static_sizes(self.lhs.type), *static_sizes(self.rhs.type)]
        for value in (self.result, *self.operands[2:]):
            _require_shape(value.type, shape, self.rhs.type)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_operand)
        properties = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        shape = tuple(size for type in types for size in static_sizes(type))
        return cls.create(
            operands=operands, result_types=[vector_type(shape, element_type(types[0]))], properties=properties
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_operand)
        printer.print_op_attributes(self.properties)
        printer.print_string(f" : {self.lhs.type}, {self.rhs.type}")


@irdl_op_definition
class ExtractStridedSliceOp(IRDLOperation):
    name = "vector.extract_strided_slice"

    source = operand_def(VectorType)
    result = result_def(VectorType)
    offsets = prop_def(ArrayAttr)
    sizes = prop_def(ArrayAttr)
    strides = prop_def(ArrayAttr)
    traits = traits_def(Pure())
    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "$source attr-dict `:` type($source) `to` type($result)"

    def verify_(self) -> None:
        shape, lengths = static_sizes(self.source.type), get(self, "sizes")
        _require_inside(get(self, "offsets"), lengths, get(self, "strides"), shape[: len(lengths)])
        _require_shape(self.result.type, [*lengths, *shape[len(lengths) :]], self.source.type)


@irdl_op_definition
class InsertStridedSliceOp(IRDLOperation):
    name = "vector.insert_strided_slice"

    RESULT: ClassVar = VarConstraint("RESULT", base(VectorType))
    source = operand_def(VectorType)
    dest = operand_def(RESULT)
    result = result_def(RESULT)
    offsets = prop_def(ArrayAttr)
    strides = prop_def(ArrayAttr)
    traits = traits_def(Pure())
    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "$source `,` $dest attr-dict `:` type($source) `into` type($dest)"

    def verify_(self) -> None:
        shape, part = static_sizes(self.dest.type), static_sizes(self.source.type)
        _require_inside(get(self, "offsets"), [*[1] * (len(shape) - len(part)), *part], get(self, "strides"), shape)
        _require_shape(self.result.type, list(shape), self.source.type)


def _require_inside(offsets: list[int], lengths: list[int], strides: list[int], shape: tuple[int, ...]) -> None:
    if set(strides) - {1}:
        raise VerifyException("the strides must be 1")
    fits = all(0 <= offset <= size - length for offset, length, size in zip(offsets, lengths, shape))
    if not fits or not len(offsets) == len(lengths) == len(shape):
        raise VerifyException("the slice does not lie within the vector")


@irdl_op_definition
class YieldOp(IRDLOperation):
    name = "vector.yield"

    values = var_operand_def()
    traits = traits_def(IsTerminator(), Pure())
    assembly_format = "attr-dict ($values^ `:` type($values))?"


@irdl_op_definition
class MaskOp(IRDLOperation):
    """Its one op leaves out the elements for which the mask is false."""

    name = "vector.mask"

    mask = operand_def(VectorType.constr(I1))
    passthru = opt_operand_def()
    res = var_result_def()
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())

    def verify_(self) -> None:
        *ops, terminator = self.body.block.ops
        if len(ops) != 1 or tuple(terminator.operands) != tuple(ops[0].results):
            raise VerifyException("expected one op, whose results are yielded")
        if ops[0].result_types != self.result_types or self.operand_types[1:] not in ((), self.result_types):
            raise VerifyException("the results and the pass-through value must have the types of that op's results")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_operand)
        body = parser.parse_region()
        body = body if body.blocks else Region(Block())
        last = body.block.last_op
        if not isinstance(last, YieldOp):
            body.block.add_op(YieldOp.create(operands=last.results if last else ()))
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        parser.parse_type()
        types: list[Attribute] = []
        if parser.parse_optional_punctuation("->"):
            types += parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        return cls.create(operands=operands, result_types=types, attributes=attributes, regions=[body])

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_operand)
        printer.print_string(" ")
        printer.print_region(self.body)
        printer.print_op_attributes(self.attributes)
        printer.print_string(f" : {self.mask.type}")
        if self.results:
            printer.print_string(f" -> {', '.join(map(str, self.result_types))}")


OPS = [
    *(ConstantMaskOp, ExtractStridedSliceOp, InsertStridedSliceOp, MaskOp, MultiReductionOp, OuterProductOp),
    *(TransposeOp, YieldOp),
]
