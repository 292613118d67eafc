from dataclasses import dataclass

from xdsl.ir import Operation

from glow.dialects.rewriting import erase_dead_ops
from glow.passes.base import OperationPass


@dataclass(frozen=True)
class DeadCodeElimination(OperationPass):
    """Erases ops whose results nothing uses.

    Ops that write memory, calls and checks stay. Loads and allocations do not.

        %0 = arith.addf %x, %x : f32
        return %x : f32
    becomes
        return %x : f32
    """

    name = "dce"

    def run(self, root: Operation) -> None:
        erase_dead_ops(root)
