"""Folds of the index dialect, which are those of the arith ops that compute the same."""

from xdsl.ir import Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.extensions.index import AS_ARITH
from glow.dialects.patterns import Outcome, pattern
from glow.passes.canonical import arith

_TWINS = {**AS_ARITH, "casts": "index_cast", "castu": "index_castui"}


@pattern("index.cmp", *(f"index.{name}" for name in _TWINS))
def fold_as_arith(op: Operation) -> Outcome:
    """The op stays in its dialect unless it folds."""
    emit = Emitter.at(op)
    if op.name == "index.cmp":
        value = emit.compare(get(op, "pred").data, *op.operands)
    else:
        value = emit.value(f"arith.{_TWINS[op.name.removeprefix('index.')]}", op.operands, op.results[0].type)
    assert isinstance(value.owner, Operation)
    for attempt in arith.PATTERNS:
        if isinstance(outcome := attempt(value.owner), SSAValue):
            return outcome
    return None


PATTERNS = (fold_as_arith,)
