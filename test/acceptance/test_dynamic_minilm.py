"""MiniLM, compiled once with its batch and length symbolic."""

import re

import numpy as np
import onnx
import pytest

from glow import GlowError
from oracle import ROOT, assert_close, build, command, reference

PATH = ROOT / "build" / "zoo" / "minilm" / "model.onnx"
VOCABULARY = 30522


def tokens(batch, length):
    rng = np.random.default_rng([batch, length])
    return {
        "input_ids": rng.integers(0, VOCABULARY, (batch, length)),
        "attention_mask": (np.arange(length) < rng.integers(1, length + 1, (batch, 1))).astype(np.int64),
        "token_type_ids": rng.integers(0, 2, (batch, length)),
    }


@pytest.fixture(scope="module")
def executable():
    return build(PATH)


@pytest.fixture(scope="module")
def proto():
    return onnx.load(PATH)


@pytest.mark.parametrize("shape", [(1, 1), (8, 1), (1, 2), (3, 7), (2, 17), (1, 128), (5, 65), (1, 511), (8, 512)])
def test_agrees_with_onnx_runtime(executable, proto, shape):
    inputs = tokens(*shape)
    assert_close(executable.run(inputs), reference(proto, inputs), 1e-4)


def test_bad_input_names_the_node_and_the_next_call_works(executable, proto):
    with pytest.raises(GlowError, match=r"/embeddings/Add_1.*cannot broadcast"):
        executable.run(tokens(1, 513))
    inputs = tokens(2, 5)
    with pytest.raises(GlowError, match=r"word_embeddings/Gather.*out of range"):
        executable.run(inputs | {"input_ids": np.full((2, 5), VOCABULARY)})
    assert_close(executable.run(inputs), reference(proto, inputs), 1e-4)


def test_only_the_embeddings_are_checked():
    text = command("glow-opt", PATH, "--pass-pipeline=glow-to-linalg").stdout
    checked = re.findall(r"cf\.assert.*node '/embeddings/([^']+)'", text)
    assert checked == ["word_embeddings/Gather", "token_type_embeddings/Gather", "Add_1"]
    assert text.count("cf.assert") == len(checked)
    assert not re.search(r"arith\.select .*index", text)
    # Each of the two lookups reads its table, and its check reads its verdict.
    assert text.count("tensor.extract ") == 4
