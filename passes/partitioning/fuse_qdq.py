import math
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.remarks import remark
from glow.dialects.rewriting import erase_dead_ops, replace
from glow.dialects.types import I32, like, rank
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, node, number_of, only_user
from glow.passes.onnx.quantized import (
    BYTES,
    Quantization,
    constant_values,
    dequantization_of,
    dequantized,
    room_in_sums,
)
from glow.support.arrays import Array


@dataclass(frozen=True)
class FuseQdq(FunctionPass):
    """Makes one integer operator of a convolution or a matmul and the quantization around it, for an int8 backend.

    The partitioner can then move the layer as a whole, and the CPU can still run it. Where the result is quantized at
    once, it is a QLinear operator. Otherwise, as before a residual addition, it is a ConvInteger or a MatMulInteger
    whose sums are dequantized. The weights, the bias and the scales must be constants, and the data have one scale.
    Convolutions with groups are left alone without `grouped`, and so is any layer whose sums might overflow.

        %0 = "onnx.DequantizeLinear"(%x, %x_scale, %x_zero)
        %1 = "onnx.DequantizeLinear"(%w, %w_scale)
        %2 = "onnx.Conv"(%0, %1)
        %3 = "onnx.Relu"(%2)
        %y = "onnx.QuantizeLinear"(%3, %scale, %lowest_code)
    becomes
        %y = "onnx.QLinearConv"(%x, %x_scale, %x_zero, %w, %w_scale, %w_zero, %scale, %lowest_code)
    """

    name = "fuse-qdq"

    grouped: bool = False

    def run(self, function: FuncOp) -> None:
        products = [op for op in function.walk() if op.name in ("onnx.Conv", "onnx.Gemm", "onnx.MatMul")]
        for op in products:
            assert isinstance(op, OnnxOp)
            data, weights = map(dequantization_of, op.operands[:2])
            if data and weights and (self.grouped or op.operator != "Conv" or op.attribute("group") == 1):
                if (layer := _Layer.of(op, data, weights)) is None:
                    remark(
                        op,
                        "stays in QDQ form: it needs bytes, constant weights, commuting scales and int32 sums",
                    )
                else:
                    layer.fuse()
        erase_dead_ops(function)


@dataclass(frozen=True)
class _Layer:
    op: OnnxOp
    data: Quantization
    weights: SSAValue
    scales: Array
    zeros: Array
    bias: Array
    room: int
    """For a bias in the sums."""

    @staticmethod
    def of(op: OnnxOp, data: Quantization, weights: Quantization) -> "_Layer | None":
        codes, scales = constant_array(weights.codes), constant_array(weights.scale)
        if codes is None or scales is None or not (scales > 0).all() or not _is_plain(data):
            return None
        zeros = np.zeros(scales.shape, codes.dtype) if weights.zero is None else constant_array(weights.zero)
        bias = np.zeros((), np.float32) if (given := op.operand(2)) is None else constant_values(given)
        is_gemm, is_conv = op.operator == "Gemm", op.operator == "Conv"
        is_transposed = is_gemm and op.attribute("transB")
        if zeros is None or bias is None or weights.dtype.name not in BYTES or not (is_conv or codes.ndim == 2):
            return None
        if is_gemm and [*map(op.attribute, ("alpha", "beta", "transA"))] != [1, 1, 0]:
            return None
        if weights.axis not in (None, 0 if is_conv or is_transposed else 1):
            return None
        if (room := room_in_sums(op, data, weights)) < 0:
            return None
        matrix = constant(op, codes.T, weights.codes) if is_transposed else weights.codes
        return _Layer(op, data, matrix, scales.squeeze(), zeros.squeeze(), bias, room)

    def fuse(self) -> None:
        op, is_conv = self.op, self.op.operator == "Conv"
        product, attributes = ("Conv", op.attributes) if is_conv else ("MatMul", {})
        data_scale, data_zero = _parameters(self.data)
        result, scales = _quantization_after(op.results[0]), np.asarray(data_scale * self.scales)
        steps = np.rint(self.bias / scales.astype(np.float64))
        # QLinearMatMul has no bias, and rounding that of a convolution must not show in the result.
        takes_bias = is_conv and result and np.abs(steps).max() <= self.room and (scales <= result.step).all()
        if result is not None and (takes_bias or not self.bias.any()):
            biases = [steps.astype(np.int32)] if self.bias.any() else []
            operands = [self.data.codes, *self._constants(data_scale, data_zero), self.weights]
            operands += self._constants(self.scales, self.zeros, *_parameters(result), *biases)
            replace(result.op, node(op, f"QLinear{product}", operands, result.op.result_types, **attributes).results)
            return
        operands = [self.data.codes, self.weights, *self._constants(data_zero, self.zeros)]
        sums = node(op, f"{product}Integer", operands, [like(op.results[0].type, I32)], **attributes)
        values = dequantized(op, sums.results[0], *self._constants(scales), axis=1 if is_conv else -1)
        if self.bias.any():
            image = rank(self.weights.type) - 2
            bias = self._constants(self.bias.reshape(self.bias.shape + (1,) * image))
            values = node(op, "Add", [values, *bias], op.result_types).results[0]
        replace(op, [values])

    def _constants(self, *arrays: Array) -> list[SSAValue]:
        return [constant(self.op, array, self.weights) for array in arrays]


def _is_plain(quantization: Quantization) -> bool:
    return quantization.dtype.name in BYTES and quantization.step is not None and quantization.origin is not None


def _parameters(quantization: Quantization) -> tuple[Array, Array]:
    return np.array(quantization.step), np.array(quantization.origin, quantization.dtype)


def _quantization_after(value: SSAValue) -> Quantization | None:
    """There may be a Relu or a Clip before it, if saturation does the same."""
    activation = only_user(value, "Relu", "Clip")
    last = activation.results[0] if activation else value
    found = Quantization.of(only_user(last, "QuantizeLinear"))
    if found is None or not _is_plain(found) or found.op.operands[0] is not last:
        return None
    limits: list[float | None] = [-math.inf, math.inf]
    if activation is not None and activation.operator == "Relu":
        limits[0] = 0
    elif activation is not None:
        limits = [number_of(x) if x else limit for x, limit in zip(map(activation.operand, (1, 2)), limits)]
    (scale, zero), codes = _parameters(found), np.iinfo(found.dtype)
    low, high = np.rint(np.array(limits, np.float32) / scale) + zero
    return found if low <= codes.min and high >= codes.max else None
