from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import (
    constant,
    is_ranked_f32,
    only_user,
    other_operand,
    scaled_in_range,
)

_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}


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
        for op in ops_in(function):
            if isinstance(op, OnnxOp) and op.parent is not None and op.results and is_ranked_f32(op.results[0]):
                while op.operator == "Conv" and _absorb_user(op):
                    pass
        erase_dead_ops(function)


def _absorb_user(conv: OnnxOp) -> bool:
    result = conv.results[0]
    user = only_user(result, *_ARITHMETIC)
    if user is None or user.results[0].type != result.type:
        return False
    given, weights = constant_array(other_operand(user, result)), constant_array(conv.operands[1])
    if given is None or weights is None or (user.operator in ("Div", "Sub") and user.operands[0] is not result):
        return False
    bias = np.zeros(len(weights), weights.dtype) if conv.operand(2) is None else constant_array(conv.operands[2])
    shape = (1,) * (weights.ndim - given.ndim) + given.shape
    if bias is None or bias.shape != weights.shape[:1] or given.size != shape[1] or shape[1] not in (1, len(weights)):
        return False
    values, kernel = given.reshape(-1).astype(np.float64), conv.operands[1]
    with np.errstate(all="ignore"):
        new_bias = _ARITHMETIC[user.operator](bias, values).astype(bias.dtype)
        factors = _ARITHMETIC[user.operator](1, values).reshape(-1, *[1] * (weights.ndim - 1))
    if not np.isfinite(new_bias).all():
        return False
    if user.operator in ("Mul", "Div"):
        if (scaled := scaled_in_range(weights, factors)) is None:
            return False
        kernel = constant(conv, scaled, kernel)
    conv.operands = [conv.operands[0], kernel, constant(conv, new_bias, kernel)]
    replace(user, [result])
    return True
