"""The multiplication of NVIDIA's tensor cores."""

from xdsl.dialects.builtin import ArrayAttr, UnitAttr, VectorType
from xdsl.ir import Dialect
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
)


@irdl_op_definition
class MmaSyncOp(IRDLOperation):
    """A warp computes a b + c. Each of its threads holds a fragment of every matrix."""

    name = "nvgpu.mma.sync"

    a = operand_def(VectorType)
    b = operand_def(VectorType)
    c = operand_def(VectorType)
    mmaShape = prop_def(ArrayAttr)
    tf32Enabled = opt_prop_def(UnitAttr)
    result = result_def(VectorType)
    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "`(` $a `,` $b `,` $c `)` attr-dict `:` functional-type(operands, results)"


NVGPU = Dialect("nvgpu", [MmaSyncOp])
