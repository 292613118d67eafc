"""Finds the ops that have weights, and says how the axes of those lie."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from xdsl.ir import Operation

from glow.dialects.attributes import get
from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.remarks import remark
from glow.dialects.rewriting import ops_in
from glow.dialects.types import rank
from glow.passes.onnx.graph_edits import made_by
from glow.passes.quantization.constants import decoded_array, stored_array
from glow.passes.quantization.graph import Graph, is_float_tensor
from glow.support.arrays import Array
from glow.support.dtypes import bits_of

MIN_EMBEDDING_WIDTH = 8
"""Narrower tables hold such things as anchors and offsets, and their scales would take up what the codes save."""


@dataclass(frozen=True)
class Layer:
    op: OnnxOp
    position: int
    """Of the weights among the operands."""
    channel_axis: int | None
    """The axis of the weights along which the results lie, if there is just one."""
    depth_axis: int | None = None
    """For a matrix or a table, its other axis, which blocks divide."""

    @property
    def weights(self) -> Array:
        return decoded_array(self.op.operands[self.position])

    @property
    def stored_bits(self) -> int:
        """Of each weight."""
        stored = stored_array(self.op.operands[self.position])
        assert stored is not None
        return bits_of(stored.dtype)

    @property
    def is_product(self) -> bool:
        """Whether it multiplies its first operand by its weights, so that integer arithmetic can do the work."""
        return self.op.operator in ("Conv", "Gemm", "MatMul") and self.position == 1

    @property
    def input_axis(self) -> int:
        """For a product, the axis of its first operand that it sums over."""
        is_transposed = self.op.operator == "Gemm" and self.op.attribute("transA")
        return 1 if self.op.operator == "Conv" else max(rank(self.op.operands[0].type) - 1 - bool(is_transposed), 0)


def layers_of(graph: Graph, excluded: Collection[Operation] = ()) -> list[Layer]:
    found = []
    for op in ops_in(graph.function):
        if isinstance(op, OnnxOp) and op not in excluded and any(map(is_float_tensor, op.results)):
            if _is_quantized(op):
                continue
            for layer in _layers(op):
                if np.isfinite(layer.weights).all():
                    found.append(layer)
                else:
                    remark(op, "stays in float, because its weights hold an infinity or NaN")
    return found


def channel_axes(graph: Graph) -> dict[str, int]:
    """For each tensor that products read, the axis that they sum over, unless they differ in that."""
    axes: dict[str, set[int]] = {}
    for layer in layers_of(graph):
        if layer.is_product and layer.op.operands[0] in graph.tensors:
            axes.setdefault(graph.tensors[layer.op.operands[0]], set()).add(layer.input_axis)
    return {name: min(found) for name, found in axes.items() if len(found) == 1}


def _layers(op: OnnxOp) -> Iterator[Layer]:
    shapes = {
        position: array.shape
        for position, operand in enumerate(op.operands)
        if is_float_tensor(operand) and (array := stored_array(operand)) is not None and array.size
    }
    match op.operator, shapes:
        case "Conv", {1: _}:
            yield Layer(op, 1, 0)
        case "ConvTranspose", {1: _}:
            yield Layer(op, 1, 1)
        case "Gemm", {1: (_, _)}:
            yield Layer(op, 1, *((0, 1) if op.attribute("transB") else (1, 0)))
        case "Gemm", {0: (_, _)}:
            yield Layer(op, 0, *((1, 0) if op.attribute("transA") else (0, 1)))
        # An outer product sums nothing. Its operands are such things as positions and frequencies.
        case "MatMul", {1: (depth, _)} if depth > 1:
            yield Layer(op, 1, 1, 0)
        case "MatMul", {1: (depth,) | (_, *_, depth, _)} if depth > 1:
            yield Layer(op, 1, None)
        case "MatMul", {0: (_, depth)} if depth > 1:
            yield Layer(op, 0, 0, 1)
        case "Gather", {0: (_, width)} if width >= MIN_EMBEDDING_WIDTH and op.attribute("axis") in (0, -2):
            yield Layer(op, 0, 0, 1)
        case "LSTM" | "GRU" | "RNN", _:
            yield from (Layer(op, position, 1) for position in (1, 2) if position in shapes)
        # These are what ONNX Runtime's optimizer leaves of the others.
        case "com.microsoft.FusedConv", {1: _}:
            yield Layer(op, 1, 0)
        case "com.microsoft.Attention" | "com.microsoft.FusedGemm" | "com.microsoft.FusedMatMul", {1: (_, _)}:
            yield Layer(op, 1, *((0, 1) if get(op, "transB") else (1, 0)))
        case "com.microsoft.EmbedLayerNormalization", _:
            yield from (Layer(op, position, 0, 1) for position, shape in shapes.items() if len(shape) == 2)


def _is_quantized(op: OnnxOp) -> bool:
    """Whether it came in QDQ form."""
    sources = [made_by(x, "DequantizeLinear") for x in op.operands[:2]]
    return len(sources) == 2 and all(sources) and stored_array(op.operands[0]) is None
