"""Small networks as ONNX Runtime's tool quantizes them, against that runtime with its rewrites turned off."""

import numpy as np
import onnx
import pytest
from random_quantized import UNSIGNED, quantization, quantized_by_peer

from oracle import build, model, normal, reference

NETWORK = model(
    """(float[1, 3, 20, 20] x) => (float[1, 10] y) {
        stem = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(x, w0, b0)
        active = Relu(stem)
        pooled = MaxPool<kernel_shape = [2, 2]>(active)
        shortcut = Conv(pooled, w1)
        depthwise = Conv<group = 16, pads = [1, 1, 1, 1]>(pooled, w2, b0)
        clipped = Clip(depthwise, low, high)
        projected = Conv(clipped, w3)
        sum = Add(projected, shortcut)
        joined = Concat<axis = 1>(sum, pooled)
        mean = GlobalAveragePool(joined)
        flat = Flatten(mean)
        y = Gemm<transB = 1>(flat, w4, b4)
    }""",
    w0=normal(16, 3, 3, 3) / 4,
    b0=normal(16),
    w1=normal(24, 16, 1, 1) / 4,
    w2=normal(16, 1, 3, 3) / 3,
    w3=normal(24, 16, 1, 1, seed=1) / 4,
    w4=normal(10, 40) / 6,
    b4=normal(10),
    low=np.float32(0),
    high=np.float32(6),
)
INPUTS = {"x": normal(1, 3, 20, 20)}


@pytest.mark.parametrize(
    ("options", "cpu"),
    [
        ({}, None),
        ({"activation_type": UNSIGNED, "per_channel": True}, "x86-64-v2"),
        ({"activation_type": UNSIGNED, "weight_type": UNSIGNED}, None),
        ({"extra_options": {"AddQDQPairToWeight": True, "QDQKeepRemovableActivations": True}}, None),
        ({"activation_type": UNSIGNED, "quant_format": quantization.QuantFormat.QOperator}, None),
    ],
    ids=["signed", "per-channel", "unsigned-weights", "trained", "qlinear"],
)
@pytest.mark.sweep
def test_a_network_is_within_one_step(tmp_path, options, cpu):
    proto = quantized_by_peer(NETWORK, INPUTS, tmp_path, **options)
    (step,) = (onnx.numpy_helper.to_array(x) for x in proto.graph.initializer if x.name == "y_scale")
    executable = build(proto, cpu=cpu)
    np.testing.assert_allclose(executable.run(INPUTS)[0], reference(proto, INPUTS)[0], rtol=0, atol=1.01 * step)


def test_every_element_of_a_residual_layer_is_within_one_step():
    random = np.random.default_rng(0)
    scales = random.uniform(0.001, 0.003, 40).astype(np.float32)
    proto = model(
        """(int8[50, 64] x, int8[50, 40] r) => (int8[50, 40] y) {
            a = DequantizeLinear(x, sx, zx)
            b = DequantizeLinear<axis = 1>(w, sw)
            product = MatMul(a, b)
            shifted = Add(product, bias)
            residual = DequantizeLinear(r, sx, zx)
            sum = Add(shifted, residual)
            active = Relu(sum)
            y = QuantizeLinear(active, sy, zy)
        }""",
        w=random.integers(-128, 128, (64, 40), np.int8),
        sw=scales,
        bias=normal(40),
        sx=np.float32(0.03),
        zx=np.int8(5),
        sy=np.float32(0.07),
        zy=np.int8(-20),
    )
    inputs = {"x": random.integers(-128, 128, (50, 64), np.int8), "r": random.integers(-128, 128, (50, 40), np.int8)}
    errors = np.abs(build(proto).run(inputs)[0].astype(int) - reference(proto, inputs)[0])
    assert errors.max() <= 1 and errors.mean() < 0.01
