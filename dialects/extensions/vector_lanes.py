"""The ops that make vectors and masks, cast them, and take parts out of them or put parts in."""

import math

from xdsl.dialects import vector
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IndexType, VectorType
from xdsl.ir import Attribute, Operation
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure

from glow.dialects.attributes import get
from glow.dialects.extensions.common import refines, require
from glow.dialects.extensions.vector_shapes import Axis, axes_of, require_type, vector_or_scalar
from glow.dialects.types import I1, I64, INDEX, bit_width, element_type, static_sizes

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
        def contents(type: Attribute) -> object:
            return math.prod(static_sizes(type)), sum(axis.is_scalable for axis in axes_of(type)), element_type(type)

        source, result = self.source.type, self.result.type
        require(contents(source) == contents(result), f"cannot cast {source} to {result}")


def _mask_axes(type: Attribute) -> list[Axis]:
    """A mask without axes takes one size."""
    return axes_of(type) or [Axis(1)]


@refines(vector.CreateMaskOp)
class CreateMaskOp(IRDLOperation):
    name = "vector.create_mask"

    mask_dim_sizes = var_operand_def(INDEX)
    mask_vector = result_def(VectorType.constr(I1))
    traits = traits_def(Pure())
    assembly_format = "$mask_dim_sizes attr-dict `:` type($mask_vector)"

    def verify_(self) -> None:
        require(len(self.operands) == len(_mask_axes(self.mask_vector.type)), "expected a size for each axis")


@irdl_op_definition
class ConstantMaskOp(IRDLOperation):
    name = "vector.constant_mask"

    result = result_def(VectorType.constr(I1))
    mask_dim_sizes = prop_def(DenseArrayBase.constr(I64))
    traits = traits_def(Pure())
    assembly_format = "$mask_dim_sizes attr-dict `:` type($result)"

    def verify_(self) -> None:
        axes, counts = _mask_axes(self.result.type), get(self, "mask_dim_sizes")
        require(len(counts) == len(axes), "expected a size for each axis")
        require(all(0 <= count <= axis.size for count, axis in zip(counts, axes)), "a size lies outside the mask")


OPS = [BitcastOp, BroadcastOp, ConstantMaskOp, CreateMaskOp, ExtractOp, InsertOp, ShapeCastOp, StepOp]
