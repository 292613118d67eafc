"""Folds of the ub dialect. Poison may stand for any value."""

from xdsl.ir import Operation

from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Outcome, pattern
from glow.dialects.shapes import producer


@pattern("arith.select")
def select_other_than_poison(op: Operation) -> Outcome:
    _, chosen, otherwise = op.operands
    if producer(chosen, "ub.poison"):
        return otherwise
    return chosen if producer(otherwise, "ub.poison") else None


@pattern("vector.broadcast", "vector.shape_cast", "vector.transpose", "vector.extract")
def rearrange_poison(op: Operation) -> Outcome:
    poison = producer(op.operands[0], "ub.poison")
    return None if poison is None else Emitter.at(op).value("ub.poison", (), op.results[0].type, **poison.properties)


PATTERNS = (select_other_than_poison, rearrange_poison)
