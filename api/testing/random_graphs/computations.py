"""Steps that add arithmetic to a random graph. A function with a jump only gets values without rounding errors."""

from typing import Any

import numpy as np

from glow.testing.random_graphs.graph import FLOATS, NUMBERS, SIGNED, Graph, is_static, require
from glow.testing.random_graphs.value import Value

SMOOTH = "Tanh Sigmoid Erf Sin Cos Softsign Softplus Elu Selu LeakyRelu HardSigmoid HardSwish Gelu Mish Atan"
EPSILON = 0.125
"""Keeps a norm of nearly equal values from magnifying their rounding errors."""


def activation(g: Graph) -> None:
    g.add(g.choose("Relu", "Relu", "Abs", "Neg"), g.pick(SIGNED))


def clip(g: Graph) -> None:
    x = g.pick(NUMBERS)
    g.add("Clip", x, None if g.chance(4) else g.constant(0, x.dtype), g.constant(g.choose(6, 1), x.dtype))


def smooth(g: Graph) -> None:
    x = g.pick(FLOATS)
    g.add(g.choose(*SMOOTH.split(), *["Exp"] * 2 * x.within(-50, 3)), x)


def _positive(g: Graph, x: Value) -> Value:
    size = x if x.dtype == "uint8" else g.add("Abs", x, hidden=True)
    result = g.add("Add", size, g.constant(1, x.dtype), hidden=True)
    require(result.within(1, np.inf))
    return result


def root(g: Graph) -> None:
    x = _positive(g, g.pick(FLOATS))
    if g.chance(4):
        g.add("Pow", x, g.constant(g.choose(2, 0.5, -1, 3, 1.5), x.dtype))
    else:
        g.add(g.choose("Sqrt", "Log", "Reciprocal"), x)


def arithmetic(g: Graph) -> None:
    x = g.pick(NUMBERS)
    operands = [x, x if g.chance(10) else g.partner(x)]
    operator = g.choose("Add", "Mul", "Add", "Sub", "Mul", "Max", "Min")
    g.add(operator, *(operands[::-1] if g.chance(3) else operands))


def division(g: Graph) -> None:
    x = g.pick(NUMBERS)
    g.add("Div" if x.dtype in FLOATS else g.choose("Div", "Mod"), x, _positive(g, g.partner(x)))


def rounding(g: Graph) -> None:
    x = g.pick(FLOATS, exact=True)
    g.add(g.choose("Floor", "Ceil", "Round", *["Sign"] * x.is_finite), x)


def _comparison(g: Graph) -> Value:
    x = g.pick(NUMBERS, exact=True)
    return g.add(g.choose("Less", "Greater", "Equal", "LessOrEqual", "GreaterOrEqual"), x, g.partner(x, exact=True))


def logic(g: Graph) -> None:
    x = _comparison(g)
    if (operator := g.choose("And", "Or", "Xor", "Not")) == "Not":
        g.add(operator, x)
    else:
        g.add(operator, x, g.partner(x, "bool"))


def where(g: Graph) -> None:
    x = g.pick(NUMBERS)
    if g.chance(2):
        _comparison(g)
    g.add("Where", g.partner(x, "bool"), x, x if g.chance(8) else g.weights(x.shape[-1:], x.dtype))


def cast(g: Graph) -> None:
    to, code = g.choose(("float32", 1), ("int32", 6), ("float64", 11), ("int64", 7), ("float16", 10), ("int8", 3),
                        ("uint8", 2), ("bool", 9))  # fmt: skip
    x = g.pick(exact=to not in FLOATS)
    if x.dtype in FLOATS and "int" in to:
        require(x.is_finite and x.within(np.iinfo(to).min, min(np.iinfo(to).max, 2**15)))
    g.add("Cast", x, to=code)


def reduction(g: Graph) -> None:
    x = g.pick(NUMBERS, range(1, 6))
    axes = g.some(range(x.rank))
    kinds = ["Max", "Min", *["Sum", "Sum", "L1", "SumSquare"] * (x.dtype not in ("int8", "uint8"))]
    kind = g.choose(*kinds, *["Mean", "Mean", "L2", "LogSumExp"] * (x.dtype in FLOATS))
    # ONNX Runtime reduces an empty tensor to the wrong shape.
    require(all(map(x.least, range(x.rank))))
    g.add(f"Reduce{kind}", x, g.constant(axes), keepdims=g.choose(1, 0))


def search(g: Graph) -> None:
    x = g.pick(("float32", "float64", "int32"), range(1, 6), exact=True)
    require(all(map(x.least, range(x.rank))) and x.is_finite)
    options = {"axis": g.axis(x), "keepdims": g.choose(1, 0), "select_last_index": g.choose(0, 1)}
    g.add(g.choose("ArgMax", "ArgMin"), x, **options)


def running_sum(g: Graph) -> None:
    x = g.pick(("float32", "float64", "int32", "int64"), range(1, 6))
    g.add("CumSum", x, g.constant(g.axis(x)), exclusive=g.choose(0, 1), reverse=g.choose(0, 1))


def softmax(g: Graph) -> None:
    x = g.pick(FLOATS, range(1, 6))
    g.add(g.choose("Softmax", "Softmax", "LogSoftmax"), x, axis=g.axis(x) if g.chance(2) else -1)


def layer_norm(g: Graph) -> None:
    x = g.pick(FLOATS, range(1, 6))
    axis = g.axis(x) if g.chance(4) else -1
    # ONNX Runtime finds the variance as a difference of squares, which large values spoil.
    require(all(map(x.least, range(x.rank))) and x.within(-8, 8))
    scale, bias = (g.weights(x.shape[axis:], x.dtype) for _ in range(2))
    g.add("LayerNormalization", x, scale, None if g.chance(4) else bias, axis=axis, epsilon=EPSILON)


def channel_norm(g: Graph) -> None:
    x = g.pick(("float32",), range(3, 6))
    require(is_static(x.shape[1]) and all(map(x.least, range(x.rank))))
    scale, bias, mean = (g.weights(x.shape[1:2], x.dtype) for _ in range(3))
    if g.chance(4):
        g.add("InstanceNormalization", x, scale, bias, epsilon=EPSILON)
    else:
        variance = g.constant(g.data.uniform(0.5, 2, x.shape[1]), x.dtype)
        g.add("BatchNormalization", x, scale, bias, mean, variance)


def matmul(g: Graph) -> None:
    x = g.pick((*FLOATS, "int32", "int64"), range(1, 6))
    batch = [1 if g.chance(4) else size for size in x.shape[:-2]] if g.chance(3) else []
    other = g.size(4, 1, 3, 8, 16, 19, 48, 70)
    if x.rank > 1 and g.chance(6):
        g.add("MatMul", x, g.add("Transpose", x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2]))
    elif x.rank > 1 and g.chance(4):
        g.add("MatMul", g.weights([*batch, other, x.shape[-2]], x.dtype), x)
    else:
        require(x.least(-1))
        g.add("MatMul", x, g.weights(x.shape[-1:] if g.chance(8) else [*batch, x.shape[-1], other], x.dtype))


def gemm(g: Graph) -> None:
    x, columns = g.pick(FLOATS, [2]), g.size(4, 1, 10, 16, 35)
    options = {"transA": g.choose(0, 0, 1), "transB": g.choose(0, 1), "alpha": g.choose(1.0, 1.0, 0.5)}
    rows, depth = x.shape[::-1] if options["transA"] else x.shape
    require(x.least(0) and x.least(1))
    weights = g.weights([columns, depth] if options["transB"] else [depth, columns], x.dtype)
    bias = None if g.chance(4) else g.weights(g.choose([columns], [rows, columns], [rows, 1], []), x.dtype)
    g.add("Gemm", x, weights, bias, beta=g.choose(1.0, 1.0, 2.0), **options)


def einsum(g: Graph) -> None:
    x = g.pick(("float32", "float64", "int32"), range(2, 5))
    require(all(map(x.least, range(x.rank))))
    sizes = dict(zip("abcd", x.shape)) | {"z": g.size(4, 1, 17)}
    right = g.random.sample(list(sizes), g.choose(2, 1, 3))
    kept = g.random.sample(letters := sorted({*"abcd"[: x.rank], *right}), g.random.randint(1, min(len(letters), 4)))
    equation = f"{'abcd'[: x.rank]},{''.join(right)}->{''.join(kept)}"
    y = g.weights([sizes[letter] for letter in right], x.dtype)
    # ONNX Runtime dies of a division by zero on an empty operand.
    require(all(map(y.least, range(y.rank))))
    g.add("Einsum", x, y, equation=equation)


def _image(g: Graph) -> Value:
    x = g.pick(("float32",), g.choose([4], [4], [3, 4, 5]))
    require(is_static(x.shape[1]) and all(map(x.least, range(x.rank))))
    return x


def window_of(g: Graph, x: Value, dilates: bool = True) -> dict[str, Any]:
    """The attributes of a window that fits the image at least once."""
    kernel, strides, dilations, before, after = [], [], [], [], []
    size, stride, is_padded = g.choose(3, 1, 3, 2, 5), g.choose(1, 1, 1, 2, 3), not g.chance(3)
    for axis in range(2, x.rank):
        own = g.choose(1, 2, 3) if g.chance(6) else size
        low, high = (g.random.randint(0, own - 1) if g.chance(6) else (own - 1) // 2 * is_padded for _ in range(2))
        if own > x.least(axis) + low + high:
            own, low, high = 1, 0, 0
        kernel.append(own)
        strides.append(stride)
        dilations.append(2 if dilates and g.chance(8) and 2 * own - 1 <= x.least(axis) else 1)
        before.append(low)
        after.append(high)
    return {"kernel_shape": kernel, "strides": strides, "dilations": dilations, "pads": before + after}


def convolution(g: Graph) -> None:
    x = _image(g)
    channels, window = x.shape[1], window_of(g, x)
    group = g.choose(1, 1, 1, channels, 2 - channels % 2)
    filters = g.choose(channels, 4, 16, 1, 3, 20, 32) if group == 1 else group * g.choose(1, 1, 2, 3)
    if g.chance(8) and max(window["dilations"]) == 1:
        window |= {"pads": None, "auto_pad": g.choose("SAME_UPPER", "SAME_LOWER")}
        require(window["strides"][0] <= min(window["kernel_shape"]))
    weights = g.weights([filters, channels // group, *window["kernel_shape"]], x.dtype)
    may_be_winograd = group == 1 and list(window["kernel_shape"]) == [3, 3] and max(window["strides"]) == 1
    bias = None if g.chance(3) else g.weights([filters], x.dtype)
    g.add("Conv", x, weights, bias, group=group, **window, rounds="always" if may_be_winograd else "unless coarse")


def convolution_block(g: Graph) -> None:
    """The shapes of graph that layouts, epilogues and updates in place are made for."""
    convolution(g)
    g.choose(activation, arithmetic, channel_norm, clip)(g)
    g.choose(convolution, convolution, pool)(g)


def transposed_convolution(g: Graph) -> None:
    x = _image(g)
    kernel, stride = g.choose((2, 2), (3, 1), (3, 2), (4, 2))
    spatial = x.rank - 2
    weights = g.weights([x.shape[1], g.choose(2, 1, 8), *[kernel] * spatial], x.dtype)
    pads = [g.random.randint(0, (kernel - 1) // 2)] * 2 * spatial
    g.add("ConvTranspose", x, weights, strides=[stride] * spatial, pads=pads)


def pool(g: Graph) -> None:
    x = _image(g)
    operator = g.choose("MaxPool", "AveragePool", "MaxPool", "GlobalAveragePool", "GlobalMaxPool")
    options = {} if "Global" in operator else window_of(g, x, dilates=operator == "MaxPool")
    if operator == "AveragePool":
        options["count_include_pad"] = g.choose(0, 1)
    g.add(operator, x, **options)


STEPS = (
    *[arithmetic] * 6,
    *[activation, smooth, matmul, convolution, reduction] * 2,
    *(clip, root, division, rounding, logic, where, cast, cast, search, running_sum, softmax, layer_norm),
    *(channel_norm, gemm, einsum, convolution_block, transposed_convolution, pool),
)
