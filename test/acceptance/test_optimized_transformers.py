"""Models that ONNX Runtime's transformer optimiser has rewritten with com.microsoft operators."""

import numpy as np
import pytest

import glow
from oracle import onnxruntime
from zoo import TOLERANCE, Model, relative_error


@pytest.mark.parametrize(
    ("name", "kind", "hidden_size", "options", "fused"),
    [
        ("minilm", "bert", 384, {}, {"Attention", "EmbedLayerNormalization", "SkipLayerNormalization", "BiasGelu"}),
        ("minilm", "bert", 384, {"use_multi_head_attention": True}, {"MultiHeadAttention"}),
        ("distilgpt2", "gpt2", 768, {}, {"FastGelu", "SkipLayerNormalization"}),
    ],
)
def test_optimized_model_agrees(name, kind, hidden_size, options, fused, tmp_path):
    from onnxruntime.transformers.fusion_options import FusionOptions
    from onnxruntime.transformers.optimizer import optimize_model

    model, path, fusions = Model(name), tmp_path / "optimized.onnx", FusionOptions(kind)
    vars(fusions).update(options)
    optimized = optimize_model(str(model.path), kind, 12, hidden_size, fusions, opt_level=0)
    optimized.save_model_to_file(str(path))
    found = [node.op_type for node in optimized.nodes() if node.domain == "com.microsoft"]
    assert fused <= set(found)

    executable, session = glow.compile(path), onnxruntime.InferenceSession(path)
    feeds = [model.inputs()]
    if not executable.inputs[0].is_static:
        feeds.append({name: np.concatenate([x[:, :40], x[:, -40:]]) for name, x in feeds[0].items()})
    for inputs in feeds:
        error = relative_error(executable.run(inputs), session.run(None, inputs))
        print(f"{name}: {len(found)} fused nodes of {sorted(set(found))}, relative error {error:.1e}")
        assert error <= TOLERANCE
