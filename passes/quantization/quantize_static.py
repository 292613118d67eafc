from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
from xdsl.ir import Operation, SSAValue

from glow.dialects.remarks import remark
from glow.passes.onnx.graph_edits import made_by, only_user
from glow.passes.quantization.base import QuantizationPass
from glow.passes.quantization.calibration import DEFAULT_PERCENTILE, Method, calibrated_range
from glow.passes.quantization.codes import Encoding
from glow.passes.quantization.editor import Editor
from glow.passes.quantization.errors import QuantizationError
from glow.passes.quantization.graph import Graph
from glow.passes.quantization.layers import Layer, layers_of
from glow.passes.quantization.placement import MOVES, Placement, place
from glow.passes.quantization.products import quantize_product, raise_bias_rank
from glow.passes.quantization.profile import Profile, Statistics
from glow.passes.quantization.profile_file import read_profile
from glow.passes.quantization.smoothing import smoothing_for


@dataclass(frozen=True)
class QuantizeStatic(QuantizationPass):
    """Quantizes weights and activations to 8 bits in QDQ form, with the ranges in a profile that `model-profiler` made.

    Convolutions and products with constant weights become integer ones, and the tensors between them are stored as
    integers. Embeddings, and the layers inside subgraphs, only get int8 weights. Excluded nodes, products of two
    activations and tensors that held an infinity are left alone. So are the model's results, without `all-results`.

    `smooth` first shrinks the outlying channels of a matmul's input, where that much reduces the noise. `correct-bias`
    makes up for the mean error of the rounded weights.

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
    smooth: bool = True
    correct_bias: bool = True

    def __post_init__(self) -> None:
        if not 50 < self.percentile <= 100:
            raise QuantizationError(f"the percentile must be above 50 and at most 100, not {self.percentile}")

    def rewrite(self, graph: Graph, excluded: Collection[Operation]) -> None:
        if not self.profile:
            raise QuantizationError(f"'{self.name}' needs the option 'profile': a file that model-profiler wrote")
        profile = (self.profile if isinstance(self.profile, Profile) else read_profile(self.profile)).matched_to(graph)
        if self.method != "minmax" and profile.lacks_histograms:
            raise QuantizationError(f"{profile.origin} has no histograms, which the method '{self.method}' needs")
        editor, layers = Editor(graph), layers_of(graph, excluded)
        products: dict[Operation, Layer] = {
            layer.op: layer for layer in layers if _can_be_integer(graph, profile, layer)
        }
        for op in products:
            editor.widen(op)
        placement = place(graph, products, excluded, self.all_results)
        encodings = self._encodings(graph, profile, placement)
        for layer in layers:
            if layer.op not in products:
                editor.compress_to_int8(layer, self.per_channel)
        stored = set(placement.stored)
        for value, encoding in encodings.items():
            uses = placement.uses[value]
            readers = [products[use.operation] for use in uses if use.operation in products and use.index == 0]
            statistics, factors = profile.of(graph.tensors[value]), np.ones(1)
            may_smooth = self.smooth and not self.all_results and value not in stored
            if may_smooth and (smoothing := smoothing_for(statistics, readers, *self._range(statistics))):
                encoding, factors = Encoding.covering(smoothing.low, smoothing.high, encoding.dtype), smoothing.factors
                value = editor.smoothed(value, readers, factors)
            rounded = editor.round_trip(value, encoding)
            for use in uses:
                use.operation.operands[use.index] = rounded
            mean = statistics.channels.likely_mean * factors if statistics.channels and self.correct_bias else None
            for layer in readers:
                quantize_product(editor, layer, encoding.scale, mean, self.per_channel, self.reduce_range)
                if self.activations == "int8":
                    raise_bias_rank(layer.op)

    def _range(self, statistics: Statistics) -> tuple[float, float]:
        return calibrated_range(statistics, self.method, self.percentile)

    def _encodings(self, graph: Graph, profile: Profile, placement: Placement) -> dict[SSAValue, Encoding]:
        stored, found = set(placement.stored), dict[SSAValue, Encoding]()

        def statistics(value: SSAValue) -> Statistics:
            return profile.of(graph.tensors[value])

        for value in (x for x in placement.uses if statistics(x).is_finite):
            move, whole = made_by(value, *MOVES), value
            if not statistics(value).is_edited:
                if move and move.operands[0] in found and value in stored:
                    found[value] = found[move.operands[0]]
                    continue
                # The parts of a concatenation take the range of the whole, so that they are rounded only once.
                while (user := only_user(whole, "Concat")) and user.results[0] in stored:
                    whole = user.results[0]
            chosen = statistics(whole) if statistics(whole).is_finite else statistics(value)
            found[value] = Encoding.covering(*self._range(chosen), np.dtype(self.activations))
        return found


def _can_be_integer(graph: Graph, profile: Profile, layer: Layer) -> bool:
    if not layer.is_product or layer.op.parent is not graph.block or layer.op.operands[0] not in graph.tensors:
        return False
    is_finite = profile.of(graph.tensors[layer.op.operands[0]]).is_finite
    if not is_finite:
        remark(layer.op, "computes in float, because its input held an infinity")
    return is_finite
