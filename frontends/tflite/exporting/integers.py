"""Turns a float operator between DEQUANTIZE and QUANTIZE into an integer one, where LiteRT has such a kernel."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glow.frontends.tflite.exporting.kernels import MOVEMENTS
from glow.frontends.tflite.exporting.rewriting import Rewriter, substituted, without_dead_operators
from glow.frontends.tflite.model import Operator, Quantization, Subgraph, Tensor

LOWEST, HIGHEST, SIGN_SHIFT = -128, 127, 128
LAYERS = {"CONV_2D": (0, 0), "DEPTHWISE_CONV_2D": (0, 3), "FULLY_CONNECTED": (0, 0), "TRANSPOSE_CONV": (2, 0)}
"""With the position of the data among the inputs, and the axis of the weights that may have a scale for each row."""
RESCALING = (
    *("ADD", "SUB", "MUL", "SQUARED_DIFFERENCE", "MEAN", "SUM", "BATCH_MATMUL"),
    *("RELU", "RELU6", "RELU_N1_TO_1", "LEAKY_RELU", "HARD_SWISH", "GELU"),
)
"""Their inputs and outputs may be quantized in any way."""
KEEPING = ("MAX_POOL_2D", "AVERAGE_POOL_2D", "RESIZE_BILINEAR", "REDUCE_MAX", "REDUCE_MIN")
"""Their outputs are quantized as their inputs are."""
FIXED = {"LOGISTIC": (1 / 256, -128), "SOFTMAX": (1 / 256, -128), "TANH": (1 / 128, 0)}
"""Their outputs have this scale and zero point."""


def computed_on_integers(subgraph: Subgraph) -> Subgraph:
    subgraph = Rewriter(_signed(subgraph)).run(_bound_residual)
    subgraph = Rewriter(subgraph).run(_fuse)
    # What is left of a DEQUANTIZE and a QUANTIZE with the same parameters changes nothing.
    others: dict[Tensor, Tensor] = {}
    for operator in subgraph.operators:
        source = operator.inputs[0] if operator.name == "QUANTIZE" else None
        if source and source.quantization and source.quantization.equals(operator.outputs[0].quantization):
            others[operator.outputs[0]] = others.get(source, source)
    return substituted(subgraph, others)


def _like(tensor: Tensor, scale: float, zero: float) -> Tensor:
    quantization = Quantization(np.array(scale, np.float32), np.array(zero, np.int8))
    return replace(tensor, type="INT8", quantization=quantization)


def _signed(subgraph: Subgraph) -> Subgraph:
    """LiteRT's kernels for uint8 lack scales per channel, so uint8 stays only where its integers are seen."""
    twins: dict[Tensor, Tensor] = {}

    def twin(x: Tensor) -> Tensor:
        if x.type == "UINT8" and (q := x.quantization) and x not in twins:
            zero, data = (
                None if a is None else np.asarray(a ^ np.uint8(SIGN_SHIFT)).view(np.int8) for a in (q.zero, x.data)
            )
            assert zero is not None
            twins[x] = replace(x, type="INT8", quantization=replace(q, zero=zero), data=data)
        return twins.get(x, x)

    def converted(tensors: Sequence[Tensor]) -> list[Operator]:
        return [Operator("QUANTIZE", [x], [twin(x)]) for x in tensors if twin(x) is not x]

    operators = converted(subgraph.inputs)
    for operator in subgraph.operators:
        # A copy may give integers their quantization, or take it away.
        is_copy = operator.name in MOVEMENTS and all(
            x and x.quantization for x in (operator.inputs[0], *operator.outputs)
        )
        if is_copy or operator.name in ("QUANTIZE", "DEQUANTIZE", "SHAPE"):
            inputs, outputs = [x and twin(x) for x in operator.inputs], list(map(twin, operator.outputs))
            operators.append(replace(operator, inputs=inputs, outputs=outputs))
            operators += [Operator("QUANTIZE", [new], [x]) for x, new in zip(operator.outputs, outputs) if new is not x]
        else:
            operators += [operator, *converted(operator.outputs)]
    return without_dead_operators(replace(subgraph, operators=operators))


def _integers(graph: Rewriter, tensor: Tensor | None) -> Tensor | None:
    """The int8 tensor that this one is dequantized from."""
    source = producer.inputs[0] if (producer := graph.made_by(tensor, "DEQUANTIZE")) else None
    return source if source and source.type == "INT8" else None


def _range(tensor: Tensor) -> tuple[float, float]:
    assert tensor.quantization is not None
    scale, zero = float(tensor.quantization.scale), int(tensor.quantization.zero)
    return scale * (LOWEST - zero), scale * (HIGHEST - zero)


def _bound_residual(graph: Rewriter, operator: Operator) -> list[Operator] | None:
    """A layer that is added to a shortcut before it is rounded gets a rounding of its own, as its kernel needs.

    Its range follows from those of the sum and the shortcut: beyond that, the sum saturates anyway.
    """
    total = graph.only_made_for(operator, "ADD") if operator.name == "QUANTIZE" else None
    for position in (0, 1) if total and operator.outputs[0].type == "INT8" else ():
        assert total is not None
        layer = graph.only_made_for(total, *LAYERS, position=position)
        shortcut = _integers(graph, total.inputs[1 - position])
        if layer and shortcut and _is_whole(shortcut) and _layer_inputs(graph, layer):
            (low, high), (least, most) = _range(operator.outputs[0]), _range(shortcut)
            scale = (high - least - low + most) / (HIGHEST - LOWEST)
            zero = np.clip(round(LOWEST - (low - most) / scale), LOWEST, HIGHEST)
            rounded, restored = _like(layer.outputs[0], scale, zero), replace(layer.outputs[0])
            inputs, summed = list(total.inputs), replace(total.outputs[0])
            inputs[position] = restored
            return [
                Operator("QUANTIZE", layer.outputs, [rounded]),
                Operator("DEQUANTIZE", [rounded], [restored]),
                replace(total, inputs=inputs, outputs=[summed]),
                replace(operator, inputs=[summed]),
            ]
    return None


def _is_whole(tensor: Tensor) -> bool:
    """Whether it has one scale."""
    return tensor.quantization is not None and tensor.quantization.axis is None


def _layer_inputs(graph: Rewriter, layer: Operator) -> list[Tensor | None] | None:
    """Those of its integer form, which needs symmetric, constant weights."""
    (position, axis), bias = LAYERS[layer.name], layer.inputs[-1]
    x, w = _integers(graph, layer.inputs[position]), _integers(graph, layer.inputs[1])
    if not (x and x.quantization and _is_whole(x) and w and w.quantization and bias and bias.data is not None):
        return None
    if w.data is None or w.quantization.zero.any() or w.quantization.axis not in (None, axis):
        return None
    scale = np.asarray(x.quantization.scale * w.quantization.scale)
    if not scale.all() or np.abs(steps := np.rint(bias.data / scale.astype(np.float64))).max() >= 2**31:
        return None
    quantization = Quantization(scale, np.zeros(scale.shape, np.int32), 0 if scale.ndim else None)
    inputs = [*layer.inputs[:-1], Tensor(bias.name, "INT32", bias.shape, quantization, steps.astype(np.int32))]
    inputs[position], inputs[1] = x, w
    return inputs


def _fuse(graph: Rewriter, operator: Operator) -> list[Operator] | None:
    if operator.name != "QUANTIZE" or (result := operator.outputs[0]).type != "INT8":
        return None
    if (source := _integers(graph, operator.inputs[0])) and _is_whole(source):
        return [replace(operator, inputs=[source])]
    inner = graph.only_made_for(operator, *LAYERS, *RESCALING, *KEEPING, *FIXED, "CONCATENATION")
    if inner is None or inner.outputs[0].type != "FLOAT32":
        return None
    if inner.name in LAYERS:
        found = _layer_inputs(graph, inner)
        return None if found is None else [replace(inner, inputs=found, outputs=[result])]
    given = [_integers(graph, x) if x and x.type == "FLOAT32" else x for x in inner.inputs]
    inputs = [x for x in given if x and (x.type != "INT8" or _is_whole(x))]
    if len(inputs) < len(given):
        return None
    if inner.name in RESCALING:
        return [replace(inner, inputs=inputs, outputs=[result])]
    if inner.name == "CONCATENATION":
        parts = [replace(result, shape=x.shape) for x in inputs]
        rescaled = [Operator("QUANTIZE", [x], [part]) for x, part in zip(inputs, parts)]
        return [*rescaled, replace(inner, inputs=parts, outputs=[result])]
    own = (
        _like(result, *FIXED[inner.name])
        if inner.name in FIXED
        else replace(result, quantization=inputs[0].quantization)
    )
    if own.quantization and own.quantization.equals(result.quantization):
        return [replace(inner, inputs=inputs, outputs=[result])]
    return [replace(inner, inputs=inputs, outputs=[own]), replace(operator, inputs=[own])]
