from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.patterns import Declined, Outcome, apply_patterns, pattern
from glow.dialects.rewriting import retype
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, made_by, scaled_in_range
from glow.support.arrays import Array
from glow.support.dtypes import is_narrow_float


@dataclass(frozen=True)
class FoldBatchNorm(FunctionPass):
    """Folds a batch norm into the weights and bias of the convolution before it.

    It needs all their parameters to be constants, and the convolution to have no other user. It leaves floats of
    fewer than 32 bits, which would be rounded differently, and weights that would overflow or underflow.

        %0 = "onnx.Conv"(%x, %w, %none)
        %1 = "onnx.BatchNormalization"(%0, %scale, %shift, %mean, %variance)
    becomes
        %1 = "onnx.Conv"(%x, %scaled_w, %bias)
    """

    name = "fold-batch-norm"

    def run(self, function: FuncOp) -> None:
        apply_patterns(function, [fold_into_convolution])


@pattern("onnx.BatchNormalization")
def fold_into_convolution(norm: OnnxOp) -> Outcome:
    conv = made_by(norm.operands[0], "Conv")
    if conv is None:
        return None
    if not conv.results[0].has_one_use():
        raise Declined("is not folded: the convolution before it has another user")
    if norm.attribute("training_mode") or any(result.first_use for result in norm.results[1:]):
        raise Declined("is not folded: it computes statistics, as in training")
    weights = _contents(conv.operands[1])
    if is_narrow_float(weights.dtype):
        raise Declined("is not folded: weights of fewer than 32 bits would be rounded differently")

    filters = len(weights)
    scale, shift, mean, variance = (_per_filter(value, filters) for value in norm.operands[1:])
    bias = np.zeros(filters) if conv.operand(2) is None else _per_filter(conv.operands[2], filters)
    with np.errstate(all="ignore"):
        factors = scale / np.sqrt(variance + norm.attribute("epsilon"))
        new_bias = ((bias - mean) * factors + shift).astype(weights.dtype)
    new_weights = scaled_in_range(weights, np.expand_dims(factors, tuple(range(1, weights.ndim))))
    if new_weights is None or not np.isfinite(new_bias).all():
        raise Declined("is not folded: the convolution's weights or bias would overflow or underflow")

    origins = [conv.operands[1], *norm.operands[1:], *conv.operands[2:]]
    conv.operands = [conv.operands[0], constant(conv, new_weights, *origins), constant(conv, new_bias, *origins)]
    return retype(conv.results[0], norm.results[0].type)


def _contents(value: SSAValue) -> Array:
    array = constant_array(value)
    if array is None:
        raise Declined("is not folded: one of its parameters, or of the convolution's, is not a constant")
    return array


def _per_filter(value: SSAValue, filters: int) -> Array:
    array = _contents(value)
    if array.shape != (filters,):
        raise Declined("is not folded: a parameter does not have one value for each of the convolution's filters")
    return array.astype(np.float64)
