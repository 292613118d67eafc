"""A small quantized network, with a residual addition and a depthwise convolution, on the chip and on the CPU."""

import subprocess
import sys

import numpy as np
import onnx
import pytest

import glow
from glow.testing import reference

NETWORK = """<ir_version: 10, opset_import: ["": 21]> net (float[2,3,20,20] x) => (float[2,10] y) {
    stem = Conv<pads=[1,1,1,1], strides=[2,2]>(x, w0, b0)  a = Relu(stem)
    depthwise = Conv<pads=[1,1,1,1], group=40>(a, w1)  b = Relu(depthwise)
    wide = Conv<pads=[1,1,1,1]>(b, w2, b0)  sum = Add(wide, a)  c = Relu(sum)
    pooled = GlobalAveragePool(c)  flat = Flatten(pooled)  y = Gemm<transB=1>(flat, w3, b3)
}"""
WEIGHTS = {"w0": (40, 3, 3, 3), "b0": (40,), "w1": (40, 1, 3, 3), "w2": (40, 40, 3, 3), "w3": (10, 40), "b3": (10,)}
RANDOM = np.random.default_rng(0)
INPUTS = {"x": RANDOM.standard_normal((2, 3, 20, 20), np.float32)}


@pytest.fixture(scope="module")
def model():
    floats = onnx.parser.parse_model(NETWORK)
    arrays = {name: RANDOM.standard_normal(shape, np.float32) / 4 for name, shape in WEIGHTS.items()}
    floats.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in arrays.items())
    return glow.quantize(floats, calibration=[INPUTS])


def test_the_dense_layers_run_on_the_chip(model, tmp_path):
    results, cycles = [], []
    for options in ("scratchpad=32768", "scratchpad=16384", "scratchpad=32768 overlap=false"):
        executable = glow.compile(model, target=f"systolic{{{options}}}")
        assert [node.name for node in executable.placement.nodes if node.backend != "cpu"] == ["stem", "wide", "y"]
        results += executable.run(INPUTS)
        cycles.append(executable.statistics["systolic"]["cycles"])
        assert executable.statistics["systolic"]["multiplies"] == 2 * (100 * 40 * (27 + 360) + 400)
    (expected,) = reference(model, INPUTS)
    np.testing.assert_allclose(results[0], expected, rtol=0, atol=0.01 * np.abs(expected).max())
    assert all(np.array_equal(result, results[0]) for result in results) and cycles[0] < cycles[2]
    assert str(executable.statistics).startswith("systolic (simulated)")

    executable.save(tmp_path / "bundle")
    script = "import glow, sys; glow.load(sys.argv[1]); assert 'xdsl' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, tmp_path / "bundle"], check=True)
