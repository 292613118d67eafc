from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.patterns import Declined, Outcome, apply_patterns, pattern
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, is_ranked_f32, made_by, other_operand, scaled_in_range
from glow.support.arrays import Array

_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
_COMMUTATIVE = ("Add", "Mul")
_SCALING = ("Mul", "Div")


@dataclass(frozen=True)
class FoldScales(FunctionPass):
    """Folds the constant scales and biases that follow an f32 convolution into its weights and its bias.

    They need one value, or one for each filter. A convolution whose result has other users is left alone, and so is
    one whose weights or bias would overflow or underflow.

        %0 = "onnx.Conv"(%x, %w)
        %1 = "onnx.Mul"(%0, %scale)
        %2 = "onnx.Add"(%1, %shift)
    becomes
        %2 = "onnx.Conv"(%x, %scaled_w, %bias)
    """

    name = "fold-scales"

    def run(self, function: FuncOp) -> None:
        apply_patterns(function, [fold_into_convolution])


@pattern("onnx.Add", "onnx.Sub", "onnx.Mul", "onnx.Div")
def fold_into_convolution(op: OnnxOp) -> Outcome:
    conv = made_by(op.operands[0], "Conv") or made_by(op.operands[1], "Conv")
    if conv is None:
        return None
    result = conv.results[0]
    given = constant_array(other_operand(op, result))
    if given is None or not is_ranked_f32(result):
        return None
    if op.operands[0] is not result and op.operator not in _COMMUTATIVE:
        return None
    if not result.has_one_use():
        raise Declined("is not folded: the convolution before it has another user")
    weights, bias = _parameters(conv)
    if op.results[0].type != result.type or not _follows_filters(given, weights):
        raise Declined("is not folded: its constant has neither one value nor one for each filter")

    apply = _ARITHMETIC[op.operator]
    values = given.reshape(-1).astype(np.float64)
    with np.errstate(all="ignore"):
        new_bias = apply(bias, values).astype(bias.dtype)
        factors = apply(1, values)
    if not np.isfinite(new_bias).all():
        raise Declined("is not folded: the convolution's bias would overflow")
    kernel = conv.operands[1]
    if op.operator in _SCALING:
        scaled = scaled_in_range(weights, np.expand_dims(factors, tuple(range(1, weights.ndim))))
        if scaled is None:
            raise Declined("is not folded: the convolution's weights would overflow or underflow")
        kernel = constant(conv, scaled, kernel)
    conv.operands = [conv.operands[0], kernel, constant(conv, new_bias, kernel)]
    return result


def _parameters(conv: OnnxOp) -> tuple[Array, Array]:
    """The weights and the bias."""
    weights = constant_array(conv.operands[1])
    if weights is None:
        raise Declined("is not folded: the convolution's weights are not constant")
    bias = np.zeros(len(weights), weights.dtype) if conv.operand(2) is None else constant_array(conv.operands[2])
    if bias is None or bias.shape != (len(weights),):
        raise Declined("is not folded: the convolution's bias is not a constant with one value for each filter")
    return weights, bias


def _follows_filters(array: Array, weights: Array) -> bool:
    """Whether broadcasting it over the convolution's result gives each filter one value."""
    shape = (1,) * (weights.ndim - array.ndim) + array.shape
    channels = shape[1]
    return array.size == channels and channels in (1, len(weights))
