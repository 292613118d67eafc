"""Builds small TFLite models, and checks Glow against LiteRT."""

import os

import numpy as np
import pytest

from glow.support.dtypes import finite_range

try:
    from ai_edge_litert import interpreter as litert
except ImportError:
    if os.environ.get("CI"):
        raise
    pytest.skip("ai-edge-litert is not installed", allow_module_level=True)

REFERENCE, OPTIMIZED, XNNPACK = "BUILTIN_REF", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "AUTO"


class LiteRT:
    """Takes and gives arrays by position. It keeps a model's state between runs."""

    def __init__(self, data, kernels=REFERENCE):
        resolver = litert.OpResolverType[kernels]
        self.interpreter = litert.Interpreter(model_content=bytes(data), experimental_op_resolver_type=resolver)
        self.shapes = None

    def run(self, arrays):
        interpreter, inputs = self.interpreter, self.interpreter.get_input_details()
        if self.shapes != (shapes := [array.shape for array in arrays]):
            for detail, shape in zip(inputs, shapes, strict=True):
                if tuple(detail["shape"]) != shape:
                    interpreter.resize_tensor_input(detail["index"], shape, strict=True)
            interpreter.allocate_tensors()
            self.shapes = shapes
        for detail, array in zip(inputs, arrays):
            interpreter.set_tensor(detail["index"], array)
        interpreter.invoke()
        return [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]


def random_array(shape, dtype, seed=0):
    """Integers cover their whole range. A symbolic size is 1."""
    rng, shape = np.random.default_rng(seed), [size if isinstance(size, int) else 1 for size in shape]
    if np.dtype(dtype).kind in "iu":
        return rng.integers(*finite_range(np.dtype(dtype)), shape, dtype, endpoint=True)
    return np.asarray(rng.standard_normal(shape)).astype(dtype)


def run(executable, arrays):
    return executable.run({info.name: array for info, array in zip(executable.inputs, arrays, strict=True)})


def distance(actual, expected):
    assert [(x.dtype, x.shape) for x in actual] == [(x.dtype, x.shape) for x in expected]
    return max(np.abs(a.astype(float) - b).max(initial=0) for a, b in zip(actual, expected))
