"""Real models go through upstream's mlir-opt, back to ONNX, and through glow-reduce."""

import shlex
import sys
import time
from pathlib import Path

import onnx
import onnxruntime
import pytest
from upstream import GENERIC, STAGES, mlir_opt

import glow
import zoo
from oracle import command

REDUCTION_SECONDS = 300


def run(*arguments):
    done = command(*arguments)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("stage", STAGES[1:])
@pytest.mark.parametrize("name", ["resnet50", "minilm"])
def test_round_trip_through_upstream(name, stage, tmp_path):
    model, ours, custom, generic = zoo.Model(name), *(tmp_path / f"{x}.mlir" for x in ("ours", "custom", "generic"))
    run("glow-opt", model.path, f"--pass-pipeline=builtin.module({stage})", "--weights=inline", "-o", ours)
    mlir_opt(ours, "-o", custom)
    mlir_opt(ours, GENERIC, "-o", generic)
    expected = model.session().run(None, model.inputs())
    results = [glow.compile(path, cache=False).run(model.inputs()) for path in (custom, generic)]
    assert zoo.relative_error(results[0], expected) < zoo.TOLERANCE
    assert zoo.relative_error(*results) == 0
    for path in (ours, custom, generic):
        path.unlink()


@pytest.mark.parametrize("name", zoo.FLOAT_MODELS)
def test_optimised_and_exported(name, tmp_path):
    model, optimised, exported = zoo.Model(name), tmp_path / "model.mlir", tmp_path / "model.onnx"
    run("glow-opt", model.path, "--pass-pipeline=builtin.module(glow-optimize-onnx)", "-o", optimised)
    run("glow-translate", "--export-onnx", optimised, "-o", exported)
    onnx.checker.check_model(exported, full_check=True)
    results = onnxruntime.InferenceSession(exported).run(None, model.inputs())
    assert zoo.relative_error(results, model.session().run(None, model.inputs())) < zoo.TOLERANCE
    for path in tmp_path.iterdir():
        path.unlink()


def test_reduce_mobilenet_to_a_planted_fault(tmp_path):
    test = shlex.join([sys.executable, str(Path(__file__).with_name("planted_fault.py"))])
    start = time.monotonic()
    done = run("glow-reduce", zoo.Model("mobilenet_v2").path, "--test", test, "-o", tmp_path / "small.onnx")
    seconds, graph = time.monotonic() - start, onnx.load(tmp_path / "small.onnx").graph
    print(f"{done.stderr.strip()}, {seconds:.0f} s")
    assert "Add" in [node.op_type for node in graph.node]
    assert len(graph.node) + len(graph.initializer) <= 10
    assert seconds < REDUCTION_SECONDS
