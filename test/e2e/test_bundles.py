import json
import os
import time

import numpy as np
import pytest

import glow
from glow.runtime import storage
from oracle import assert_close, build, command, model, normal

W = normal(64, 300)
LAYER = model("(float[N, 64] x) => (float[N, 300] y) { y = MatMul(x, w) }", w=W)
X = normal(50, 64)


@pytest.fixture(scope="module")
def executable():
    return build(LAYER)


@pytest.fixture
def bundle(executable, tmp_path):
    executable.save(tmp_path / "bundle")
    return tmp_path / "bundle"


def test_a_saved_model_runs_and_describes_itself(bundle):
    loaded = glow.load(bundle)
    assert [(info.name, info.dtype, info.shape) for info in loaded.inputs] == [("x", np.float32, ("N", 64))]
    assert [(info.name, info.shape) for info in loaded.outputs] == [("y", ("N", 300))]
    assert_close(loaded.run({"x": X}), [X @ W])


def test_a_loaded_model_can_be_saved_over_itself(bundle):
    loaded = glow.load(bundle)
    loaded.save(bundle)
    assert_close(loaded.run({"x": X}) + glow.load(bundle).run({"x": X}), [X @ W] * 2)


def test_a_bundle_that_is_replaced_as_it_is_loaded_is_not_mixed_with_the_new_one(bundle, monkeypatch):
    newer = build(model("(float[N, 64] x) => (float[] y) { h = MatMul(x, w)  y = Abs(h) }", w=-W))
    load_weights = storage._load_weights

    def replace_first(*arguments):
        monkeypatch.setattr(storage, "_load_weights", load_weights)
        newer.save(bundle)
        return load_weights(*arguments)

    monkeypatch.setattr(storage, "_load_weights", replace_first)
    assert_close(glow.load(bundle).run({"x": X}), [abs(X @ W)])


def test_outputs_are_fresh(executable):
    (first,) = executable.run({"x": X})
    executable.run({"x": -X})
    assert_close([first], [X @ W])


@pytest.mark.parametrize("file", ["weights.bin", "code0.o", "manifest.json"])
def test_a_truncated_file_is_named(bundle, file):
    os.truncate(bundle / file, 100)
    with pytest.raises(glow.GlowError, match=f"{file} is .*damaged"):
        glow.load(bundle)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda manifest: manifest.update(format_version=99), "format version 99"),
        (lambda manifest: manifest["machine"]["features"].append("sve"), "this CPU lacks sve"),
        (lambda manifest: manifest.pop("inputs"), "damaged"),
        (lambda manifest: manifest["outputs"][0].update(shape=[2, 2]), "damaged"),
    ],
)
def test_a_bundle_that_cannot_run_here_says_why(bundle, edit, message):
    manifest = json.loads((bundle / "manifest.json").read_text())
    edit(manifest)
    (bundle / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(glow.GlowError, match=message):
        glow.load(bundle).run({"x": X})


def test_saving_never_deletes_other_files(executable, bundle):
    (bundle / "notes.txt").write_text("mine")
    with pytest.raises(glow.GlowError, match=r"notes\.txt"):
        executable.save(bundle)
    assert (bundle / "notes.txt").read_text() == "mine"


def test_the_commands_compile_and_run_a_bundle(tmp_path):
    (tmp_path / "m.onnx").write_bytes(LAYER.SerializeToString())
    np.savez(tmp_path / "in.npz", x=X)
    assert (
        command("model-compiler", "--input", "m.onnx", "--output", "m", "--target", "CPU", cwd=tmp_path).returncode == 0
    )
    assert command("model-runner", "m", "--inputs", "in.npz", "--outputs", "out.npz", cwd=tmp_path).returncode == 0
    assert_close([np.load(tmp_path / "out.npz")["y"]], [X @ W])


@pytest.mark.parametrize("threads", [1, 3, 9])
def test_results_do_not_depend_on_the_threads(executable, bundle, threads):
    loaded, expected = glow.load(bundle, threads=threads), executable.run({"x": X})
    for run in range(200):
        # Now and then the workers get time to fall asleep.
        time.sleep(0.002 * (run % 40 == 0))
        assert_close(loaded.run({"x": X}), expected, tolerance=0)


def test_the_pool_ends_with_its_model(bundle):
    before = set(os.listdir("/proc/self/task"))
    loaded = glow.load(bundle, threads=4)
    loaded.run({"x": X})
    workers = set(os.listdir("/proc/self/task")) - before
    assert len(workers) == 3
    del loaded
    deadline = time.monotonic() + 10
    while workers & set(os.listdir("/proc/self/task")):
        assert time.monotonic() < deadline
