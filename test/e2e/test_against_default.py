"""model-runner --against-default. No test here depends on how long anything takes."""

import json
from xml.etree import ElementTree

import onnx
import pytest
from opt_runner import PLUGIN, called

from glow.apps.timing import rounds
from glow.apps.timing.builds import build
from glow.tools import model_runner
from oracle import model, normal

QUICK = ("--against-default", "--rounds=8", "--threads=1")


def saved_model(path, body, **weights):
    onnx.save(model(f"(float[16, 32] x) => (float[] y) {{ {body} }}", **weights), path)
    return path


@pytest.fixture
def layers(tmp_path):
    body = "[product] h = MatMul(x, w) [relu] r = Relu(h) [other] y = MatMul(r, v)"
    return saved_model(tmp_path / "layers.onnx", body, w=normal(32, 48), v=normal(48, 16))


def test_only_the_kernels_that_changed_are_reported(layers, tmp_path):
    plain = saved_model(tmp_path / "plain.onnx", "y = Neg(x)")
    files = "--json", tmp_path / "out.json", "--plot", tmp_path / "out.svg"
    shown = called(model_runner, layers, plain, "--skip-pass=fuse-epilogues", *QUICK, *files).stdout
    first, second = json.loads((tmp_path / "out.json").read_text())["models"]
    (group,) = (group for group in first["kernels"] if "relu" in group["nodes"])
    assert group["default"] == ["product"] and {"product", "relu"} <= set(group["edited"])
    assert 0 < first["speedup"]["low"] <= first["speedup"]["value"] <= first["speedup"]["high"]
    assert second["kernels"] == []
    assert "product -> product, " in shown and shown.endswith("no kernel changed\n")
    dots = ElementTree.parse(tmp_path / "out.svg").findall(".//{*}circle")
    assert len(dots) == 2 + len(first["kernels"])


def test_an_edit_that_changes_the_results_is_not_timed(tmp_path):
    path = saved_model(tmp_path / "sum.onnx", "y = Add(x, b)", b=normal(32))
    ended = called(model_runner, path, PLUGIN, "--insert-before=fuse-elementwise:add-to-sub", *QUICK, status=1)
    assert "the edits change the results: output 'y' has a relative error" in ended.stderr
    assert ended.stdout == ""


def test_each_round_loads_new_memory_and_the_order_alternates(layers, monkeypatch):
    made, loaded, load = [build(layers, {}), build(layers, {}, stamped=False)], [], rounds.load_program
    monkeypatch.setattr(rounds, "load_program", lambda bundle, threads: loaded.append(bundle) or load(bundle, threads))
    monkeypatch.setattr(rounds, "ROUND_SECONDS", 0)
    stamped, plain = rounds.time_in_rounds(made, made[0].feeds_or_random([]), 2, 4)
    assert len({bundle.weights.ctypes.data for bundle in loaded}) == 8
    assert sorted(len(bundle.interface.outputs) for bundle in loaded[::2]) == [1, 1, 2, 2]
    assert (stamped.steps.shape, plain.steps.shape) == ((4, 2), (4, 0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--against-default"], "there is nothing to compare with the default"),
        (["--against-default", "--skip-pass=cse", "--rounds=3"], "--rounds must be from 8"),
        (["--against-default", "--skip-pass=cse", "--profile"], "cannot be combined with --profile"),
        (["second.onnx"], "several models, --json and --plot need --against-default"),
    ],
)
def test_mistakes_are_explained(layers, options, message):
    assert message in called(model_runner, layers, *options, status=1).stderr
