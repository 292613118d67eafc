"""The error of a sum hardly grows with its length. Equal terms are the worst case, since each rounds the same way."""

import numpy as np
import pytest
from gpus import CUDA, TARGETS, build_for
from long_sums import TERM, assert_sums, product, reduction

from glow.dialects.sums import BLOCK_TERMS, Blocking
from oracle import build, model

LONG = 1_200_000
"""Added one by one, so many terms are off by a percent."""


LAYOUTS = [
    ((LONG,), [0]),
    ((LONG, 3), [0]),
    ((3, LONG), [1]),
    ((1000, 2, 1201), [0, 2]),
    ((70, 130, 131, 2), [0, 1, 2]),
]


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(("shape", "axes"), LAYOUTS)
@pytest.mark.sweep
def test_along_any_axes(shape, axes, dynamic, level):
    proto, inputs, count = reduction(shape, axes, dynamic)
    assert_sums(*build(proto, opt_level=level).run(inputs), count)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("sizes", [(1, LONG, 1), (9, 100_003, 17)])
@pytest.mark.sweep
def test_products(sizes, dynamic):
    proto, inputs, count = product(*sizes, dynamic)
    assert_sums(*build(proto).run(inputs), count)


@pytest.mark.parametrize("target", [*TARGETS, "interpreter"])
@pytest.mark.sweep
def test_other_backends(target):
    for proto, inputs, count in (reduction((LONG // 4, 3), [0]), reduction((20_000, 70), [0]), product(8, 30_001, 8)):
        assert_sums(*build_for(target, proto).run(inputs), count)


def test_a_gpu_thread_that_sums_alone():
    proto, inputs, count = reduction((LONG // 4, 3), [0])
    assert_sums(*build_for(CUDA, proto, opt_level=0).run(inputs), count)


def test_folded_constants():
    proto = model("() => (float[] y) { y = ReduceSum(x, axes) }", x=np.full((LONG, 2), TERM), axes=np.int64([0]))
    assert_sums(*build(proto).run({}), LONG)


def test_running_sums_and_scatters():
    text = """(float[n] x, int64[n] places) => (float[] running, float[] scattered) {
        running = CumSum(x, axis)
        scattered = ScatterElements <reduction = "add"> (zeros, places, x) }"""
    proto = model(text, axis=np.int64(0), zeros=np.zeros(2, np.float32))
    running, scattered = build(proto).run({"x": np.full(LONG, TERM), "places": np.arange(LONG) % 2})
    assert_sums(running, np.arange(1, LONG + 1))
    assert_sums(scattered, LONG // 2)


def test_blocks_leave_out_no_term_and_keep_infinities():
    executable = build(reduction((5, 3), [0], dynamic=True)[0])
    for length in (0, 1, 63, 64, 65, 4096, 4097, 262_145):
        x = np.ones((length, 3), np.float32)
        x[-1:, 1:] = np.inf, np.nan
        np.testing.assert_array_equal(executable.run({"x": x})[0][0], x.sum(0, np.float64))


def test_a_norm_of_a_bright_image():
    text = """(float[1, 3, 768, 768] x) => (float[] y) {
        features = Conv(x, w)
        y = InstanceNormalization(features, ones, zeros) }"""
    generator = np.random.default_rng(0)
    x, w = generator.integers(230, 236, (1, 3, 768, 768)), generator.integers(1, 9, (4, 3, 1, 1)) / 8
    proto = model(text, w=np.float32(w), ones=np.ones(4, np.float32), zeros=np.zeros(4, np.float32))
    features = np.einsum("nchw,fc->nfhw", x, w[:, :, 0, 0])
    expected = (features - features.mean((2, 3), keepdims=True)) / np.sqrt(features.var((2, 3), keepdims=True) + 1e-5)
    np.testing.assert_allclose(*build(proto).run({"x": np.float32(x)}), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("extents", [[64], [65], [10**7], [3, 3, 512], [2160, 3840], [65, 1, 65, 65]])
def test_no_accumulator_takes_more_than_a_block(extents):
    additions = 1
    for extent, sizes in reversed(list(zip(extents, Blocking().block_sizes(extents)))):
        inner = 1
        for size in reversed(sizes):
            assert additions * (size // inner) <= BLOCK_TERMS
            additions, inner = 1, size
        additions *= -(-extent // inner)
    assert additions <= BLOCK_TERMS
