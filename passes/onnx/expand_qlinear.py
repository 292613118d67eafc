from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from glow.dialects.attributes import get
from glow.dialects.onnx.ops import NONE, OnnxOp
from glow.dialects.onnx.schemas import schema_of
from glow.dialects.patterns import Declined, Outcome, apply_patterns, pattern
from glow.dialects.types import F32, is_static, like, rank
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, is_ranked, is_ranked_f32, node
from glow.passes.onnx.quantized import BYTES, code_type, dequantized, is_single

DATA = 0
WEIGHTS = 3
"""Where the codes are among the operands. Each are followed by their scale and their zero point."""
PRODUCTS = ("Conv", "Gemm", "MatMul")


@dataclass(frozen=True)
class _Layout:
    """The plain operator for a quantized one, and where that has its other operands."""

    operator: str
    result_scale: int
    bias: int | None = None


_LAYOUTS = {
    "QLinearConv": _Layout("Conv", result_scale=6, bias=8),
    "QLinearMatMul": _Layout("MatMul", result_scale=6),
    "com.microsoft.QGemm": _Layout("Gemm", result_scale=7, bias=6),
    "com.microsoft.QLinearAdd": _Layout("Add", result_scale=6),
    "com.microsoft.QLinearMul": _Layout("Mul", result_scale=6),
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
        apply_patterns(function, [expand])


@pattern("onnx.QLinearConv", "onnx.QLinearMatMul", "onnx.Custom")
def expand(op: OnnxOp) -> Outcome:
    layout = _LAYOUTS.get(op.operator)
    if layout is None:
        return None
    if not all(is_ranked(value) for value in (*op.operands, *op.results) if value.type != NONE):
        raise Declined("is not expanded: the rank of an operand or of its result is unknown")
    _require_plain_scale(op, DATA + 1, may_vary=False)
    _require_plain_scale(op, layout.result_scale, may_vary=False)
    weights = op.operands[WEIGHTS]
    _require_plain_scale(op, WEIGHTS + 1, may_vary=rank(weights.type) >= 2)
    if not all(code_type(value).name in BYTES for value in (op.operands[DATA], weights, op.results[0])):
        raise Declined("is not expanded: its codes are not 8-bit integers")
    # These products would stay in f32, whose sums are not exact.
    if get(op, "transA") or get(op, "alpha") not in (None, 1):
        raise Declined("is not expanded: an integer product can neither transpose its data nor apply alpha")
    if layout.operator in PRODUCTS and not is_static(weights.type):
        raise Declined("is not expanded: its weights have a dynamic size")
    return _expanded(op, layout)


def _require_plain_scale(op: OnnxOp, position: int, may_vary: bool) -> None:
    scale = op.operand(position)
    if scale is None or not is_ranked_f32(scale) or constant_array(scale) is None:
        raise Declined("is not expanded: one of its scales is not an f32 constant")
    if rank(scale.type) > 1 or not (may_vary or is_single(scale)):
        raise Declined("is not expanded: only its weights may have several scales, and those along one axis")
    zero = op.operand(position + 1)
    if zero is not None and is_single(zero) != is_single(scale):
        raise Declined("is not expanded: a scale and its zero point have different shapes")


def _expanded(op: OnnxOp, layout: _Layout) -> SSAValue:
    axis = 0 if layout.operator == "Conv" or get(op, "transB") else -1
    operands = [
        dequantized(op, op.operands[at], op.operands[at + 1], op.operand(at + 2), axis=axis) for at in (DATA, WEIGHTS)
    ]
    if layout.bias is not None and (bias := op.operand(layout.bias)) is not None:
        data_scale, weight_scales = (np.asarray(constant_array(op.operands[at + 1])) for at in (DATA, WEIGHTS))
        operands.append(dequantized(op, bias, constant(op, data_scale * weight_scales), axis=-1))
    result = op.results[0]
    schema = schema_of(layout.operator)
    assert schema is not None
    plain = node(op, layout.operator, operands, [like(result.type, F32)])
    plain.attributes.update({name: value for name, value in op.attributes.items() if name in schema.attributes})
    scale = op.operands[layout.result_scale]
    zero = op.operand(layout.result_scale + 1) or constant(op, np.zeros((), code_type(result)))
    return node(op, "QuantizeLinear", [plain.results[0], scale, zero], [result.type]).results[0]
