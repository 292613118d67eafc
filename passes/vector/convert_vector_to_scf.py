from dataclasses import dataclass

from xdsl.ir import Operation

from glow.analysis.transfers import READ, WRITE, Transfer
from glow.dialects.patterns import Declined, Outcome, apply_patterns, pattern
from glow.dialects.types import is_scalable, is_tensor, rank, static_layout
from glow.lowering.vector_to_scf.prints import print_elements
from glow.lowering.vector_to_scf.transfers import transfer_rows
from glow.passes.base import OperationPass


@dataclass(frozen=True)
class ConvertVectorToScf(OperationPass):
    """Rewrites each transfer of more than `target-rank` axes as a loop over its rows, and a print as one over elements.

    A transfer of one axis whose elements are not neighbours becomes a loop over those. With `full-unroll` the loops of
    transfers are unrolled. A transfer on a tensor stays unless `lower-tensors` is set. One inside a `vector.mask` or of
    a scalable vector always stays. Glow's own pipelines use `lower-vector-tiles` instead.

        %0 = vector.transfer_read %x[%i, %j], %zero : memref<?x?xf32>, vector<4x8xf32>
    becomes
        scf.for %k = %c0 to %c4 { scf.if %is_inside { vector.transfer_read %x[%i + %k, %j] ... : vector<8xf32> } }
    """

    name = "convert-vector-to-scf"

    full_unroll: bool = False
    target_rank: int = 1
    lower_tensors: bool = False

    def run(self, root: Operation) -> None:
        apply_patterns(root, [pattern(READ, WRITE)(self._lower), pattern("vector.print")(print_elements)])

    def _lower(self, op: Operation) -> Outcome:
        parent = op.parent_op()
        if parent is not None and parent.name == "vector.mask":
            raise Declined("stays: it is inside a vector.mask, so decompose-ops must come first")
        if any(is_scalable(value.type) for value in (*op.operands, *op.results)):
            raise Declined("stays: its vector is scalable")
        transfer = Transfer.of(op)
        assert transfer is not None
        if len(transfer.axes) <= self.target_rank and not _is_strided(transfer):
            return None
        if is_tensor(transfer.array.type) and not self.lower_tensors:
            raise Declined("stays: it works on a tensor, and lower-tensors is not set")
        return transfer_rows(op, self.full_unroll)


def _is_strided(transfer: Transfer) -> bool:
    if len(transfer.axes) != 1:
        return False
    array = transfer.array.type
    return transfer.axes != (rank(array) - 1,) or not (is_tensor(array) or static_layout(array)[0][-1] == 1)
