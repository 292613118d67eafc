"""Matrix products, and the normalisations of their rows."""

from collections.abc import Sequence

import numpy as np

from glow.frontends.tflite.importing.nodes import Node, activated, stored_as
from glow.frontends.tflite.importing.registry import imports
from glow.frontends.tflite.importing.values import FLOAT32, Value, elementwise, joined, op, sizes_of
from glow.frontends.tflite.model import Quantization
from glow.support.errors import ModelError, UnsupportedError

L2_EPSILON = 1e-6
"""The least norm that LiteRT divides by."""


def bias_for(bias: Value | None, x: Value, w: Value) -> Value | None:
    """An integer bias is added to the integer sums, so it has their scale, whatever the file says."""
    if bias is None or bias.codes.is_float:
        return bias.reshape([-1]) if bias and bias.rank != 1 else bias
    codes = bias.codes.array
    # A narrower one is a float tensor whose DEQUANTIZE has been put off.
    if not (x.quantization and w.quantization) or codes is None or codes.itemsize < 4:
        return bias
    scale = np.asarray(x.quantization.scale * w.quantization.scale)
    codes = codes.reshape(-1)
    if scale.ndim and scale.shape != codes.shape:
        raise ModelError(f"has {codes.size} biases for {scale.size} channels")
    if not np.array_equal(codes.astype(np.int32), codes):
        # DequantizeLinear does not take the 64 bits that a bias may have beside 16-bit activations.
        return Value.of((codes * scale).astype(FLOAT32), name=bias.name)
    quantization = Quantization(scale, np.zeros(scale.shape, np.int32), 0 if scale.ndim else None)
    return Value.of(codes.astype(np.int32, copy=False), quantization, bias.name)


def dense(rows: Value, w: Value, bias: Value | None = None) -> Value:
    """`w` has a row for each output."""
    return op("Gemm", rows, w.with_rank(2), bias_for(bias, rows, w), transB=1)


@imports("FULLY_CONNECTED", activates=True)
def fully_connected(
    x: Value,
    w: Value,
    bias: Value | None,
    *,
    keep_num_dims: bool,
    weights_format: str,
    quant_spec: Sequence[int] | None,
    fused_activation_function: str,
    node: Node,
) -> Value:
    if weights_format != "DEFAULT":
        raise UnsupportedError(f"is not supported with the weights format {weights_format}")
    if quant_spec:
        raise UnsupportedError("is not supported with a quant_spec")
    is_matrix = x.rank == 2 and x.shape[1] == w.with_rank(2).shape[1]
    rows = x if is_matrix else x.reshape(joined([-1], sizes_of(w, 1)))
    # It is quantized before it is reshaped, so that the product and its rounding stay next to each other.
    y = stored_as(activated(dense(rows, w, bias), fused_activation_function), node.output)
    return y.reshape(joined(sizes_of(x, 0, -1), sizes_of(w, 0, 1))) if keep_num_dims and not is_matrix else y


@imports("BATCH_MATMUL")
def batch_matmul(a: Value, b: Value, *, adj_x: bool, adj_y: bool) -> Value:
    def adjoint(x: Value) -> Value:
        return x.transpose(*range(x.rank - 2), x.rank - 1, x.rank - 2)

    return op("MatMul", adjoint(a) if adj_x else a, adjoint(b) if adj_y else b)


def _along_rows(operator: str, x: Value) -> Value:
    return op(operator, x.as_stored(), axis=x.order[x.axis(-1)]).transpose(*x.order)


@imports("SOFTMAX")
def softmax(x: Value, *, beta: float) -> Value:
    return _along_rows("Softmax", x if beta == 1 else x * beta)


@imports("LOG_SOFTMAX")
def log_softmax(x: Value) -> Value:
    return _along_rows("LogSoftmax", x)


@imports("L2_NORMALIZATION")
def l2_normalization(x: Value) -> Value:
    return x / elementwise("Max", op("ReduceL2", x, [-1]), L2_EPSILON)
