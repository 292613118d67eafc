import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator
from opt_runner import printed
from random_layers import LAYERS, check_layer

from glow import GlowError
from glow.compiler import compile_bundle
from oracle import assert_close, build, check, model, normal

IMAGE = normal(1, 2, 4, 5)


@pytest.mark.parametrize(("seed", "name"), list(enumerate(LAYERS)))
@pytest.mark.sweep
def test_layer_agrees_with_its_oracle(name, seed):
    check_layer(name, seed)


def test_one_compilation_of_a_decoder_takes_any_size():
    text = """(float[N, 4, H, W] x) => (float[] y) {
        a = ConvTranspose <strides = [2, 2], pads = [1, 1, 1, 1], output_padding = [1, 1]> (x, w)
        b = Resize <mode = "linear"> (a, , odd)
        c = Resize <coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"> (b, , twice)
        y = DepthToSpace <blocksize = 2> (c) }"""
    proto = model(text, w=normal(4, 8, 3, 3), odd=np.float32([1, 1, 0.7, 1.5]), twice=np.float32([1, 1, 2, 2]))
    check(proto, *({"x": normal(n, 4, h, w)} for n, h, w in [(1, 1, 1), (2, 5, 9), (0, 3, 3)]))


def test_transposed_convolution_of_one_channel_and_any_height():
    text = """(float[4, 1, H, 12] x, float[1, 8, 3, 3] w) => (float[] y) {
        y = ConvTranspose <strides = [2, 2]> (x, w) }"""
    feeds = ({"x": normal(4, 1, height, 12), "w": normal(1, 8, 3, 3)} for height in (1, 5, 97))
    check(model(text), *feeds, levels=[2])


def test_transposed_convolution_multiplies_nothing_by_a_missing_tap():
    x = np.float32([[[1, np.inf, 1, 1]]])
    check(
        model("(float[1, 1, 4] x) => (float[] y) { y = ConvTranspose <strides = [2]> (x, w) }", w=abs(normal(1, 1, 3))),
        {"x": x},
    )


def test_query_that_sees_no_key_gets_zeros():
    text = "(float[1, 1, 2, 4] q, bool[2, 3] m) => (float[] y) { y = Attention(q, k, k, m) }"
    keys, mask = normal(1, 1, 3, 4), np.array([[0, 0, 0], [0, 1, 0]], bool)
    (y,) = build(model(text, opset=23, k=keys)).run({"q": normal(1, 1, 2, 4), "m": mask})
    np.testing.assert_array_equal(y[0, 0], [np.zeros(4), keys[0, 0, 1]])


def test_determinant_of_singular_swapped_and_undefined_matrices():
    x = np.float32([[[0, 1], [0, 2]], [[1, 2], [2, 4]], [[0, 2], [3, 0]], [[1, 2], [np.nan, 1]]])
    (y,) = build(model("(float[N, 2, 2] x) => (float[] y) { y = Det(x) }")).run({"x": x})
    np.testing.assert_array_equal(y, [0, 0, -6, np.nan])


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_wild_grid_reads_only_the_image(padding):
    text = f'(float[1, 1, 4, 2] g) => (float[] y) {{ y = GridSample <padding_mode = "{padding}"> (x, g) }}'
    grid = np.float32([[[[np.nan, 0], [np.inf, -np.inf], [3e38, -1e20], [0, 0]]]])
    (y,) = build(model(text, x=np.full((1, 1, 3, 3), 7, np.float32))).run({"g": grid})
    assert y.flat[3] == 7
    assert all(np.isnan(value) or value in (0, 7) for value in y.flat)


def test_resized_integers_are_rounded_and_saturate():
    text = '(uint8[4] x) => (uint8[] y) { y = Resize <mode = "cubic"> (x, , s) }'
    proto, feeds = model(text, s=np.float32([2])), {"x": np.uint8([0, 0, 255, 255])}
    assert_close(build(proto).run(feeds), ReferenceEvaluator(proto).run(None, feeds))


OLD_NODES = [
    (9, "y = Clip <min = -0.5> (x)"),
    (9, "y = Pad <pads = [0, 0, 1, 0, 0, 0, 0, 2], value = 3.0> (x)"),
    (9, "y = Slice <starts = [1], ends = [9], axes = [2]> (x)"),
    (11, "y = Softmax <axis = 2> (x)"),
    (9, "v, i = TopK <k = 4, axis = 2> (x)  y = Scatter <axis = 2> (x, i, x)"),
    (7, "y, mask = Dropout <ratio = 0.3> (x)"),
    (9, "z, y, v, sm, sv = BatchNormalization <momentum = 0.6> (x, two, two, two, two)"),
    (9, "z, m, v, y, sv = BatchNormalization (x, two, two, two, two)"),
    (17, "s = Transpose <perm = [0, 2, 3, 1]> (x)  y = DFT(s)"),
]


@pytest.mark.parametrize(("opset", "nodes"), OLD_NODES)
def test_old_opset(opset, nodes):
    proto = model(f"(float[N, 2, 4, 5] x) => (float[] y) {{ {nodes} }}", opset, two=np.float32([0.5, 2]))
    check(proto, {"x": IMAGE}, levels=[0])


def test_old_group_normalization_scales_each_group():
    text = "(float[1, 4, 5] x) => (float[] y) { y = GroupNormalization <num_groups = 2, epsilon = 0.0> (x, s, s) }"
    x, scale = normal(1, 4, 5), np.float32([2, 3])
    groups = x.reshape(2, 10)
    standard = (groups - groups.mean(1, keepdims=True)) / groups.std(1, keepdims=True)
    assert_close(build(model(text, 18, s=scale)).run({"x": x}), [((standard + 1) * scale[:, None]).reshape(x.shape)])


def test_old_dropout_has_a_mask_of_floats():
    (mask,) = build(model("(float[3] x) => (float[3] m) { y, m = Dropout(x) }", 7)).run({"x": normal(3)})
    assert_close([mask], [np.ones(3, np.float32)])


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ('Resize <mode = "area"> (x, , scales)', "mode = 'area', which is none of"),
        ("Resize(x)", "either scales or sizes"),
        ("Resize <axes = [2, -2]> (x, , scales)", "which repeat"),
        ("ConvTranspose(x, x)", "cannot spread"),
        ('Einsum <equation = "ab,bc->ac"> (x, x)', "term 'ab' for an operand of rank 4"),
        ('Einsum <equation = "abcd->az"> (x)', "must differ and come from the inputs"),
        ("Det(x)", "square matrices"),
        ("DepthToSpace <blocksize = 0> (x)", "positive blocksize"),
        ("GroupNormalization <num_groups = 3> (x, scales, scales)", "into 3 groups"),
        ("RotaryEmbedding(x, x, x)", "even number"),
        ("DFT(x)", "last axis of size 1"),
    ],
)
def test_malformed_node_is_refused(node, message):
    proto = model(f"(float[1, 2, 4, 5] x) => (float[] y) {{ y = {node} }}", 23, scales=np.ones(4, np.float32))
    with pytest.raises(GlowError, match=message):
        compile_bundle(proto)


@pytest.mark.parametrize(
    ("node", "good", "bad", "message"),
    [
        ("Resize(x, , a)", np.float32([1, 1, 2, 2]), [1, 1, np.nan, 2], "scales that are positive"),
        ("Resize(x, , a)", np.float32([1, 1, 2, 2]), [1e9] * 4, "too large"),
        ("RoiAlign(x, box, a)", np.int64([0]), [1], "batch index of a region is out of range"),
        ("RoiAlign(x, a, first)", np.float32([[0, 0, 2, 2]]), [[0, 0, 1e30, 2]], "enormous"),
        ("SoftmaxCrossEntropyLoss(x, a)", np.ones((1, 4, 5), np.int64), 2, "target class is out of range"),
        ("MaxUnpool <kernel_shape = [1, 1]> (x, a)", np.zeros(IMAGE.shape, np.int64), 40, "index is out of range"),
    ],
)
def test_bad_data_is_refused_and_the_next_call_works(node, good, bad, message):
    declared = f"{'float' if good.dtype == np.float32 else 'int64'}{list(good.shape)}"
    text = f"(float[1, 2, 4, 5] x, {declared} a) => (float[] y) {{ y = {node} }}"
    executable = build(model(text, box=np.float32([[0, 0, 2, 2]]), first=np.int64([0])), opt_level=0)
    before = executable.run({"x": IMAGE, "a": good})
    with pytest.raises(GlowError, match=message):
        executable.run({"x": IMAGE, "a": np.full_like(good, bad)})
    assert_close(executable.run({"x": IMAGE, "a": good}), before)


@pytest.mark.parametrize("lengths", ["", "n"])
def test_old_scan_has_a_batch_axis(lengths):
    text = f"""(float[N, 3] s, float[N, T, 3] x, int64[N] n) => (float[N, 3] last, float[N, T, 3] y) {{
        last, y = Scan <num_scan_inputs = 1, directions = [1], body = step (float[3] a, float[3] b) =>
            (float[3] c, float[3] d) {{ c = Add(a, b)  d = Mul(a, b) }}> ("{lengths}", s, x) }}"""
    check(model(text, 8), {"s": normal(2, 3), "x": normal(2, 4, 3), "n": np.int64([4, 2])})


def test_norm_takes_its_statistics_in_the_precision_asked_for():
    text = "(float[4] x) => (float[] y) { y = RMSNormalization <stash_type = 11> (x, s) }"
    (y,) = build(model(text, 23, s=np.ones(4, np.float32))).run({"x": np.float32([1e30, -1e30, 1e30, 1e30])})
    assert_close([y], [np.float32([1, -1, 1, 1])])


def test_rotary_embeddings_share_their_rows_but_not_those_of_a_branch():
    graph = """(float[1, 2, n, 4] x, int64[1, n] positions, int64[1, n] others, bool flag) => (float[1, 2, n, 4] y) {
        a = If(flag) <
            then_branch = turned () => (float[1, 2, n, 4] t) { t = RotaryEmbedding(x, cos, sin, positions) },
            else_branch = kept () => (float[1, 2, n, 4] e) { e = Neg(x) }
        >
        b = RotaryEmbedding(a, cos, sin, positions)
        c = RotaryEmbedding(b, cos, sin, positions)
        y = RotaryEmbedding(c, cos, sin, others)
    }"""
    proto = model(graph, opset=23, cos=normal(9, 2), sin=normal(9, 2, seed=1))
    inputs = {"x": normal(1, 2, 3, 4), "positions": np.array([[4, 0, 8]]), "others": np.array([[1, 2, 3]])}
    check(proto, *(inputs | {"flag": np.array(flag)} for flag in (False, True)))
    assert printed(proto, "convert-onnx-to-linalg").count("a position is out of range") == 3
