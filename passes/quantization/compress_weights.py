from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
from xdsl.ir import Operation

from glow.dialects.remarks import remark
from glow.dialects.types import element_type
from glow.passes.quantization.base import QuantizationPass
from glow.passes.quantization.codes import blocked_codes
from glow.passes.quantization.editor import Editor
from glow.passes.quantization.errors import QuantizationError
from glow.passes.quantization.graph import Graph
from glow.passes.quantization.layers import Layer, layers_of

BITS = {"f16": 16, "int8": 8, "int4": 4}
INT4_BLOCK_SIZE = 32
MAX_BLOCK_SIZE = 4096


@dataclass(frozen=True)
class CompressWeights(QuantizationPass):
    """Stores the weights of products, convolutions, recurrent layers and embeddings as f16, int8 or int4.

    The arithmetic stays in float. int8 has a scale for each output channel, and int4 one for each 32 weights of a
    channel, unless `block-size` says otherwise. Only matrices and tables have blocks, so convolutions and recurrent
    layers take int8 instead of int4. Excluded nodes are left alone, as are weights that are that small already or
    that the type cannot hold.

        %0 = "onnx.MatMul"(%x, %w)
    becomes
        %1 = "onnx.DequantizeLinear"(%w_codes, %w_scales, %zeros) {axis = 1}
        %0 = "onnx.MatMul"(%x, %1)
    """

    name = "compress-weights"

    type: Literal["f16", "int8", "int4"] = "int8"
    block_size: int = 0
    per_channel: bool = True

    def __post_init__(self) -> None:
        if self.block_size and (self.type == "f16" or not 2 <= self.block_size <= MAX_BLOCK_SIZE):
            raise QuantizationError(
                f"the block size must be from 2 to {MAX_BLOCK_SIZE}, and the weights int8 or int4, "
                f"not {self.block_size} and {self.type}"
            )

    def rewrite(self, graph: Graph, excluded: Collection[Operation]) -> None:
        editor, bits = Editor(graph), BITS[self.type]
        block_size = self.block_size or (INT4_BLOCK_SIZE if self.type == "int4" else 0)
        for layer in layers_of(graph, excluded):
            if layer.stored_bits <= bits:
                continue
            if self.type == "f16":
                _halve(editor, layer)
            elif block_size and layer.depth_axis is not None:
                editor.compress(layer, blocked_codes(layer.weights, layer.depth_axis, block_size, bits))
            else:
                editor.compress_to_int8(layer, self.per_channel)


def _halve(editor: Editor, layer: Layer) -> None:
    element = element_type(layer.op.operands[layer.position].type)
    if np.abs(layer.weights).max() > np.finfo(np.float16).max:
        remark(layer.op, "keeps its weights, because they are too large for f16")
        return
    halves = editor.weights(layer, "weights", layer.weights.astype(np.float16))
    name = f"{editor.graph.nodes[layer.op]}/weights_cast"
    layer.op.operands[layer.position] = editor.cast(layer.op, name, halves, element)
