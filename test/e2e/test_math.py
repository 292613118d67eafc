"""The polynomials, against double precision."""

import math

import numpy as np
import pytest

from oracle import build, model, runnable

SPECIAL = [
    0.0,
    -0.0,
    np.inf,
    -np.inf,
    np.nan,
    1e-30,
    -1e-30,
    3e38,
    -3e38,
    88.7,
    88.8,
    89.4,
    89.5,
    -86.8,
    1,
    -1,
    1e-40,
    1e-45,
]
RANGES = [np.linspace(-100, 100, 100_001), np.linspace(-5, 5, 100_001), np.geomspace(1e-20, 3e38, 50_001)]
POINTS = np.concatenate([*RANGES, np.arange(-20_000, 20_000) * np.pi / 2, SPECIAL]).astype(np.float32)
FUNCTIONS = {"Exp": np.exp, "Tanh": np.tanh, "Erf": np.vectorize(math.erf), "Log": np.log, "Sin": np.sin, "Cos": np.cos}
FUNCTIONS |= {"Softplus": lambda x: np.logaddexp(0, x), "Tan": np.tan, "Sinh": np.sinh, "Cosh": np.cosh}
FUNCTIONS |= {f"A{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
FUNCTIONS["Expm1"] = np.expm1


@pytest.mark.sweep
@pytest.mark.parametrize("cpu", [None, "x86-64"])
@pytest.mark.parametrize("operator", FUNCTIONS)
def test_accuracy(operator, cpu):
    proto = model(f"(float[N] x) => (float[N] y) {{ y = {operator}(x) }}", opset=29)
    (actual,) = build(proto, cpu=runnable(cpu)).run({"x": POINTS})
    with np.errstate(all="ignore"):
        expected = FUNCTIONS[operator](POINTS.astype(np.float64)).astype(np.float32)
    np.testing.assert_allclose(actual, expected, rtol=5e-7, atol=2e-38)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual[numbers]), np.signbit(expected[numbers]))


def test_power():
    executable = build(model("(float[N] x, float[N] e) => (float[N] y) { y = Pow(x, e) }"))
    bases = np.concatenate([SPECIAL, np.arange(-12, 13), np.geomspace(1e-38, 1e38, 300), np.linspace(0.99, 1.01, 300)])
    exponents = np.concatenate([SPECIAL, np.arange(-12, 13, 0.5), np.linspace(-3, 3, 100), [1000, -7001, 2**24 + 2]])
    x, e = (grid.ravel().astype(np.float32) for grid in np.meshgrid(bases, exponents))
    (actual,) = executable.run({"x": x, "e": e})
    with np.errstate(all="ignore"):
        wide = np.power(x.astype(np.float64), e)
        expected = wide.astype(np.float32)
    np.testing.assert_allclose(actual, expected, rtol=1.2e-7, atol=2e-45)
    is_exact = wide == expected
    np.testing.assert_array_equal(actual[is_exact].view(np.int32), expected[is_exact].view(np.int32))


def test_gelu_is_accurate_for_its_input():
    points = POINTS[np.isfinite(POINTS)].astype(np.float64)
    (actual,) = build(model("(float[N] x) => (float[N] y) { y = Gelu(x) }")).run({"x": points.astype(np.float32)})
    expected = 0.5 * points * np.vectorize(math.erfc)(-points / math.sqrt(2))
    assert np.all(np.abs(actual - expected) <= 3e-7 * np.maximum(np.minimum(np.abs(points), 1), expected) + 1e-38)
