"""The accuracy budget, the quantizer's commands, and what they refuse."""

import re

import numpy as np
import onnx
import pytest
from quantizing import error, initializers

import glow
from oracle import command, model, normal, reference

FEED = {"x": normal(4, 8)}


def linear(seed=0):
    return model("(float[4, 8] x) => (float[4, 8] y) { [only] y = MatMul(x, w) }", w=normal(8, 8, seed=seed))


def report(proto):
    return {entry.key: entry.value for entry in proto.metadata_props}["glow.quantization"]


def fragile():
    """One row of the middle layer's weights is huge, and meets only zeros. The other rows round to nothing."""
    text = """(float[N, 8] x) => (float[N, 8] y) {
        [first] a = MatMul(x, u)  [middle] b = MatMul(a, v)  [last] y = MatMul(b, w)
    }"""
    u, v = normal(8, 8), normal(8, 8, seed=1)
    u[:, 0], v[0] = 0, 300
    return model(text, u=u, v=v, w=normal(8, 8, seed=2)), [{"x": normal(30, 8, seed=seed)} for seed in range(2)]


def float_weights(proto):
    stored = initializers(proto)
    return [node.name for node in proto.graph.node if node.op_type == "MatMul" and node.input[1] in stored]


def test_the_budget_keeps_the_sensitive_layer_in_float():
    proto, feeds = fragile()
    result = glow.quantize(proto, iter(feeds), tolerance=0.05)
    assert float_weights(result) == ["middle"]
    assert error(reference(result, feeds[0]), reference(proto, feeds[0])) < 0.05
    assert re.search(r"1 of 3 layers kept in float.*\n  middle \(MatMul\): quantized alone.* 100%", report(result))


def test_with_labels_the_budget_is_in_accuracy():
    proto, feeds = fragile()
    labelled = [(feed, reference(proto, feed)[0].argmax(1)) for feed in feeds]
    result = glow.quantize(proto, mode="weights-int8", tolerance=0.1, validation=labelled)
    assert float_weights(result) == ["middle"]
    assert "10.00 points of top-1 accuracy lost from 100.00%" in report(result)


def test_a_loader_that_shuffles_is_read_once():
    class Loader:
        def __init__(self):
            self.rows = [[normal(4, 8, seed=seed), np.zeros(4, int)] for seed in range(2)]

        def __iter__(self):
            self.rows.reverse()
            return iter(self.rows)

    result = glow.quantize(linear(), mode="weights-f16", tolerance=0.01, validation=Loader(), metric="error")
    assert "It is met with no layer kept in float" in report(result)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quantizer")
    onnx.save(linear(), folder / "model.onnx")
    (folder / "samples").mkdir()
    np.savez(folder / "samples" / "0.npz", **FEED)
    np.save(folder / "samples" / "1.npy", FEED["x"] * 2)
    done = command("model-profiler", "--input=model.onnx", "--dataset=samples", "--output=profile.yaml", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder


def test_the_compiler_applies_a_profile(folder):
    done = command("model-compiler", "--input=model.onnx", "--load-profile=profile.yaml", "-o", "int8", cwd=folder)
    assert done.returncode == 0, done.stderr
    outputs = glow.load(folder / "int8").run(FEED)
    assert error(outputs, reference(glow.quantize(linear(), folder / "samples"), FEED)) < 1e-5
    assert 1e-3 < error(outputs, reference(linear(), FEED)) < 0.04


def test_the_quantizer_writes_onnx_with_an_edited_range(folder):
    text = re.sub(r'"x": \{min.*', "x: {min: -5, max: 20.5}", (folder / "profile.yaml").read_text())
    (folder / "edited.yaml").write_text(text)
    done = command("model-quantizer", "--input=model.onnx", "--load-profile=edited.yaml", "-o", "q.onnx", cwd=folder)
    assert done.returncode == 0, done.stderr
    stored = initializers(onnx.load(folder / "q.onnx"))
    assert (stored["x/scale"], stored["x/zero_point"]) == (np.float32(0.1), 50)


def test_a_profile_fits_printed_ir_which_has_lost_its_names(tmp_path):
    proto, feeds = fragile()
    glow.calibrate(proto, feeds, profile := tmp_path / "profile.yaml")
    onnx.save(proto, tmp_path / "model.onnx")
    assert command("glow-opt", "model.onnx", "-o", "model.mlir", cwd=tmp_path).returncode == 0
    results = (glow.quantize(source, profile=profile) for source in (proto, tmp_path / "model.mlir"))
    assert error(*(reference(result, feeds[0]) for result in results)) == 0


def test_a_profile_of_another_model_is_refused(folder):
    with pytest.raises(glow.GlowError, match=r"profile\.yaml was made for another model: this one has other weights"):
        glow.quantize(linear(seed=1), profile=folder / "profile.yaml")


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (None, "has no images and no .npy or .npz files"),
        (normal(4, 9), r"0\.npy: input 'x' has shape \[4, 9\], expected \[4, 8\]"),
        (normal(4, 8) * np.nan, r"0\.npy: input 'x' holds NaN"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, bad, message):
    if bad is not None:
        np.save(tmp_path / "0.npy", bad)
        np.save(tmp_path / "1.npy", FEED["x"])
    with pytest.raises(glow.GlowError, match=message):
        glow.calibrate(linear(), tmp_path, tmp_path / "profile.yaml")
    assert not (tmp_path / "profile.yaml").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"calibration": []}, "the dataset is empty"),
        ({"calibration": [], "mode": "dynamic", "tolerance": 0.1}, "the dataset is empty"),
        ({"calibration": [{"x": normal(4, 9)}]}, r"sample 0: input 'x' has shape \[4, 9\]"),
        ({"calibration": [{"z": FEED["x"]}]}, "sample 0: the model has no input 'z'"),
        ({"calibration": [FEED, {"x": FEED["x"] * np.nan}]}, "sample 1: input 'x' holds NaN"),
        ({"calibration": [{"x": FEED["x"] * np.inf}]}, "sample 0: input 'x' holds an infinity"),
        ({"calibration": 3}, "must be a path or an iterable"),
        ({"mode": "static"}, "needs calibration data or a profile"),
        ({"mode": "int4"}, "the mode must be one of static, dynamic, weights-int8"),
        ({"method": "kl"}, "the mode 'dynamic' has no option 'method'"),
        ({"calibration": [FEED], "method": "entropy"}, "the method must be one of minmax, percentile, kl"),
        ({"calibration": [FEED], "percentile": 0.999}, "the percentile must be above 50"),
        ({"mode": "weights-int4", "block_size": 1}, "the block size must be from 2"),
        ({"exclude": ["onli"]}, "cannot exclude 'onli': no node has that name; did you mean 'only'"),
        ({"exclude_kinds": ["MatMull"]}, "did you mean 'MatMul'"),
        ({"tolerance": 0.1}, "a tolerance needs data"),
        ({"calibration": [FEED], "tolerance": -1}, "the tolerance must be a number of 0 or more"),
        ({"validation": [FEED], "tolerance": 0, "metric": "accuracy"}, "accuracy needs labels"),
        ({"validation": [(FEED, [0, 1, 2, 8])], "tolerance": 0}, "sample 0 needs as labels 4 classes from 0 to 7"),
        ({"profile": "absent.yaml"}, "cannot read absent.yaml"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(glow.GlowError, match=message):
        glow.quantize(linear(), **options)


def test_a_nan_that_the_model_makes_is_refused_with_its_tensor():
    proto = model("(float[4, 8] x) => (float[4, 8] y) { [root] a = Sqrt(x)  y = MatMul(a, w) }", w=normal(8, 8))
    with pytest.raises(glow.GlowError, match="sample 0: the tensor 'root' holds NaN"):
        glow.quantize(proto, [FEED])
