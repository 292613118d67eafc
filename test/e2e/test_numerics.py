"""What an optimisation may not change. docs/numerics.md has the contract, and each expected value is numpy's."""

import numpy as np
import pytest
from gpus import TARGETS, build_for

import glow
from oracle import assert_close, build, model, normal

levels = pytest.mark.parametrize("level", [0, 2])


def run(text, inputs, level, **initializers):
    return build(model(text, **initializers), opt_level=level).run(inputs)


CANCELLING = """(float[3, 70] a, float[3, 70] b) => (float[] squares, float[] sums) {
    aa = Mul(a, a)  bb = Mul(b, b)  squares = Sub(aa, bb)
    ab = Mul(a, b)  minus = Neg(a)  ba = Mul(b, minus)  gap = Add(ab, ba)  sums = ReduceL1(gap) }"""


@pytest.mark.parametrize("target", ["cpu", *TARGETS])
def test_multiplications_and_additions_of_different_operators_stay_apart(target):
    results = build_for(target, model(CANCELLING)).run({"a": normal(3, 70), "b": normal(3, 70)})
    assert [np.count_nonzero(result) for result in results] == [0, 0]


@levels
@pytest.mark.parametrize(("name", "dtype"), [("float16", "float16"), ("bfloat16", "bfloat16")])
def test_all_users_of_a_narrow_float_see_one_value(name, dtype, level):
    text = f"""({name}[4, 50] x, {name}[4, 50] y) => ({name}[] p, {name}[] gap, bool[] same, int64[] best) {{
        p = Mul(x, y)  flat = Identity(p)  gap = Sub(p, flat)
        q = Div(x, y)  moved = Transpose <perm = [0, 1]> (q)  same = Equal(q, moved)
        r = Add(x, y)  best = ArgMax <axis = 1, keepdims = 0> (r) }}"""
    x, y = (200 + normal(4, 50) / 20).astype(dtype), (1 + normal(4, 50, seed=1) / 100).astype(dtype)
    p, gap, same, best = run(text, {"x": x, "y": y}, level)
    np.testing.assert_array_equal(p, x * y)
    assert not gap.any() and same.all()
    np.testing.assert_array_equal(best, np.float32(x + y).argmax(1))


@levels
def test_a_narrow_float_with_one_user_keeps_its_range(level):
    text = "(float16[64] x) => (float16[] y) { squares = Mul(x, x)  mean = ReduceMean(squares)  y = Sqrt(mean) }"
    assert run(text, {"x": np.full(64, 1000, np.float16)}, level)[0] == 1000


@pytest.mark.parametrize(("weight", "factor", "x"), [(1e36, 1e4, 1e-10), (1e-42, 1e-4, 1e30), (1e-30, 1e-20, 1e30)])
@pytest.mark.parametrize("node", ["Mul(c, factor)", "BatchNormalization <epsilon = 0.0> (c, factor, zero, zero, one)"])
def test_folding_a_factor_into_weights_keeps_their_range(node, weight, factor, x):
    weight, factor, x = np.float32([weight, factor, x])
    text = f"(float[1, 1, 4] x) => (float[] y) {{ c = Conv(x, w)  y = {node} }}"
    constants = {"factor": np.full(1, factor), "zero": np.zeros(1, "f"), "one": np.ones(1, "f")}
    actual = run(text, {"x": np.full((1, 1, 4), x)}, 2, w=np.full((1, 1, 1), weight), **constants)
    assert_close(actual, [np.full((1, 1, 4), x * weight * factor)])


@pytest.mark.parametrize(("size", "factor"), [(1e20, 1e-3), (1e-25, 1e4)])
def test_a_factor_stays_before_a_product(size, factor):
    text = "(float[2, 3, 8] q, float[2, 8, 3] k) => (float[] y) { a = Mul(q, s)  b = Mul(k, s)  y = MatMul(a, b) }"
    q, k, s = normal(2, 3, 8) * np.float32(size), normal(2, 8, 3) * np.float32(size), np.float32(factor)
    assert_close(run(text, {"q": q, "k": k}, 2, s=s), [(q * s) @ (k * s)], tolerance=1e-3)


def test_the_scale_of_compressed_weights_stays_inside_the_sum():
    text = "(float[2, 64] x) => (float[] y) { w = DequantizeLinear(codes, scale)  y = MatMul(x, w) }"
    x, codes, scale = np.full((2, 64), 1e37, np.float32), np.full((64, 16), 100, np.int8), np.float32(1e-4)
    assert_close(run(text, {"x": x}, 2, codes=codes, scale=scale), [x @ (codes * scale)])


@levels
@pytest.mark.parametrize("is_constant", [False, True])
def test_a_transposed_convolution_takes_a_nan_weight_only_to_the_outputs_that_read_it(is_constant, level):
    x, w = np.ones((1, 1, 3), np.float32), np.float32([[[1, 2, np.nan]]])
    arguments, constants = ("", {"w": w}) if is_constant else (", float[1, 1, 3] w", {})
    text = f"(float[1, 1, 3] x{arguments}) => (float[] y) {{ y = ConvTranspose(x, w) }}"
    (y,) = run(text, {"x": x} if is_constant else {"x": x, "w": w}, level, **constants)
    np.testing.assert_array_equal(y.ravel(), [1, 3, np.nan, np.nan, np.nan])


QUANTIZED_PRODUCT = """(uint8[2, {length}] x) => (float[] y) {{
    a = DequantizeLinear(x, x_scale)  b = DequantizeLinear(w, w_scale)  y = MatMul(a, b) }}"""


@pytest.mark.parametrize(("length", "scale"), [(70_000, 1.0), (64, 1e-21)])
def test_a_quantized_sum_keeps_its_range(length, scale):
    x, w, scale = np.full((2, length), 255, np.uint8), np.full((length, 3), -128, np.int8), np.float32(scale)
    actual = run(QUANTIZED_PRODUCT.format(length=length), {"x": x}, 2, w=w, x_scale=scale, w_scale=scale)
    assert_close(actual, [np.float32((x * np.float64(scale)) @ (w * np.float64(scale)))])


@levels
def test_qlinear_operators_do_not_wrap(level):
    text = """(uint8[1, 70000] x, uint8[1, 1, 2] image) => (int8[] long, int8[] biased) {
        long = QLinearMatMul(x, one, zero, w, one, origin, step, origin)
        biased = QLinearConv(image, one, zero, filters, one, origin, step, origin, bias) }"""
    constants = {"one": np.float32(1), "zero": np.uint8(0), "origin": np.int8(0), "step": np.float32(2**25)}
    weights = {"w": np.full((70_000, 1), 127, np.int8), "filters": np.int8([[[9]]]), "bias": np.int32([2**31 - 1])}
    inputs = {"x": np.full((1, 70_000), 255, np.uint8), "image": np.full((1, 1, 2), 9, np.uint8)}
    long, biased = run(text, inputs, level, **constants, **weights)
    assert long.item() == round(70_000 * 255 * 127 / 2**25) and (biased == 64).all()


def test_the_quantizer_writes_no_integer_product_that_can_wrap():
    proto = model("(float[1, 70000] x) => (float[] y) { y = MatMul(x, w) }", w=np.ones((70_000, 2), np.float32))
    (y,) = build(glow.quantize(proto, mode="dynamic")).run({"x": np.ones((1, 70_000), np.float32)})
    assert_close([y], [np.full((1, 2), 70_000, np.float32)])


@pytest.mark.parametrize("cpu", [None, "haswell", "x86-64"])
@pytest.mark.parametrize(("data", "weights"), [("int8", "int8"), ("float", "int4")])
def test_a_quantized_product_whose_summed_axis_is_symbolic(data, weights, cpu):
    values = "DequantizeLinear(x, scale)" if data == "int8" else "Identity(x)"
    text = f"({data}[n, k] x) => (float[] y) {{ a = {values}  b = DequantizeLinear(w, scale)  y = MatMul(a, b) }}"
    generator = np.random.default_rng(0)
    x, w = generator.integers(-8, 8, (5, 24)), generator.integers(-8, 8, (24, 20))
    executable = build(model(text, w=w.astype(weights), scale=np.float32(1)), cpu=cpu)
    assert_close(executable.run({"x": x.astype("int8" if data == "int8" else "f")}), [np.float32(x @ w)], tolerance=0)


@levels
def test_attention_scales_before_its_product(level):
    text = "(float[1, 1, 2, 4] q, float[1, 1, 2, 4] v) => (float[] y) { y = Attention <scale = 1e-6> (q, q, v) }"
    v = normal(1, 1, 2, 4)
    actual = build(model(text, opset=23), opt_level=level).run({"q": np.full((1, 1, 2, 4), 1e20, np.float32), "v": v})
    assert_close(actual, [np.broadcast_to(v.mean(2, keepdims=True), v.shape)])
