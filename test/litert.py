"""Builds small TFLite models, and checks Glow against LiteRT."""

import itertools
import os

import numpy as np
import pytest

from glow.dialects.context import new_context
from glow.dialects.state import read_state
from glow.frontends.onnx.exporter import export_model
from glow.frontends.tflite.model import Model, Quantization, Subgraph, Tensor
from glow.frontends.tflite.reading import decode_model
from glow.frontends.tflite.schema import type_of_dtype
from glow.frontends.tflite.writing import encode_model
from glow.sources import read_source
from glow.support.dtypes import finite_range
from oracle import assert_close, build, reference

try:
    from ai_edge_litert import interpreter as litert
except ImportError:
    if os.environ.get("CI"):
        raise
    pytest.skip("ai-edge-litert is not installed", allow_module_level=True)

REFERENCE, OPTIMIZED, XNNPACK = "BUILTIN_REF", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "AUTO"

_numbers = itertools.count()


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


def tensor(dtype, *shape, scale=None, zero=0, axis=None, data=None, name=None, **fields):
    """With `scale` it is quantized."""
    dtype = np.dtype(dtype)
    if scale is not None:
        scale = np.array(scale, np.float32)
        fields["quantization"] = Quantization(scale, np.full(scale.shape, zero, np.int64).astype(dtype), axis)
    return Tensor(name or f"t{next(_numbers)}", type_of_dtype(dtype), shape, data=data, **fields)


def constant(values, dtype=None, **quantization):
    """Python's numbers become int32 and float32."""
    array = np.asarray(values, dtype)
    if dtype is None and not isinstance(values, np.ndarray):
        array = array.astype({"i": np.int32, "f": np.float32}.get(array.dtype.kind, array.dtype))
    return tensor(array.dtype, *array.shape, data=array, **quantization)


def free_tensors(operators):
    made = {x for operator in operators for x in operator.outputs}
    read = (x for operator in operators for x in operator.inputs)
    return list(dict.fromkeys(x for x in read if x and x not in made and x.data is None and not x.is_variable))


def model_of(*operators, others=(), outputs=None):
    """The bytes of a model whose inputs are what nothing computes, and whose outputs are the last operator's."""
    main = Subgraph(free_tensors(operators), outputs or operators[-1].outputs, operators)
    return bytes(encode_model(Model([main, *others])))


def agree(data, *feeds, tolerance=1e-5, steps=0, kernels=REFERENCE, **options):
    """Runs Glow and LiteRT on one list of arrays after another, so that any state builds up in both."""
    executable, peer = build(data, threads=1, **options), LiteRT(data, kernels)
    for arrays in feeds:
        assert_agree(run(executable, arrays), peer.run(arrays), tolerance, steps)
    return executable


def assert_agree(actual, expected, tolerance=1e-5, steps=0):
    """Integers may be `steps` apart."""
    assert len(actual) == len(expected)
    for got, wanted in zip(actual, expected):
        if steps and wanted.dtype.kind in "iu":
            assert distance([got], [wanted]) <= steps
        else:
            assert_close([got], [wanted], tolerance)


class AsOnnx:
    """A TFLite model, exported to ONNX and run by ONNX Runtime. Its state is passed from each run to the next."""

    def __init__(self, source):
        module = read_source(new_context(), source)
        self.state, self.proto = read_state(module), export_model(module)

    def run(self, arrays):
        names = [value.name for value in self.proto.graph.input]
        outputs = reference(self.proto, dict(zip(names, [*arrays, *map(np.array, self.state)], strict=True)))
        count = len(outputs) - len(self.state)
        self.state = outputs[count:]
        return outputs[:count]


def operators_of(data):
    """Those of the main subgraph."""
    return decode_model(np.frombuffer(data, np.uint8), "the model").subgraphs[0].operators
