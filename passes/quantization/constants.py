"""Reads weights, whether they are plain constants or were compressed before, as those of many TFLite models are."""

import numpy as np
from xdsl.ir import SSAValue

from glow.dialects.onnx.ops import NONE
from glow.dialects.types import is_float
from glow.dialects.weights import constant_array
from glow.passes.onnx.graph_edits import made_by
from glow.support.arrays import Array


def stored_array(value: SSAValue) -> Array | None:
    """The constant that a value is, or that it is decoded from because the weights are compressed already."""
    value = _uncast(value)
    decoder = made_by(value, "DequantizeLinear")
    arrays = [constant_array(x) for x in (decoder.operands if decoder else [value]) if x.type != NONE]
    return None if any(array is None for array in arrays) else arrays[0]


def decoded_array(value: SSAValue) -> Array:
    """In f32."""
    stored, decoder = stored_array(value), made_by(_uncast(value), "DequantizeLinear")
    assert stored is not None
    with np.errstate(over="ignore"):
        weights = stored.astype(np.float32, copy=False)
    if decoder is None:
        return weights
    axis, size = decoder.attribute("axis") % max(weights.ndim, 1), decoder.attribute("block_size")

    def spread(parameter: SSAValue | None) -> Array:
        values = np.zeros(1, np.float32) if parameter is None else decoded_array(parameter)
        if size and values.size > 1:
            return np.repeat(values, size, axis)[tuple(map(slice, weights.shape))]
        return values.reshape(-1, *[1] * (weights.ndim - 1 - axis))

    decoded: Array = (weights - spread(decoder.operand(2))) * spread(decoder.operand(1))
    return decoded


def _uncast(value: SSAValue) -> SSAValue:
    while (cast := made_by(value, "Cast")) and is_float(cast.operands[0].type):
        value = cast.operands[0]
    return value
