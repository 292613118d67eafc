"""Symbolic shapes and control flow on the GPU backends: one compilation, and nothing on the CPU."""

from unittest import mock

import numpy as np
import pytest
from decoder_models import TEXT, assert_decodes, expected_logits, language_model
from gpus import ADAPTER, CUDA, EMULATOR, TARGETS, WEBGPU, build_for

import glow
from glow.runtime.gpu.adapters import open_device
from glow.runtime.gpu.emulated import EmulatedDriver
from oracle import assert_close, model, normal, reference

LAYER = model(
    """(float[B, S, 24] x) => (float[] y) {
        h = MatMul(x, w)  a = Add(h, b)  y = LayerNormalization(a, b, b) }""",
    w=normal(24, 24),
    b=normal(24),
)
ATTENTION = model("""(float[H, Q, 16] q, float[H, K, 16] k) => (float[] y) {
    t = Transpose<perm = [0, 2, 1]>(k)  s = MatMul(q, t)  p = Softmax(s)  y = MatMul(p, k) }""")
OUTER = model("(float[N, 1] a, float[1, M] b) => (float[] y) { [outer] y = Mul(a, b) }")


def check(executable, proto, inputs):
    """The second run replays the first."""
    for _ in range(2):
        assert_close(executable.run(inputs), reference(proto, inputs), 1e-5)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.sweep
def test_one_bundle_runs_every_shape_with_its_fusion(target, tmp_path):
    build_for(target, LAYER).save(tmp_path / "bundle")
    executable = glow.load(tmp_path / "bundle")
    for shape in ((1, 1), (0, 5), (3, 37), (2, 70), (1, 1)):
        check(executable, LAYER, {"x": normal(*shape, 24)})
    assert executable.statistics[target.partition("{")[0]]["launches"] == 2


def test_attention_of_any_length_is_one_launch():
    executable = build_for(CUDA, ATTENTION)
    for heads, queries, keys in ((1, 1, 1), (2, 19, 150)):
        check(executable, ATTENTION, {"q": normal(heads, queries, 16), "k": normal(heads, keys, 16, seed=1)})
    assert executable.statistics[CUDA]["launches"] == 1


def test_a_fixed_batch_of_products_with_symbolic_sizes_has_tiles():
    proto = model("(float[3, M, K] a, float[3, K, N] b) => (float[] y) { y = MatMul(a, b) }")
    executable = build_for(CUDA, proto)
    for rows, depth, columns in ((35, 70, 9), (2, 0, 3)):
        check(executable, proto, {"a": normal(3, rows, depth), "b": normal(3, depth, columns)})


@pytest.mark.parametrize("target", TARGETS)
def test_sizes_that_are_inputs_are_not_taken_from_an_earlier_call(target):
    proto = model("(float[12] x, int64[2] shape) => (float[A, B] y) { [fold] r = Reshape(x, shape)  y = Softmax(r) }")
    executable = build_for(target, proto)
    for shape in ([3, 4], [2, -1]):
        check(executable, proto, {"x": normal(12), "shape": np.int64(shape)})
    with pytest.raises(glow.GlowError, match="node 'fold'"):
        executable.run({"x": normal(12), "shape": np.int64([5, 5])})


@pytest.mark.parametrize("target", TARGETS)
def test_a_size_that_can_have_only_one_value_is_checked_on_the_device(target):
    proto = model("(float[A, B] x, int64[1] shape) => (float[N] y) { [flatten] y = Reshape(x, shape) }")
    executable = build_for(target, proto)
    check(executable, proto, {"x": normal(2, 3), "shape": np.int64([6])})
    for size in (5, 2**32 + 6):
        with pytest.raises(glow.GlowError, match="node 'flatten'"):
            executable.run({"x": normal(2, 3), "shape": np.int64([size])})


@pytest.mark.parametrize("target", TARGETS)
def test_a_kernel_takes_empty_tensors_of_wide_elements(target):
    proto = model("(int64[3, N] a, int64[N, 2] b) => (int64[3, 2] y) { y = MatMul(a, b) }")
    executable = build_for(target, proto)
    (y,) = executable.run({"a": np.zeros((3, 0), np.int64), "b": np.zeros((0, 2), np.int64)})
    np.testing.assert_array_equal(y, np.zeros((3, 2), np.int64))


@pytest.mark.parametrize("target", TARGETS)
def test_a_loop_that_data_ends_is_followed_anew_in_each_call(target):
    proto = model(
        """(float[N] x) => (float[N] y) {
            y = Loop(most, yes, x) <body = step (int64 i, bool going, float[N] old) => (bool more, float[N] new) {
                new = Add(old, old)  top = ReduceMax<keepdims = 0>(new)  more = Less(top, limit) }> }""",
        most=np.array(50),
        yes=np.array(True),
        limit=np.float32(100),
    )
    executable = build_for(target, proto)
    for x in ([1, 2, 3], [1, 2, 30]):
        check(executable, proto, {"x": np.float32(x)})


@pytest.mark.parametrize("target", TARGETS)
def test_running_totals_sorts_and_scatters_are_kernels(target):
    proto = model(
        """(float[N, 9] x) => (float[] sums, float[] best, float[] y) {
            sums = CumSum(x, one)  best, places = TopK(x, k)  y = ScatterElements<axis = 1>(sums, places, best) }""",
        one=np.array(1),
        k=np.array([5]),
    )
    check(build_for(target, proto), proto, {"x": normal(3, 9)})


def test_a_shape_that_is_too_large_names_its_tensor_and_the_next_call_works():
    executable = build_for(EMULATOR + "{memory=1000000}", OUTER)

    def inputs(rows, columns):
        return {"a": normal(rows, 1), "b": normal(1, columns)}

    check(executable, OUTER, inputs(3, 4))
    with pytest.raises(glow.GlowError, match=r"too little memory .* node 'outer'.* of 4,000,000 bytes"):
        executable.run(inputs(1000, 1000))
    with pytest.raises(glow.GlowError, match=r"node 'outer'.* \[50000, 50000\], has more than the .* elements"):
        executable.run(inputs(50000, 50000))
    # These fit only without room to spare, and once the blocks of the other shapes are free.
    for rows in (3, 300, 600):
        check(executable, OUTER, inputs(rows, 400))


def test_webgpu_names_a_tensor_that_is_too_large_for_a_binding(monkeypatch):
    executable = build_for(WEBGPU, OUTER)
    monkeypatch.setitem(open_device(ADAPTER).device.limits, "max-storage-buffer-binding-size", 1000)
    with pytest.raises(glow.GlowError, match=r"node 'outer'.* has 1,600 bytes, and a binding"):
        executable.run({"a": normal(20, 1), "b": normal(1, 20)})
    check(executable, OUTER, {"a": normal(2, 1), "b": normal(1, 20)})


def test_a_decoder_keeps_its_cache_on_the_device():
    decoder, expected = glow.Decoder(language_model("grouped"), chunk_length=16, target=EMULATOR), expected_logits(TEXT)
    assert_decodes(decoder, expected, ends=(1, 2, 70, 71))
    decoder.rewind(5)
    with mock.patch.object(EmulatedDriver, "download", autospec=True, side_effect=EmulatedDriver.download) as download:
        assert_decodes(decoder, expected, ends=(6,))
    assert sum(call.args[1].size for call in download.call_args_list) < 2 * expected[0].size * 4
