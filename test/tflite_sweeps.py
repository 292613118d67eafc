"""Families of TFLite models. The e2e tests take a few of each, and the acceptance tests all."""

from dataclasses import replace

import numpy as np
from tflite_cases import CASES

from glow.frontends.tflite.model import Operator, Quantization
from litert import constant, model_of, tensor

NUMBERS = [0, -0.0, 0.5, -0.5, 1.7, -1.7, 1e20, -1e20, np.inf, -np.inf, np.nan]
NUMBERS += [sign * 2.0**bits + step for sign in (1, -1) for bits in (7, 8, 15, 16, 31, 32, 63) for step in (-1, 0, 1)]

WEIGHTS = {
    "FULLY_CONNECTED": [1],
    "CONV_2D": [1],
    "DEPTHWISE_CONV_2D": [1],
    "TRANSPOSE_CONV": [1],
    "BATCH_MATMUL": [1],
    "EMBEDDING_LOOKUP": [1],
    "SVDF": [1, 2],
    "RNN": [1, 2],
    "UNIDIRECTIONAL_SEQUENCE_RNN": [1, 2],
    # LiteRT misreads an auxiliary input of another width than the first, which the plain case has.
    "BIDIRECTIONAL_SEQUENCE_RNN merged": [1, 2, 5, 6, 10, 11],
    "LSTM": [*range(1, 12), 16],
    "UNIDIRECTIONAL_SEQUENCE_LSTM": [*range(1, 12), 16],
    "UNIDIRECTIONAL_SEQUENCE_LSTM full": [*range(1, 12), 16],
    "BIDIRECTIONAL_SEQUENCE_LSTM": [*range(1, 12), 16, *range(18, 29), 33],
}
"""For the cases of the operators that take float data with integer weights, where those weights are."""
CHANNEL_AXES = {"FULLY_CONNECTED": 0, "CONV_2D": 0, "DEPTHWISE_CONV_2D": 3, "EMBEDDING_LOOKUP": 0}


def hybrid(name, type, zero=0, axis=None, top=None):
    """A float case with weights of this type, whose bits are those of signed integers, and its inputs."""
    case, top = CASES[name], top or (7 if type == "INT4" else 127)

    def quantized(weights):
        values = case.feeds.get(weights, weights.data)
        scale = np.float32(np.abs(values).max() / top)
        codes = np.round(values / scale).astype(np.int8)
        dtype = replace(weights, type=type).dtype
        scales = np.array(scale) if axis is None else np.linspace(scale / 2, scale, values.shape[axis], dtype="f")
        quantization = Quantization(scales, np.full(scales.shape, zero).astype(dtype), axis)
        return replace(weights, type=type, quantization=quantization, data=codes.astype(dtype))

    inputs = [quantized(x) if x and n in WEIGHTS[name] else x for n, x in enumerate(case.operator.inputs)]
    operator = replace(case.operator, inputs=inputs)
    return model_of(operator), [array for x, array in case.feeds.items() if x in inputs]


def casts(source, targets):
    """A model that casts to each type, and numbers at the ends of every type's range."""
    with np.errstate(all="ignore"):
        numbers = np.array(NUMBERS)
        if np.dtype(source).kind in "iub":
            numbers = numbers[np.abs(numbers) < 2**62].astype(np.int64)
        array = numbers.astype(source)
    x = tensor(source, array.size)
    return together(Operator("CAST", [x], [tensor(target)]) for target in targets), [array]


def together(operators):
    """A model that gives the outputs of them all."""
    operators = list(operators)
    return model_of(*operators, outputs=[x for operator in operators for x in operator.outputs])


def strided_slice(x, begin, end, strides, **masks):
    bounds = (constant(vector) if isinstance(vector, list) else vector for vector in (begin, end, strides))
    return Operator("STRIDED_SLICE", [x, *bounds], [tensor("float32")], masks)


def resize(x, size, align_corners=False, half_pixel_centers=False, name="RESIZE_NEAREST_NEIGHBOR"):
    options = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
    return Operator(name, [x, constant(size) if isinstance(size, list) else size], [tensor(x.dtype)], options)


def numbered(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
