"""Real models, from benchmarks/export_real_models.py and from the onnx wheel, against ONNX Runtime."""

from functools import partial
from pathlib import Path

import numpy as np
import onnx
import pytest

import glow
from oracle import normal, reference
from zoo import TOLERANCE, Model, generate, relative_error

LIGHT = Path(onnx.__file__).parent / "backend" / "test" / "data" / "light"
LIGHT_MODELS = "bvlc_alexnet densenet121 inception_v1 inception_v2 resnet50 shufflenet squeezenet vgg19 zfnet512"


def shortened(inputs):
    """Another batch and another length, for the same compiled code."""
    return {name: np.concatenate([x, x[:1]])[:, : x.shape[1] * 2 // 3] for name, x in inputs.items()}


@pytest.mark.parametrize("name", ["t5_encoder", "t5_decoder", "wav2vec2", "detr"])
def test_model_agrees(name):
    model = Model(name)
    executable, session = glow.compile(model.path), model.session()
    is_static = all(info.is_static for info in executable.inputs)
    assert is_static == (name == "detr")
    for inputs in [model.inputs()] if is_static else [model.inputs(), shortened(model.inputs())]:
        error = relative_error(executable.run(inputs), session.run(None, inputs))
        print(f"{name}: relative error {error:.1e}")
        assert error <= TOLERANCE


def test_generation_with_a_cache_gives_the_same_tokens():
    model = Model("distilgpt2_cache")
    sessions = glow.InferenceSession(model.path), model.session()
    logits, expected_logits = (generate(partial(session.run, None), model.inputs()) for session in sessions)
    tokens, expected_tokens = (np.argmax(steps, -1).tolist() for steps in (logits, expected_logits))
    print(f"tokens {tokens}, relative error {relative_error(logits, expected_logits):.1e}")
    assert tokens == expected_tokens and len(set(tokens)) > 1
    assert relative_error(logits, expected_logits) <= TOLERANCE


@pytest.mark.parametrize("name", LIGHT_MODELS.split())
def test_light_model_runs(name):
    """Softmax gets huge equal logits here, which one ulp upsets, so the logits are compared instead."""
    proto = onnx.load(LIGHT / f"light_{name}.onnx")
    logits = [node.input[0] for node in proto.graph.node if node.op_type == "Softmax"]
    proto.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, logits))
    executable = glow.compile(proto)
    inputs = {info.name: normal(*info.shape) for info in executable.inputs}
    actual, expected = executable.run(inputs), reference(proto, inputs)
    assert actual[0].shape == expected[0].shape and np.isfinite(actual[0]).all()
    assert relative_error(actual[-1:], expected[-1:]) <= TOLERANCE
