"""The ops that move a vector from or to a memref or a tensor."""

import math
from collections.abc import Sequence
from typing import Self

from xdsl.dialects import vector
from xdsl.dialects.builtin import (
    AffineMapAttr,
    BoolAttr,
    IntegerAttr,
    MemRefType,
    StridedLayoutAttr,
    TensorType,
    VectorType,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    opt_result_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect
from xdsl.utils.exceptions import VerifyException

from glow.dialects.attributes import int_array, to_attribute
from glow.dialects.extensions.common import refines, require
from glow.dialects.extensions.vector_shapes import Axis, axes_of, require_type, vector_with
from glow.dialects.types import (
    I1,
    I32,
    INDEX,
    bit_width,
    element_type,
    is_float,
    is_tensor,
    is_vector,
    like,
    rank,
    sizes,
)


def _require_indices(array: SSAValue, indices: Sequence[SSAValue]) -> None:
    if len(indices) != rank(array.type):
        raise VerifyException(f"expected an index for each dimension of {array.type}")


class Access(IRDLOperation):
    alignment = opt_prop_def(IntegerAttr)
    irdl_options = (ParsePropInAttrDict(),)


class RowAccess(Access):
    """It moves whole rows of the memref, or one element if that is a vector itself."""

    nontemporal = opt_prop_def(BoolAttr, default_value=BoolAttr.from_bool(False))

    def verify_rows(self, base: SSAValue, indices: Sequence[SSAValue], moved: Attribute) -> None:
        _require_indices(base, indices)
        if is_vector(element := element_type(base.type)):
            return require_type(moved, element)
        require_type(element_type(moved), element)
        require(rank(moved) <= rank(base.type) or sizes(moved) == (1,), f"{moved} has more axes than {base.type}")
        layout = getattr(base.type, "layout", None)
        if isinstance(layout, StridedLayoutAttr) and math.prod(axis.size for axis in axes_of(moved)) > 1:
            require(layout.get_strides()[-1] == 1, "the memref's last dimension must have a stride of 1")


@refines(vector.LoadOp)
class LoadOp(RowAccess):
    name = "vector.load"

    base = operand_def(MemRefType)
    indices = var_operand_def(INDEX)
    result = result_def(VectorType)
    traits = traits_def(MemoryReadEffect())
    assembly_format = vector.LoadOp.assembly_format

    def verify_(self) -> None:
        self.verify_rows(self.base, self.indices, self.result.type)


@refines(vector.StoreOp)
class StoreOp(RowAccess):
    name = "vector.store"

    assembly_format = vector.StoreOp.assembly_format
    vector = operand_def(VectorType)
    base = operand_def(MemRefType)
    indices = var_operand_def(INDEX)
    traits = traits_def(MemoryWriteEffect())

    def verify_(self) -> None:
        self.verify_rows(self.base, self.indices, self.vector.type)


def _verify_masked(base: SSAValue, indices: Sequence[SSAValue], mask: SSAValue, *moved: SSAValue) -> None:
    _require_indices(base, indices)
    require(axes_of(mask.type), "the mask must have an axis")
    require_type(element_type(mask.type), I1)
    for value in moved:
        require_type(value.type, like(mask.type, element_type(base.type)))


class MaskedLoad(Access):
    base = operand_def(MemRefType)
    indices = var_operand_def(INDEX)
    mask = operand_def(VectorType)
    pass_thru = operand_def(VectorType)
    result = result_def(VectorType)
    traits = traits_def(MemoryReadEffect())
    assembly_format = vector.MaskedLoadOp.assembly_format

    def verify_(self) -> None:
        _verify_masked(self.base, self.indices, self.mask, self.pass_thru, self.result)


class MaskedStore(Access):
    base = operand_def(MemRefType)
    indices = var_operand_def(INDEX)
    mask = operand_def(VectorType)
    value_to_store = operand_def(VectorType)
    traits = traits_def(MemoryWriteEffect())
    assembly_format = vector.MaskedStoreOp.assembly_format

    def verify_(self) -> None:
        _verify_masked(self.base, self.indices, self.mask, self.value_to_store)


@refines(vector.MaskedLoadOp)
class MaskedLoadOp(MaskedLoad):
    name = "vector.maskedload"


@refines(vector.MaskedStoreOp)
class MaskedStoreOp(MaskedStore):
    name = "vector.maskedstore"


class IndexedAccess(Access):
    """Each lane's element lies `offsets[lane]` elements after `base[indices]`."""

    base = operand_def(MemRefType | TensorType)
    indices = var_operand_def(INDEX)
    offsets = operand_def(VectorType)
    mask = operand_def(VectorType)
    value = operand_def(VectorType)

    def verify_(self) -> None:
        _verify_masked(self.base, self.indices, self.mask, self.value)
        require(not is_float(self.offsets.type), "the offsets must be integers")
        require_type(self.mask.type, like(self.offsets.type, I1))


_INDEXED_OPERANDS = (
    "$base `[` $indices `]` `[` $offsets `]` `,` $mask `,` $value attr-dict "
    "`:` type($base) `,` type($offsets) `,` type($mask) `,` type($value)"
)


@irdl_op_definition
class GatherOp(IndexedAccess):
    name = "vector.gather"

    result = result_def(VectorType)
    traits = traits_def(MemoryReadEffect())
    assembly_format = _INDEXED_OPERANDS + " `into` type($result)"

    def verify_(self) -> None:
        super().verify_()
        require_type(self.result.type, self.value.type)


@irdl_op_definition
class ScatterOp(IndexedAccess):
    name = "vector.scatter"

    result = opt_result_def(TensorType)
    traits = traits_def(MemoryWriteEffect())
    assembly_format = _INDEXED_OPERANDS + " (`->` type($result)^)?"

    def verify_(self) -> None:
        super().verify_()
        require(self.result_types == _updated(self.base.type), "a tensor must be the result, and a memref has none")


def _updated(array: Attribute) -> tuple[Attribute, ...]:
    """The results of an op that writes to it."""
    return (array,) if is_tensor(array) else ()


def transfer_mask_type(moved: Attribute, map: AffineMap) -> Attribute:
    """It has the axes along which the vector moves, in the array's order."""
    axes = {x.position: axis for x, axis in zip(map.results, axes_of(moved)) if isinstance(x, AffineDimExpr)}
    return vector_with([axes[position] for position in sorted(axes)] or [Axis(1)], I1)


def _parse_address(parser: Parser) -> tuple[UnresolvedOperand, list[SSAValue], list[UnresolvedOperand]]:
    """The array, its indices, and the operands after those."""
    array = parser.parse_unresolved_operand()
    indices = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, lambda: parser.parse_operand(INDEX))
    others = []
    while parser.parse_optional_punctuation(","):
        others.append(parser.parse_unresolved_operand())
    return array, list(indices), others


def _parse_types(parser: Parser) -> tuple[Attribute, Attribute]:
    parser.parse_punctuation(":")
    first = parser.parse_type()
    parser.parse_punctuation(",")
    return first, parser.parse_type()


def _transfer_properties(
    parser: Parser, attributes: dict[str, Attribute], array: Attribute, moved: Attribute
) -> tuple[dict[str, Attribute], Attribute]:
    """Takes them out of the attributes, or gives the defaults. It gives the type of a mask too."""
    if not isinstance(array, MemRefType | TensorType) or not isinstance(moved, VectorType):
        parser.raise_error("expected a vector, and a memref or a ranked tensor")
    map = attributes.pop("permutation_map", None)
    if not isinstance(map, AffineMapAttr):
        if map is not None or rank(moved) - rank(array.element_type) > max(rank(array), 1):
            parser.raise_error("expected an affine map as the permutation_map")
        map = AffineMapAttr(vector.VectorTransferOperation.get_transfer_minor_identity_map(array, moved))
    in_bounds = attributes.pop("in_bounds", to_attribute([False] * len(map.data.results)))
    return {"in_bounds": in_bounds, "permutation_map": map}, transfer_mask_type(moved, map.data)


def _verify_transfer(op: vector.TransferReadOp | vector.TransferWriteOp, moved: Attribute) -> None:
    op.get_irdl_definition().verify(op)
    array, map = op.source.type, op.permutation_map.data
    element = element_type(array)
    _require_indices(op.source, op.indices)
    require((map.num_dims, map.num_symbols) == (rank(array), 0), "the map must take an index for each dimension")
    require(len(map.results) == rank(moved) - rank(element), "the map must have a result for each axis of the vector")
    require(len(op.in_bounds) == len(map.results), "in_bounds must have an entry for each result of the map")
    op.verify_permutation_map(op, map)
    if _row_bits(moved) % _row_bits(element):
        raise VerifyException(f"a row of {moved} must be whole elements of {array}")
    if op.mask is not None:
        require(not is_vector(element), "an array of vectors takes no mask")
        require_type(op.mask.type, transfer_mask_type(moved, map))


def _row_bits(type: Attribute) -> int:
    return bit_width(type) * (axes_of(type) or [Axis(1)])[-1].size


class TransferReadOp(vector.TransferReadOp):
    def verify_(self) -> None:
        _verify_transfer(self, self.result.type)
        require_type(self.padding.type, element_type(self.source.type))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        array, indices, others = _parse_address(parser)
        attributes = parser.parse_optional_attr_dict()
        array_type, moved = _parse_types(parser)
        properties, mask_type = _transfer_properties(parser, attributes, array_type, moved)
        types = [element_type(array_type), mask_type] if len(others) > 1 else [element_type(array_type)]
        return cls.create(
            operands=[
                parser.resolve_operand(array, array_type),
                *indices,
                *parser.resolve_operands(others, types, parser.pos),
            ],
            result_types=[moved],
            properties=properties | {"operandSegmentSizes": int_array([1, len(indices), 1, len(others) - 1], I32)},
            attributes=attributes,
        )


class TransferWriteOp(vector.TransferWriteOp):
    def verify_(self) -> None:
        _verify_transfer(self, self.vector.type)
        require(not self.has_broadcast_dim(), "a write cannot broadcast")  # type: ignore[no-untyped-call]
        require(self.result_types == _updated(self.source.type), "a tensor must be the result, and a memref has none")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        value = parser.parse_unresolved_operand()
        parser.parse_punctuation(",")
        array, indices, masks = _parse_address(parser)
        attributes = parser.parse_optional_attr_dict()
        moved, array_type = _parse_types(parser)
        properties, mask_type = _transfer_properties(parser, attributes, array_type, moved)
        return cls.create(
            operands=[
                *parser.resolve_operands([value, array], [moved, array_type], parser.pos),
                *indices,
                *(parser.resolve_operand(mask, mask_type) for mask in masks),
            ],
            result_types=_updated(array_type),
            properties=properties | {"operandSegmentSizes": int_array([1, 1, len(indices), len(masks)], I32)},
            attributes=attributes,
        )


OPS = [GatherOp, LoadOp, MaskedLoadOp, MaskedStoreOp, ScatterOp, StoreOp, TransferReadOp, TransferWriteOp]
