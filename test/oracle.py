"""Builds small models, and checks Glow against ONNX Runtime."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest

from glow.compiler import compile_bundle
from glow.runtime.executable import Executable
from glow.targets.machine import MACHINES
from glow.targets.processor import host_features
from glow.testing.oracle import onnxruntime as onnxruntime  # With its telemetry off.
from glow.testing.oracle import reference

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def model(text, opset=21, **initializers):
    """A model from the signature and the body of a graph in ONNX's text syntax, with these arrays as initializers."""
    parsed = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> graph {text}')
    parsed.graph.initializer.extend(onnx.numpy_helper.from_array(np.asarray(x), n) for n, x in initializers.items())
    return parsed


def build(source, threads=2, **options):
    """Compiles, with the verifier on after every pass."""
    return Executable(compile_bundle(source, verify_each=True, **options), threads)


def runnable(cpu):
    """The test skips unless this machine has that CPU's features. None stands for its own."""
    if cpu is not None and not host_features().issuperset(MACHINES[cpu].features):
        pytest.skip(f"this machine cannot run code for {cpu}")
    return cpu


def assert_close(actual, expected, tolerance=1e-5):
    """Floats may differ by this share of the largest finite magnitude. All else must be equal."""
    assert len(actual) == len(expected)
    for got, wanted in zip(actual, map(np.asarray, expected)):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind == "f":
            scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * scale)
        else:
            np.testing.assert_array_equal(got, wanted)


def check(proto, *feeds, levels=(0, 2), tolerance=1e-5, **options):
    """Compiles once at each level, and compares with ONNX Runtime on each dictionary of inputs."""
    for level in levels:
        executable = build(proto, opt_level=level, **options)
        for inputs in feeds:
            assert_close(executable.run(inputs), reference(proto, inputs), tolerance)


def command(name, *arguments, **options):
    """Runs one of Glow's commands in a new process."""
    program = Path(sysconfig.get_path("scripts"), name)
    return subprocess.run(
        [program, *map(str, arguments)], capture_output=True, encoding="utf-8", check=False, **options
    )


def optional_tool(*names):
    """The path of the first of these programs that is installed. Without one, the test skips, or in CI fails."""
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return found


def shared(path):
    """A file or folder of the shared material, which is not part of the repository."""
    if not (SHARED / path).exists():
        pytest.skip(f"../shared/{path} is absent")
    return SHARED / path
