"""The random operators. Nodes whose statistics are tested have seeds, so the bounds (five deviations) cannot flake."""

import numpy as np
import pytest

import glow
from glow.frontends.onnx.importer import import_model
from glow.interpreter.evaluator import interpret
from oracle import assert_close, build, model, normal

COUNT = 40000
NOISE = 5 / COUNT**0.5


def test_distributions():
    text = f"""(float16[N] x) => (double[{COUNT}] u, float[200, 200] n, float16[N] h, bool[N] b) {{
        u = RandomUniform<shape = [{COUNT}], low = 2.0, high = 6.0, dtype = 11, seed = 1.0>()
        n = RandomNormal<shape = [200, 200], mean = 1.0, scale = 3.0, seed = 2.0>()
        h = RandomNormalLike<seed = 3.0>(x)
        b = Bernoulli<dtype = 9, seed = 4.0>(x)
    }}"""
    chances = np.resize(np.array([0, 0.25, 0.25, 1], np.float16), COUNT)
    uniform, wide, standard, coins = build(model(text, 22)).run({"x": chances})
    assert uniform.min() >= 2 and uniform.max() < 6 and len(set(uniform)) == COUNT
    np.testing.assert_allclose(np.histogram(uniform, 8, (2, 6))[0] / COUNT, 1 / 8, atol=NOISE / 3)
    for z in ((wide.ravel() - 1) / 3, standard.astype(np.float32)):
        np.testing.assert_allclose([z.mean(), z.std(), (abs(z) < 1).mean()], [0, 1, 0.6827], atol=NOISE)
        assert abs(np.corrcoef(z[1:], z[:-1])[0, 1]) < NOISE
    assert standard.dtype == np.float16 and not coins[::4].any() and coins[3::4].all()
    assert abs(coins[1::4].mean() - 0.25) < NOISE


def test_draws_are_neither_folded_nor_merged():
    text = """() => (double[50] a, double[50] b) {
        a = RandomUniformLike(zeros)
        b = RandomUniformLike(zeros)
    }"""
    executable = build(model(text, zeros=np.zeros(50)))
    draws = [*executable.run({}), *executable.run({})]
    assert len(set(np.concatenate(draws))) == 200


def test_a_seed_gives_the_same_sequence_however_the_model_is_run():
    def seeded(seed):
        return model(f"() => (float[300, 700] y) {{ y = RandomUniform<shape = [300, 700], seed = {seed}>() }}")

    plain, fast = build(seeded(1.5), threads=1, opt_level=0, cpu="x86-64"), build(seeded(1.5))
    first = plain.run({})
    assert_close(fast.run({}), first, 0)
    assert_close(fast.run({}), plain.run({}), 0)
    assert_close(interpret(import_model(seeded(1.5)), []), first, 0)
    assert (build(seeded(2.5)).run({})[0] != first[0]).mean() > 0.99


def test_each_iteration_of_a_loop_draws_anew():
    text = """() => (float[4, 5] y) {
        y = Loop(count, "") <body = body (int64 i, bool go) => (bool more, float[5] draw) {
            more = Identity(go)
            draw = RandomUniform<shape = [5], seed = 3.0>()
        }>
    }"""
    executable = build(model(text, count=np.array(4)))
    assert len(set(np.ravel([executable.run({}), executable.run({})]))) == 40


@pytest.mark.parametrize("level", [0, 2])
def test_multinomial_follows_the_logits(level):
    text = f"""(float[N, 4] x) => (int64[N, {COUNT}] y) {{
        y = Multinomial<sample_size = {COUNT}, dtype = 7, seed = 1.0>(x)
    }}"""
    chances = np.array([[0.1, 0.2, 0.3, 0.4], [0.5, 0, 0.5, 0]], np.float32)
    with np.errstate(divide="ignore"):
        (samples,) = build(model(text), opt_level=level).run({"x": np.log(chances) + 500})
    shares = np.array([np.bincount(row, minlength=4) / COUNT for row in samples])
    np.testing.assert_allclose(shares, chances, atol=NOISE / 2)
    assert not shares[1, 1::2].any()


@pytest.mark.parametrize("level", [0, 2])
def test_dropout(level):
    text = """(float[N] x, float ratio, bool training) => (float[N] y, bool[N] mask) {
        [drop] y, mask = Dropout<seed = 1>(x, ratio, training)
    }"""
    executable, x = build(model(text), opt_level=level), normal(COUNT)

    def run(ratio, training):
        return executable.run({"x": x, "ratio": np.float32(ratio), "training": np.bool_(training)})

    assert_close(run(0.75, False), [x, np.ones(COUNT, bool)], 0)
    y, mask = run(0.75, True)
    assert_close([y], [x * mask * 4], 0)
    assert abs(mask.mean() - 0.25) < NOISE / 2 and (run(0.75, True)[1] != mask).any()
    with pytest.raises(glow.GlowError, match=r"drop.*needs a ratio from 0 to below 1"):
        run(1, True)
