from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace, retype
from glow.dialects.shapes import producer
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant


@dataclass(frozen=True)
class FoldBatchNorm(FunctionPass):
    """Folds a batch norm into the weights and bias of the convolution before it.

    It needs all their parameters to be constants, and the convolution to have no other user.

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
    with np.errstate(all="ignore"):
        factor = scale / np.sqrt(variance.astype(np.float64) + norm.attribute("epsilon"))
    # An infinite factor would turn the zeros of the padding into NaN.
    if not np.isfinite(factor).all():
        return
    folded = (weights * factor.reshape(-1, *[1] * (weights.ndim - 1)), (sum(bias) - mean) * factor + shift)
    conv.operands = [conv.operands[0], *(constant(conv, array.astype(weights.dtype), *operands) for array in folded)]
    replace(norm, [retype(conv.results[0], norm.results[0].type)])
