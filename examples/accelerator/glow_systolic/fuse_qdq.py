from dataclasses import dataclass

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass

from glow.backend import (
    OnnxOp,
    constant_array,
    element_dtype,
    entry_function,
    erase_dead_ops,
    made_by,
    onnx_constant,
    onnx_node,
    only_user,
    replace_op,
    with_dtype,
)
from glow_systolic.simulator import Array


@dataclass(frozen=True)
class FuseQdq(ModulePass):
    """Makes one integer operator of a dense convolution or a matmul and the quantization around it.

    The partitioner can then move that as a whole, and the CPU can still run it. Where the result is quantized at once,
    it is a QLinear operator. Otherwise, as before a residual addition, the chip gives its sums to the CPU.

        %y = QuantizeLinear(Relu(Conv(DequantizeLinear(%x), DequantizeLinear(%w))))
    becomes
        %y = QLinearConv(%x, %w)
    """

    name = "systolic-fuse-qdq"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for node in list(entry_function(op).body.ops):
            if isinstance(node, OnnxOp) and node.operator in ("Conv", "Gemm", "MatMul"):
                _fuse(node)
        erase_dead_ops(op)


@dataclass(frozen=True)
class _Quantization:
    """A QuantizeLinear or a DequantizeLinear whose parameters are constants."""

    op: OnnxOp
    scale: Array
    zero: Array

    @staticmethod
    def of(op: OnnxOp | None, types: tuple[str, ...] = ("int8", "uint8")) -> "_Quantization | None":
        if op is None or op.attribute("block_size"):
            return None
        codes, values = (op.operands[0], op.results[0])[:: 1 if op.operator == "DequantizeLinear" else -1]
        scale, given = constant_array(op.operands[1]), op.operand(2)
        if scale is None or scale.dtype != np.float32 or not (scale > 0).all() or element_dtype(values) != np.float32:
            return None
        zero = np.zeros(scale.shape, element_dtype(codes)) if given is None else constant_array(given)
        if zero is None or zero.dtype.name not in types or zero.size != scale.size:
            return None
        return _Quantization(op, scale.reshape(-1).squeeze(), zero.reshape(-1).squeeze())


def _fuse(op: OnnxOp) -> None:
    data, weights = (_Quantization.of(made_by(x, "DequantizeLinear")) for x in op.operands[:2])
    if data is None or weights is None or data.scale.ndim or (codes := constant_array(weights.op.operands[0])) is None:
        return
    is_conv, is_gemm = op.operator == "Conv", op.operator == "Gemm"
    if op.attribute("group") != 1 if is_conv else codes.ndim != 2:
        return
    if is_gemm and [op.attribute(name) for name in ("alpha", "beta", "transA")] != [1, 1, 0]:
        return
    is_transposed = is_gemm and op.attribute("transB")
    if weights.scale.ndim and weights.op.attribute("axis") % codes.ndim != (0 if is_conv or is_transposed else 1):
        return
    if (bias := _bias_of(op)) is None:
        return

    def constants(*arrays: Array) -> list[SSAValue]:
        return [onnx_constant(op, array, weights.op.operands[0]) for array in arrays]

    x, scale = data.op.operands[0], data.scale * weights.scale
    w = constants(codes.T)[0] if is_transposed else weights.op.operands[0]
    product, attributes = ("Conv", op.attributes) if is_conv else ("MatMul", {})
    result, steps = _quantization_after(op.results[0]), np.rint(bias / scale.astype(np.float64))
    # QLinearMatMul has no bias, and rounding one must not show in the result.
    if result is not None and (
        not bias.any() or (is_conv and abs(steps).max() < 2**30 and (scale <= result.scale).all())
    ):
        operands = [x, *constants(data.scale, data.zero), w, *constants(weights.scale, weights.zero)]
        operands += constants(result.scale, result.zero, *[steps.astype(np.int32)] * bool(bias.any()))
        replace_op(
            result.op, onnx_node(op, f"QLinear{product}", operands, result.op.result_types, **attributes).results
        )
        return
    types = [with_dtype(op.results[0].type, np.dtype("int32"))]
    sums = onnx_node(op, f"{product}Integer", [x, w, *constants(data.zero, weights.zero)], types, **attributes)
    y = onnx_node(
        op, "DequantizeLinear", [*sums.results, *constants(scale)], op.result_types, axis=1 if is_conv else -1
    )
    if bias.any():
        aligned = bias.reshape(bias.shape + (1,) * (codes.ndim - 2)).astype(np.float32)
        y = onnx_node(op, "Add", [*y.results, *constants(aligned)], op.result_types)
    replace_op(op, y.results)


def _bias_of(op: OnnxOp) -> Array | None:
    """None if it is not a constant."""
    if (bias := op.operand(2)) is None:
        return np.zeros(())
    found = _Quantization.of(made_by(bias, "DequantizeLinear"), ("int8", "uint8", "int32"))
    if found is None or (codes := constant_array(found.op.operands[0])) is None or codes.ndim != 1:
        return constant_array(bias)
    return np.asarray((codes.astype(np.float64) - found.zero) * found.scale)


def _quantization_after(value: SSAValue) -> _Quantization | None:
    """There may be a Relu or a Clip before it, if saturation does the same."""
    activation = only_user(value, "Relu", "Clip")
    found = _Quantization.of(only_user(activation.results[0] if activation else value, "QuantizeLinear"))
    if found is None or found.scale.ndim:
        return None
    limits: list[Array | None] = [np.array(-np.inf), np.array(np.inf)]
    if activation is not None and activation.operator == "Relu":
        limits[0] = np.zeros(())
    elif activation is not None:
        limits = [constant_array(x) if x else limit for x, limit in zip(map(activation.operand, (1, 2)), limits)]
    low, high = (np.nan if x is None else np.rint(x.item() / found.scale) + found.zero for x in limits)
    return found if low <= np.iinfo(found.zero.dtype).min and high >= np.iinfo(found.zero.dtype).max else None
