"""A pass on loops, which picks its ops and leaves the work to one of Glow's transformations."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from glow.dialects.index import ceildiv
from glow.dialects.remarks import remark
from glow.dialects.rewriting import ops_in
from glow.dialects.shapes import loop_ranges
from glow.passes.base import FunctionPass
from glow.transforms.base import Refused
from glow.transforms.unrolling import unroll


@dataclass(frozen=True)
class UnrollLoops(FunctionPass):
    """Unrolls each innermost loop by the largest factor that keeps its body within `budget` ops.

    A loop stays if even two copies of its body are too many.

        scf.for %i = %c0 to %c64 step %c1 { ...4 ops... }
    becomes, for a budget of 8,
        scf.for %i = %c0 to %c64 step %c2 { ...4 ops for %i, and 4 for %i + 1... }
    """

    name = "unroll-loops"

    budget: int = 64

    def run(self, function: FuncOp) -> None:
        for loop in [op for op in ops_in(function) if is_innermost_loop(op)]:
            try:
                unroll(loop, self.factor_for(loop))
            except Refused as reason:
                remark(loop, f"stays: {reason}")

    def factor_for(self, loop: Operation) -> int:
        # The terminator is not copied.
        size = max(len(ops_in(loop)) - 1, 1)
        if 2 * size > self.budget:
            raise Refused(f"its body has {size} ops")
        ((start, stop, step),) = loop_ranges(loop)
        trips = ceildiv(stop - start, step)
        factors = range(self.budget // size, 1, -1)
        # A factor that divides the number of steps needs no second loop for the rest.
        return next((factor for factor in factors if trips % factor == 0), factors[0])


def is_innermost_loop(op: Operation) -> bool:
    return op.name == "scf.for" and not any(inner.name == "scf.for" for inner in ops_in(op))
