"""Integer convolutions and matmuls against numpy's exact integers, on each instruction set that this machine has."""

import numpy as np
import pytest

from oracle import build, model, runnable

CPUS = ["x86-64", "haswell", "alderlake", "skylake-avx512", "cascadelake"]
PAIRS = [("uint8", "int8"), ("int8", "int8"), ("uint8", "uint8"), ("int8", "uint8")]


def extremes(dtype, *shape, seed=0):
    """Mostly the two ends of the range, in long runs, which is what makes a 16-bit partial sum saturate."""
    info, random = np.iinfo(dtype), np.random.default_rng([seed, *shape])
    codes = random.choice([info.min, info.max, info.max, random.integers(info.min, info.max)], shape)
    codes[0], codes[-1], codes[..., 0], codes[..., -1] = info.max, info.min, info.max, info.min
    return codes.astype(dtype)


def convolved(x, w, group, stride, pad, dilation=1):
    padded = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    span = [(taps - 1) * dilation + 1 for taps in w.shape[2:]]
    windows = np.lib.stride_tricks.sliding_window_view(padded, span, (2, 3))
    windows = windows[:, :, ::stride, ::stride, ::dilation, ::dilation]
    parts = zip(np.split(windows, group, 1), np.split(w, group))
    return np.concatenate([np.einsum("ncyxij,fcij->nfyx", a, b) for a, b in parts], 1)


def centered(codes, zero):
    return codes.astype(np.int64) - zero


@pytest.mark.parametrize("cpu", CPUS)
def test_a_matmul_and_a_convolution_are_exact_at_the_extremes(cpu):
    a, b = extremes("uint8", 13, 256), extremes("int8", 256, 70)
    x, w = extremes("int8", 1, 32, 6, 7), extremes("int8", 20, 32, 3, 3)
    proto = model(
        """(uint8[13, 256] a, int8[1, 32, 6, 7] x) => (int32[13, 70] c, int32[1, 20, 6, 7] y) {
            c = MatMulInteger(a, b)
            y = ConvInteger<pads = [1, 1, 1, 1]>(x, w, zero)
        }""",
        b=b,
        w=w,
        zero=np.int8(-128),
    )
    c, y = build(proto, cpu=runnable(cpu)).run({"a": a, "x": x})
    np.testing.assert_array_equal(c, centered(a, 0) @ centered(b, 0))
    np.testing.assert_array_equal(y, convolved(centered(x, -128), centered(w, 0), 1, 1, 1))


@pytest.mark.parametrize(("data", "weights"), PAIRS)
@pytest.mark.parametrize(("cpu", "is_constant"), [(None, True), (None, False), ("x86-64-v2", True)])
@pytest.mark.sweep
def test_matmuls_take_off_their_zero_points(data, weights, cpu, is_constant):
    a, b = extremes(data, 2, 9, 37), extremes(weights, 37, 21)
    given = {"b": b, "za": a[0, 1, 1], "zb": b[1]}
    inputs = "" if is_constant else f", {weights}[37, 21] b, {data} za, {weights}[21] zb"
    text = f"({data}[2, m, 37] a{inputs}) => (int32[2, m, 21] c) {{ c = MatMulInteger(a, b, za, zb) }}"
    executable = build(model(text, **given if is_constant else {}), cpu=runnable(cpu))
    for rows in (a, a[:, :1]):
        (c,) = executable.run({"a": rows} | ({} if is_constant else {k: np.asarray(x) for k, x in given.items()}))
        np.testing.assert_array_equal(c, centered(rows, given["za"]) @ centered(b, given["zb"]))


@pytest.mark.parametrize(
    ("data", "weights", "channels", "filters", "group", "taps", "stride", "dilation", "cpu"),
    [
        ("uint8", "int8", 3, 16, 1, 7, 2, 1, None),
        ("int8", "uint8", 1, 10, 1, 3, 1, 2, None),
        ("uint8", "uint8", 24, 24, 24, 3, 2, 1, None),
        ("int8", "int8", 16, 32, 16, 3, 1, 1, None),
        ("int8", "int8", 16, 32, 2, 3, 1, 1, None),
        ("uint8", "uint8", 6, 9, 3, 1, 1, 1, None),
        ("uint8", "uint8", 5, 1, 1, 3, 1, 1, "x86-64-v2"),
        ("int8", "uint8", 12, 16, 2, 3, 2, 1, "x86-64-v2"),
    ],
)
@pytest.mark.sweep
def test_convolutions_pad_with_the_zero_point(data, weights, channels, filters, group, taps, stride, dilation, cpu):
    x, w = extremes(data, 2, channels, 9, 10), extremes(weights, filters, channels // group, taps, taps, seed=1)
    x_zero, w_zero = np.array(100, data), np.arange(filters).astype(weights) * (weights == "uint8")
    attributes = f"group = {group}, strides = {[stride] * 2}, dilations = {[dilation] * 2}, pads = [1, 1, 1, 1]"
    text = f"({data}{list(x.shape)} x) => (int32[?, ?, ?, ?] y) {{ y = ConvInteger<{attributes}>(x, w, zx, zw) }}"
    (y,) = build(model(text, w=w, zx=x_zero, zw=w_zero), cpu=runnable(cpu)).run({"x": x})
    expected = convolved(centered(x, x_zero), centered(w, w_zero.reshape(-1, 1, 1, 1)), group, stride, 1, dilation)
    np.testing.assert_array_equal(y, expected)


def test_a_batch_of_matrices_times_another():
    a, b = extremes("uint8", 3, 10, 24), extremes("uint8", 3, 24, 40)
    text = "(uint8[3, 10, 24] a, uint8[3, 24, 40] b) => (int32[3, 10, 40] c) { c = MatMulInteger(a, b, za, zb) }"
    (c,) = build(model(text, za=np.uint8(3), zb=np.uint8(250))).run({"a": a, "b": b})
    np.testing.assert_array_equal(c, centered(a, 3) @ centered(b, 250))
