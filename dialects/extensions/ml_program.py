"""The globals of the ml_program dialect, in which torch-mlir keeps the seed of its random numbers."""

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def, result_def


@irdl_op_definition
class GlobalLoadOp(IRDLOperation):
    name = "ml_program.global_load"

    symbol = prop_def(SymbolRefAttr, prop_name="global")
    result = result_def()
    assembly_format = "$global `:` type($result) attr-dict"


@irdl_op_definition
class GlobalStoreOp(IRDLOperation):
    name = "ml_program.global_store"

    symbol = prop_def(SymbolRefAttr, prop_name="global")
    value = operand_def()
    assembly_format = "$global `=` $value `:` type($value) attr-dict"


OPS = [GlobalLoadOp, GlobalStoreOp]
