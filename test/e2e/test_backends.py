"""Finding backends, their options, and what happens when one is broken."""

import re
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import onnx
import pytest
from mock_backends import MockProgram, Npu, OnDevice

import glow
from glow.backend import backend_named, register_backend
from glow.testing.node_cases import check_case
from node_cases import all_cases
from oracle import ROOT, assert_close, build, command, model, normal, reference

RELU = model("(float[4] x) => (float[4] y) { y = Relu(x) }")
INPUTS = {"x": normal(4)}


def test_the_interpreter_is_a_target(tmp_path):
    proto = model("(float[N,9] x) => (float[N,20] y) { p = MatMul(x, w)  y = Softmax(p) }", w=normal(9, 20))
    glow.compile(proto, target="Interpreter").save(tmp_path / "bundle")
    for rows in (1, 5):
        inputs = {"x": normal(rows, 9)}
        assert_close(glow.load(tmp_path / "bundle").run(inputs), reference(proto, inputs))


def test_the_interpreter_decodes_the_factors_of_a_contraction():
    case = all_cases()["test_groupedmatmul_float64_int32"]
    check_case(case, build(case.model, target="interpreter"))


def test_options_are_spelt_as_those_of_a_pass():
    backend = backend_named("NPU{capacity=64 ops=Relu,Add}")
    assert backend == Npu(("Relu", "Add"), 64) and backend.spec == "npu{ops=Relu,Add capacity=64}"


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("interpeter", r"installed backends: cpu, interpreter, .*npu.*did you mean 'interpreter'"),
        ("npu{capacty=1}", "no option 'capacty'; did you mean 'capacity'"),
        ("npu{capacity=big}", "'capacity' of the backend 'npu' takes an integer, not 'big'"),
        ("npu{", "give a backend's name"),
        ("npu,", "give a backend's name"),
        ([], "give a backend's name"),
        (Npu(("two words",)), "must be numbers, booleans, words"),
    ],
)
def test_bad_targets(target, message):
    with pytest.raises(glow.GlowError, match=message):
        glow.compile(RELU, target=target)


def test_a_plugin_cannot_take_the_name_of_a_built_in_backend():
    with pytest.raises(glow.GlowError, match="there is a backend 'cpu' already"):
        register_backend(type("Impostor", (Npu,), {"name": "cpu"}))


@pytest.mark.parametrize("method", ["declines", "preparation", "pipeline", "emit", "load", "upload", "download"])
def test_a_crash_is_reported_as_the_backend_s(method):
    def crash(*_):
        raise ValueError("no luck")

    crashing = type("Crashing", (Npu,), {"name": "crashing", method: crash})
    with pytest.raises(glow.GlowError, match=r"the backend 'crashing' fail.*\nTraceback(.*\n)+ValueError: no luck"):
        build(RELU, target=crashing(("Relu",))).run(INPUTS)


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ([np.zeros(3, np.float32)], r"gave float32 \[3\] for a value that is float32 \[4\]"),
        ([np.zeros(4)], r"gave float64 \[4\]"),
        ([], "gave 0 outputs for a piece that has 1"),
    ],
)
def test_wrong_outputs_never_reach_compiled_code(outputs, message):
    class Wrong(MockProgram):
        def run(self, inputs):
            return [OnDevice("wrong", output) for output in outputs]

    @dataclass(frozen=True)
    class WrongBackend(Npu):
        name = "wrong"

        def load(self, bundle, threads):
            return Wrong(self, None)

    with pytest.raises(glow.GlowError, match=message):
        build(RELU, target=WrongBackend(("Relu",))).run(INPUTS)


def test_installed_backends_of_which_some_are_broken(tmp_path, monkeypatch):
    (tmp_path / "broken.py").write_text("import absent_driver\n")
    (metadata := tmp_path / "chips-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: chips\nVersion: 1\n")
    entries = "[glow.backends]\nnpu = mock_backends:Npu\nbroken = broken:Chip\nodd = os:getcwd\n"
    (metadata / "entry_points.txt").write_text(entries + "[xdsl.universe]\nbroken = broken:UNIVERSE\n")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}:{ROOT / 'test'}")
    onnx.save(RELU, path := tmp_path / "relu.onnx")

    run = command("model-compiler", "--input", path, "-o", tmp_path / "bundle", "--target=NPU{ops=Relu}")
    assert run.returncode == 0 and "Traceback" not in run.stderr
    assert re.search("warning: cannot load the backend 'broken'.*No module named 'absent_driver'", run.stderr)
    assert "warning: cannot load the installed plugin 'broken'" in run.stderr and "'odd'" in run.stderr

    script = "import glow, sys; glow.load(sys.argv[1]); assert 'broken' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, tmp_path / "bundle"], check=True)

    run = command("model-runner", path, "--target=broken")
    assert run.returncode == 1 and re.search(r'error: cannot load.*\nTraceback.*\n.*broken.py", line 1', run.stderr)

    monkeypatch.delenv("PYTHONPATH")
    run = command("model-runner", tmp_path / "bundle")
    assert run.returncode == 1 and "needs the backend 'npu', which is not installed" in run.stderr
