from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from xdsl.ir import Operation, SSAValue

from glow.dialects.rewriting import replace
from glow.dialects.types import F32, I32, element_type, like, onnx_type, rank, sizes, tensor_type
from glow.dialects.weights import constant_array
from glow.passes.onnx.graph_edits import node
from glow.passes.quantization.base import QuantizationPass
from glow.passes.quantization.codes import int8_codes
from glow.passes.quantization.editor import Editor, location_of
from glow.passes.quantization.graph import Graph, is_float_tensor
from glow.passes.quantization.layers import Layer, layers_of

UINT8 = onnx_type(np.dtype("uint8"))


@dataclass(frozen=True)
class QuantizeDynamic(QuantizationPass):
    """Makes products with constant weights integer ones, whose input's range is found anew in each run.

    It needs no data. Embeddings and other weights that no integer product takes become int8 as in `compress-weights`,
    and so do those of a sum that is too long for 32 bits.
    Excluded nodes, and products of two activations, are left alone.

        %0 = "onnx.MatMul"(%x, %w)
    becomes
        %codes, %scale, %zero = "onnx.DynamicQuantizeLinear"(%x)
        %sums = "onnx.MatMulInteger"(%codes, %w_codes, %zero, %zeros)
        %1 = "onnx.Cast"(%sums)
        %2 = "onnx.Mul"(%scale, %w_scales)
        %0 = "onnx.Mul"(%1, %2)
    """

    name = "quantize-dynamic"

    per_channel: bool = True
    reduce_range: bool = False

    def rewrite(self, graph: Graph, excluded: Collection[Operation]) -> None:
        editor = Editor(graph)
        inputs: dict[object, Sequence[SSAValue]] = {}
        for layer in layers_of(graph, excluded):
            op = layer.op
            is_plain = layer.is_product and is_float_tensor(op.operands[0]) and not _is_unusual_gemm(layer)
            if not is_plain or _may_overflow(layer):
                editor.compress_to_int8(layer, self.per_channel)
                continue
            editor.widen(op)
            if (key := (op.operands[0], op.parent)) not in inputs:
                inputs[key] = _quantized_input(editor, op)
            replace(op, [self._integer_product(editor, layer, *inputs[key])])

    def _integer_product(self, editor: Editor, layer: Layer, x: SSAValue, scale: SSAValue, zero: SSAValue) -> SSAValue:
        op, weights, axis = layer.op, layer.weights, layer.channel_axis
        name, type, bias = editor.graph.nodes[op], op.results[0].type, op.operand(2)
        if op.operator == "Gemm":
            weights, axis = np.ascontiguousarray(weights.T if axis == 0 else weights) * op.attribute("alpha"), 1
        codes = int8_codes(weights, axis if self.per_channel else None, self.reduce_range)
        operands = [x, editor.weights(layer, "weights", codes.values), zero]
        scales = codes.scales
        if op.operator == "Conv":
            sums = editor.node(op, name, "ConvInteger", operands, like(type, I32), **op.attributes)
            # Channels are followed by the spatial axes.
            column = (-1, *[1] * (rank(type) - 2))
            scales = scales.reshape(column) if scales.ndim else scales
            bias = bias and _reshaped(editor, op, bias, column)
        else:
            zeros = editor.weights(layer, "weights_zero_point", np.zeros(scales.shape, np.int8))
            sums = editor.node(op, name, "MatMulInteger", [*operands, zeros], like(type, I32))
        assert isinstance(sums.owner, Operation)
        sums.owner.location = op.location
        product = editor.cast(op, f"{name}/cast", sums, F32)
        steps = editor.weights(layer, "weights_scale", scales)
        factor = editor.node(op, f"{name}/scale", "Mul", [scale, steps], steps.type)
        result = editor.node(op, f"{name}/dequantize", "Mul", [product, factor], type)
        return result if bias is None else editor.node(op, f"{name}/bias", "Add", [result, bias], type)


def _is_unusual_gemm(layer: Layer) -> bool:
    op = layer.op
    if op.operator != "Gemm":
        return False
    return bool(op.attribute("transA")) or (op.operand(2) is not None and op.attribute("beta") != 1)


def _may_overflow(layer: Layer) -> bool:
    """Whether its sums are so long that they might not fit in the int32 of an integer product."""
    weights = layer.weights
    if layer.op.operator == "MatMul" or layer.channel_axis is None:
        terms: int = weights.shape[max(weights.ndim - 2, 0)]
    else:
        terms = weights.size // max(weights.shape[layer.channel_axis], 1)
    return terms * 255 * 127 > np.iinfo(np.int32).max


def _quantized_input(editor: Editor, op: Operation) -> Sequence[SSAValue]:
    x = op.operands[0]
    types = [like(x.type, UINT8), tensor_type((), F32), tensor_type((), UINT8)]
    quantize = node(op, "DynamicQuantizeLinear", [x], types)
    quantize.location = location_of(f"{editor.graph.nodes[op]}/quantize")
    return quantize.results


def _reshaped(editor: Editor, op: Operation, bias: SSAValue, shape: tuple[int, ...]) -> SSAValue:
    name = f"{editor.graph.nodes[op]}/bias_column"
    if (array := constant_array(bias)) is not None:
        return editor.constant(op, name, array.reshape(shape), bias)
    type = tensor_type((*sizes(bias.type), *shape[1:]), element_type(bias.type))
    return editor.node(op, name, "Reshape", [bias, editor.constant(op, name, np.array(shape, np.int64))], type)
