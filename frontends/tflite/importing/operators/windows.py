"""Convolutions and pooling. TFLite has the channels last, and ONNX has them second."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from glow.frontends.tflite.importing.nodes import Node
from glow.frontends.tflite.importing.operators.matrices import bias_for
from glow.frontends.tflite.importing.registry import imports
from glow.frontends.tflite.importing.values import Value, elementwise, joined, op, sizes_of
from glow.frontends.tflite.model import Quantization, Shape, same_padding
from glow.support.errors import ModelError, UnsupportedError

TIE_BREAK = np.float32(1 - 2**-20)
"""Dividing by this moves halves away from zero, and no other mean past a half."""


def channels_first(x: Value) -> Value:
    return x.transpose(0, x.rank - 1, *range(1, x.rank - 1))


def channels_last(x: Value) -> Value:
    return x.transpose(0, *range(2, x.rank), 1)


@dataclass(frozen=True)
class Window:
    padding: str
    strides: Sequence[int]
    dilations: Sequence[int]

    @staticmethod
    def of(node: Node) -> "Window":
        options = node.operator.options
        axes = [axis for axis in "dhw" if f"stride_{axis}" in options]
        strides = [options[f"stride_{axis}"] for axis in axes]
        dilations = [options.get(f"dilation_{axis}_factor", 1) for axis in axes]
        if min(*strides, *dilations) < 1:
            raise ModelError(f"has the strides {strides} and the dilations {dilations}")
        return Window(options["padding"], strides, dilations)

    def pads(self, sizes: Shape, kernel: Shape) -> list[int] | None:
        """Before each axis, and then after each. None if that depends on sizes that are not static."""
        if self.padding == "VALID":
            return [0] * 2 * len(sizes)
        pairs = list(map(same_padding, sizes, kernel, self.strides, self.dilations))
        return None if None in pairs else [pair[side] for side in (0, 1) for pair in pairs if pair]

    def attributes(self, sizes: Shape, kernel: Shape) -> dict[str, Any]:
        pads = self.pads(sizes, kernel)
        padding = {"auto_pad": "SAME_UPPER"} if pads is None else {"pads": pads}
        return {"strides": self.strides, **padding} | ({"dilations": self.dilations} if max(self.dilations) > 1 else {})


def _convolve(x: Value, w: Value, bias: Value | None, node: Node) -> Value:
    """`w` is in ONNX's order."""
    window = Window.of(node)
    channels, depth = x.with_rank(len(window.strides) + 2).shape[-1], w.shape[1]
    attributes = window.attributes(x.shape[1:-1], w.shape[2:])
    group = channels // depth if channels and depth else 1
    return channels_last(op("Conv", channels_first(x), w, bias_for(bias, x, w), group=group, **attributes))


@imports("CONV_2D")
def conv_2d(x: Value, w: Value, bias: Value | None, *, node: Node) -> Value:
    return _convolve(x, w.transpose(0, 3, 1, 2), bias, node)


@imports("DEPTHWISE_CONV_2D")
def depthwise_conv_2d(x: Value, w: Value, bias: Value | None, *, node: Node) -> Value:
    if x.shape[-1] is None:
        raise UnsupportedError("needs a static number of channels")
    return _convolve(x, w.transpose(3, 0, 1, 2), bias, node)


@imports("CONV_3D")
def conv_3d(x: Value, w: Value, bias: Value | None, *, node: Node) -> Value:
    return _convolve(x, w.transpose(4, 3, 0, 1, 2), bias, node)


def _convolve_back(shape: Value, w: Value, x: Value, bias: Value | None, node: Node) -> Value:
    """The transpose of the convolution that takes a tensor of `shape` to one like `x`. `w` is in ONNX's order."""
    window, kernel, wanted = Window.of(node), [size or 0 for size in w.shape[2:]], shape.array
    x = channels_first(x.with_rank(len(window.strides) + 2))
    reach = [(taps - 1) * dilation + 1 for taps, dilation in zip(kernel, window.dilations)]
    attributes: dict[str, Any] = {"strides": window.strides, "dilations": window.dilations}
    if wanted is not None and None not in x.shape[2:]:
        sizes = shape.ints("output shape")[1:-1]
        before = (window.pads(tuple(sizes), tuple(kernel)) or [])[: len(sizes)]
        whole = [((size or 0) - 1) * stride + span for size, stride, span in zip(x.shape[2:], window.strides, reach)]
        after = [full - low - size for full, low, size in zip(whole, before, sizes, strict=True)]
        attributes |= {"pads": before + [max(n, 0) for n in after], "output_padding": [max(-n, 0) for n in after]}
        return channels_last(op("ConvTranspose", x, w, bias_for(bias, x, w), **attributes))
    # Everything that the input reaches is computed, and the wanted part is cut out of it.
    spare = [stride - 1 for stride in window.strides]
    y = op("ConvTranspose", x, w, bias_for(bias, x, w), output_padding=spare, **attributes)
    extents = op("Slice", shape.astype("int64"), [1], [-1])
    excess = elementwise("Max", sizes_of(y, 2) - joined(spare) - extents, 0)
    starts = excess / 2 if window.padding == "SAME" else excess * 0
    return channels_last(op("Slice", y, starts, starts + extents, list(range(2, y.rank))))


@imports("TRANSPOSE_CONV")
def transpose_conv(shape: Value, w: Value, x: Value, bias: Value | None, *, node: Node) -> Value:
    return _convolve_back(shape, w.transpose(3, 0, 1, 2), x, bias, node)


@imports("CONV_3D_TRANSPOSE")
def conv_3d_transpose(shape: Value, w: Value, x: Value, bias: Value | None, *, node: Node) -> Value:
    return _convolve_back(shape, w.transpose(4, 3, 0, 1, 2), x, bias, node)


def _pool(operator: str, x: Value, node: Node) -> Value:
    kernel = node.operator.options["filter_height"], node.operator.options["filter_width"]
    attributes = Window.of(node).attributes(x.with_rank(4).shape[1:3], kernel)
    if operator == "AveragePool" and kernel == x.shape[1:3] and not any(attributes["pads"]):
        return channels_last(op("GlobalAveragePool", channels_first(x)))
    return channels_last(op(operator, channels_first(x), kernel_shape=kernel, **attributes))


@imports("AVERAGE_POOL_2D")
def average_pool_2d(x: Value, *, node: Node) -> Value:
    """On integers, LiteRT rounds the mean of the integers themselves, with halves away from zero."""
    q = x.quantization
    if q is None or q.axis is not None or not q.equals(node.output.quantization):
        return _pool("AveragePool", x, node)
    zero = np.zeros_like(q.zero)
    mean = _pool("AveragePool", x.with_quantization(Quantization(np.ones_like(q.scale), zero)), node)
    return mean.quantized(Quantization(np.asarray(TIE_BREAK), zero)).with_quantization(q)


@imports("MAX_POOL_2D")
def max_pool_2d(x: Value, *, node: Node) -> Value:
    return _pool("MaxPool", x, node)


@imports("L2_POOL_2D")
def l2_pool_2d(x: Value, *, node: Node) -> Value:
    return elementwise("Sqrt", _pool("AveragePool", x * x, node))


@imports("LOCAL_RESPONSE_NORMALIZATION")
def local_response_normalization(x: Value, *, radius: int, bias: float, alpha: float, beta: float) -> Value:
    size = 2 * radius + 1
    return channels_last(op("LRN", channels_first(x.with_rank(4)), size=size, bias=bias, alpha=alpha * size, beta=beta))
