"""Steps that add quantized operators to a random graph. The scales are powers of two, so every result is exact."""

import numpy as np

from glow.testing.random_graphs.computations import window_of
from glow.testing.random_graphs.graph import Graph, is_static, require
from glow.testing.random_graphs.value import Value

CODES = ("uint8", "int8")


def _codes(g: Graph, ranks: range) -> Value:
    x = g.pick(CODES if g.chance(2) else CODES[::-1], ranks)
    require(all(map(x.least, range(x.rank))))
    return x


def _scale(g: Graph, exponent: int, channels: int | None = None) -> Value:
    """One for each channel at times."""
    shape = (channels,) if channels and g.chance(2) else ()
    return g.constant(2.0 ** g.data.integers(exponent - 1, exponent + 2, shape), "float32")


def _zero(g: Graph, dtype: str) -> Value:
    return g.constant(g.choose(0, 3, 128, 250) if dtype == "uint8" else g.choose(0, 3, -128, -5), dtype)


def quantize(g: Graph) -> None:
    g.add("QuantizeLinear", g.pick(("float32",), exact=True), _scale(g, -3), _zero(g, g.choose(*CODES)))


def dequantize(g: Graph) -> None:
    x = g.pick(CODES)
    g.add("DequantizeLinear", x, _scale(g, -5), _zero(g, x.dtype))


def _weights(g: Graph, x: Value, shape: list[int]) -> tuple[Value, Value]:
    """With their zero point."""
    dtype = g.choose("int8", "int8", x.dtype)
    return g.weights(shape, dtype), g.constant(g.choose(0, 0, 0, 2), dtype)


def matmul(g: Graph) -> None:
    x, columns = _codes(g, range(2, 5)), g.choose(4, 1, 3, 16, 19, 48, 70)
    require(is_static(x.shape[-1]))
    (w, w_zero), x_zero = _weights(g, x, [x.shape[-1], columns]), _zero(g, x.dtype)
    if g.chance(3):
        g.add("MatMulInteger", x, w, g.constant(np.array(1), x.dtype), w_zero)
    else:
        scales = _scale(g, -3, columns)
        w_zero = g.constant(np.broadcast_to(w_zero.arrays[0], scales.shape), w.dtype)
        g.add("QLinearMatMul", x, _scale(g, -2), x_zero, w, scales, w_zero, _scale(g, -2), _zero(g, x.dtype))


def convolution(g: Graph) -> None:
    x = _codes(g, g.choose(range(4, 5), range(4, 5), range(3, 6)))
    require(is_static(channels := x.shape[1]))
    window, group = window_of(g, x), g.choose(1, 1, 1, 1, channels)
    filters = g.choose(4, 16, 1, 3, 20, 35) if group == 1 else group
    (w, w_zero), x_zero = _weights(g, x, [filters, channels // group, *window["kernel_shape"]]), _zero(g, x.dtype)
    if g.chance(3):
        g.add("ConvInteger", x, w, g.constant(np.array(1), x.dtype), w_zero, group=group, **window)
    else:
        operands = (x, _scale(g, -2), x_zero, w, _scale(g, -3, filters), w_zero, _scale(g, -1), _zero(g, x.dtype))
        bias = None if g.chance(3) else g.constant(g.data.integers(-300, 300, filters), "int32")
        g.add("QLinearConv", *operands, bias, group=group, **window)


STEPS = (quantize, dequantize, matmul, matmul, convolution, convolution)
