"""An LSTM of int8 weights and activations, with a cell state of 16 bits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glow.frontends.tflite.importing import fixed_point as fixed
from glow.frontends.tflite.importing.nodes import Node
from glow.frontends.tflite.importing.values import Value, op, ops
from glow.frontends.tflite.model import Quantization
from glow.support.arrays import Array
from glow.support.errors import ModelError, UnsupportedError

GATE_SCALE = np.float32(2.0 ** (fixed.GATE_BITS - fixed.FRACTION))
HIDDEN = 4
"""Among the operator's intermediate tensors, the one that tells how the hidden state is quantized."""
INT8_RANGE = -128, 127


def _whole(q: Quantization | None) -> Quantization:
    if q is None or q.axis is not None:
        raise ModelError("needs one scale for each of its weights, states and intermediate tensors")
    return q


def _constant(x: Value) -> Array:
    if (codes := x.codes.array) is None:
        raise UnsupportedError("is only supported on integers with constant weights")
    return codes


def product(x: Value, weights: Sequence[Value | None], biases: Sequence[Value | None], scale: Array) -> Value:
    """The rows of `x` times each of the weights that exist, side by side, in steps of `scale`."""
    q, given = _whole(x.quantization), [w.with_rank(2) for w in weights if w is not None]
    matrix = Value.of(np.concatenate(list(map(_constant, given))).T, name=given[0].name)
    sums = op("MatMulInteger", x.codes, matrix, q.zero)
    if any(biases):
        sums += Value.of(np.concatenate([_constant(bias) for bias in biases if bias is not None]))
    factors = [np.full(w.shape[0] or 0, _whole(w.quantization).scale * q.scale / scale) for w in given]
    return fixed.rescaled(sums, np.concatenate(factors))


def projected(x: Value, weights: Sequence[Value | None], biases: Sequence[Value | None]) -> Value:
    """What the input adds to the gates."""
    return fixed.saturated(product(x, weights, biases, np.asarray(GATE_SCALE)))


@dataclass(frozen=True)
class IntegerCell:
    operands: Sequence[Value | None]
    """As for an LSTM on floats."""
    node: Node

    def step(self, gates: Value, states: Sequence[Value]) -> Sequence[Value]:
        (hidden, memory), recurrent, peepholes = states, self.operands[4:8], self.operands[8:11]
        if hidden.codes.dtype != np.int8 or len(self.node.operator.intermediates) != HIDDEN + 1:
            raise UnsupportedError("is only supported on integers with int8 activations and 16-bit gates")
        count, q = sum(w is not None for w in recurrent), _whole(memory.quantization)
        exponent = round(math.log2(q.scale))
        total = fixed.saturated(gates + product(hidden, recurrent, (), np.asarray(GATE_SCALE)))
        *admitted, kept, candidate, shown = ops("Split", count, total, axis=1, num_outputs=count)

        def gate(x: Value, peephole: Value | None, seen: Value) -> Value:
            if peephole is not None:
                factor = np.asarray(np.float32(2.0**exponent) * _whole(peephole.quantization).scale / GATE_SCALE)
                x = fixed.saturated(x + fixed.rescaled(seen * peephole.codes.astype("int32"), factor))
            return fixed.sigmoid(x)

        cell = memory.codes.astype("int32")
        forget = gate(kept, peepholes[1], cell)
        new = (gate(admitted[0], peepholes[0], cell) if admitted else fixed.ONE - forget) * fixed.tanh(
            candidate, fixed.GATE_BITS
        )
        cell = fixed.shifted(forget * cell, 2**fixed.FRACTION) + fixed.shifted(
            new, 2 ** (2 * fixed.FRACTION + exponent)
        )
        limit = int(min(self.node.operator.options["cell_clip"] / q.scale, fixed.ONE))
        cell = cell.clip(-limit, limit) if limit > 0 else fixed.saturated(cell)
        output = self._output(gate(shown, peepholes[2], cell) * fixed.tanh(cell, fixed.FRACTION + exponent), hidden)
        return output.with_quantization(hidden.quantization), cell.astype("int16").with_quantization(q)

    def _output(self, x: Value, hidden: Value) -> Value:
        """`x` has 30 bits after the point."""
        inner, outer = _whole(self.node.operator.intermediates[HIDDEN].quantization), _whole(hidden.quantization)
        factor = np.asarray(2.0 ** (-2 * fixed.FRACTION) / inner.scale.astype(np.float64), np.float32)
        y = (fixed.rescaled(x, factor) + int(inner.zero)).clip(*INT8_RANGE).astype("int8")
        if self.operands[15] is None:
            return y
        y = product(y.with_quantization(inner), self.operands[15:16], self.operands[16:17], outer.scale)
        limit = int(min(self.node.operator.options["proj_clip"] / outer.scale, INT8_RANGE[1]))
        return (y + int(outer.zero)).clip(*(-limit, limit) if limit > 0 else INT8_RANGE).astype("int8")
