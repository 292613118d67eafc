"""A poisoned tensor as an empty one, and an unreachable place as a failed check."""

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Operation

from glow.dialects.emitter import Emitter
from glow.dialects.locations import located
from glow.dialects.patterns import Outcome
from glow.dialects.types import I1, sizes
from glow.passes.common.decompositions import decomposes


@decomposes("ub.poison", when=lambda op: isinstance(op.results[0].type, TensorType))
def _poison(op: Operation) -> Outcome:
    emit, type = Emitter.at(op), op.results[0].type
    return emit.value("tensor.empty", emit.indices([0] * sizes(type).count(None)), type)


@decomposes("ub.unreachable")
def _unreachable(op: Operation) -> Outcome:
    emit, region, nowhere = Emitter.at(op), op.parent_region(), Block()
    assert region is not None
    emit.check(emit.constant(0, I1), located(op, "was reached"))
    region.add_block(nowhere)
    for source in (emit, Emitter(nowhere, op.location)):
        source.op("cf.br").successors = [nowhere]
    return ()
