from dataclasses import dataclass

from xdsl.ir import Operation

from glow.dialects.rewriting import ops_in
from glow.passes.base import OperationPass
from glow.transforms.hoisting import hoist_tensor_subsets


@dataclass(frozen=True)
class LoopInvariantSubsetHoisting(OperationPass):
    """Makes an `scf.for` carry only the slice or the vector of a tensor that every iteration reads and writes again.

    The tensor must have no other user in the loop, and the subset must not depend on the iteration. Buffers stay.

        scf.for ... iter_args(%t) { %0 = tensor.extract_slice %t; %1 = ...; tensor.insert_slice %1 into %t }
    becomes
        %first = tensor.extract_slice %t
        %last = scf.for ... iter_args(%0 = %first) { %1 = ... }
        tensor.insert_slice %last into %t
    """

    name = "loop-invariant-subset-hoisting"

    def run(self, root: Operation) -> None:
        for op in reversed(ops_in(root)):
            if op.name == "scf.for":
                hoist_tensor_subsets(op)
