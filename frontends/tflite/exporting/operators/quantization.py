"""Quantized operators, written as float ones between DEQUANTIZE and QUANTIZE. Later rewrites fuse the three."""

from dataclasses import replace

import numpy as np

from glow.dialects.onnx.ops import OnnxOp
from glow.frontends.tflite.exporting.nodes import result_dtype
from glow.frontends.tflite.exporting.operators.indexing import gather
from glow.frontends.tflite.exporting.operators.matrices import matmul
from glow.frontends.tflite.exporting.operators.reductions import reduce
from glow.frontends.tflite.exporting.operators.shapes import positions
from glow.frontends.tflite.exporting.operators.windows import WINDOW, conv
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.values import FLOAT32, Value, sizes_of
from glow.frontends.tflite.model import Quantization
from glow.support.arrays import DType
from glow.support.dtypes import finite_range, kind_of
from glow.support.errors import UnsupportedError

UINT8 = np.dtype("uint8")
ACTIVATION_TYPES = (np.int8, np.uint8, np.int16)


def _parameters(x: Value, scale: Value, zero: Value | None, dtype: DType, axis: int) -> Quantization | None:
    """None unless a TFLite tensor can carry them."""
    scales, zeros = scale.array, np.zeros((), dtype) if zero is None else zero.array
    if scales is None or zeros is None or scales.ndim > 1 or not (scales > 0).all() or kind_of(dtype) == "f":
        return None
    if scales.size == 1:
        is_carried = x.is_constant or (dtype in ACTIVATION_TYPES and not (dtype == np.int16 and zeros.any()))
        return Quantization(scales.reshape(()), zeros.reshape(())) if is_carried and zeros.size == 1 else None
    return Quantization(scales, np.broadcast_to(zeros, scales.shape), x.axis(axis)) if x.is_constant else None


def _spread(values: Value, x: Value, axis: int, block_size: int = 0) -> Value:
    """Scales or zero points as floats that broadcast to `x`."""
    if block_size:
        blocks = positions(sizes_of(x, x.axis(axis), x.axis(axis) + 1)) / block_size
        return gather(values.astype(FLOAT32), blocks, axis=axis)
    is_vector = values.rank == 1 and values.shape != (1,)
    return (values.unsqueeze(*range(1, x.rank - x.axis(axis))) if is_vector else values).astype(FLOAT32)


@exports("DequantizeLinear", "com.microsoft.DequantizeLinear", ignoring=("output_dtype",))
def dequantize(x: Value, scale: Value, zero: Value | None, *, axis: int = 1, block_size: int = 0) -> Value:
    if not block_size and (q := _parameters(x, scale, zero, x.dtype, axis)):
        return x.with_quantization(q)
    # Constant integers stay as small as they are.
    is_kept = x.is_constant and not x.is_float
    steps = x.with_quantization(Quantization(np.ones((), FLOAT32), np.zeros((), x.dtype))) if is_kept else x
    steps = steps.astype(FLOAT32)
    if zero is not None and (zero.array is None or zero.array.any()):
        steps -= _spread(zero, x, axis, block_size)
    return (
        steps if scale.array is not None and (scale.array == 1).all() else steps * _spread(scale, x, axis, block_size)
    )


def quantized(x: Value, scale: Value, zero: Value | None, dtype: DType, axis: int = 1, block_size: int = 0) -> Value:
    if kind_of(dtype) == "f":
        raise UnsupportedError(f"is not supported to {dtype}")
    x = x.astype(FLOAT32)
    if not (block_size or x.is_constant) and (q := _parameters(x, scale, zero, dtype, axis)):
        return x.rounded(q)
    steps = (x / _spread(scale, x, axis, block_size)).apply("ROUND")
    steps = steps if zero is None else steps + _spread(zero, x, axis, block_size)
    return steps.clip(*finite_range(dtype)).astype(dtype)


@exports("QuantizeLinear", "com.microsoft.QuantizeLinear", ignoring=("output_dtype", "saturate", "precision"))
def quantize(x: Value, scale: Value, zero: Value | None, *, axis: int = 1, block_size: int = 0, node: OnnxOp) -> Value:
    return quantized(x, scale, zero, result_dtype(node), axis, block_size)


@exports("DynamicQuantizeLinear")
def dynamic_quantize(x: Value) -> list[Value]:
    low, high = (reduce(f"REDUCE_{end}", x, range(x.rank), False).apply(f"{end}IMUM", 0) for end in ("MIN", "MAX"))
    scale = low.equals(high).where(1, (high - low) / finite_range(UINT8)[1])
    zero = quantized(-low, scale, None, UINT8)
    return [quantized(x, scale, zero, UINT8), scale, zero]


def _centred(x: Value, zero: Value | None, axis: int) -> Value:
    """Integers less their zero point. Products of these are summed as floats, which is exact below 2^24."""
    return dequantize(
        x, Value.of(np.ones([size or 1 for size in zero.shape] if zero else [], FLOAT32)), zero, axis=axis
    )


@exports("MatMulInteger")
def matmul_integer(a: Value, b: Value, a_zero: Value | None, b_zero: Value | None) -> Value:
    return matmul(_centred(a, a_zero, -2), _centred(b, b_zero, -1))


@exports("ConvInteger", ignoring=WINDOW)
def conv_integer(x: Value, w: Value, x_zero: Value | None, w_zero: Value | None, *, group: int, node: OnnxOp) -> Value:
    return conv(_centred(x, x_zero, 1), _centred(w, w_zero, 0), None, group=group, node=node)


@exports("QLinearMatMul")
def qlinear_matmul(*operands: Value) -> Value:
    y = matmul(dequantize(*operands[:3], axis=-2), dequantize(*operands[3:6], axis=-1))
    return quantized(y, operands[6], operands[7], operands[7].dtype, -2)


def real_bias(bias: Value | None, x_scale: Value, w_scale: Value) -> Value | None:
    if bias is None or bias.array is None or x_scale.array is None or w_scale.array is None:
        return bias and bias.astype(FLOAT32) * x_scale * w_scale
    return replace(bias, stored=(bias.array * (x_scale.array * w_scale.array)).astype(FLOAT32))


@exports("QLinearConv", ignoring=WINDOW)
def qlinear_conv(*operands: Value, group: int, node: OnnxOp) -> Value:
    bias = real_bias(operands[8] if len(operands) > 8 else None, operands[1], operands[4])
    y = conv(dequantize(*operands[:3]), dequantize(*operands[3:6], axis=0), bias, group=group, node=node)
    return quantized(y, operands[6], operands[7], operands[7].dtype)
