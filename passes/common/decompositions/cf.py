"""A switch as a chain of branches."""

from xdsl.dialects.cf import SwitchOp
from xdsl.ir import Block

from glow.dialects.checks.control import branch_arguments
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.patterns import Outcome
from glow.passes.common.decompositions import decomposes


@decomposes("cf.switch")
def _switch(op: SwitchOp) -> Outcome:
    emit, region, (default, *passed) = Emitter.at(op), op.parent_region(), branch_arguments(op)
    assert region is not None
    for case, target, values in zip(op.case_values.get_values() if op.case_values else (), op.case_blocks, passed):
        matches, otherwise = emit.compare("eq", op.flag, emit.constant(case, op.flag.type)), Block()
        region.insert_block_after(otherwise, emit.block)
        branch = emit.op("cf.cond_br", [matches, *values], operandSegmentSizes=segment_sizes(1, len(values), 0))
        branch.successors = [target, otherwise]
        emit = Emitter(otherwise, op.location)
    emit.op("cf.br", default).successors = [op.default_block]
    return ()
