"""The linalg ops that are not one loop nest: softmax, and the transforms of Winograd's convolution."""

from xdsl.dialects.builtin import I32, I64, IntegerAttr, MemRefType, TensorType, i32
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, opt_result_def, prop_def, result_def

from glow.dialects.extensions.common import require, variant
from glow.dialects.extensions.directives import keyword_directive
from glow.dialects.types import compatible, is_float, is_tensor, rank

_OPERANDS = "`ins` `(` $input `:` type($input) `)` `outs` `(` $output `:` type($output) `)`"


@irdl_op_definition
class SoftmaxOp(IRDLOperation):
    name = "linalg.softmax"

    input = operand_def(TensorType | MemRefType)
    output = operand_def(TensorType | MemRefType)
    result = opt_result_def(TensorType)
    dimension = prop_def(IntegerAttr[I64])
    assembly_format = f"attr-dict `dimension` `(` $dimension `)` {_OPERANDS} (`->` type($result)^)?"

    def verify_(self) -> None:
        source, target = self.operand_types
        require(is_float(source) and compatible(source, target), "expected floats of one shape and type")
        require(0 <= self.dimension.value.data < rank(source), "the dimension must be below the rank")
        require(self.result_types == ((target,) if is_tensor(target) else ()), "expected a result for an output tensor")


class WinogradTransform(IRDLOperation):
    input = operand_def(TensorType)
    output = operand_def(TensorType)
    result = result_def(TensorType)
    fmr = prop_def(IntegerAttr[I32])
    assembly_format = f"attr-dict `fmr` `(` custom<Sizes>($fmr) `)` {_OPERANDS} `->` type($result)"
    custom_directives = (keyword_directive("Sizes", ("F_2_3", "F_4_3", "F_2_5"), i32),)


OPS = [
    SoftmaxOp,
    *(variant(WinogradTransform, f"linalg.winograd_{part}_transform") for part in ("filter", "input", "output")),
]
