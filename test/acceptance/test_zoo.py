"""The benchmark models: their results, and ResNet-50 through the text of each stage."""

import numpy as np
import onnx
import pytest

from oracle import build, command
from zoo import FLOAT_MODELS, TOLERANCE, Model, relative_error

STAGES = ["glow-optimize-onnx", "glow-to-linalg", "glow-to-memref", "glow-to-vector", "glow-to-llvm"]
RESNET = Model("resnet50")


def error_of(model, **options):
    inputs = model.inputs()
    actual = build(model.path, shapes=model.shapes(), **options).run(inputs)
    return relative_error(actual, model.session().run(None, inputs))


@pytest.mark.parametrize("name", FLOAT_MODELS)
def test_agrees_with_onnx_runtime(name):
    assert error_of(Model(name)) <= TOLERANCE


@pytest.mark.parametrize("options", [{"cpu": "haswell"}, {"cpu": "x86-64"}, {"opt_level": 0}], ids=str)
@pytest.mark.parametrize("name", ["resnet50", "mobilenet_v2", "minilm"])
def test_other_vector_widths_and_the_plain_lowering(name, options):
    assert error_of(Model(name), **options) <= TOLERANCE


def printed(stage, folder):
    result = command("glow-opt", RESNET.path, f"--pass-pipeline=builtin.module({stage})", "-o", folder / "model.mlir")
    assert result.returncode == 0, result.stderr
    return folder / "model.mlir"


def run_in_new_process(path):
    result = command("model-runner", path, "--inputs", RESNET.inputs_path, "--outputs", path.with_suffix(".npz"))
    assert result.returncode == 0, result.stderr
    (logits,) = np.load(path.with_suffix(".npz")).values()
    return logits


@pytest.fixture(scope="module")
def logits():
    return build(RESNET.path).run(RESNET.inputs())[0]


@pytest.mark.parametrize("stage", STAGES)
def test_resnet_runs_from_the_text_of_each_stage(stage, logits, tmp_path):
    np.testing.assert_array_equal(run_in_new_process(printed(stage, tmp_path)), logits)


@pytest.mark.parametrize("stage", STAGES[1:4])
def test_editing_resnet_changes_its_result_accordingly(stage, logits, tmp_path):
    """With the last kernel subtracting its products, the classifier gives 2 * bias - logits."""
    path = printed(stage, tmp_path)
    body, last_kernel = path.read_text().rsplit("func.func", 1)
    path.write_text(body + "func.func" + last_kernel.replace("arith.addf", "arith.subf"))
    graph = onnx.load(RESNET.path).graph
    (bias,) = (onnx.numpy_helper.to_array(t) for t in graph.initializer if t.name == graph.node[-1].input[2])
    assert relative_error([run_in_new_process(path)], [2 * bias - logits]) <= TOLERANCE
