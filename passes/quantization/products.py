"""Quantizes the weights and the bias of an integer product."""

from collections.abc import Callable

import numpy as np
from xdsl.ir import Operation

from glow.dialects.types import rank, sizes
from glow.dialects.weights import constant_array
from glow.passes.onnx.graph_edits import constant, only_user
from glow.passes.quantization.codes import Codes, int8_codes
from glow.passes.quantization.editor import Editor
from glow.passes.quantization.layers import Layer
from glow.support.arrays import Array

LARGEST_BIAS = 2**30
"""In steps of the sum, which leaves half of an int32 for the products."""


def quantize_product(
    editor: Editor, layer: Layer, input_scale: float, input_mean: Array | None, per_channel: bool, reduce_range: bool
) -> None:
    """Rounding the weights shifts the mean of each output channel. With `input_mean`, the bias makes up for that."""
    weights, bias, axis = layer.weights, _bias(layer), layer.channel_axis if per_channel else None
    # A channel whose weights are next to nothing would have a bias beyond int32.
    least_scale = 0 if bias is None else np.abs(bias) / (input_scale * LARGEST_BIAS)
    codes = int8_codes(weights, axis, reduce_range, least_scale)
    shift = None if input_mean is None else _shift(layer, weights, codes, input_mean)
    editor.compress(layer, codes)
    if bias is not None:
        scales = np.asarray(codes.scales * np.float32(input_scale))
        steps = np.rint((bias if shift is None else bias - shift) / scales)
        codes = Codes(steps.clip(-(2**31), 2**31 - 1).astype(np.int32), scales, None if axis is None else 0)
        layer.op.operands[2] = editor.dequantized(layer, codes, "bias")
    elif shift is not None:
        _change_added_bias(layer.op, lambda bias: bias - shift)


def _bias(layer: Layer) -> Array | None:
    """If it is a constant that is simply added to each channel's sum."""
    op, given = layer.op, layer.op.operand(2)
    bias = None if given is None else constant_array(given)
    if bias is None or layer.channel_axis is None or not np.isfinite(bias).all():
        return None
    is_scaled = op.operator == "Gemm" and (op.attribute("alpha"), op.attribute("beta")) != (1, 1)
    channels = layer.weights.shape[layer.channel_axis]
    return None if is_scaled or bias.shape not in ((channels,), (1, channels)) else bias.reshape(-1).astype(np.float64)


def _shift(layer: Layer, weights: Array, codes: Codes, mean: Array) -> Array | None:
    if layer.channel_axis is None:
        return None
    exact, rounded = (np.moveaxis(x, layer.channel_axis, 0) for x in (weights, codes.values))
    count, depth, *window = exact.shape
    groups = layer.op.attribute("group") if layer.op.operator == "Conv" else 1
    # In an image hardly larger than the window, the weights mostly meet padding.
    is_small = any(
        size is not None and size < 2 * k - 1 for size, k in zip(sizes(layer.op.operands[0].type)[2:], window)
    )
    if is_small or mean.size != groups * depth:
        return None
    errors = rounded.reshape(count, -1) * codes.scales.reshape(-1, 1) - exact.reshape(count, -1)
    by_input = errors.reshape(groups, count // groups, depth, -1).sum(-1)
    shift: Array = (by_input * mean.reshape(groups, 1, depth)).sum(-1).reshape(-1)
    return shift


def _change_added_bias(product: Operation, change: Callable[[Array], Array]) -> None:
    """A MatMul's bias is an op of its own, which adds a constant vector."""
    result = product.results[0]
    addition = only_user(result, "Add") if product.name == "onnx.MatMul" else None
    for position, operand in enumerate(addition.operands if addition else ()):
        if addition and (bias := constant_array(operand)) is not None and bias.shape == sizes(result.type)[-1:]:
            addition.operands[position] = constant(addition, change(bias).astype(bias.dtype), operand)


def raise_bias_rank(product: Operation) -> None:
    """ONNX Runtime would make a Gemm of a batched MatMul and a vector, and then fails on its signed activations."""
    if (count := rank(product.results[0].type)) != 2:
        _change_added_bias(product, lambda bias: bias.reshape(*[1] * (count - 1), -1))
