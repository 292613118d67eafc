"""Ops that xDSL lacks, expanding a tensor of rank 0, and a pad whose result is more static than its operands."""

from xdsl.dialects import tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IndexType, TensorType
from xdsl.ir import Operation
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from glow.dialects.types import I64, INDEX, element_type, rank, sizes


class ExpandShapeOp(tensor.ExpandShapeOp):
    def verify_(self) -> None:
        if rank(self.src.type) or len(self.static_output_shape) != rank(self.result.type):
            super().verify_()  # type: ignore[no-untyped-call]


class PadOp(tensor.PadOp):
    def verify_(self) -> None:
        source, result = sizes(self.source.type), sizes(self.result.type)
        low, high = self.static_low.get_values(), self.static_high.get_values()
        if not len(source) == len(result) == len(low) == len(high) == len(self.region.block.args):
            raise VerifyException("the source, the result, the paddings and the body's arguments must have one rank")
        if (low.count(DYNAMIC_INDEX), high.count(DYNAMIC_INDEX)) != (len(self.low), len(self.high)):
            raise VerifyException("expected an operand for each dynamic padding")
        for size, before, after, padded in zip(source, low, high, result):
            if size is not None and DYNAMIC_INDEX not in (before, after) and padded != before + size + after:
                raise VerifyException(f"a size of {size}, padded by {before} and {after}, is not {padded or '?'}")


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


@irdl_op_definition
class ParallelInsertSliceOp(IRDLOperation):
    name = "tensor.parallel_insert_slice"

    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    offsets = var_operand_def(IndexType)
    sizes = var_operand_def(IndexType)
    strides = var_operand_def(IndexType)
    static_offsets = prop_def(DenseArrayBase.constr(I64))
    static_sizes = prop_def(DenseArrayBase.constr(I64))
    static_strides = prop_def(DenseArrayBase.constr(I64))
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = tensor.InsertSliceOp.assembly_format
    custom_directives = tensor.InsertSliceOp.custom_directives

    def verify_(self) -> None:
        parent = self.parent_op()
        if parent is None or parent.name != "scf.forall.in_parallel":
            raise VerifyException("expected it directly in scf.forall.in_parallel")


OPS: list[type[Operation]] = [ExpandShapeOp, GenerateOp, PadOp, ParallelInsertSliceOp]
