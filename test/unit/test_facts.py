"""What is concluded about sizes must be true for all the sizes that pass the checks."""

import itertools
import random

import pytest
from xdsl.ir import Block

from glow.dialects.emitter import Emitter
from glow.dialects.index import maximum, minimum, substitute
from glow.dialects.shapes import shape_of
from glow.dialects.types import I64, tensor_type
from glow.operators import facts
from glow.operators.site import Site, building_at
from glow.operators.sizes import may_stretch

BLOCK = Block(arg_types=[tensor_type([None] * 3, I64)])
A, B, C = SIZES = shape_of(BLOCK.args[0])


def value(dim, point):
    return substitute(dim, lambda size: point[size.axis])


def expression(rng, depth=2):
    if depth == 0 or rng.random() < 0.25:
        return rng.choice([*SIZES, *SIZES, rng.randint(-2, 5)])
    a, b, number = expression(rng, depth - 1), expression(rng, depth - 1), rng.randint(2, 3)
    return rng.choice([a + b, a - b, a * b, a * number, (a + b) // number, a % number, minimum(a, b), maximum(a, b)])


@pytest.mark.parametrize("seed", range(60))
def test_conclusions_hold(seed):
    rng = random.Random(seed)
    zero, nonnegative = expression(rng) - expression(rng, 1), expression(rng) - expression(rng, 1)
    everywhere = itertools.product(range(5), repeat=3)
    points = [point for point in everywhere if value(zero, point) == 0 and value(nonnegative, point) >= 0]
    with building_at(Site(Emitter(Block()))):
        facts.learn_nonnegative(nonnegative)
        facts.learn_zero(zero)
        for a, b in ((expression(rng, 3), expression(rng, 1)) for _ in range(6)):
            simple, at_least = facts.simplified(a), facts.is_at_least(a, b)
            different, stretches = facts.is_different(a, b), may_stretch(a, b)
            for point in points:
                x, y = value(a, point), value(b, point)
                assert value(simple, point) == x
                assert x >= y or not at_least
                assert x != y or not different
                assert x != 1 or y == 1 or stretches


def test_equal_sizes_are_spelt_the_same():
    with building_at(Site(Emitter(Block()))):
        assert not may_stretch(minimum(A, 512), A)
        assert may_stretch(A, A + B)
        facts.learn_zero(minimum(A, 512) - A)
        facts.learn_zero(A + B - C)
        assert facts.simplified(minimum(A, 600) * C) == A * (A + B)


def test_what_a_branch_checks_is_not_known_after_it():
    outer = Emitter(Block())
    with building_at(Site(outer)):
        facts.learn_nonnegative(A - 2)
        with building_at(Site(outer.nested())):
            facts.learn_zero(A - B)
            assert facts.is_at_least(B, 2)
        assert not facts.is_at_least(B, 2)
