"""model-tuner with its real processes, and every kind of candidate that it proposes."""

import json
import random
from types import SimpleNamespace

import onnx
import pytest
from gpu_models import attention, convolutions, matmul
from gpus import TARGETS, require_target
from opt_runner import called

import glow
from glow.apps.timing import rounds
from glow.apps.tuning.bench import Bench
from glow.apps.tuning.tuner import Tuner
from glow.dialects.context import new_context
from glow.tools import model_tuner
from oracle import assert_close, normal, reference

STEPS = 6


@pytest.mark.parametrize("target", ["cpu", *TARGETS])
@pytest.mark.parametrize("make", [attention, convolutions])
def test_the_candidates_compile_and_are_right(make, target, tmp_path, monkeypatch):
    require_target(target)
    monkeypatch.setattr(rounds, "ROUND_SECONDS", 0)
    monkeypatch.setattr("glow.apps.tuning.tuner.random", SimpleNamespace(Random=lambda: random.Random(0)))
    bench = Bench(make().SerializeToString(), {"target": target}, [], 2, 1e-5, str(tmp_path))
    lab = SimpleNamespace(width=lambda: STEPS, run=lambda trials: [bench.measure(x.scripts, 1, True) for x in trials])
    tuner = Tuner(lab, bench.survey(), new_context(), pytest.fail)
    tuner.step()
    assert sum(len(search.ratios) for search in tuner.searches.values()) >= STEPS


def test_a_cluster_tunes_a_model(cluster, tmp_path):
    proto, inputs, scripts = matmul(64, 256, 128), {"x": normal(64, 256)}, tmp_path / "tuned.mlir"
    onnx.save(proto, tmp_path / "model.onnx")
    options = "--seconds=45", "--threads=1", "--scheduler", cluster.scheduler_address
    assert "dropped 0" in called(model_tuner, tmp_path / "model.onnx", "-o", scripts, *options).stdout
    (candidates,) = json.loads((tmp_path / "tuned.mlir.history.json").read_text())["kernels"].values()
    assert len(candidates) >= 2
    assert_close(glow.compile(proto, schedules=scripts).run(inputs), reference(proto, inputs))
