from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.remarks import remark
from glow.dialects.rewriting import ops_in, replace
from glow.dialects.schedule import PARALLEL_ATTRIBUTE
from glow.dialects.types import INDEX
from glow.passes.base import FunctionPass


@dataclass(frozen=True)
class ParallelizeLoops(FunctionPass):
    """Shares among threads each `scf.for` that is marked as having independent iterations.

    A loop that still carries values stays, as one on tensors does.

        scf.for %i = %c0 to %n step %c1 { ... } {glow.parallel}
    becomes
        scf.parallel (%i) = (%c0) to (%n) step (%c1) { ... }
    """

    name = "parallelize-loops"

    def run(self, function: FuncOp) -> None:
        for loop in [op for op in ops_in(function) if op.name == "scf.for" and PARALLEL_ATTRIBUTE in op.attributes]:
            if loop.results or loop.operands[0].type != INDEX:
                remark(loop, "not run in parallel: it carries values, or its counter is no index")
                continue
            body = loop.regions[0].detach_block(loop.regions[0].block)
            assert body.last_op is not None
            body.erase_op(body.last_op)
            Emitter(body, loop.location).op("scf.reduce")
            Emitter.at(loop).op("scf.parallel", loop.operands, (), body, operandSegmentSizes=segment_sizes(1, 1, 1, 0))
            replace(loop)
