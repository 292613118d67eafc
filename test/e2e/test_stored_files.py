"""Files of each stored format, as the first release wrote them, open and give the right values."""

import platform
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from c_programs import output_of
from gpus import EMULATOR, WEBGPU, require_target

import glow
from glow.runtime.storage import load_bundle
from oracle import assert_close, build, normal, reference

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the files are for x86-64")

STORED = Path(__file__).parent / "data" / "stored"
SAMPLES = np.load(STORED / "models" / "samples.npz")["x"]
FEEDS = {
    "network": [{"x": SAMPLES[:1]}],
    "dynamic": [{"x": normal(3, 16)}, {"x": normal(21, 16)}],
    "loop": [{"x": normal(9), "count": np.array(count)} for count in (1, 5)],
}
INT8_TOLERANCE = 0.03


def expected(name, inputs):
    return reference(onnx.load(STORED / "models" / f"{name}.onnx"), inputs)


def check_against_onnx_runtime(executable, name, tolerance=1e-5):
    for inputs in FEEDS[name]:
        assert_close(executable.run(inputs), expected(name, inputs), tolerance)


def check_draws(executable):
    """The seed's sequence is the stored bundle's, since the generator is Glow's own."""
    stored = glow.load(STORED / "bundles" / "random")
    (uniform, first), (_, second) = runs = executable.run({}), executable.run({})
    for seeded, _ in runs:
        np.testing.assert_array_equal(seeded, stored.run({})[0])
    assert uniform.min() >= 2 and uniform.max() < 6 and abs(uniform.mean() - 4) < 0.2
    np.testing.assert_allclose([first.mean(), first.std()], [1, 3], atol=0.5)
    assert (first != second).mean() > 0.99


def check_total(executable):
    totals = [executable.run({"arg0": np.float32(step)})[0] for step in (1, 2, 4)]
    assert totals == [6, 8, 12]
    executable.reset_state()
    assert executable.run({"arg0": np.float32(1)})[0] == 6


def check_by_name(executable, name):
    if name == "random":
        check_draws(executable)
    elif name == "counter":
        check_total(executable)
    elif name == "quantized":
        check_against_onnx_runtime(executable, "network", INT8_TOLERANCE)
    else:
        check_against_onnx_runtime(executable, name)


@pytest.mark.parametrize("path", sorted((STORED / "ir").glob("*.mlir")), ids=lambda path: path.stem)
def test_ir(path):
    name, stage = path.stem.split(".")
    check_by_name(build(path, target=EMULATOR if stage == "gpu" else "cpu"), name)


@pytest.mark.parametrize("folder", [*FEEDS, "random", "counter"])
def test_bundle(folder):
    check_by_name(glow.load(STORED / "bundles" / folder), folder)


@pytest.mark.parametrize("name", [*FEEDS, "random", "counter", "quantized"])
def test_bundle_with_a_c_interface(name):
    check_by_name(glow.load(STORED / "bundles" / f"c_{name}"), name)


@pytest.mark.parametrize("folder", ["network", "c_network", "partitioned"])
def test_bundle_saved_again_over_itself(folder, tmp_path):
    copy = shutil.copytree(STORED / "bundles" / folder, tmp_path / folder)
    glow.load(copy).save(copy)
    check_against_onnx_runtime(glow.load(copy), "network")


def test_bundle_in_a_c_program(tmp_path):
    bundle = shutil.copytree(STORED / "bundles" / "c_network", tmp_path / "c_network")
    SAMPLES[:1].tofile(tmp_path / "x.bin")
    text = """int main(void) {
      uint8_t *weights = read_file("c_network/c_network.weights.bin", C_NETWORK_CONSTANT_MEM_SIZE);
      uint8_t *tensors = garbage(C_NETWORK_MUTABLE_MEM_SIZE);
      fill(tensors + C_NETWORK_x, "x.bin", 108 * sizeof(float));
      assert(c_network(weights, tensors, garbage(C_NETWORK_ACTIVATIONS_MEM_SIZE)) == GLOW_SUCCESS);
      return fwrite(tensors + C_NETWORK_y, sizeof(float), 5, stdout) != 5;
    }"""
    y = np.frombuffer(output_of(text, bundle), np.float32).reshape(1, 5)
    assert_close([y], expected("network", {"x": SAMPLES[:1]}))


def test_partition_plan():
    executable = glow.load(STORED / "bundles" / "partitioned")
    check_against_onnx_runtime(executable, "network")
    backends = {node.name: node.backend for node in executable.placement.nodes}
    assert backends == dict.fromkeys(["relu", "flatten", "dense"], "interpreter") | {"conv": "cpu", "softmax": "cpu"}


@pytest.mark.parametrize(("folder", "target"), [("emulator", EMULATOR), ("webgpu", WEBGPU)])
def test_launch_plan(folder, target):
    require_target(target)
    check_against_onnx_runtime(glow.load(STORED / "bundles" / folder), "network")


def test_cuda_bundle_has_the_plan_that_the_emulator_runs():
    (cuda,), (emulator,) = (load_bundle(STORED / "bundles" / name).pieces for name in ("cuda", "emulator"))
    assert cuda.objects[0] == emulator.objects[0] and b".target sm_80" in cuda.objects[1]
    np.testing.assert_array_equal(cuda.weights, emulator.weights)


def test_profile():
    source = STORED / "models" / "network.onnx"
    quantized = glow.quantize(source, profile=STORED / "profile.yaml")
    assert "QuantizeLinear" in {node.op_type for node in quantized.graph.node}
    inputs = {"x": SAMPLES[:1]}
    assert_close(reference(quantized, inputs), expected("network", inputs), INT8_TOLERANCE)
    check_against_onnx_runtime(build(quantized), "network", INT8_TOLERANCE)
