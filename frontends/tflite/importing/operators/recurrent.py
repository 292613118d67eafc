"""LSTMs, plain recurrent layers and SVDF. Their states are variables, which last from one run to the next.

They become a Scan, because ONNX's LSTM can neither clip nor project its states, nor quantize them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from glow.dialects.types import element_type, tensor_type
from glow.frontends.tflite.importing.graph import building, graph
from glow.frontends.tflite.importing.nodes import Node, activated
from glow.frontends.tflite.importing.operators import integer_lstm
from glow.frontends.tflite.importing.operators.matrices import dense
from glow.frontends.tflite.importing.registry import imports
from glow.frontends.tflite.importing.values import Value, elementwise, joined, op, ops, sizes_of
from glow.frontends.tflite.model import Quantization
from glow.support.errors import ModelError, UnsupportedError

Step = Callable[[Value, Sequence[Value]], Sequence[Value]]
"""From what the input adds to the gates, and the states, to the next states. The first of them is the output."""

NORM_EPSILON = 1e-8
INPUT, FORGET, CELL, OUTPUT = range(4)


def _stacked(parts: Sequence[Value | None]) -> Value:
    """The weights or biases of the gates that exist, as one tensor. Quantized ones get a scale for each row."""
    given = [part for part in parts if part is not None]
    arrays = [array for part in given if (array := part.codes.array) is not None]
    if not given or len(arrays) < len(given) or len({part.codes.dtype for part in given}) > 1:
        return op("Concat", *given, axis=0)
    steps = [(part.quantization, part.shape[0]) for part in given if part.quantization]
    scales = [np.broadcast_to(q.scale, rows or 0) for q, rows in steps]
    zeros = [np.broadcast_to(q.zero, rows or 0) for q, rows in steps]
    quantization = Quantization(np.concatenate(scales), np.concatenate(zeros), 0) if steps else None
    return Value.of(np.concatenate(arrays), quantization, given[0].name)


def _over_time(x: Value, project: Callable[[Value], Value]) -> Value:
    """Applies a layer to the rows of all steps at once."""
    y = project(x.reshape(joined([-1], sizes_of(x, -1))))
    return y.reshape(joined(sizes_of(x, 0, -1), sizes_of(y, -1)))


def _run(step: Step, x: Value, first: Sequence[Value], axis: int, is_reversed: bool) -> tuple[Value, Sequence[Value]]:
    """Steps along an axis of `x`, if it has three. Gives all outputs, and the last states."""
    if x.rank == 2:
        states = step(x, first)
        return states[0], states
    if x.with_rank(3).shape[axis] == 1:
        states = step(x.reshape(joined([-1], sizes_of(x, -1))), first)
        return states[0].unsqueeze(axis), states
    carried, scanned = [state.codes.ssa for state in first], x.codes.ssa
    item = tensor_type([x.shape[1 - axis], x.shape[2]], element_type(scanned.type))
    body = graph().nested([*(value.type for value in carried), item])
    with building(body) as block:
        *states, current = (Value.of(arg, like.quantization) for arg, like in zip(block.args, (*first, x)))
        results = [state.codes.ssa for state in step(current, states)]
        body.emit.op("onnx.Yield", [*results, results[0]])
    ways = {
        f"scan_{end}_{key}": [n]
        for end in ("input", "output")
        for key, n in (("axes", axis), ("directions", +is_reversed))
    }
    operands = (*map(Value.of, carried), Value.of(scanned))
    *lasts, outputs = ops("Scan", len(first) + 1, *operands, bodies=[block], num_scan_inputs=1, **ways)
    return outputs.with_quantization(first[0].quantization), [
        last.with_quantization(like.quantization) for last, like in zip(lasts, first)
    ]


@dataclass(frozen=True)
class _Lstm:
    """One direction. The gates are in the order input, forget, cell, output, and the first may be missing."""

    operands: Sequence[Value | None]
    """Four input weights, four recurrent ones, three peepholes, four biases, and the projection with its bias."""
    norms: Sequence[Value | None]
    node: Node

    def run(self, sources: Sequence[tuple[Value, Sequence[Value | None]]], states: int, is_reversed: bool) -> Value:
        """`sources` are inputs with their weights, and `states` is where the two states are among the operands."""
        biases, is_integer = self.operands[11:15], self.node.output.quantization is not None
        if is_integer and any(self.norms):
            raise UnsupportedError("is not supported on integers with layer normalization")
        if None in self.operands[5:8]:
            raise ModelError("lacks the weights of a gate")

        def projected(x: Value, w: Sequence[Value | None], biases: Sequence[Value | None]) -> Value:
            if is_integer:
                return _over_time(x, lambda rows: integer_lstm.projected(rows, w, biases))
            return _over_time(x, lambda rows: dense(rows, _stacked(w), _stacked(biases) if biases else None))

        gates = projected(*sources[0], () if any(self.norms) else biases)
        for x, w in sources[1:]:
            gates += projected(x, w, ())
        first = [_state(self.node, states + n, gates) for n in (0, 1)]
        step = integer_lstm.IntegerCell(self.operands, self.node).step if is_integer else self.step
        outputs, lasts = _run(step, gates, first, _time_axis(self.node), is_reversed)
        for n, last in enumerate(lasts):
            self.node.update(states + n, last)
        return outputs

    def step(self, gates: Value, states: Sequence[Value]) -> Sequence[Value]:
        (hidden, memory), options = states, self.node.operator.options
        recurrent, peepholes, biases = self.operands[4:8], self.operands[8:11], self.operands[11:15]
        present = [gate for gate, w in enumerate(recurrent) if w is not None]
        total = gates + dense(hidden, _stacked(recurrent))
        parts = dict(zip(present, ops("Split", len(present), total, axis=1, num_outputs=len(present))))

        def gate(number: int, seen: Value) -> Value:
            x = parts[number]
            if number != CELL and (peephole := peepholes[min(number, 2)]) is not None:
                x += seen * peephole
            if self.norms and (norm := self.norms[number]) is not None:
                x = op("LayerNormalization", x, norm, biases[number], epsilon=NORM_EPSILON)
            return activated(x, activation) if number == CELL else elementwise("Sigmoid", x)

        activation = options["fused_activation_function"]
        kept = gate(FORGET, memory)
        cell = kept * memory + (gate(INPUT, memory) if INPUT in parts else 1 - kept) * gate(CELL, memory)
        cell = _clipped(cell, options["cell_clip"])
        output = gate(OUTPUT, cell) * activated(cell, activation)
        if (projection := self.operands[15]) is not None:
            output = _clipped(dense(output, projection, self.operands[16]), options["proj_clip"])
        return output, cell


def _clipped(x: Value, limit: float) -> Value:
    return x.clip(-limit, limit) if limit > 0 else x


def _time_axis(node: Node) -> int:
    return 0 if node.operator.options.get("time_major", True) else 1


def _state(node: Node, position: int, gates: Value) -> Value:
    """The variable that is this input, as a matrix with a row for each item of the batch."""
    tensor = node.operator.inputs[position] if position < len(node.operator.inputs) else None
    if tensor is None or not tensor.is_variable:
        raise ModelError(f"needs its input {position} to be a variable")
    state, batch = node.state.read(tensor, tensor), gates.shape[0 if gates.rank == 2 else 1 - _time_axis(node)]
    return state if state.rank == 2 else state.reshape([batch or 1, -1])


@imports("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM", activates=True)
def lstm(x: Value, *operands: Value | None, node: Node) -> Value:
    if node.operator.options.get("kernel_type") == "BASIC" or node.operator.options.get("diagonal_recurrent_tensors"):
        raise UnsupportedError("is not supported with the basic kernel or with diagonal recurrent weights")
    return _Lstm(operands[:17], operands[19:], node).run([(x, operands[:4])], 18, is_reversed=False)


def _both_ways(forward: Value, backward: Value, is_merged: bool) -> list[Value]:
    return [op("Concat", forward, backward, axis=-1)] if is_merged else [forward, backward]


def _sources(
    x: Value, w: Sequence[Value | None], extra: Value | None, extra_w: Sequence[Value | None], is_reversed: bool
) -> list[tuple[Value, Sequence[Value | None]]]:
    """A second input without weights of its own is the backward direction's input."""
    if extra is not None and any(extra_w):
        return [(x, w), (extra, extra_w)]
    return [(extra if extra is not None and is_reversed else x, w)]


@imports("BIDIRECTIONAL_SEQUENCE_LSTM", activates=True)
def bidirectional_lstm(x: Value, *operands: Value | None, merge_outputs: bool, node: Node) -> list[Value]:
    def direction(n: int) -> Value:
        own = operands[17 * n : 17 * (n + 1)]
        sources = _sources(x, own[:4], operands[38], operands[39 + 4 * n : 43 + 4 * n], bool(n))
        return _Lstm(own, (), node).run(sources, 35 + 2 * n, bool(n))

    return _both_ways(direction(0), direction(1), merge_outputs)


def _rnn(
    sources: Sequence[tuple[Value, Sequence[Value | None]]], r: Value, bias: Value, state: int, node: Node, back: bool
) -> Value:
    def step(gates: Value, states: Sequence[Value]) -> Sequence[Value]:
        return [activated(gates + dense(states[0], r), node.operator.options["fused_activation_function"])]

    gates = bias
    for x, w in sources:
        gates = _over_time(x, lambda rows, w=w: dense(rows, _stacked(w))) + gates  # type: ignore[misc]
    outputs, (last,) = _run(step, gates, [_state(node, state, gates)], _time_axis(node), back)
    node.update(state, last)
    return outputs


@imports("RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", activates=True)
def rnn(x: Value, w: Value, r: Value, bias: Value, hidden: Value, *, node: Node) -> Value:
    return _rnn([(x, [w])], r, bias, 4, node, back=False)


@imports("BIDIRECTIONAL_SEQUENCE_RNN", activates=True)
def bidirectional_rnn(x: Value, *operands: Value | None, merge_outputs: bool, node: Node) -> list[Value]:
    def direction(n: int) -> Value:
        w, r, bias = operands[4 * n : 4 * n + 3]
        if r is None or bias is None:
            raise ModelError("lacks its recurrent weights or its bias")
        return _rnn(_sources(x, [w], operands[8], [operands[9 + n]], bool(n)), r, bias, 4 + 4 * n, node, bool(n))

    return _both_ways(direction(0), direction(1), merge_outputs)


@imports("SVDF")
def svdf(x: Value, w: Value, taps: Value, bias: Value | None, memory: Value, *, rank: int, node: Node) -> Value:
    """Each filter remembers its last outputs and weighs them over time. A unit sums `rank` filters."""
    filters, length = (size or 0 for size in taps.with_rank(2).shape)
    past = op("Slice", memory.codes.reshape([-1, filters, length]), [1], [length], [2])
    latest = dense(x, w).quantized(memory.quantization) if memory.quantization else dense(x, w)
    window = op("Concat", past, latest.codes.unsqueeze(2), axis=2)
    node.update(4, window := window.with_quantization(memory.quantization))
    y = op("ReduceSum", (window * taps).reshape([-1, filters // rank, rank * length]), [2], keepdims=0)
    return y if bias is None else y + bias
