from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.patterns import Declined, Outcome, apply_patterns, pattern
from glow.dialects.shapes import loop_ranges
from glow.passes.base import FunctionPass


@dataclass(frozen=True)
class ParallelizeLoops(FunctionPass):
    """Shares the iterations of each `scf.forall` among threads.

    A loop that still has results stays, as one on tensors does.

        scf.forall (%i) in (%n) { ... }
    becomes
        scf.parallel (%i) = (%c0) to (%n) step (%c1) { ... }
    """

    name = "parallelize-loops"

    def run(self, function: FuncOp) -> None:
        apply_patterns(function, [_to_parallel])


@pattern("scf.forall")
def _to_parallel(loop: Operation) -> Outcome:
    if loop.results:
        raise Declined("not run in parallel: it works on tensors, so bufferize must come first")
    emit, ranges = Emitter.at(loop), loop_ranges(loop)
    bounds = [emit.index(bound) for part in zip(*ranges) for bound in part]
    body = loop.regions[0].detach_block(loop.regions[0].block)
    assert body.last_op is not None
    body.erase_op(body.last_op)
    Emitter(body, loop.location).op("scf.reduce")
    emit.op("scf.parallel", bounds, (), body, operandSegmentSizes=segment_sizes(*[len(ranges)] * 3, 0))
    return []
