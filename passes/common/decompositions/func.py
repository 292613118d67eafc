"""A call of a function that is known as a plain call."""

from xdsl.ir import Operation

from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Outcome
from glow.dialects.shapes import producer
from glow.passes.common.decompositions import decomposes


@decomposes("func.call_indirect")
def _direct_call(op: Operation) -> Outcome:
    constant = producer(op.operands[0], "func.constant")
    if constant is None:
        return None
    return Emitter.at(op).op("func.call", op.operands[1:], op.result_types, callee=constant.properties["value"]).results
