"""Symbolic arithmetic must agree with Python's integers, whatever it simplifies."""

import operator
import random

import pytest

from glow.dialects.index import (
    Lane,
    Loop,
    bounds,
    delinearize,
    dot,
    loop,
    maximum,
    minimum,
    row_major_strides,
    substitute,
    variable,
)

LANES = 4
LEAVES = [Loop(0), Loop(1), Lane(LANES)]


def random_pair(rng, values, depth):
    """An expression, and its value."""
    if depth == 0:
        leaf = rng.choice([*LEAVES, rng.randint(-5, 9)])
        return (leaf, leaf) if isinstance(leaf, int) else (variable(leaf), values[leaf])
    a, x = random_pair(rng, values, depth - 1)
    b, y = random_pair(rng, values, rng.randrange(depth))
    factor = rng.choice([2, 3, 4, 8, 16])
    choices = [(f(a, b), f(x, y)) for f in (operator.add, operator.sub, operator.mul)]
    choices += [(f(a, factor), f(x, factor)) for f in (operator.mul, operator.mul, operator.floordiv, operator.mod)]
    choices += [(minimum(a, b), min(x, y)), (maximum(a, b), max(x, y))]
    choices += [(a // b, x // y), (a * b // b, x), (a % b, x % y)] if y else []
    return rng.choice(choices)


@pytest.mark.parametrize("seed", range(4))
def test_simplification_keeps_the_value(seed):
    rng = random.Random(seed)
    for _ in range(150):
        values = {Loop(0): rng.randrange(40), Loop(1): rng.randrange(40), Lane(LANES): rng.randrange(LANES)}
        expression, expected = random_pair(rng, values, 4)
        assert substitute(expression, values.__getitem__) == expected
        assert bounds(expression)[0] <= expected <= bounds(expression)[1]


def test_an_aligned_vector_stays_in_one_panel():
    column = loop(0) * 16 + variable(Lane(16))
    assert column // 64 == loop(0) // 4
    assert column % 64 == loop(0) % 4 * 16 + variable(Lane(16))


def test_linearising_undoes_delinearising():
    shape = (5, loop(1), 7)
    assert dot(delinearize(loop(0), shape), row_major_strides(shape)) == loop(0)


def test_symbolic_factors_cancel():
    assert loop(0) * (loop(1) + 1) * 384 // (12 * loop(0) * (loop(1) + 1)) == 32
