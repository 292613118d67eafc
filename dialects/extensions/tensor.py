"""Ops that xDSL lacks, and forms of its own ops that it refuses, such as a reshape to a dynamic shape."""

import math

from xdsl.dialects import tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IndexType, ShapedType, TensorType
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
from xdsl.traits import NoMemoryEffect, Pure, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from glow.dialects.extensions.common import ANY_TENSOR, refines, require
from glow.dialects.types import I64, INDEX, element_type, is_integer, is_static, rank, sizes, static_sizes


class ExpandShapeOp(tensor.ExpandShapeOp):
    def verify_(self) -> None:
        """Glow's verifier checks the shapes."""
        self.get_irdl_definition().verify(self)


@refines(tensor.EmptyOp)
class EmptyOp(IRDLOperation):
    name = "tensor.empty"

    dynamic_sizes = var_operand_def(IndexType)
    tensor = result_def(TensorType)
    traits = traits_def(NoMemoryEffect())
    assembly_format = "`(` $dynamic_sizes `)` attr-dict `:` type($tensor)"


def verify_reshape_by_operand(op: Operation) -> None:
    (source, shape), (target,) = op.operand_types, op.result_types
    require(element_type(source) == element_type(target), "the element types must be the same")
    require(rank(shape) == 1 and is_integer(shape), "the shape must be a list of integers")
    if isinstance(target, ShapedType):
        require(sizes(shape) == (rank(target),), "the shape must have a size for each axis of the result")
    if all(isinstance(type, ShapedType) and is_static(type) for type in (source, target)):
        counts = {math.prod(static_sizes(type)) for type in (source, target)}
        require(len(counts) == 1, "cannot reshape {} to {}", source, target)


@refines(tensor.ReshapeOp)
class ReshapeOp(IRDLOperation):
    name = "tensor.reshape"

    source = operand_def(ANY_TENSOR)
    shape = operand_def(TensorType)
    result = result_def(ANY_TENSOR)
    traits = traits_def(Pure())
    assembly_format = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"

    def verify_(self) -> None:
        verify_reshape_by_operand(self)


class PadOp(tensor.PadOp):
    def verify_(self) -> None:
        self.get_irdl_definition().verify(self)
        source, result = sizes(self.source.type), sizes(self.result.type)
        low, high = self.static_low.get_values(), self.static_high.get_values()
        if not len(source) == len(result) == len(low) == len(high) == len(self.region.block.args):
            raise VerifyException("the source, the result, the paddings and the body's arguments must have one rank")
        if (low.count(DYNAMIC_INDEX), high.count(DYNAMIC_INDEX)) != (len(self.low), len(self.high)):
            raise VerifyException("expected an operand for each dynamic padding")
        for size, before, after, padded in zip(source, low, high, result):
            if size is not None and DYNAMIC_INDEX not in (before, after) and padded != before + size + after:
                raise VerifyException(f"a size of {size}, padded by {before} and {after}, is not {padded or '?'}")
        require(element_type(self.source.type) == element_type(self.result.type), "the element types must be the same")
        _verify_body(self)


def _verify_body(op: Operation) -> None:
    body, type = op.regions[0].block, op.results[0].type
    require(tuple(body.arg_types) == (INDEX,) * rank(type), "the body must take an index for each dimension")
    is_element = isinstance(body.last_op, tensor.YieldOp) and body.last_op.operand_types == (element_type(type),)
    require(is_element, "the body must yield one element")


@irdl_op_definition
class GenerateOp(IRDLOperation):
    name = "tensor.generate"

    dynamic_sizes = var_operand_def(IndexType)
    result = result_def(TensorType)
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())
    assembly_format = "$dynamic_sizes $body attr-dict `:` type($result)"

    def verify_(self) -> None:
        require(sizes(self.result.type).count(None) == len(self.operands), "expected an operand for each dynamic size")
        _verify_body(self)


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


OPS: list[type[Operation]] = [EmptyOp, ExpandShapeOp, GenerateOp, PadOp, ParallelInsertSliceOp, ReshapeOp]
