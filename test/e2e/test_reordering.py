"""No meaning hangs on the order of independent ops."""

import pytest
from random_networks import random_network
from reordering import dataflow, shuffle

from glow.backends.registry import PIPELINES
from glow.dialects.context import new_context
from glow.dialects.text.printer import to_text
from glow.dialects.verifier import verify
from glow.passes.manager.runner import PassManager
from glow.sources import read_source
from oracle import assert_close, build, reference

STAGES = ["glow-optimize-onnx", "glow-to-linalg", "glow-to-memref", "glow-to-vector", "glow-to-llvm"]
SYMBOLIC_SEED = 1
"""This network has symbolic sizes, and so checks."""


def run(steps, module):
    PassManager(new_context(), verify_each=False).run(steps, module)


@pytest.mark.parametrize("stage", STAGES)
def test_a_shuffled_stage_is_the_same_program(stage, tmp_path):
    proto, feeds = random_network(SYMBOLIC_SEED)
    module = read_source(new_context(), proto)
    run([PIPELINES[stage]()(opt_level=0)], module)
    text, graph = to_text(module), dataflow(module)
    shuffle(module, seed=1)
    verify(module)
    assert to_text(module) != text
    assert dataflow(module) == graph
    (tmp_path / "shuffled.mlir").write_text(to_text(module, inline_weights=True))
    executable = build(tmp_path / "shuffled.mlir", opt_level=0)
    assert_close(executable.run(feeds[1]), reference(proto, feeds[1]), tolerance=1e-4)
