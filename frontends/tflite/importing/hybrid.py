"""Hybrid operators, which have float data and integer weights.

LiteRT takes such weights to be signed and to have no zero point. Old converters call them UINT8 all the same.
"""

from dataclasses import replace

import numpy as np

from glow.frontends.tflite.importing.values import Value
from glow.frontends.tflite.model import Operator
from glow.support.errors import UnsupportedError

HYBRID = (
    *("FULLY_CONNECTED", "BATCH_MATMUL", "EMBEDDING_LOOKUP", "CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "SVDF"),
    *("RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", "BIDIRECTIONAL_SEQUENCE_RNN"),
    *("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_LSTM"),
)
REFUSING_UINT8 = ("BATCH_MATMUL", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV")
REFUSING_ZERO_POINTS = ("FULLY_CONNECTED", "BATCH_MATMUL", "EMBEDDING_LOOKUP")
"""LiteRT does not run these, so nothing says what they would mean."""


def is_hybrid(operator: Operator) -> bool:
    """Whether any quantized inputs that it has are such weights."""
    return operator.name in HYBRID and all(tensor.type.startswith("FLOAT") for tensor in operator.outputs)


def hybrid_weights(w: Value, operator: Operator) -> Value:
    codes, q = w.codes, w.quantization
    assert q is not None
    if q.zero.any() and operator.name in REFUSING_ZERO_POINTS:
        raise UnsupportedError("is not supported on float data with weights that have a zero point")
    if codes.dtype == np.uint8:
        if operator.name in REFUSING_UINT8:
            raise UnsupportedError("is not supported on float data with UINT8 weights")
        stored = codes.stored
        codes = replace(codes, stored=stored.view(np.int8)) if isinstance(stored, np.ndarray) else codes.astype("int8")
    return codes.with_quantization(replace(q, zero=np.zeros_like(q.zero, codes.dtype)))
