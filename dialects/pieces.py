"""A partitioned model: each piece is a module inside the model's, and the entry function launches them in turn."""

from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.ir import Dialect, Operation
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    var_operand_def,
    var_result_def,
)
from xdsl.utils.exceptions import VerifyException

from glow.dialects.attributes import get

BACKEND_ATTRIBUTE = "glow.backend"
"""On an op or a piece: the backend that runs it, with its options."""
REASON_ATTRIBUTE = "glow.reason"
"""On an op: why it did not go to the first backend."""
PIECE_ATTRIBUTE = "glow.piece"
"""On an op: the number of its piece. The pieces run in the order of their numbers."""
NODES_ATTRIBUTE = "glow.nodes"
"""On a piece: the name, the operator and the reason of each op that it was given, for the report."""


@irdl_op_definition
class LaunchOp(IRDLOperation):
    """Runs a piece. Its operands and results lie in the memory of that piece's backend."""

    name = "glow.launch"

    piece = prop_def(SymbolRefAttr)
    inputs = var_operand_def()
    outputs = var_result_def()

    assembly_format = "$piece `(` $inputs `)` attr-dict `:` functional-type($inputs, $outputs)"

    def verify_(self) -> None:
        module = (function := self.parent_op()) and function.parent_op()
        if isinstance(module, ModuleOp) and get(self, "piece") not in pieces_of(module):
            raise VerifyException(f"there is no module {self.piece} with a {BACKEND_ATTRIBUTE}")


@irdl_op_definition
class TransferOp(IRDLOperation):
    """Copies a value from the memory of one backend to that of another."""

    name = "glow.transfer"

    source = prop_def(StringAttr)
    destination = prop_def(StringAttr)
    input = operand_def()
    output = result_def()

    assembly_format = "$input `from` $source `to` $destination attr-dict `:` type($input) `->` type($output)"

    def verify_(self) -> None:
        if self.input.type != self.output.type:
            raise VerifyException("expected the result to have the operand's type")


Glow = Dialect("glow", [LaunchOp, TransferOp])


def pieces_of(module: Operation) -> dict[str, ModuleOp]:
    """By name. A model that has not been partitioned has none."""
    inner = (op for op in module.regions[0].block.ops if isinstance(op, ModuleOp))
    return {get(op, "sym_name"): op for op in inner if BACKEND_ATTRIBUTE in op.attributes}
