"""Gathering and scattering by coordinates, the rank, and reading a tensor's bits as another type."""

from xdsl.dialects.builtin import DenseArrayBase, TensorType, UnitAttr
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from glow.dialects.attributes import get
from glow.dialects.extensions.common import ANY_TENSOR, require
from glow.dialects.types import I64, INDEX, bit_width, element_type, is_integer, is_same_shape, rank, sizes


@irdl_op_definition
class RankOp(IRDLOperation):
    name = "tensor.rank"

    tensor = operand_def(ANY_TENSOR)
    result = result_def(INDEX)
    traits = traits_def(Pure())
    assembly_format = "$tensor attr-dict `:` type($tensor)"


@irdl_op_definition
class BitcastOp(IRDLOperation):
    name = "tensor.bitcast"

    source = operand_def(ANY_TENSOR)
    dest = result_def(ANY_TENSOR)
    traits = traits_def(Pure())
    assembly_format = "$source attr-dict `:` type($source) `to` type($dest)"

    def verify_(self) -> None:
        source, target = self.source.type, self.dest.type
        valid = bit_width(source) == bit_width(target) and is_same_shape(source, target)
        require(valid, "cannot cast {} to {}", source, target)


def _verify_indexing(whole: Attribute, indices: Attribute, axes: list[int], parts: Attribute) -> None:
    require(axes and axes == sorted(set(axes) & set(range(rank(whole)))), "the axes must be in range and increase")
    require(is_integer(indices) and sizes(indices)[-1:] == (len(axes),), "expected an integer coordinate for each axis")
    kept = [1 if axis in axes else size for axis, size in enumerate(sizes(whole))]
    reduced = [size for axis, size in enumerate(sizes(whole)) if axis not in axes]
    fits = sizes(parts) in [(*sizes(indices)[:-1], *part) for part in (kept, reduced)]
    require(fits and element_type(parts) == element_type(whole), "{} does not hold these parts of {}", parts, whole)


@irdl_op_definition
class GatherOp(IRDLOperation):
    name = "tensor.gather"

    source = operand_def(TensorType)
    indices = operand_def(TensorType)
    result = result_def(TensorType)
    gather_dims = prop_def(DenseArrayBase.constr(I64))
    unique = opt_prop_def(UnitAttr)
    traits = traits_def(Pure())
    assembly_format = (
        "$source `[` $indices `]` `gather_dims` `(` $gather_dims `)` (`unique` $unique^)? attr-dict "
        "`:` functional-type(operands, results)"
    )

    def verify_(self) -> None:
        _verify_indexing(self.source.type, self.indices.type, get(self, "gather_dims"), self.result.type)


@irdl_op_definition
class ScatterOp(IRDLOperation):
    name = "tensor.scatter"

    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    indices = operand_def(TensorType)
    result = result_def(TensorType)
    scatter_dims = prop_def(DenseArrayBase.constr(I64))
    unique = opt_prop_def(UnitAttr)
    traits = traits_def(Pure())
    assembly_format = (
        "$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)` (`unique` $unique^)? attr-dict "
        "`:` functional-type(operands, results)"
    )

    def verify_(self) -> None:
        require(self.unique is not None, "it needs the word `unique`")
        require(self.result.type == self.dest.type, "the result must have the destination's type")
        _verify_indexing(self.dest.type, self.indices.type, get(self, "scatter_dims"), self.source.type)


OPS: list[type[Operation]] = [BitcastOp, GatherOp, RankOp, ScatterOp]
