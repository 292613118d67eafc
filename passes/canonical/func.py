"""Folds of the func dialect."""

from xdsl.ir import Operation

from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Outcome, pattern
from glow.dialects.shapes import producer


@pattern("func.call_indirect")
def call_directly(op: Operation) -> Outcome:
    function = producer(op.operands[0], "func.constant")
    if function is None:
        return None
    return Emitter.at(op).op("func.call", op.operands[1:], op.result_types, callee=function.properties["value"]).results


PATTERNS = (call_directly,)
