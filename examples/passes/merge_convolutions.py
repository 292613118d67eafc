"""A pass on the onnx dialect, which rewrites several ops at once and computes new weights."""

from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from glow.dialects.emitter import Emitter
from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.patterns import Declined, Outcome, apply_patterns, pattern
from glow.dialects.rewriting import users
from glow.dialects.weights import constant_array
from glow.operators.inference import emit_onnx
from glow.passes.base import FunctionPass

WINDOW_ATTRIBUTES = ("auto_pad", "dilations", "pads", "strides")


@dataclass(frozen=True)
class MergeConvolutions(FunctionPass):
    """Computes the convolutions that slide the same window over one input as one, as in an Inception block.

    A convolution stays if it has groups, or weights or a bias that are not constant.

        %a = "onnx.Conv"(%x, %wa)
        %b = "onnx.Conv"(%x, %wb)
    becomes
        %both = "onnx.Conv"(%x, %wab)
        %a, %b = "onnx.Split"(%both, %channels) {axis = 1}
    """

    name = "merge-convolutions"

    def run(self, function: FuncOp) -> None:
        apply_patterns(function, [merge_convolutions])


@dataclass(frozen=True)
class Layer:
    op: OnnxOp
    weights: np.ndarray
    bias: np.ndarray

    @staticmethod
    def of(op: Operation) -> "Layer | None":
        if not isinstance(op, OnnxOp) or op.name != "onnx.Conv" or op.attribute("group") != 1:
            return None
        weights, given = constant_array(op.operands[1]), op.operand(2)
        if weights is None:
            return None
        bias = np.zeros(len(weights), weights.dtype) if given is None else constant_array(given)
        return None if bias is None else Layer(op, weights, bias)

    @property
    def attributes(self) -> dict[str, object]:
        return {name: self.op.attribute(name) for name in WINDOW_ATTRIBUTES if name in self.op.attributes}

    def has_window_of(self, other: "Layer") -> bool:
        return self.weights.shape[1:] == other.weights.shape[1:] and self.attributes == other.attributes


@pattern(Layer.of)
def merge_convolutions(layer: Layer) -> Outcome:
    x = layer.op.operands[0]
    # The new ops go before the first of the layers, where they come before all the layers' users.
    siblings = [op for op in users(x) if op.parent is layer.op.parent and op.operands[0] is x]
    others = [other for op in siblings if layer.op.is_before_in_block(op) and (other := Layer.of(op))]
    if not others:
        return None
    group = [layer, *filter(layer.has_window_of, others)]
    if len(group) == 1:
        raise Declined("stays: the other convolutions of its input have other windows")

    emit = Emitter.at(layer.op)
    weights = np.concatenate([member.weights for member in group])
    bias = np.concatenate([member.bias for member in group])
    merged = emit_onnx(emit, "onnx.Conv", [x, weights, bias], 1, **layer.attributes)
    channels = np.array([len(member.weights) for member in group])
    split = emit_onnx(emit, "onnx.Split", [merged.results[0], channels], len(group), axis=1)
    return {member.op.results[0]: part for member, part in zip(group, split.results)}
