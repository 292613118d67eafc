from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace, retype
from glow.dialects.shapes import producer
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, scaled_in_range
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
        for norm in ops_in(function):
            if isinstance(norm, OnnxOp) and norm.operator == "BatchNormalization":
                conv = producer(norm.operands[0], "onnx.Conv")
                is_inference = not norm.attribute("training_mode") and not any(r.first_use for r in norm.results[1:])
                if isinstance(conv, OnnxOp) and conv.results[0].has_one_use() and is_inference:
                    _fold(conv, norm)
        erase_dead_ops(function)


def _fold(conv: OnnxOp, norm: OnnxOp) -> None:
    operands = [value for value in (conv.operand(1), *norm.operands[1:], conv.operand(2)) if value is not None]
    arrays = [array for array in map(constant_array, operands) if array is not None]
    if len(arrays) < len(operands) or any(array.shape != arrays[0].shape[:1] for array in arrays[1:]):
        return
    weights, scale, shift, mean, variance, *bias = arrays
    if is_narrow_float(weights.dtype):
        return
    with np.errstate(all="ignore"):
        factor = scale / np.sqrt(variance.astype(np.float64) + norm.attribute("epsilon"))
        shifted = ((sum(bias) - mean.astype(np.float64)) * factor + shift).astype(weights.dtype)
    scaled = scaled_in_range(weights, factor.reshape(-1, *[1] * (weights.ndim - 1)))
    if scaled is None or not np.isfinite(shifted).all():
        return
    conv.operands = [conv.operands[0], *(constant(conv, array, *operands) for array in (scaled, shifted))]
    replace(norm, [retype(conv.results[0], norm.results[0].type)])
