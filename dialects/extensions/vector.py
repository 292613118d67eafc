"""Gathers, scatters, lane numbers and shape casts."""

import math

from xdsl.dialects.builtin import IndexType, MemRefType, VectorType
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def, var_operand_def
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect, Pure
from xdsl.utils.exceptions import VerifyException

from glow.dialects.types import I1, element_type, like, sizes, static_sizes


class IndexedAccess(IRDLOperation):
    """Each lane's element lies `offsets[lane]` elements after `base[indices]`."""

    base = operand_def(MemRefType)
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


OPS = [GatherOp, ScatterOp, ShapeCastOp, StepOp]
