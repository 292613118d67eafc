"""The ops that free buffers and tensors."""

from typing import ClassVar

from xdsl.irdl import (
    AnyInt,
    AttrSizedOperandSegments,
    IntVarConstraint,
    IRDLOperation,
    RangeOf,
    irdl_op_definition,
    operand_def,
    var_operand_def,
    var_result_def,
)

from glow.dialects.extensions.common import ANY_MEMREF, ANY_TENSOR
from glow.dialects.types import I1


@irdl_op_definition
class DeallocOp(IRDLOperation):
    """Frees each memref whose condition holds, unless a retained one shares it. The results say which of those do."""

    name = "bufferization.dealloc"

    FREED: ClassVar = IntVarConstraint("FREED", AnyInt())
    RETAINED: ClassVar = IntVarConstraint("RETAINED", AnyInt())
    memrefs = var_operand_def(RangeOf(ANY_MEMREF).of_length(FREED))
    conditions = var_operand_def(RangeOf(I1).of_length(FREED))
    retained = var_operand_def(RangeOf(ANY_MEMREF).of_length(RETAINED))
    updated_conditions = var_result_def(RangeOf(I1).of_length(RETAINED))
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = (
        "(` ` `(` $memrefs^ `:` type($memrefs) `)` `if` ` ` `(` $conditions `)`)? "
        "(`retain` ` ` `(` $retained^ `:` type($retained) `)`)? attr-dict"
    )


@irdl_op_definition
class DeallocTensorOp(IRDLOperation):
    name = "bufferization.dealloc_tensor"

    tensor = operand_def(ANY_TENSOR)
    assembly_format = "$tensor attr-dict `:` type($tensor)"


OPS = [DeallocOp, DeallocTensorOp]
