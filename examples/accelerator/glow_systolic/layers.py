"""The ONNX operators that the chip runs, and the memory that they take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from xdsl.ir import Operation, SSAValue

from glow.backend import OnnxOp, constant_array, element_dtype, static_shape
from glow_systolic.isa import ARRAY_SIZE, SCALING_BYTES
from glow_systolic.tiling import ALIGNMENT, Tile

BUFFERS_PER_LAYER = 6
"""Its data, a padded copy, the byte to pad with, its weights, its scaling and its result."""


@dataclass(frozen=True)
class Layer:
    op: OnnxOp
    data: SSAValue
    weights: SSAValue
    data_zero: SSAValue | None
    weights_zero: SSAValue | None

    @staticmethod
    def of(op: Operation) -> "Layer":
        assert isinstance(op, OnnxOp)
        data, weights, data_zero, weights_zero = (0, 3, 2, 5) if op.operator.startswith("QLinear") else range(4)
        return Layer(op, op.operands[data], op.operands[weights], op.operand(data_zero), op.operand(weights_zero))

    @property
    def is_convolution(self) -> bool:
        return "Conv" in self.op.operator

    @property
    def channels(self) -> int:
        """Of the result."""
        return static_shape(self.weights)[0 if self.is_convolution else -1]

    def objection(self) -> str | None:
        """Why the chip cannot run it, if it cannot."""
        op, weights = self.op, constant_array(self.weights)
        others = list(filter(None, map(op.operand, range(1, len(op.operands)))))
        if weights is None or any(constant_array(x) is None for x in others) or constant_array(self.data) is not None:
            return "every operand but the data must be a constant"
        if op.attribute("group") != 1 if self.is_convolution else weights.ndim != 2:
            return "grouped convolutions and batches of weights would leave most of the array idle"
        if not all(math.prod(static_shape(x)) for x in (self.data, self.weights, *op.results)):
            return "a tensor is empty"
        singles = (self.data_zero, *(map(op.operand, (1, 6, 7)) if op.operator.startswith("QLinear") else ()))
        if any(x is not None and math.prod(static_shape(x)) != 1 for x in singles):
            return "the data and the result must have one scale and one zero point each"
        zeros = np.asarray(0 if self.weights_zero is None else constant_array(self.weights_zero), np.int32).reshape(-1)
        centered = weights - (zeros.reshape(-1, *[1] * (weights.ndim - 1)) if self.is_convolution else zeros)
        return None if -128 <= centered.min() <= centered.max() < 128 else "the weights less their zero are not int8"

    def smallest_tile(self) -> Tile:
        """A smaller one would leave part of the array idle."""
        n = self.channels
        m, k = (math.prod(static_shape(x)) // n for x in (self.op.results[0], self.weights))
        return Tile(min(m, ARRAY_SIZE), min(k, ARRAY_SIZE), min(n, ARRAY_SIZE))

    def padded_bytes(self) -> int:
        """At least those of the padded copy of the data."""
        if not self.is_convolution:
            return 0
        batch, channels, *image = static_shape(self.data)
        pads, dilations = self.op.attribute("pads") or [0], self.op.attribute("dilations") or [1]
        reaches = (max(dilations) * (size - 1) for size in static_shape(self.weights)[2:])
        return batch * channels * math.prod(size + max(reach, 2 * max(pads)) for size, reach in zip(image, reaches))


def dram_need(ops: Sequence[Operation]) -> int:
    """No tensor of a piece shares its place with another."""
    layers = list(map(Layer.of, ops))
    tensors = {x for layer in layers for x in (layer.data, *layer.op.results)}
    sizes = [math.prod(static_shape(x)) * element_dtype(x).itemsize for x in (*tensors, *(x.weights for x in layers))]
    extras = (x.padded_bytes() + SCALING_BYTES * x.channels + BUFFERS_PER_LAYER * ALIGNMENT for x in layers)
    return sum(sizes) + sum(extras)
