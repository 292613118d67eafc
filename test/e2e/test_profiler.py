import json

import pytest

import glow
from glow.apps import profiler
from oracle import model, normal

LAYERS = model(
    "(float[N, 64] x) => (float[] y) { [first] a = MatMul(x, w)  [act] b = Relu(a)  [second] y = MatMul(b, w) }",
    w=normal(64, 64),
)


def test_each_call_has_its_nodes_its_work_and_its_place_in_the_trace(monkeypatch):
    monkeypatch.setattr(profiler, "SECONDS", 0)
    result = profiler.profile(LAYERS, {"x": normal(30, 64)}, threads=1)
    assert [(step.nodes, step.flops) for step in result.steps] == [
        ("'first', 'act'", 2 * 30 * 64 * 64),
        ("'second'", 2 * 30 * 64 * 64),
    ]
    first, second = json.loads(result.chrome_trace())["traceEvents"]
    assert first["ts"] == 0 < second["ts"] and first["dur"] > 0
    assert "'first', 'act'" in result.table()


def test_the_plain_lowering_has_no_kernels():
    with pytest.raises(glow.GlowError, match="no kernels to profile"):
        profiler.profile(LAYERS, {"x": normal(30, 64)}, threads=1, opt_level=0)
