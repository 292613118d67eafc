"""Reads a few ops of onnx arithmetic as a polynomial, so that it does not matter how they spell it."""

import math
from collections import defaultdict
from collections.abc import Sequence

from xdsl.ir import SSAValue

from glow.passes.onnx.graph_edits import made_by, number_of

Polynomial = dict[tuple[int, ...], float]
"""The coefficient of each product of powers of some variables."""

ARITHMETIC = ("Add", "Sub", "Mul", "Div", "Pow")
MAX_DEPTH = 5
"""How many ops deep an expression is read."""
MAX_TERMS_IN_POWER = 2
"""Powers of longer sums are not multiplied out, since nested ones would take very long."""
TOLERANCE = 1e-6
"""Exporters round the coefficients to f32, some of them more than once."""


def computes(value: SSAValue, variables: Sequence[SSAValue], wanted: Polynomial) -> bool:
    """Whether the value is this polynomial of the variables."""
    found = _polynomial(value, variables, MAX_DEPTH)
    if found is None or found.keys() != wanted.keys():
        return False
    return all(math.isclose(found[powers], wanted[powers], rel_tol=TOLERANCE) for powers in wanted)


def subexpressions(value: SSAValue, depth: int = MAX_DEPTH) -> list[SSAValue]:
    """The value, and those that arithmetic computes it from."""
    op = made_by(value, *ARITHMETIC)
    if op is None or depth == 0:
        return [value]
    inner = [part for operand in op.operands for part in subexpressions(operand, depth - 1)]
    return list(dict.fromkeys([value, *inner]))


def _polynomial(value: SSAValue, variables: Sequence[SSAValue], depth: int) -> Polynomial | None:
    if value in variables:
        return {tuple(1 if variable is value else 0 for variable in variables): 1.0}
    if (number := number_of(value)) is not None:
        return {(0,) * len(variables): number}
    op = made_by(value, *ARITHMETIC)
    if op is None or depth == 0:
        return None
    a = _polynomial(op.operands[0], variables, depth - 1)
    if a is None:
        return None
    if op.operator == "Div":
        return _quotient(a, number_of(op.operands[1]))
    if op.operator == "Pow":
        return _power(a, number_of(op.operands[1]))
    b = _polynomial(op.operands[1], variables, depth - 1)
    if b is None:
        return None
    if op.operator == "Mul":
        return _product(a, b)
    sign = 1 if op.operator == "Add" else -1
    return {powers: a.get(powers, 0) + sign * b.get(powers, 0) for powers in a | b}


def _quotient(a: Polynomial, divisor: float | None) -> Polynomial | None:
    if not divisor:
        return None
    return {powers: weight / divisor for powers, weight in a.items()}


def _power(a: Polynomial, exponent: float | None) -> Polynomial | None:
    if exponent not in (2, 3) or len(a) > MAX_TERMS_IN_POWER:
        return None
    square = _product(a, a)
    return square if exponent == 2 else _product(square, a)


def _product(a: Polynomial, b: Polynomial) -> Polynomial:
    result: Polynomial = defaultdict(float)
    for left, x in a.items():
        for right, y in b.items():
            result[tuple(p + q for p, q in zip(left, right))] += x * y
    return dict(result)
