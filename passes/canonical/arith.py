"""Folds of the arith dialect. Each is exact for every input, so `x + 0.0` and `x * 0.0` stay."""

import math

from xdsl.ir import Operation

from glow.dialects.attributes import get, integer
from glow.dialects.emitter import Emitter
from glow.dialects.extensions.common import INTEGER_PREDICATES, predicate_of
from glow.dialects.patterns import CHANGED_IN_PLACE, Outcome, pattern
from glow.dialects.shapes import producer
from glow.dialects.structured import COMBINERS, WIDENINGS
from glow.dialects.types import bit_width
from glow.passes.canonical.constants import (
    attribute_of,
    constant_result,
    evaluated,
    is_uniformly,
    materialize,
)

_NEUTRAL = {
    **{f"arith.{name}": 0 for name in ("addi", "subi", "ori", "xori", "shli", "shrsi", "shrui", "maxui")},
    **{f"arith.{name}": 1 for name in ("muli", "divsi", "divui", "floordivsi", "ceildivsi", "ceildivui")},
    "arith.andi": -1,
    "arith.minui": -1,
    "arith.mulf": 1.0,
    "arith.divf": 1.0,
    "arith.addf": -0.0,
    "arith.subf": 0.0,
    "arith.maximumf": -math.inf,
    "arith.minimumf": math.inf,
}
"""The right operand for which an op gives its left one."""
_ABSORBING = {
    "arith.muli": (0, 0),
    "arith.andi": (0, 0),
    "arith.minui": (0, 0),
    "arith.ori": (-1, -1),
    "arith.maxui": (-1, -1),
    "arith.remsi": (1, 0),
    "arith.remui": (1, 0),
}
"""A right operand that decides the result, and that result."""
_IDEMPOTENT = [name for name in COMBINERS if name.startswith(("arith.max", "arith.min", "arith.and", "arith.or"))]
_OPPOSITES = {"eq": "ne", "slt": "sge", "sle": "sgt", "ult": "uge", "ule": "ugt"}
_OPPOSITES |= {opposite: predicate for predicate, opposite in _OPPOSITES.items()}
_INDEX_CASTS = ("arith.index_cast", "arith.index_castui")


@pattern(lambda op: op if op.dialect_name() in ("arith", "math") else None)
def compute_constant(op: Operation) -> Outcome:
    return materialize(op, evaluated(op, [attribute_of(operand) for operand in op.operands]))


@pattern(*COMBINERS)
def put_constant_last(op: Operation) -> Outcome:
    left, right = op.operands
    if attribute_of(left) is None or attribute_of(right) is not None:
        return None
    op.operands = [right, left]
    return CHANGED_IN_PLACE


@pattern(*_NEUTRAL)
def skip_neutral_operand(op: Operation) -> Outcome:
    return op.operands[0] if is_uniformly(op.operands[1], _NEUTRAL[op.name]) else None


@pattern(*_ABSORBING)
def absorb_operand(op: Operation) -> Outcome:
    operand, result = _ABSORBING[op.name]
    return constant_result(op, result) if is_uniformly(op.operands[1], operand) else None


@pattern(*_IDEMPOTENT, "arith.subi", "arith.xori", "arith.cmpi")
def fold_equal_operands(op: Operation) -> Outcome:
    if op.operands[0] is not op.operands[1]:
        return None
    if op.name == "arith.cmpi":
        return constant_result(op, predicate_of(op).endswith(("eq", "le", "ge")))
    return op.operands[0] if op.name in _IDEMPOTENT else constant_result(op, 0)


@pattern("arith.addi", "arith.subi", "arith.muli")
def combine_constants(op: Operation) -> Outcome:
    """`(x + 1) + 2` is `x + 3`. The new op promises nothing about overflow."""
    inner = producer(op.operands[0], "arith.muli" if op.name == "arith.muli" else "arith.addi")
    if inner is None:
        return None
    constant = materialize(op, evaluated(op, [attribute_of(inner.operands[1]), attribute_of(op.operands[1])]))
    return None if constant is None else Emitter.at(op).pure(inner.name, [inner.operands[0], constant])


@pattern("arith.addi")
def cancel_subtraction(op: Operation) -> Outcome:
    for first, second in (op.operands, op.operands[::-1]):
        if (difference := producer(first, "arith.subi")) is not None and difference.operands[1] is second:
            return difference.operands[0]
    return None


@pattern("arith.subi")
def cancel_addition(op: Operation) -> Outcome:
    total = producer(op.operands[0], "arith.addi")
    if total is None or op.operands[1] not in total.operands:
        return None
    return total.operands[0] if total.operands[1] is op.operands[1] else total.operands[1]


@pattern("arith.andi", "arith.ori", "arith.xori")
def fold_repeated_operand(op: Operation) -> Outcome:
    """`(x & y) & y` is `x & y`, and `(x ^ y) ^ y` is `x`."""
    for first, second in (op.operands, op.operands[::-1]):
        if (inner := producer(first, op.name)) is not None and second in inner.operands:
            other = inner.operands[0] if inner.operands[1] is second else inner.operands[1]
            return other if op.name == "arith.xori" else first
    return None


@pattern("arith.negf")
def cancel_negations(op: Operation) -> Outcome:
    inner = producer(op.operands[0], "arith.negf")
    return None if inner is None else inner.operands[0]


@pattern("arith.xori")
def invert_comparison(op: Operation) -> Outcome:
    inner = producer(op.operands[0], "arith.cmpi")
    if inner is None or not is_uniformly(op.operands[1], 1):
        return None
    predicate = integer(INTEGER_PREDICATES.index(_OPPOSITES[predicate_of(inner)]))
    return Emitter.at(op).value("arith.cmpi", inner.operands, op.results[0].type, predicate=predicate)


@pattern("arith.select")
def fold_select(op: Operation) -> Outcome:
    condition, chosen, otherwise = op.operands
    if chosen is otherwise or is_uniformly(condition, 1):
        return chosen
    if is_uniformly(condition, 0):
        return otherwise
    is_truth = is_uniformly(chosen, 1) and is_uniformly(otherwise, 0)
    return condition if is_truth and condition.type == chosen.type else None


@pattern("arith.trunci", "arith.truncf")
def undo_widening(op: Operation) -> Outcome:
    inner = producer(op.operands[0], *WIDENINGS)
    if inner is None or inner.operands[0].type != op.results[0].type:
        return None
    return inner.operands[0] if get(op, "roundingmode") is None else None


@pattern(*_INDEX_CASTS)
def undo_index_cast(op: Operation) -> Outcome:
    """A cast through a narrower type loses bits, and stays."""
    inner = producer(op.operands[0], *_INDEX_CASTS)
    if inner is None or inner.operands[0].type != op.results[0].type:
        return None
    return inner.operands[0] if bit_width(op.operands[0].type) >= bit_width(op.results[0].type) else None


@pattern(*WIDENINGS, "arith.trunci", "arith.bitcast")
def join_casts(op: Operation) -> Outcome:
    if op.operands[0].type == op.results[0].type:
        return op.operands[0]
    inner = producer(op.operands[0], op.name)
    return None if inner is None else Emitter.at(op).value(op.name, inner.operands, op.results[0].type)


PATTERNS = (
    *(compute_constant, put_constant_last, skip_neutral_operand, absorb_operand, fold_equal_operands),
    *(combine_constants, cancel_subtraction, cancel_addition, cancel_negations, invert_comparison, fold_select),
    *(fold_repeated_operand, undo_widening, undo_index_cast, join_casts),
)
