"""The ops that transpose and slice a vector of several axes."""

from typing import ClassVar

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, VectorType
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    VarConstraint,
    base,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from glow.dialects.attributes import get
from glow.dialects.extensions.common import require
from glow.dialects.extensions.vector_shapes import Axis, axes_of, require_type, vector_with
from glow.dialects.types import I64, element_type, static_sizes


@irdl_op_definition
class TransposeOp(IRDLOperation):
    name = "vector.transpose"

    vector = operand_def(VectorType)
    result = result_def(VectorType)
    permutation = prop_def(DenseArrayBase.constr(I64))
    traits = traits_def(Pure())
    assembly_format = "$vector `,` $permutation attr-dict `:` type($vector) `to` type($result)"

    def verify_(self) -> None:
        axes, order = axes_of(self.vector.type), get(self, "permutation")
        require(sorted(order) == list(range(len(axes))), f"{order} is no permutation of {len(axes)} axes")
        require_type(self.result.type, vector_with([axes[axis] for axis in order], element_type(self.vector.type)))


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
        require(len(self.strides) == len(lengths), "expected a stride for each size")
        axes = axes_of(self.source.type)
        sliced = [Axis(length, axis.is_scalable) for length, axis in zip(lengths, axes)]
        require_type(self.result.type, vector_with(sliced + axes[len(lengths) :], element_type(self.source.type)))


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
        require(len(self.strides) == len(part), "expected a stride for each axis of the source")
        require_type(element_type(self.source.type), element_type(self.dest.type))


def _require_inside(offsets: list[int], lengths: list[int], strides: list[int], shape: tuple[int, ...]) -> None:
    if set(strides) - {1}:
        raise VerifyException("the strides must be 1")
    fits = all(0 <= offset <= size - length for offset, length, size in zip(offsets, lengths, shape))
    if not fits or not len(offsets) == len(lengths) == len(shape):
        raise VerifyException("the slice does not lie within the vector")


OPS = [ExtractStridedSliceOp, InsertStridedSliceOp, TransposeOp]
