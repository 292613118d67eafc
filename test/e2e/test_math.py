"""The polynomials, against double precision."""

import math

import numpy as np
import pytest

from oracle import build, model

SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e-30, -1e-30, 3e38, -3e38, 88.7, 88.8, -86.8]
POINTS = np.concatenate([np.linspace(-100, 100, 100_001), np.linspace(-5, 5, 100_001), SPECIAL]).astype(np.float32)
FUNCTIONS = {"Exp": np.exp, "Tanh": np.tanh, "Erf": np.vectorize(math.erf)}


@pytest.mark.parametrize("cpu", [None, "x86-64"])
@pytest.mark.parametrize("operator", FUNCTIONS)
def test_accuracy(operator, cpu):
    (actual,) = build(model(f"(float[N] x) => (float[N] y) {{ y = {operator}(x) }}"), cpu=cpu).run({"x": POINTS})
    with np.errstate(over="ignore"):
        expected = FUNCTIONS[operator](POINTS.astype(np.float64)).astype(np.float32)
    np.testing.assert_allclose(actual, expected, rtol=5e-7, atol=2e-38)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual[numbers]), np.signbit(expected[numbers]))
