"""`glow.InferenceSession` and `glow.onnx_backend`."""

import numpy as np
import onnx
import pytest

import glow
from oracle import assert_close, model, normal, onnxruntime

MODEL = model("""(float[N, 3] x, int64[3] shift) => (float[N, 3] sum, bool[N, 3] positive) {
    converted = Cast<to = 1>(shift)
    sum = Add(x, converted)
    positive = Greater(sum, zero)
}""", zero=np.float32(0))  # fmt: skip
FEEDS = {"x": normal(4, 3), "shift": np.int64([1, 0, -1])}
SUM = FEEDS["x"] + np.float32([1, 0, -1])
EXPECTED = [SUM, SUM > 0]


def described(arguments):
    return [(argument.name, argument.type, argument.shape) for argument in arguments]


def test_session_behaves_as_onnx_runtimes():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    ours, theirs = (
        runtime.InferenceSession(MODEL.SerializeToString(), options, providers=["CPUExecutionProvider"])
        for runtime in (glow, onnxruntime)
    )
    assert described(ours.get_inputs()) == described(theirs.get_inputs())
    assert described(ours.get_outputs()) == described(theirs.get_outputs())
    assert ours.get_providers() == theirs.get_providers()
    for names in (None, [], ["positive"], ["positive", "sum"]):
        assert_close(ours.run(names, FEEDS), theirs.run(names, FEEDS))
    with pytest.raises(glow.GlowError, match="no output 'sums'; did you mean 'sum'"):
        ours.run(["sums"], FEEDS)
    with pytest.raises(glow.GlowError, match="a list of output names"):
        ours.run("sum", FEEDS)


def test_session_passes_sequences():
    proto = model("(seq(float[2]) xs) => (seq(float[2]) ys) { ys = SequenceErase(xs) }")
    session = glow.InferenceSession(proto, opt_level=0)
    assert session.get_inputs()[0].type == session.get_outputs()[0].type == "seq(tensor(float))"
    assert_close(session.run(None, {"xs": [normal(2), normal(2, seed=1)]})[0], [normal(2)])


def test_backend_takes_inputs_in_order_or_by_name():
    prepared = glow.onnx_backend.prepare(MODEL, "CPU", rtol=1e-3, atol=1e-7)
    assert_close(prepared.run(list(FEEDS.values())), EXPECTED)
    assert_close([prepared.run(FEEDS)["positive"]], EXPECTED[1:])
    assert_close(glow.onnx_backend.run_model(MODEL, FEEDS, opt_level=0), EXPECTED)
    with pytest.raises(glow.GlowError, match=r"expected 2 inputs \(x, shift\), not 1"):
        prepared.run(FEEDS["x"])


def test_backend_runs_a_node():
    x = normal(2, 3)
    node = onnx.helper.make_node("Clip", ["x", "", "high"], ["y"])
    assert_close(glow.onnx_backend.run_node(node, [x, np.float32(0)]), [np.minimum(x, 0)])
    old = onnx.helper.make_node("Squeeze", ["x"], ["y"], axes=[0])
    assert_close(glow.onnx_backend.run_node(old, [x[None]], opset_version=11), [x])


def test_backend_has_one_device():
    assert glow.onnx_backend.supports_device("CPU") and not glow.onnx_backend.supports_device("CUDA:0")
    with pytest.raises(glow.GlowError, match="device 'CUDA' is not supported"):
        glow.onnx_backend.prepare(MODEL, "CUDA")
