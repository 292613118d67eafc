from dataclasses import dataclass

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from glow.backend import (
    OnnxOp,
    constant_array,
    entry_function,
    onnx_constant,
    onnx_node,
    static_shape,
    to_attribute,
    with_dtype,
)
from glow_systolic.dialect import RequantizeOp
from glow_systolic.layers import Layer
from glow_systolic.simulator import Array


@dataclass(frozen=True)
class SplitRequantization(ModulePass):
    """Takes the requantization out of each QLinear operator, before Glow would decompose it into scalar arithmetic.

        %y = "onnx.QLinearConv"(%x, ..., %w, ..., %bias)
    becomes
        %0 = "onnx.ConvInteger"(%x, %w, ...)
        %y = "systolic.requantize"(%0, %bias, %multiplier)
    """

    name = "systolic-split-requantization"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for node in list(entry_function(op).body.ops):
            if isinstance(node, OnnxOp) and node.operator.startswith("QLinear") and not Layer.of(node).objection():
                _split(Layer.of(node))


def _split(layer: Layer) -> None:
    op, operator = layer.op, "ConvInteger" if layer.is_convolution else "MatMulInteger"
    operands = [op.operands[position] for position in (0, 3, 2, 5)]
    sums = onnx_node(op, operator, operands, [with_dtype(op.results[0].type, np.dtype("int32"))], **op.attributes)

    def values(position: int, dtype: type | None = None) -> Array:
        operand = op.operand(position)
        return np.asarray(0 if operand is None else constant_array(operand), dtype).reshape(-1)

    multiplier = values(1, np.float32) * values(4, np.float32) / values(6, np.float32)
    vectors = (onnx_constant(op, np.resize(x, layer.channels)) for x in (values(8, np.int32), multiplier))
    axis = 1 if layer.is_convolution else len(static_shape(op.results[0])) - 1
    settings = {"axis": axis, "zero": values(7).item(), "signed": int(values(7).dtype == np.int8)}
    requantize = RequantizeOp.create(
        operands=[*sums.results, *vectors],
        result_types=op.result_types,
        properties={name: to_attribute(value) for name, value in settings.items()},
        location=op.location,
    )
    Rewriter.replace_op(op, requantize)
