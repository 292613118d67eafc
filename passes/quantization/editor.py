"""Writes QuantizeLinear, DequantizeLinear and their constants into a graph."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Attribute, Operation, SSAValue

from glow.dialects.locations import node_location
from glow.dialects.rewriting import retype
from glow.dialects.types import F32, dtype_of, element_type, like, onnx_type, tensor_type
from glow.dialects.weights import constant_array
from glow.passes.onnx.graph_edits import constant, node
from glow.passes.quantization.codes import Codes, Encoding, int8_codes
from glow.passes.quantization.graph import Graph, is_float_tensor
from glow.passes.quantization.layers import Layer
from glow.support.arrays import Array
from glow.support.dtypes import DTYPES

MIN_SHARED_ELEMENTS = 256
"""A smaller matrix is not worth a transpose."""
LONGEST_NAME = 72
"""TFLite's names run to hundreds of characters, and a dozen copies of each would outweigh a small layer's weights."""


class Editor:
    """Each new op is named after the node or tensor that it serves, which keeps its own name."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._stored: dict[object, list[tuple[Array, SSAValue]]] = defaultdict(list)

    def node(
        self,
        before: Operation,
        name: str,
        operator: str,
        operands: Sequence[SSAValue],
        type: Attribute,
        **given: object,
    ) -> SSAValue:
        op = node(before, operator, operands, [type], **given)
        op.location = location_of(name)
        return op.results[0]

    def constant(self, before: Operation, name: str, array: Array, *origins: SSAValue) -> SSAValue:
        value = constant(before, array, *origins)
        assert isinstance(value.owner, Operation)
        value.owner.location = location_of(name)
        return value

    def weights(self, layer: Layer, suffix: str, array: Array) -> SSAValue:
        """A constant that layers share if they hold the same array, or its transpose, as tied embeddings do."""
        name = f"{self.graph.nodes[layer.op]}/{suffix}"
        origin = layer.op.operands[layer.position]
        if array.size < MIN_SHARED_ELEMENTS or array.ndim < 2:
            return self.constant(layer.op, name, array, origin)
        similar = self._stored[array.dtype, *sorted(array.shape)]
        for stored, value in similar:
            if _same(stored, array):
                return value
            if array.ndim == 2 and _same(stored.T, array):
                type = tensor_type(array.shape, element_type(value.type))
                return self.node(layer.op, name, "Transpose", [value], type, perm=[1, 0])
        # At the top, it is visible from every subgraph.
        assert self.graph.block.first_op is not None
        similar.append((array, self.constant(self.graph.block.first_op, name, array, origin)))
        return similar[-1][1]

    def dequantized(self, layer: Layer, codes: Codes, role: str = "weights") -> SSAValue:
        operands = [self.weights(layer, role, codes.values), self.weights(layer, f"{role}_scale", codes.scales)]
        if codes.values.dtype == np.int8 and not codes.block_size:
            # It is optional, but ONNX Runtime only fuses products that have it.
            operands.append(self.weights(layer, f"{role}_zero_point", np.zeros(codes.scales.shape, np.int8)))
        layout = {} if codes.axis is None else {"axis": codes.axis}
        layout |= {"block_size": codes.block_size} if codes.block_size else {}
        name, type = f"{self.graph.nodes[layer.op]}/{role}_dequantize", tensor_type(codes.values.shape, F32)
        return self.node(layer.op, name, "DequantizeLinear", operands, type, **layout)

    def compress(self, layer: Layer, codes: Codes) -> None:
        layer.op.operands[layer.position] = self.dequantized(layer, codes)
        self.widen(layer.op)

    def compress_to_int8(self, layer: Layer, per_channel: bool = True) -> None:
        """One scale is never enough for a table, whose rows are used one at a time."""
        is_table = layer.op.operator == "Gather"
        if layer.stored_bits > 8:
            self.compress(layer, int8_codes(layer.weights, layer.channel_axis if per_channel or is_table else None))

    def round_trip(self, value: SSAValue, encoding: Encoding) -> SSAValue:
        """Quantizes and dequantizes a tensor, as soon as it has been computed."""
        name = self.graph.tensors[value]
        before = self._after(value)
        scale = self.constant(before, f"{name}/scale", np.array(encoding.scale, np.float32))
        zero = self.constant(before, f"{name}/zero_point", np.array(encoding.zero_point, encoding.dtype))
        type = like(value.type, onnx_type(encoding.dtype))
        codes = self.node(before, f"{name}/quantize", "QuantizeLinear", [value, scale, zero], type)
        return self.node(before, f"{name}/dequantize", "DequantizeLinear", [codes, scale, zero], value.type)

    def smoothed(self, value: SSAValue, readers: Sequence[Layer], factors: Array) -> SSAValue:
        """Multiplies the last axis of a tensor by factors, and divides the weights of these layers by them."""
        name, before = self.graph.tensors[value], self._after(value)
        result = self.node(
            before, f"{name}/smooth", "Mul", [value, self.constant(before, f"{name}/factors", factors)], value.type
        )
        self.graph.tensors[result] = name
        for layer in readers:
            weights = layer.weights / (factors[:, None] if layer.depth_axis == 0 else factors)
            layer.op.operands[layer.position] = constant(layer.op, weights, layer.op.operands[layer.position])
        return result

    def _after(self, value: SSAValue) -> Operation:
        following = value.owner.next_op if isinstance(value.owner, Operation) else self.graph.block.first_op
        assert following is not None
        return following

    def cast(self, before: Operation, name: str, value: SSAValue, element: Attribute) -> SSAValue:
        code = next(code for code, dtype in DTYPES.items() if dtype == dtype_of(element))
        return self.node(before, name, "Cast", [value], like(value.type, element), to=code)

    def widen(self, op: Operation) -> None:
        """Makes an op of another float type compute in f32, between casts. Scales are too small for f16."""
        name, tensors = self.graph.nodes[op], self.graph.tensors
        for position, value in enumerate(op.operands):
            if is_float_tensor(value) and element_type(value.type) != F32:
                if (array := constant_array(value)) is not None:
                    op.operands[position] = constant(op, array.astype(np.float32), value)
                    continue
                op.operands[position] = self.cast(op, f"{name}/widen", value, F32)
                if value in tensors:
                    tensors[op.operands[position]] = tensors[value]
        for result in tuple(op.results):
            if is_float_tensor(result) and (element := element_type(result.type)) != F32:
                assert op.next_op is not None
                label, wide = tensors.pop(result, None), retype(result, like(result.type, F32))
                uses, narrow = list(wide.uses), self.cast(op.next_op, f"{name}/narrow", wide, element)
                for use in uses:
                    use.operation.operands[use.index] = narrow
                tensors.update({} if label is None else {narrow: label})


def location_of(name: str) -> LocationAttr:
    """For a new op. The exporter makes names unique."""
    half = LONGEST_NAME // 2
    return node_location(name if len(name) <= LONGEST_NAME else f"{name[:half]}~{name[-half:]}")


def _same(a: Array, b: Array) -> bool:
    """The first rows nearly always settle it."""
    return a.shape == b.shape and np.array_equal(a[0], b[0]) and np.array_equal(a, b)
