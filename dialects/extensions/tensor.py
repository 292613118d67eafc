"""Expanding a tensor of rank 0, and `tensor.generate`."""

from xdsl.dialects import tensor
from xdsl.dialects.builtin import IndexType, TensorType
from xdsl.ir import Operation
from xdsl.irdl import IRDLOperation, irdl_op_definition, region_def, result_def, traits_def, var_operand_def
from xdsl.traits import RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from glow.dialects.types import INDEX, element_type, rank, sizes


class ExpandShapeOp(tensor.ExpandShapeOp):
    def verify_(self) -> None:
        if rank(self.src.type) or len(self.static_output_shape) != rank(self.result.type):
            super().verify_()  # type: ignore[no-untyped-call]


@irdl_op_definition
class GenerateOp(IRDLOperation):
    name = "tensor.generate"

    dynamic_sizes = var_operand_def(IndexType)
    result = result_def(TensorType)
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())
    assembly_format = "$dynamic_sizes $body attr-dict `:` type($result)"

    def verify_(self) -> None:
        shape, last = sizes(self.result.type), self.body.block.last_op
        if shape.count(None) != len(self.dynamic_sizes):
            raise VerifyException("expected an operand for each dynamic size")
        if tuple(self.body.block.arg_types) != (INDEX,) * len(shape):
            raise VerifyException("the body must take an index for each dimension")
        if not isinstance(last, tensor.YieldOp) or last.operand_types != (element_type(self.result.type),):
            raise VerifyException("the body must yield one element")


OPS: list[type[Operation]] = [ExpandShapeOp, GenerateOp]
