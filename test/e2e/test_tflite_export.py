"""Models that are exported to TFLite, run by LiteRT and compared with ONNX Runtime."""

import numpy as np
import onnx
import picking
import pytest
from microsoft_models import model_for

import glow
from glow.exporting import export_tflite
from litert import XNNPACK, LiteRT, assert_agree, operators_of
from oracle import command, model, normal, reference

NETWORK = model(
    """(float[batch, 3, 8, 8] x) => (float[batch, 5] y) {
    a = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(x, w1, b1)
    b = Relu(a)
    c = Conv<pads = [1, 1, 1, 1], group = 8>(b, w2)
    low = Constant<value = float {0}>()
    high = Constant<value = float {6}>()
    d = Clip(c, low, high)
    e = Conv(d, w3)
    f = Add(e, b)
    g = Relu(f)
    h = MaxPool<kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2]>(g)
    i = GlobalAveragePool(h)
    j = Flatten(i)
    y = Gemm(j, w4, b4)
    }""",
    w1=normal(8, 3, 3, 3) / 3,
    b1=normal(8),
    w2=normal(8, 1, 3, 3) / 3,
    w3=normal(8, 8, 1, 1) / 3,
    w4=normal(8, 5),
    b4=normal(5),
)


def check(proto, *feeds, tolerance=1e-5):
    data = export_tflite(proto)
    for inputs in feeds:
        assert_agree(LiteRT(data, XNNPACK).run(list(inputs.values())), reference(proto, inputs), tolerance)
    return operators_of(data)


def test_a_network_is_channels_last_and_fused():
    operators = check(NETWORK, *({"x": normal(batch, 3, 8, 8)} for batch in (1, 3)))
    names = [operator.name for operator in operators]
    assert names.count("TRANSPOSE") == 1
    assert not {"RELU", "RELU6"} & set(names)
    activations = [operator.options.get("fused_activation_function", "NONE") for operator in operators]
    assert [name for name in activations if name != "NONE"] == ["RELU", "RELU6", "RELU"]


@pytest.mark.parametrize("options", [{}, {"activations": "int8", "all_results": True}])
def test_a_quantized_network_computes_on_int8(options):
    samples = [{"x": normal(4, 3, 8, 8, seed=seed)} for seed in range(2)]
    operators = check(glow.quantize(NETWORK, calibration=samples, **options), samples[0], tolerance=0.03)
    layers = [x for x in operators if x.name in ("CONV_2D", "DEPTHWISE_CONV_2D", "ADD", "MAX_POOL_2D")]
    assert [layer.outputs[0].type for layer in layers] == ["INT8"] * 5


@pytest.mark.parametrize("mode", ["dynamic", "weights-int8", "weights-int4", "weights-f16"])
def test_compressed_weights_stay_small(mode):
    proto = model("(float[2, 128] x) => (float[2, 128] y) { y = MatMul(x, w) }", w=normal(128, 128))
    compressed = glow.quantize(proto, mode=mode)
    check(compressed, {"x": normal(2, 128)}, tolerance=1e-3)
    assert len(export_tflite(compressed)) < 0.6 * proto.ByteSize()


def test_symbolic_sizes():
    proto = model(
        """(float[a, b, 6] x) => (float[?, ?, ?] y) {
        shape = Shape<end = 2>(x)
        heads = Concat<axis = 0>(shape, split)
        r = Reshape(x, heads)
        t = Transpose<perm = [0, 2, 1, 3]>(r)
        u = Transpose<perm = [0, 2, 3, 1]>(r)
        s = MatMul(t, u)
        p = Softmax(s)
        y = ReduceSum<keepdims = 0>(p, one)
        }""",
        split=[2, 3],
        one=[1],
    )
    check(proto, {"x": normal(1, 4, 6)}, {"x": normal(3, 2, 6)})


def test_recurrent_layers_keep_no_state():
    text = """(float[t, 2, 3] x) => (float[t, 2, 2, 4] y) {
        y = LSTM<hidden_size = 4, direction = "bidirectional">(x, w, r)
    }"""
    proto = model(text, w=normal(2, 16, 3), r=normal(2, 16, 4))
    exported, x = LiteRT(export_tflite(proto)), normal(5, 2, 3)
    for _ in range(2):
        assert_agree(exported.run([x]), reference(proto, {"x": x}))


def test_wide_integers_divide_exactly():
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-(2**62), 2**62, 500) >> rng.integers(0, 62, 500) for _ in range(2))
    b[b == 0] = 1
    a[:200] = a[:200] // 2 // b[:200] * b[:200] + rng.integers(-1, 2, 200)
    check(model("(int64[500] a, int64[500] b) => (int64[500] y) { y = Div(a, b) }"), {"a": a, "b": b})


def test_what_onnx_runtime_writes():
    text = """(float[2, 8] x) => (float[2, 16] y) {
        a = com.microsoft.DynamicQuantizeMatMul(x, codes, scale, zero, v)
        b = com.microsoft.FusedMatMul<transB = 1, alpha = 0.5>(a, w)
        c = com.microsoft.BiasGelu(b, v)
        d = com.microsoft.SkipLayerNormalization(c, x, v, v)
        e = com.microsoft.SkipSimplifiedLayerNormalization(d, x, v)
        f = QuantizeLinear(e, scale, zero)
        g = com.microsoft.QLinearLeakyRelu<alpha = 0.5>(f, scale, zero, scale, zero)
        h = com.microsoft.QLinearAdd(f, scale, zero, g, scale, zero, scale, zero)
        i = com.microsoft.QLinearSigmoid(h, scale, zero, scale, zero)
        j = com.microsoft.QLinearConcat<axis = 1>(scale, zero, h, scale, zero, i, scale, zero)
        y = DequantizeLinear(j, scale, zero)
    }"""
    weights = {"codes": (normal(8, 8) * 20).astype(np.int8), "w": normal(8, 8), "v": normal(8)}
    proto = model(text, scale=np.float32(0.03), zero=np.int8(0), **weights)
    proto.opset_import.add(domain="com.microsoft", version=1)
    check(proto, {"x": normal(2, 8)}, tolerance=0.02)


def test_an_operator_that_onnx_defines_by_others():
    check(model("(float[7] x) => (float[7] y) { y = Mish(x) }"), {"x": normal(7)})


def test_outputs_that_are_inputs_constants_or_repeated():
    text = "(float[2] x) => (float[2] a, float[2] b, float[2] c) { a = Identity(x) b = Identity(w) c = Identity(x) }"
    check(model(text, w=normal(2, seed=1)), {"x": normal(2)})


def test_the_command_writes_a_signature(tmp_path):
    from ai_edge_litert.interpreter import Interpreter

    onnx.save(NETWORK, tmp_path / "model.onnx")
    result = command("glow-translate", "--export-tflite", tmp_path / "model.onnx", "-o", tmp_path / "model.tflite")
    assert result.returncode == 0, result.stderr
    outputs = Interpreter(str(tmp_path / "model.tflite")).get_signature_runner()(x=(x := normal(2, 3, 8, 8)))
    assert_agree([outputs["y"]], reference(NETWORK, {"x": x}))


def test_all_unsupported_operators_are_listed():
    text = """(float[2, 2] x, int64[1] axes) => (float y) {
        a = Det(x)
        b = ReduceSum(x, axes)
        c = RandomNormalLike(a)
        y = Add(b, c)
    }"""
    with pytest.raises(glow.GlowError, match=r"(?s)Det: node 'a'.*ReduceSum, which .* constant axes.*RandomNormalLike"):
        export_tflite(model(text))


def assert_exported(proto, *feeds):
    """Gives the names of the operators."""
    return [operator.name for operator in check(proto, *feeds, tolerance=1e-6)]


@pytest.mark.parametrize("mode", [("asymmetric", "floor"), ("half_pixel", "round_prefer_ceil")])
def test_nearest_picks_what_onnx_picks(mode):
    pairs = [(28, 128), (14, 46), (2, 82), (26, 11), (20, 6)]
    assert_exported(*picking.static_resizes(picking.by_sizes, pairs, [mode]))
    feeds = [{"x": picking.row(old), "target": picking.by_sizes(old, new)} for old, new in pairs]
    assert_exported(picking.symbolic_resizes(picking.by_sizes, [mode]), *feeds)


@pytest.mark.parametrize("width", ["5", "N"])
def test_nearest_keeps_its_kernel_where_that_agrees(width):
    proto = picking.model_of_nodes(f"float[1,2,3,{width}] x", ["Resize(x, , s)"], s=np.float32([1, 1, 2, 3]))
    assert "RESIZE_NEAREST_NEIGHBOR" in assert_exported(proto, {"x": normal(1, 2, 3, 5)})


def test_nearest_with_the_channels_last():
    text = "(float[1,H,W,2] x, int64[2] s) => (float[] y) { y = Resize <axes = [1, 2]> (x, , , s) }"
    assert_exported(model(text), {"x": normal(1, 3, 4, 2), "s": np.int64([5, 9])})


def test_linear_down_to_one_element_at_run_time():
    options = 'axes = [2, 3], mode = "linear", coordinate_transformation_mode = "pytorch_half_pixel"'
    proto = model(f"(float[1,2,3,4] x, int64[2] s) => (float[] y) {{ y = Resize <{options}> (x, , , s) }}")
    assert_exported(proto, *({"x": normal(1, 2, 3, 4), "s": np.int64(size)} for size in ([1, 6], [5, 7])))


@pytest.mark.parametrize("size", ["5", "N"])
def test_slice_back_from_before_the_start(size):
    text = f"(float[{size}] x) => (float[] y) {{ y = Slice(x, start, end, axis, step) }}"
    assert_exported(model(text, start=[-9], end=[-99], axis=[0], step=[-1]), {"x": normal(5)})


def test_length_of_a_range():
    proto = model("(float start, float limit, float step) => (float[] y) { y = Range(start, limit, step) }")
    triples = np.float32([[0, 0.3, 0.1], [0.1, 0.6, 0.5], [1, 0, -0.25], [0, 0.9, 0.3]])
    assert_exported(proto, *(dict(zip(("start", "limit", "step"), map(np.array, triple))) for triple in triples))


def test_statistics_of_a_simplified_norm():
    operands = [normal(2, 3, 8), normal(2, 3, 8, seed=1), normal(8)]
    proto, feeds = model_for("SkipSimplifiedLayerNormalization", [operands], 4)
    check(proto, *feeds)
