"""Quantizes a model, and checks the result against ONNX Runtime's run of it and of the float model."""

import numpy as np
import onnx

import glow
from oracle import build, reference

MODES = {"static": 0.04, "dynamic": 0.04, "weights-int8": 0.03, "weights-int4": 0.2, "weights-f16": 0.002}
"""The relative error that each may cause in a small model."""


def error(actual, expected):
    pairs = [(np.asarray(a, np.float64), np.asarray(b, np.float64)) for a, b in zip(actual, expected, strict=True)]
    assert all(a.shape == b.shape for a, b in pairs)
    return np.max([np.linalg.norm(a - b) / (np.linalg.norm(b) or 1) for a, b in pairs])


def operators(proto):
    return [node.op_type for node in proto.graph.node]


def initializers(proto):
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in proto.graph.initializer}


def quantized(proto, feeds, mode="static", bound=None, compiles=False, **options):
    result = glow.quantize(proto, feeds if mode == "static" else None, mode=mode, **options)
    onnx.checker.check_model(result, full_check=True)
    bound = bound or MODES[mode]
    for feed in feeds:
        assert error(reference(result, feed), reference(proto, feed)) <= bound
    if compiles:
        # A value at the border between two codes may fall either way.
        assert error(build(result).run(feeds[0]), reference(result, feeds[0])) <= bound / 2
    return result
