from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
from xdsl.ir import Operation, SSAValue

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.remarks import remark
from glow.dialects.weights import constant_array
from glow.passes.onnx.graph_edits import only_user
from glow.passes.quantization.base import QuantizationPass
from glow.passes.quantization.calibration import DEFAULT_PERCENTILE, Method, calibrated_range
from glow.passes.quantization.codes import LARGEST_INT8, REDUCED_INT8, Codes, Encoding, int8_codes
from glow.passes.quantization.editor import Editor
from glow.passes.quantization.errors import QuantizationError
from glow.passes.quantization.graph import Graph
from glow.passes.quantization.layers import Layer, layers_of
from glow.passes.quantization.placement import MOVES, Placement, place
from glow.passes.quantization.profile import Profile
from glow.passes.quantization.profile_file import read_profile
from glow.support.arrays import Array

LARGEST_BIAS = 2**30
"""In steps of the sum, which leaves half of an int32 for the products."""


@dataclass(frozen=True)
class QuantizeStatic(QuantizationPass):
    """Quantizes weights and activations to 8 bits in QDQ form, with the ranges in a profile that `model-profiler` made.

    Convolutions and products with constant weights become integer ones, and the tensors between them are stored as
    integers. Embeddings, and the layers inside subgraphs, only get int8 weights. Excluded nodes, products of two
    activations and tensors that held an infinity are left alone. So are the model's results, without `all-results`.

        %0 = "onnx.Conv"(%x, %w, %b)
    becomes
        %codes = "onnx.QuantizeLinear"(%x, %scale, %zero)
        %1 = "onnx.DequantizeLinear"(%codes, %scale, %zero)
        %2 = "onnx.DequantizeLinear"(%w_codes, %w_scales, %zeros) {axis = 0}
        %3 = "onnx.DequantizeLinear"(%b_codes, %b_scales) {axis = 0}
        %0 = "onnx.Conv"(%1, %2, %3)
    """

    name = "quantize-static"

    profile: str | Profile = ""
    method: Method = "minmax"
    percentile: float = DEFAULT_PERCENTILE
    activations: Literal["uint8", "int8"] = "uint8"
    per_channel: bool = True
    reduce_range: bool = False
    all_results: bool = False

    def __post_init__(self) -> None:
        if not 50 < self.percentile <= 100:
            raise QuantizationError(f"the percentile must be above 50 and at most 100, not {self.percentile}")

    def rewrite(self, graph: Graph, excluded: Collection[Operation]) -> None:
        if not self.profile:
            raise QuantizationError(f"'{self.name}' needs the option 'profile': a file that model-profiler wrote")
        profile = self.profile if isinstance(self.profile, Profile) else read_profile(self.profile)
        profile.require_for(graph)
        editor, layers = Editor(graph), layers_of(graph, excluded)
        products = {layer.op: layer for layer in layers if _can_be_integer(graph, profile, layer)}
        for op in products:
            editor.widen(op)
        placement = place(graph, products, excluded, self.all_results)
        encodings = self._encodings(graph, profile, placement)
        for layer in layers:
            if layer.op in products:
                self._quantize_weights(editor, layer, encodings[layer.op.operands[0]].scale)
            else:
                editor.compress_to_int8(layer, self.per_channel)
        stored = set(placement.stored)
        for value, encoding in encodings.items():
            uses, rounded = list(value.uses), editor.round_trip(value, encoding)
            for use in uses:
                user = use.operation
                takes_stored = user not in excluded and (self.all_results or user.name != "func.return")
                if user in placement.readers or (value in stored and takes_stored):
                    user.operands[use.index] = rounded

    def _encodings(self, graph: Graph, profile: Profile, placement: Placement) -> dict[SSAValue, Encoding]:
        stored, found = set(placement.stored), dict[SSAValue, Encoding]()
        for value in (*placement.stored, *placement.inputs):
            source = value.owner
            if isinstance(source, OnnxOp) and source.operator in MOVES and source.operands[0] in found:
                found[value] = found[source.operands[0]]
                continue
            # The parts of a concatenation take the range of the whole, so that they are rounded only once.
            whole = value
            while (concat := only_user(whole, "Concat")) and concat.results[0] in stored:
                whole = concat.results[0]
            if (statistics := profile.of(graph.tensors[whole])).is_finite or (
                statistics := profile.of(graph.tensors[value])
            ).is_finite:
                low, high = calibrated_range(statistics, self.method, self.percentile)
                found[value] = Encoding.covering(low, high, np.dtype(self.activations))
        return found

    def _quantize_weights(self, editor: Editor, layer: Layer, input_scale: float) -> None:
        bias, axis = _bias(layer), layer.channel_axis if self.per_channel else None
        # A channel whose weights are next to nothing would have a bias beyond int32.
        least_scale = 0 if bias is None else np.abs(bias) / (input_scale * LARGEST_BIAS)
        codes = int8_codes(layer.weights, axis, REDUCED_INT8 if self.reduce_range else LARGEST_INT8, least_scale)
        editor.compress(layer, codes)
        if bias is not None:
            scales = np.asarray(codes.scales * np.float32(input_scale))
            steps = Codes(np.rint(bias / scales).astype(np.int32), scales, None if axis is None else 0)
            layer.op.operands[2] = editor.dequantized(layer, steps, "bias")


def _can_be_integer(graph: Graph, profile: Profile, layer: Layer) -> bool:
    if not layer.is_product or layer.op.parent is not graph.block or layer.op.operands[0] not in graph.tensors:
        return False
    is_finite = profile.of(graph.tensors[layer.op.operands[0]]).is_finite
    if not is_finite:
        remark(layer.op, "computes in float, because its input held an infinity")
    return is_finite


def _bias(layer: Layer) -> Array | None:
    """If it is a constant that is simply added to each channel's sum."""
    op, given = layer.op, layer.op.operand(2)
    bias = None if given is None else constant_array(given)
    if bias is None or layer.channel_axis is None or not np.isfinite(bias).all():
        return None
    is_scaled = op.operator == "Gemm" and (op.attribute("alpha"), op.attribute("beta")) != (1, 1)
    channels = layer.weights.shape[layer.channel_axis]
    return None if is_scaled or bias.shape not in ((channels,), (1, channels)) else bias.reshape(-1).astype(np.float64)
