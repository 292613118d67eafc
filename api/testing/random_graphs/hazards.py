"""Steps that add the patterns whose results optimisations have a way of changing."""

import numpy as np

from glow.support.arrays import Array
from glow.testing.random_graphs.computations import activation, arithmetic
from glow.testing.random_graphs.graph import Graph, is_static, require
from glow.testing.random_graphs.value import Shape, Value


def _fine_input(g: Graph, shape: Shape, dtype: str, spread: float = 1) -> Value:
    """Unlike the usual multiples of a quarter, its products are rounded."""

    def make(sizes: Shape, dtype: str) -> Array:
        return g.spoiled(np.asarray(spread * g.data.standard_normal(sizes), dtype))

    return g.input(shape, dtype, make)


def equal_products(g: Graph) -> None:
    """Each product is rounded before the difference is taken."""
    shape = g.shape(g.choose(1, 2, 3))
    a, b = _fine_input(g, shape, "float32"), _fine_input(g, shape, "float32")
    first = g.add("Mul", a, b, hidden=True, rounds="never")
    second = g.add("Mul", b, a, hidden=True, rounds="never")
    g.add("Sub", first, second, rounds="never")


def rounded_half(g: Graph) -> None:
    """A test of a float16 tensor sees the value that its other users see."""
    shape = g.shape(g.choose(1, 2))
    a, b = (_fine_input(g, shape, "float16", g.choose(1, 300)) for _ in range(2))
    x = g.add(g.choose("Mul", "Add"), a, b, rounds="never")
    if g.chance(2):
        g.add("IsInf", x)
    else:
        g.add(g.choose("Equal", "Less"), x, g.add("Identity", x, hidden=True))


def wide_convolution(g: Graph) -> None:
    """Large enough for Winograd's algorithm, and with weights that allow it."""
    require(g.chance(3))
    channels, filters = g.choose(16, 24, 32), g.choose(32, 16, 35)
    x = _fine_input(g, [1, channels, g.choose(20, 16, 22), g.choose(24, 19)], "float32")
    weights = g.constant(g.data.standard_normal((filters, channels, 3, 3)) / 16, "float32")
    bias = g.weights([filters], "float32") if g.chance(3) else None
    g.add("Conv", x, weights, bias, pads=[g.choose(1, 1, 0)] * 4)
    g.choose(activation, arithmetic)(g)


def dequantized_product(g: Graph) -> None:
    """Its summed axis may be declared as symbolic, while the weights have their size."""
    codes = g.pick(("int8", "uint8"), range(2, 5))
    require(is_static(codes.shape[-1]) and all(map(codes.least, range(codes.rank))))
    scale = g.constant(0.25, "float32")
    data = g.add("DequantizeLinear", codes, scale, g.constant(g.choose(0, 3), codes.dtype), hidden=True)
    weights = g.constant(g.data.integers(-128, 128, (codes.shape[-1], g.choose(4, 1, 19, 48))), "int8")
    g.add("MatMul", data, g.add("DequantizeLinear", weights, scale, hidden=True))


STEPS = (equal_products, rounded_half, wide_convolution, dequantized_product)
