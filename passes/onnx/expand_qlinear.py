from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from glow.dialects.attributes import get
from glow.dialects.onnx.ops import NONE, OnnxOp
from glow.dialects.onnx.schemas import schema_of
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace
from glow.dialects.types import F32, dtype_of, element_type, is_static, like, rank
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, is_ranked_f32, node
from glow.passes.onnx.quantized import BYTES, dequantized, is_single


@dataclass(frozen=True)
class _Layout:
    """Where a quantized operator has its operands. Codes are followed by their scale and their zero point."""

    operator: str
    codes: Sequence[int]
    result_scale: int
    bias: int | None = None


_LAYOUTS = {
    "QLinearConv": _Layout("Conv", (0, 3), 6, bias=8),
    "QLinearMatMul": _Layout("MatMul", (0, 3), 6),
    "com.microsoft.QGemm": _Layout("Gemm", (0, 3), 7, bias=6),
    **{f"com.microsoft.QLinear{name}": _Layout(name, (0, 3), 6) for name in ("Add", "Mul")},
}


@dataclass(frozen=True)
class ExpandQlinear(FunctionPass):
    """Writes the QLinear operators in QDQ form, so that the passes after it know one form of a quantized model.

    It leaves an op whose scales are not f32 constants, or whose data has more than one scale.

        %y = "onnx.QLinearMatMul"(%a, %a_scale, %a_zero, %b, %b_scale, %b_zero, %scale, %zero)
    becomes
        %0 = "onnx.DequantizeLinear"(%a, %a_scale, %a_zero)
        %1 = "onnx.DequantizeLinear"(%b, %b_scale, %b_zero)
        %2 = "onnx.MatMul"(%0, %1)
        %y = "onnx.QuantizeLinear"(%2, %scale, %zero)
    """

    name = "expand-qlinear"

    def run(self, function: FuncOp) -> None:
        found = [op for op in ops_in(function) if isinstance(op, OnnxOp) and op.operator in _LAYOUTS]
        for op in found:
            if _is_plain(op, _LAYOUTS[op.operator]):
                replace(op, [_expanded(op, _LAYOUTS[op.operator])])
        if found:
            erase_dead_ops(function)


def _is_plain(op: OnnxOp, layout: _Layout) -> bool:
    if not all(x.type == NONE or isinstance(x.type, TensorType) for x in (*op.operands, *op.results)):
        return False
    data, weights = layout.codes
    for position in (data + 1, weights + 1, layout.result_scale):
        scale, zero = op.operand(position), op.operand(position + 1)
        if scale is None or not is_ranked_f32(scale) or constant_array(scale) is None or rank(scale.type) > 1:
            return False
        if zero is not None and is_single(zero) != is_single(scale):
            return False
        if not is_single(scale) and (position != weights + 1 or rank(op.operands[weights].type) < 2):
            return False
    tensors = (op.operands[data], op.operands[weights], op.results[0])
    # These products would stay in f32, whose sums are not exact.
    if get(op, "transA") or get(op, "alpha") not in (None, 1):
        return False
    if layout.operator in ("Conv", "MatMul", "Gemm") and not is_static(tensors[1].type):
        return False
    return all(dtype_of(element_type(x.type)).name in BYTES for x in tensors)


def _expanded(op: OnnxOp, layout: _Layout) -> SSAValue:
    axis = 0 if layout.operator == "Conv" or get(op, "transB") else -1
    operands = [
        dequantized(op, op.operands[at], op.operands[at + 1], op.operand(at + 2), axis=axis) for at in layout.codes
    ]
    if layout.bias is not None and (bias := op.operand(layout.bias)) is not None:
        first, second = (np.asarray(constant_array(op.operands[at + 1])) for at in layout.codes)
        operands.append(dequantized(op, bias, constant(op, first * second), axis=-1))
    schema, result = schema_of(layout.operator), op.results[0]
    assert schema is not None
    plain = node(op, layout.operator, operands, [like(result.type, F32)])
    plain.attributes.update({name: value for name, value in op.attributes.items() if name in schema.attributes})
    zero = op.operand(layout.result_scale + 1) or constant(op, np.zeros((), dtype_of(element_type(result.type))))
    return node(op, "QuantizeLinear", [*plain.results, op.operands[layout.result_scale], zero], [result.type]).results[
        0
    ]
