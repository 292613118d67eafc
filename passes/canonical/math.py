"""Folds of the math dialect. Its constants are computed with those of arith."""

from xdsl.ir import Operation

from glow.dialects.patterns import Outcome, pattern
from glow.dialects.shapes import producer
from glow.passes.canonical.constants import is_uniformly

_ROUNDINGS = ("math.ceil", "math.floor", "math.round", "math.roundeven", "math.trunc")


@pattern(*_ROUNDINGS)
def round_once(op: Operation) -> Outcome:
    return op.operands[0] if producer(op.operands[0], *_ROUNDINGS) else None


@pattern("math.absf", "math.absi")
def take_magnitude_once(op: Operation) -> Outcome:
    return op.operands[0] if producer(op.operands[0], op.name) else None


@pattern("math.powf", "math.ipowi", "math.fpowi")
def skip_first_power(op: Operation) -> Outcome:
    return op.operands[0] if is_uniformly(op.operands[1], 1) else None


PATTERNS = (round_once, take_magnitude_once, skip_first_power)
