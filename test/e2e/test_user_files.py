"""No command loses a user's file, shows one to others, or reads or starts what the user did not name."""

import importlib
import itertools
import os
import shutil
import stat
from pathlib import Path

import numpy as np
import onnx
import pytest
from opt_runner import PLUGIN_FILE, SCALARS, called

import glow
from glow.dialects.context import new_context
from glow.frontends.onnx.writing import write_model
from glow.sources import read_source
from oracle import ROOT, assert_close, command, model, normal, onnxruntime

STORED = ROOT / "test/e2e/data/stored"
X = {"x": normal(1, 16)}


def product(seed):
    return model("(float[1, 16] x) => (float[1, 20] y) { y = MatMul(x, w) }", w=normal(16, 20, seed=seed))


def expected(seed):
    return [X["x"] @ normal(16, 20, seed=seed)]


def save_external(proto, path, location="m.data", **options):
    onnx.save(proto, path, save_as_external_data=True, location=location, size_threshold=0, **options)


def run(line, status=0):
    name, *words = line.split()
    return called(importlib.import_module(f"glow.tools.{name.replace('-', '_')}"), *words, status=status)


def result_of(path):
    return glow.compile(path, target="interpreter", cache=False).run(X)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.parts[0] != "cache"}


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    umask = os.umask(0o022)
    for seed in (0, 1, 2):
        onnx.save(product(seed), f"v{seed}.onnx")
    yield
    os.umask(umask)


@pytest.fixture
def inputs():
    save_external(product(0), "m.onnx")
    Path("link").symlink_to("v0.onnx")
    os.link("v0.onnx", "hard")
    np.savez("in.npz", **X)
    Path("samples").mkdir()
    np.savez("samples/0.npz", **X)
    Path("samples/labels.csv").write_text("0.npz,3\n")
    Path("labels.txt").write_text("\n".join(f"class {number}" for number in range(20)))
    shutil.copy(PLUGIN_FILE, "plugin.py")
    shutil.copytree(STORED / "bundles/network", "bundle")
    for name in ("ir/network.onnx.mlir", "ir/network.onnx.mlir.weights", "ir/counter.llvm.mlir", "profile.yaml"):
        shutil.copy(STORED / name, ".")


@pytest.mark.parametrize(
    "line",
    [
        *(f"model-runner v0.onnx --outputs {name}" for name in ("v0.onnx", "link", "hard")),
        "model-runner m.onnx -O0 --outputs m.data",
        "model-runner v0.onnx --inputs in.npz --trace in.npz",
        "model-runner v0.onnx --labels labels.txt --outputs labels.txt",
        "model-runner v0.onnx --outputs out --trace out",
        "model-runner bundle --outputs bundle/weights.bin",
        "glow-opt v0.onnx -o v0.onnx",
        "glow-opt m.onnx -o m.data",
        "glow-opt network.onnx.mlir -o network.onnx.mlir.weights",
        "glow-opt network.onnx.mlir --cse --report network.onnx.mlir.weights",
        "glow-opt v0.onnx --load-pass-plugin plugin.py -o plugin.py",
        "glow-opt v0.onnx --check-numerics --inputs in.npz -o in.npz",
        "glow-opt network.onnx.mlir -p quantize-static{profile=profile.yaml} -o profile.yaml",
        "glow-translate --mlir-to-llvmir counter.llvm.mlir -o counter.llvm.mlir",
        "glow-translate --export-onnx network.onnx.mlir -o network.onnx.mlir",
        "glow-translate --export-tflite v0.onnx -o v0.onnx",
        "glow-translate --export-onnx m.onnx -o m.data",
        "glow-reduce v0.onnx --test false -o link",
        "model-profiler --input v0.onnx --dataset in.npz --output v0.onnx",
        "model-profiler --input v0.onnx --dataset in.npz --output in.npz",
        "model-profiler --input v0.onnx --dataset samples --output samples/0.npz",
        "model-quantizer --input v0.onnx --dataset samples --output samples/labels.csv",
        "model-quantizer --input network.onnx.mlir --output network.onnx.mlir",
        "model-quantizer --input network.onnx.mlir --load-profile profile.yaml --output profile.yaml",
        "model-inspector m.onnx --json m.data",
        "model-inspector v0.onnx --dot link",
        "model-inspector bundle --json bundle/manifest.json",
        "model-validator v1.onnx --against v0.onnx --report hard",
    ],
)
def test_no_command_replaces_an_input_with_another_kind_of_file(inputs, line):
    before = contents()
    assert "would overwrite" in run(line, status=1).stderr
    assert contents() == before


def test_external_data_is_protected_when_the_model_comes_from_the_cache(inputs):
    run("model-runner m.onnx -O0")
    assert "would overwrite" in run("model-runner m.onnx -O0 --outputs m.data", status=1).stderr


def test_a_failed_validation_spares_what_it_has_not_read(inputs):
    before = contents()
    run("model-validator m.onnx --inputs missing.npz --json m.data", status=1)
    assert contents() == before


def test_redirected_input_is_protected(inputs):
    with open("counter.llvm.mlir") as file:
        result = command("glow-translate", "--mlir-to-llvmir", "-o", "counter.llvm.mlir", stdin=file)
    assert "would overwrite" in result.stderr


def test_a_name_that_is_too_long_gives_a_message():
    assert "File name too long" in run(f"glow-opt v0.onnx -o {'x' * 300}", status=1).stderr


def test_calibrate_spares_its_model():
    with pytest.raises(glow.GlowError, match="would overwrite"):
        glow.calibrate("v0.onnx", [X], "v0.onnx")
    assert_close(result_of("v0.onnx"), expected(0))


WRITERS = {
    ".mlir": ("glow-opt {} -o {}", ".weights"),
    ".onnx": ("glow-translate --export-onnx --external-data {} -o {}", ".data"),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_rewriting_a_model_keeps_the_name_and_the_mode_of_its_weights(suffix):
    line, sidecar = WRITERS[suffix]
    names = [f"a{suffix}", f"a{suffix}{sidecar}"]
    run(line.format("v0.onnx", names[0]))
    os.chmod(names[0], 0o600)
    os.chmod(names[1], 0o640)
    run(line.format("v1.onnx", names[0]))
    run(line.format(names[0], names[0]))
    assert {path.name: mode_of(path) for path in Path().glob("a.*")} == dict(zip(names, (0o600, 0o640)))
    assert_close(result_of(names[0]), expected(1))


def rewrite(monkeypatch, after_rename):
    """Writes version 1 of a model with external data over version 0."""
    line, rename = WRITERS[".onnx"][0], Path.replace
    run(line.format("v0.onnx", "a.onnx"))
    module = read_source(new_context(), Path("v1.onnx"))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", lambda old, new: (rename(old, new), after_rename()))
        write_model(module, Path("a.onnx"), external_data=True)


def test_a_crash_never_leaves_a_model_with_the_weights_of_another_version(monkeypatch):
    states = []
    rewrite(monkeypatch, lambda: states.append(contents()))
    model_file, data_file = Path("a.onnx"), Path("a.onnx.data")
    *unfinished, last = states
    assert unfinished and not any(data_file in state for state in unfinished)
    for state in unfinished:
        assert model_file in state
        assert all(any(normal(16, 20, seed=seed).tobytes() == data for data in state.values()) for seed in (0, 1))
    assert data_file in last
    assert_close(result_of(model_file), expected(1))


@pytest.mark.parametrize(("renames", "version"), [(1, 0), (2, 1)])
def test_an_interrupted_rewrite_leaves_one_version_whole(renames, version, monkeypatch):
    count = itertools.count(1)

    def interrupt():
        if next(count) == renames:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rewrite(monkeypatch, interrupt)
    assert_close(result_of("a.onnx"), expected(version))
    assert not list(Path().glob(".*.tmp"))


@pytest.mark.parametrize("keep", [os.rename, shutil.copy, os.link])
@pytest.mark.parametrize("suffix", WRITERS)
def test_a_renamed_or_copied_model_keeps_its_weights(suffix, keep):
    line, path = WRITERS[suffix][0], f"é{suffix}"
    run(line.format("v0.onnx", path))
    keep(path, f"kept{suffix}")
    for seed in (1, 2):
        run(line.format(f"v{seed}.onnx", path))
    assert_close(result_of(f"kept{suffix}"), expected(0))
    assert_close(result_of(path), expected(2))
    assert len(list(Path().glob("é.*"))) == 3
    if suffix == ".onnx":
        assert_close(onnxruntime.InferenceSession(path).run(None, X), expected(2))


def test_a_model_that_was_moved_away_finds_its_weights_on_its_return():
    run("glow-opt v0.onnx -o a.mlir")
    os.renames("a.mlir", "away/a.mlir")
    run("glow-opt v1.onnx -o a.mlir")
    os.rename("away/a.mlir", "back.mlir")
    assert_close(result_of("back.mlir"), expected(0))


def test_a_model_written_through_a_link_opens_by_either_name():
    Path("store").mkdir()
    Path("link.mlir").symlink_to("store/a.mlir")
    run("glow-opt v0.onnx -o link.mlir")
    for path in ("link.mlir", "store/a.mlir"):
        assert_close(result_of(path), expected(0))


def test_the_parts_of_a_split_file_keep_their_weights():
    parts = [run(f"glow-opt v{seed}.onnx --weights=inline").stdout for seed in (0, 1)]
    Path("parts.mlir").write_text("// -----\n".join(parts))
    run("glow-opt parts.mlir --split-input-file -o parts.mlir")
    Path("last.mlir").write_text(Path("parts.mlir").read_text().split("// -----")[1])
    assert_close(result_of("last.mlir"), expected(1))


def with_external_constant(place):
    """A model whose only external tensor is in this place."""
    weights = onnx.numpy_helper.from_array(normal(16, 20).ravel(), "w")
    Path("m.data").write_bytes(weights.raw_data)
    onnx.external_data_helper.set_external_data(weights, "m.data")
    weights.ClearField("raw_data")
    proto = model("() => (float[320] w) { }")
    if place == "sparse":
        indices = onnx.numpy_helper.from_array(np.arange(320))
        proto.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(weights, indices, [320]))
    elif place == "attribute":
        proto.graph.node.append(onnx.helper.make_node("Constant", [], ["w"], value=weights))
    elif place == "subgraph":
        proto = model("""(bool go) => (float[320] y) { y = If(go) <
            then_branch = a () => (float[320] t) { t = Identity(w) },
            else_branch = b () => (float[320] e) { e = Identity(w) }> }""")
        for branch in proto.graph.node[0].attribute:
            branch.g.initializer.append(weights)
    else:
        proto.graph.initializer.append(weights)
    return proto


@pytest.mark.parametrize("place", ["initializer", "sparse", "attribute", "subgraph"])
def test_external_data_is_not_read_through_a_link_to_elsewhere(place):
    Path("model").mkdir()
    Path("model/m.onnx").write_bytes(with_external_constant(place).SerializeToString())
    shutil.copy("m.data", "model")
    (weights,) = glow.compile("model/m.onnx", opt_level=0).run({"go": np.array(True)} if place == "subgraph" else {})
    np.testing.assert_array_equal(weights, normal(16, 20).ravel())
    Path("model/m.data").unlink()
    Path("model/m.data").symlink_to("../m.data")
    with pytest.raises(glow.GlowError, match="outside the model's folder"):
        glow.compile("model/m.onnx", opt_level=0)
    for line in ("glow-opt", "model-inspector", "model-validator --engine reference", "model-quantizer -o q --input"):
        assert "outside the model's folder" in run(f"{line} model/m.onnx", status=1).stderr


@pytest.mark.parametrize("is_data_linked", [True, False])
def test_a_linked_model_reads_from_the_folder_that_it_leads_to(is_data_linked):
    """With the data linked too, this is the layout of Hugging Face's cache."""
    Path("blobs").mkdir()
    Path("snapshot").mkdir()
    save_external(product(0), "blobs/model")
    Path("snapshot/m.onnx").symlink_to("../blobs/model")
    if is_data_linked:
        os.rename("blobs/m.data", "blobs/data")
        Path("snapshot/m.data").symlink_to("../blobs/data")
    assert_close(result_of("snapshot/m.onnx"), expected(0))
    run("model-validator snapshot/m.onnx --engine interpreter --against-engine onnxruntime")


def test_a_weights_file_is_not_read_from_elsewhere():
    run("glow-opt v0.onnx -o a.mlir")
    Path("other").mkdir()
    Path("other/a.mlir").write_text(Path("a.mlir").read_text().replace("a.mlir.weights", "../a.mlir.weights"))
    assert "outside the model's folder" in run("glow-opt other/a.mlir", status=1).stderr


def test_the_cache_is_private():
    save_external(product(0), "m.onnx")
    assert command("model-runner", "m.onnx", "--opt-level", 0, "--benchmark").returncode == 0
    paths = [Path("cache"), *Path("cache").rglob("*")]
    assert len(paths) > 4 and not any(mode_of(path) & 0o077 for path in paths)


def test_a_rewritten_bundle_and_result_keep_their_modes(inputs):
    line = "model-runner v{}.onnx -O0 --dataset samples --outputs results"
    run(line.format(0))
    modes = {"bundle": 0o750, "bundle/weights.bin": 0o600, "bundle/manifest.json": 0o644, "results/0.npz.npz": 0o600}
    for path, mode in modes.items():
        os.chmod(path, mode)
    run(line.format(1))
    glow.compile("v1.onnx", opt_level=0).save("bundle")
    assert {path: mode_of(path) for path in modes} == modes
    assert_close([np.load("results/0.npz.npz")["y"], *glow.load("bundle").run(X)], expected(1) * 2)


def test_a_private_file_is_private_while_it_is_rewritten():
    from glow.support.files import replacing

    os.chmod("v0.onnx", 0o600)
    with replacing(Path("v0.onnx")) as file:
        assert mode_of(file.name) == 0o600


PROGRAM = "mlir-opt{executable=program}"
SCRIPT = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %0 = transform.apply_registered_pass "PASS" to %root : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
"""


@pytest.mark.parametrize("pipeline", [PROGRAM, f"cse,builtin.module({PROGRAM})", "transform-interpreter"])
def test_a_file_starts_no_program(pipeline, monkeypatch):
    Path("program").write_text("#!/bin/sh\ntouch started\ncat\n")
    os.chmod("program", 0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
    recipe = f'{{-# external_resources: {{ mlir_reproducer: {{ pipeline: "builtin.module({pipeline})" }} }} #-}}'
    Path("r.mlir").write_text(SCALARS + SCRIPT.replace("PASS", PROGRAM) + recipe)
    assert "starts a program" in run("glow-opt r.mlir --run-reproducer", status=1).stderr
    assert not Path("started").exists()


def test_a_transform_script_applies_other_passes():
    Path("script.mlir").write_text(SCALARS + SCRIPT.replace("PASS", "cse"))
    assert run("glow-opt script.mlir --transform-interpreter").stdout.count("arith.addf") == 1
