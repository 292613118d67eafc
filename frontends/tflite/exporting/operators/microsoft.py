"""What ONNX Runtime's optimizer and quantizer write."""

from glow.dialects.onnx.ops import OnnxOp
from glow.frontends.tflite.exporting.operators.arithmetic import gelu
from glow.frontends.tflite.exporting.operators.matrices import gemm, matmul
from glow.frontends.tflite.exporting.operators.quantization import dequantize, dynamic_quantize, quantized, real_bias
from glow.frontends.tflite.exporting.operators.reductions import layer_norm, reduce
from glow.frontends.tflite.exporting.operators.slicing import concat
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.values import Value
from glow.support.errors import UnsupportedError


@exports("com.microsoft.BiasGelu", "com.microsoft.FastGelu")
def bias_gelu(x: Value, bias: Value | None, *, node: OnnxOp) -> Value:
    return gelu(x if bias is None else x + bias, approximate="tanh" if "Fast" in node.operator else "none")


@exports("com.microsoft.SkipLayerNormalization")
def skip_layer_norm(
    x: Value, skip: Value, scale: Value, shift: Value | None, bias: Value | None, *, epsilon: float = 1e-12
) -> list[Value]:
    total = x + skip if bias is None else x + skip + bias
    return [*layer_norm(total, scale, shift, axis=-1, epsilon=epsilon), total]


@exports("com.microsoft.SkipSimplifiedLayerNormalization")
def skip_rms_norm(x: Value, skip: Value, scale: Value, bias: Value | None, *, epsilon: float = 1e-12) -> list[Value]:
    total = x + skip if bias is None else x + skip + bias
    inverse = (reduce("MEAN", total * total, [total.rank - 1]) + epsilon).apply("RSQRT")
    return [total * inverse * scale, inverse * 0, inverse, total]


@exports("com.microsoft.FusedMatMul")
def fused_matmul(
    a: Value,
    b: Value,
    *,
    alpha: float = 1,
    transA: int = 0,
    transB: int = 0,
    transBatchA: int = 0,
    transBatchB: int = 0,
) -> Value:
    if transBatchA or transBatchB:
        raise UnsupportedError("is not supported with transposed batches")

    def adjoint(x: Value, is_transposed: int) -> Value:
        return x.transpose(*range(x.rank - 2), x.rank - 1, x.rank - 2) if is_transposed and x.rank > 1 else x

    y = matmul(adjoint(a, transA), adjoint(b, transB))
    return y if alpha == 1 else y * alpha


@exports("com.microsoft.MatMulIntegerToFloat")
def matmul_to_float(
    a: Value, b: Value, a_scale: Value, b_scale: Value, a_zero: Value | None, b_zero: Value | None, bias: Value | None
) -> Value:
    y = matmul(dequantize(a, a_scale, a_zero, axis=-1), dequantize(b, b_scale, b_zero, axis=-1))
    return y if bias is None else y + bias


@exports("com.microsoft.DynamicQuantizeMatMul")
def dynamic_matmul(a: Value, b: Value, b_scale: Value, b_zero: Value | None, bias: Value | None) -> Value:
    codes, scale, zero = dynamic_quantize(a)
    return matmul_to_float(codes, b, scale, b_scale, zero, b_zero, bias)


@exports("com.microsoft.QGemm")
def qgemm(*operands: Value, alpha: float = 1.0, transA: int = 0, transB: int = 0) -> Value:
    a, b = dequantize(*operands[:3]), dequantize(*operands[3:6], axis=1 - transB)
    bias = real_bias(operands[6] if len(operands) > 6 else None, operands[1], operands[4])
    y = gemm(a, b, bias, alpha=alpha, beta=alpha, transA=transA, transB=transB)
    return quantized(y, operands[7], operands[8], operands[8].dtype) if len(operands) > 8 else y


@exports("com.microsoft.QLinearAdd", "com.microsoft.QLinearMul")
def qlinear_binary(*operands: Value, node: OnnxOp) -> Value:
    y = dequantize(*operands[:3]).apply(node.operator[-3:].upper(), dequantize(*operands[3:6]))
    return quantized(y, operands[6], operands[7] if len(operands) > 7 else None, operands[0].dtype)


@exports("com.microsoft.QLinearGlobalAveragePool")
def qlinear_global_average_pool(*operands: Value, channels_last: int = 0) -> Value:
    x = dequantize(*operands[:3])
    y = reduce("MEAN", x, range(2 - channels_last, x.rank - channels_last))
    return quantized(y, operands[3], operands[4], operands[0].dtype)


@exports("com.microsoft.QLinearSigmoid", "com.microsoft.QLinearLeakyRelu")
def qlinear_activation(
    x: Value,
    scale: Value,
    zero: Value | None,
    y_scale: Value,
    y_zero: Value | None,
    *,
    alpha: float = 0.01,
    node: OnnxOp,
) -> Value:
    real = dequantize(x, scale, zero)
    y = real.apply("LOGISTIC") if "Sigmoid" in node.operator else real.apply("LEAKY_RELU", alpha=alpha)
    return quantized(y, y_scale, y_zero, x.dtype)


@exports("com.microsoft.QLinearConcat")
def qlinear_concat(scale: Value, zero: Value, *operands: Value, axis: int) -> Value:
    parts = map(dequantize, operands[::3], operands[1::3], operands[2::3])
    return quantized(concat(*parts, axis=axis), scale, zero, zero.dtype)
