"""Fuses biases and activations into the operators before them, and then has `integers` do its work."""

from dataclasses import replace

import numpy as np

from glow.frontends.tflite.exporting.integers import computed_on_integers
from glow.frontends.tflite.exporting.rewriting import Rewriter, without_dead_operators
from glow.frontends.tflite.model import Operator, Subgraph

ACTIVATION = "fused_activation_function"
ACTIVATIONS = ("RELU", "RELU6", "RELU_N1_TO_1")
BIAS_POSITIONS = {"CONV_2D": 2, "DEPTHWISE_CONV_2D": 2, "FULLY_CONNECTED": 2, "TRANSPOSE_CONV": 3}
ACTIVATED = (
    *("CONV_2D", "DEPTHWISE_CONV_2D", "CONV_3D", "FULLY_CONNECTED", "AVERAGE_POOL_2D", "MAX_POOL_2D"),
    *("ADD", "SUB", "MUL", "DIV"),
)


def optimized(subgraph: Subgraph) -> Subgraph:
    subgraph = without_dead_operators(subgraph)
    for rule in (_merge_reshapes, _fuse_bias, _hoist, _fuse_activation):
        subgraph = Rewriter(subgraph).run(rule)
    return computed_on_integers(subgraph)


def _merge_reshapes(graph: Rewriter, operator: Operator) -> list[Operator] | None:
    if operator.name == "RESHAPE" and (earlier := graph.made_by(operator.inputs[0], "RESHAPE")):
        return [replace(operator, inputs=[earlier.inputs[0], operator.inputs[1]])]
    return None


def _fuse_bias(graph: Rewriter, operator: Operator) -> list[Operator] | None:
    for position in (0, 1) if operator.name == "ADD" else ():
        layer, other = graph.only_made_for(operator, *BIAS_POSITIONS, position=position), operator.inputs[1 - position]
        if layer is None or other is None or other.data is None or len(other.shape) > len(layer.outputs[0].shape):
            continue
        at = BIAS_POSITIONS[layer.name]
        bias, is_per_channel = layer.inputs[at], all(size == 1 for size in other.shape[:-1])
        if bias and bias.data is not None and is_per_channel and other.data.size in (1, bias.data.size):
            total = replace(bias, data=np.asarray(bias.data + other.data.reshape(-1)))
            return [replace(layer, inputs=[*layer.inputs[:at], total], outputs=operator.outputs)]
    return None


def _hoist(graph: Rewriter, operator: Operator) -> list[Operator] | None:
    """Moves an activation or a rounding up past a change of shape, towards the operator that it may become part of."""
    if operator.name not in (*ACTIVATIONS, "QUANTIZE"):
        return None
    moving = graph.only_made_for(operator, "RESHAPE", "TRANSPOSE", "STRIDED_SLICE", "DEPTH_TO_SPACE")
    source = moving.inputs[0] if moving else None
    if moving is None or source is None or source.type != "FLOAT32" or graph.uses[source] > 1:
        return None
    early = replace(operator.outputs[0], shape=source.shape)
    return [
        replace(operator, inputs=[source], outputs=[early]),
        replace(moving, inputs=[early, *moving.inputs[1:]], outputs=operator.outputs),
    ]


def _fuse_activation(graph: Rewriter, operator: Operator) -> list[Operator] | None:
    layer = graph.only_made_for(operator, *ACTIVATED) if operator.name in ACTIVATIONS else None
    if layer is None or layer.options[ACTIVATION] != "NONE":
        return None
    return [replace(layer, outputs=operator.outputs, options={**layer.options, ACTIVATION: operator.name})]
