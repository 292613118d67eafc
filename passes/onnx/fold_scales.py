from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace
from glow.dialects.types import rank
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, is_ranked_f32, made_by, node, number_of, only_user, other_operand
from glow.support.arrays import Array

MODERATE = 2.0**16
"""A factor beyond this or its inverse might be all that keeps a sum in range, so it stays where it is."""


@dataclass(frozen=True)
class FoldScales(FunctionPass):
    """Takes constant scales and biases in f32 off the data's path.

    Those that follow a convolution, with one value or one for each filter, go into its weights and its bias. A single
    factor on an operand of a matmul, as attention has, moves to the result, where it becomes part of the epilogue. An
    op whose result has other users is left alone.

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
                if op.operator == "MatMul":
                    _move_factors(op)
                while op.operator == "Conv" and _absorb_user(op):
                    pass
        erase_dead_ops(function)


def _is_moderate(factor: Array | float) -> bool:
    return bool(np.all((np.abs(factor) >= 1 / MODERATE) & (np.abs(factor) <= MODERATE)))


def _absorb_user(conv: OnnxOp) -> bool:
    result = conv.results[0]
    user = only_user(result, "Mul", "Div", "Add", "Sub")
    if user is None or user.results[0].type != result.type:
        return False
    given, weights = constant_array(other_operand(user, result)), constant_array(conv.operands[1])
    if given is None or weights is None or (user.operator in ("Div", "Sub") and user.operands[0] is not result):
        return False
    bias = np.zeros(len(weights), weights.dtype) if conv.operand(2) is None else constant_array(conv.operands[2])
    shape = (1,) * (weights.ndim - given.ndim) + given.shape
    if bias is None or bias.shape != weights.shape[:1] or given.size != shape[1] or shape[1] not in (1, len(weights)):
        return False
    values, kernel = given.reshape(-1), conv.operands[1]
    if user.operator in ("Add", "Sub"):
        bias = bias + values if user.operator == "Add" else bias - values
    elif _is_moderate(values):
        factors = values if user.operator == "Mul" else 1 / values
        kernel, bias = constant(conv, weights * factors.reshape(-1, *[1] * (weights.ndim - 1)), kernel), bias * factors
    else:
        return False
    conv.operands = [conv.operands[0], kernel, constant(conv, bias, kernel)]
    replace(user, [result])
    return True


def _unscaled(value: SSAValue) -> tuple[SSAValue, float]:
    op = made_by(value, "Mul", "Div") if value.has_one_use() else None
    for position in () if op is None else (1, 0) if op.operator == "Mul" else (1,):
        assert op is not None
        number, rest = number_of(op.operands[position]), op.operands[1 - position]
        if number is not None and _is_moderate(number) and rest.type == value.type:
            return rest, number if op.operator == "Mul" else 1 / number
    return value, 1


def _move_factors(matmul: OnnxOp) -> None:
    """Only between two batches of data. Before constant weights, the factor is already part of another op."""
    if not all(is_ranked_f32(x) and rank(x.type) > 2 and constant_array(x) is None for x in matmul.operands):
        return
    (a, left), (b, right) = map(_unscaled, matmul.operands)
    if (a, b) != tuple(matmul.operands):
        product = node(matmul, "MatMul", [a, b], matmul.result_types).results[0]
        factor = constant(matmul, np.array(left * right, np.float32))
        replace(matmul, node(matmul, "Mul", [product, factor], matmul.result_types).results)
