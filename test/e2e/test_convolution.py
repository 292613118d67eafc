import re

import pytest

import glow
from oracle import assert_close, build, check, command, model, normal, reference, runnable

CONVOLUTIONS = {
    "padded": ((1, 8, 9, 11), (24, 8, 3, 3), "pads = [1, 1, 1, 1]"),
    "stem": ((1, 3, 20, 20), (64, 3, 7, 7), "pads = [3, 3, 3, 3], strides = [2, 2]"),
    "pointwise_strided": ((2, 16, 7, 7), (70, 16, 1, 1), "strides = [2, 2]"),
    "dilated_uneven_pads": ((1, 5, 12, 10), (7, 5, 3, 2), "dilations = [2, 3], pads = [0, 2, 1, 0]"),
    "same_lower": ((1, 4, 9, 8), (6, 4, 2, 4), 'auto_pad = "SAME_LOWER", strides = [2, 3]'),
    "depthwise": ((1, 40, 14, 13), (40, 1, 3, 3), "group = 40, pads = [1, 1, 1, 1]"),
    "depthwise_multiplier": ((1, 9, 8, 8), (27, 1, 3, 3), "group = 9"),
    "grouped": ((2, 16, 6, 6), (64, 8, 3, 3), "group = 2, pads = [1, 1, 1, 1]"),
    "narrow_groups": ((1, 24, 6, 6), (24, 4, 3, 3), "group = 6"),
    "one_filter": ((1, 20, 6, 19), (1, 20, 3, 3), "group = 1"),
    "one_position": ((1, 3, 4, 4), (5, 3, 3, 3), "strides = [2, 2]"),
    "deep_reduction": ((1, 600, 5, 5), (80, 600, 3, 3), "pads = [1, 1, 1, 1]"),
    "one_dimension": ((2, 6, 50), (18, 6, 5), "pads = [2, 2]"),
    "three_dimensions": ((1, 4, 5, 6, 7), (17, 4, 2, 3, 3), "pads = [1, 0, 1, 0, 1, 1]"),
}


def declared(shape):
    return f"float[{', '.join(map(str, shape))}]"


@pytest.mark.parametrize("name", CONVOLUTIONS)
@pytest.mark.sweep
def test_convolution(name):
    shape, weights, attributes = CONVOLUTIONS[name]
    text = f"({declared(shape)} x) => (float[] y) {{ c = Conv <{attributes}> (x, w, b)  y = Relu(c) }}"
    check(model(text, w=normal(*weights), b=normal(weights[0])), {"x": normal(*shape)})


@pytest.mark.parametrize("operator", ["MaxPool <", "AveragePool <", "AveragePool <count_include_pad = 1,"])
@pytest.mark.parametrize(
    "attributes",
    [
        "pads = [1, 1, 1, 1], strides = [2, 2]",
        "ceil_mode = 1, strides = [2, 3], pads = [1, 0, 1, 0]",
        "dilations = [2, 1]",
    ],
)
@pytest.mark.sweep
def test_pooling(operator, attributes):
    text = f"(float[2, 5, 10, 11] x) => (float[] y) {{ y = {operator} kernel_shape = [3, 3], {attributes}> (x) }}"
    check(model(text), {"x": normal(2, 5, 10, 11)})


def test_the_longer_steps_and_wider_pooling_of_avx2():
    text = """(float[1, 76, 14, 14] x) => (float[] y) {
        d = Conv <group = 76, pads = [1, 1, 1, 1]> (x, depthwise)
        p = Conv(d, pointwise)
        y = MaxPool <kernel_shape = [3, 3], strides = [2, 2]> (p) }"""
    proto = model(text, depthwise=normal(76, 1, 3, 3), pointwise=normal(75, 76, 1, 1))
    check(proto, {"x": normal(1, 76, 14, 14)}, levels=[2], cpu=runnable("haswell"))


def test_a_pooling_window_far_larger_than_the_image():
    text = """(float[1, 8, 7, 7] x) => (float[] y) {
        y = AveragePool <kernel_shape = [1280, 1280], strides = [1280, 1280], ceil_mode = 1> (x) }"""
    x = normal(1, 8, 7, 7)
    assert_close(build(model(text)).run({"x": x}), [x.mean((2, 3), keepdims=True)])


def network(shape):
    """A residual block, a depthwise layer, a concatenation and a classifier."""
    return model(
        f"""({declared(shape)} x) => (float[] y) {{
            a = Conv <pads = [1, 1, 1, 1]> (x, w1)
            b = BatchNormalization(a, scale, shift, shift, scale)
            c = Relu(b)
            d = Conv <pads = [1, 1, 1, 1]> (c, w2, shift)
            e = Add(d, c)
            f = Conv <group = 20, pads = [1, 1, 1, 1], strides = [2, 2]> (e, w3)
            g = MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2]> (e)
            h = Concat <axis = 1> (f, g)
            i = GlobalAveragePool(h)
            j = Flatten(i)
            k = Gemm <transB = 1> (j, w4)
            y = Softmax(k)
        }}""",
        w1=normal(20, 3, 3, 3) / 5,
        w2=normal(20, 20, 3, 3) / 13,
        w3=normal(20, 1, 3, 3) / 3,
        w4=normal(10, 40) / 6,
        scale=abs(normal(20)) + 0.5,
        shift=normal(20, seed=1),
    )


@pytest.mark.parametrize("cpu", [None, "haswell", "nehalem", "x86-64"])
@pytest.mark.sweep
def test_network_for_each_vector_width(cpu):
    check(network((2, 3, 15, 17)), {"x": normal(2, 3, 15, 17)}, cpu=runnable(cpu))


def test_symbolic_batch_is_compiled_once_for_all_sizes():
    check(network(("N", 3, 12, 12)), *({"x": normal(batch, 3, 12, 12)} for batch in (1, 2, 7, 33, 1)))


def test_symbolic_image_size():
    check(
        network(("N", 3, "H", "W")), *({"x": normal(*shape)} for shape in ((1, 3, 8, 8), (3, 3, 21, 5), (1, 3, 1, 40)))
    )


WINOGRAD = {
    # The input's shape, the filters, the padding, and the side of the transformed tiles.
    "large_tiles": ((1, 64, 24, 28), 64, 1, 6),
    "ragged_tiles": (("N", 48, 27, 30), 70, 1, 6),
    "no_padding": ((1, 64, 30, 30), 64, 0, 6),
    "small_tiles": ((1, 256, 14, 14), 200, 1, 4),
}


@pytest.mark.parametrize("name", WINOGRAD)
@pytest.mark.sweep
def test_winograd(name, tmp_path):
    """The first convolution reads NCHW. The second reads NHWC, and adds a residual if the sizes allow."""
    shape, filters, pad, points = WINOGRAD[name]
    proto = model(
        f"""({declared(shape)} x) => (float[] y) {{
            a = Conv <pads = {[pad] * 4}> (x, w1, b)
            r = Relu(a)
            c = Conv <pads = {[pad] * 4}> (r, w2)
            y = Add(c, {"r" if pad else "c"})
        }}""",
        w1=normal(filters, shape[1], 3, 3) / 20,
        w2=normal(filters, filters, 3, 3) / 20,
        b=normal(filters),
    )
    (tmp_path / "m.onnx").write_bytes(proto.SerializeToString())
    pipeline = "glow-to-linalg{cpu=skylake-avx512}"
    text = command("glow-opt", tmp_path / "m.onnx", "-p", pipeline, "--skip-pass=fuse-tiles").stdout
    assert len(re.findall(f"func.call .* -> tensor<{points}x{points}x", text)) == 4
    check(proto, {"x": normal(*(2 if size == "N" else size for size in shape))}, levels=[2])


def test_tiles_that_lie_in_the_padding_of_a_single_row():
    text = """(float[1, 20, 1, 1] x) => (float[] y) {
        t = Tanh(x)  y = Conv <group = 2, pads = [1, 1, 1, 1]> (t, w) }"""
    proto, feed = model(text, w=normal(6, 10, 3, 3)), {"x": normal(1, 20, 1, 1)}
    executable = glow.compile(proto, insert_before={"fuse-tiles": "fuse-tiles{size=2}"})
    assert_close(executable.run(feed), reference(proto, feed))
