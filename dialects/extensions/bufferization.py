"""The ops between tensors and memrefs, on memrefs of any layout."""

from xdsl.dialects import bufferization
from xdsl.dialects.builtin import UnitAttr
from xdsl.irdl import IRDLOperation, operand_def, opt_prop_def, opt_result_def, result_def

from glow.dialects.extensions.common import ANY_MEMREF, ANY_TENSOR, refines, require
from glow.dialects.types import element_type, is_same_shape, is_tensor


class Conversion(IRDLOperation):
    def verify_(self) -> None:
        source, target, *_ = (*self.operand_types, *self.result_types)
        fits = is_same_shape(source, target) and element_type(source) == element_type(target)
        require(fits, "{} does not fit {}", source, target)


@refines(bufferization.ToTensorOp)
class ToTensorOp(Conversion):
    name = "bufferization.to_tensor"

    memref = operand_def(ANY_MEMREF)
    tensor = result_def(ANY_TENSOR)
    restrict = opt_prop_def(UnitAttr)
    writable = opt_prop_def(UnitAttr)
    assembly_format = bufferization.ToTensorOp.assembly_format


@refines(bufferization.ToBufferOp)
class ToBufferOp(Conversion):
    name = "bufferization.to_buffer"

    tensor = operand_def(ANY_TENSOR)
    memref = result_def(ANY_MEMREF)
    read_only = opt_prop_def(UnitAttr)
    assembly_format = "$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($memref)"


@refines(bufferization.CloneOp)
class CloneOp(Conversion):
    name = "bufferization.clone"

    input = operand_def(ANY_MEMREF)
    output = result_def(ANY_MEMREF)
    assembly_format = bufferization.CloneOp.assembly_format


@refines(bufferization.MaterializeInDestinationOp)
class MaterializeInDestinationOp(Conversion):
    name = "bufferization.materialize_in_destination"

    source = operand_def(ANY_TENSOR)
    dest = operand_def(ANY_TENSOR | ANY_MEMREF)
    result = opt_result_def(ANY_TENSOR)
    restrict = opt_prop_def(UnitAttr)
    writable = opt_prop_def(UnitAttr)
    assembly_format = bufferization.MaterializeInDestinationOp.assembly_format

    def verify_(self) -> None:
        super().verify_()
        expected = (self.dest.type,) if is_tensor(self.dest.type) else ()
        require(self.result_types == expected, "expected a result of the destination's type, if that is a tensor")


OPS = [CloneOp, MaterializeInDestinationOp, ToBufferOp, ToTensorOp]
