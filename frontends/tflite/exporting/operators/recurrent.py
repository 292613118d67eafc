"""RNN, GRU and LSTM, as a WHILE. TFLite's own LSTM keeps its state from one run to the next, and ONNX's does not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from glow.dialects.onnx.ops import OnnxOp
from glow.frontends.tflite.exporting.operators.control_flow import count_up, stored_at, zeros
from glow.frontends.tflite.exporting.operators.matrices import dense
from glow.frontends.tflite.exporting.operators.slicing import concat, part, split
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.values import FLOAT32, INT32, Value, as_value, emit, joined, sizes_of
from glow.support.errors import UnsupportedError

ACTIVATIONS = {"sigmoid": "LOGISTIC", "tanh": "TANH", "relu": "RELU"}
DEFAULT_ACTIVATIONS = {"RNN": ["tanh"], "GRU": ["sigmoid", "tanh"], "LSTM": ["sigmoid", "tanh", "tanh"]}
DIRECTIONS = {"forward": (False,), "reverse": (True,), "bidirectional": (False, True)}
OPTIONS = ("activations", "clip", "direction", "hidden_size", "layout", "input_forget", "linear_before_reset")


def _rows(x: Value, direction: int, start: int = 0, end: int | None = None) -> Value:
    """Some rows of one direction's weights."""
    if x.array is not None:
        return Value.of(x.array[direction, start:end], x.name)
    rows = emit("GATHER", x, direction)
    return rows if end is None else part(rows, 0, start, end)


@dataclass(frozen=True)
class _Cell:
    node: OnnxOp
    direction: int
    r: Value
    b: Value | None
    peepholes: Value | None

    @property
    def hidden(self) -> int:
        return self.r.shape[2] or 0

    def recurrent(self, h: Value, first: int, count: int) -> Value:
        """What the hidden state adds to these gates."""
        start, end, half = first * self.hidden, (first + count) * self.hidden, self.r.shape[1] or 0
        bias = self.b and _rows(self.b, self.direction, half + start, half + end)
        return dense(h, _rows(self.r, self.direction, start, end), bias)

    def gates(self, x: Value, *counts: int) -> list[Value]:
        return split(x, 1, as_value([count * self.hidden for count in counts]))

    def activated(self, function: int, x: Value, is_clipped: bool = True) -> Value:
        defaults, limit = DEFAULT_ACTIVATIONS[self.node.operator], self.node.attribute("clip")
        name = (self.node.attribute("activations") or defaults * 2)[self.direction * len(defaults) + function]
        if name.lower() not in ACTIVATIONS:
            raise UnsupportedError(f"is not supported with the activation {name}")
        return (x.clip(-limit, limit) if limit is not None and is_clipped else x).apply(ACTIVATIONS[name.lower()])

    def rnn(self, x: Value, h: Value) -> list[Value]:
        return [self.activated(0, x + self.recurrent(h, 0, 1))]

    def gru(self, x: Value, h: Value) -> list[Value]:
        for_gates, for_candidate = self.gates(x, 2, 1)
        update, reset = self.gates(self.activated(0, for_gates + self.recurrent(h, 0, 2)), 1, 1)
        is_late = self.node.attribute("linear_before_reset")
        seen = reset * self.recurrent(h, 2, 1) if is_late else self.recurrent(reset * h, 2, 1)
        return [(1 - update) * self.activated(1, for_candidate + seen) + update * h]

    def lstm(self, x: Value, h: Value, c: Value) -> list[Value]:
        totals = self.gates(x + self.recurrent(h, 0, 4), 1, 1, 1, 1)

        def gate(n: int, seen: Value) -> Value:
            peephole = self.peepholes and _rows(self.peepholes, self.direction, n * self.hidden, (n + 1) * self.hidden)
            return self.activated(0, totals[n] + peephole * seen if peephole else totals[n])

        admitted = gate(0, c)
        kept = 1 - admitted if self.node.attribute("input_forget") else gate(2, c)
        c = kept * c + admitted * self.activated(1, totals[3])
        return [gate(1, c) * self.activated(2, c, is_clipped=False), c]


def _run(
    cell: Callable[..., list[Value]], x: Value, first: Sequence[Value], lengths: Value | None, is_reversed: bool
) -> list[Value]:
    """Gives the hidden state of every step, and the last states. Past its length, a sequence keeps its state."""
    steps = sizes_of(x, 0, 1).reshape([])

    def within(t: Value, chosen: Value, otherwise: Value | float) -> Value:
        return chosen if lengths is None else (t < lengths.astype(INT32).unsqueeze(1)).where(chosen, otherwise)

    def step(i: Value, carried: Sequence[Value]) -> list[Value]:
        t = steps - 1 - i if is_reversed else i
        states = cell(emit("GATHER", x, t), *carried[1:])
        kept = (within(t, new, old) for new, old in zip(states, carried[1:]))
        return [stored_at(carried[0], t, within(t, states[0], 0)), *kept]

    history = zeros(joined(sizes_of(x, 0, 2), sizes_of(first[0], 1)), FLOAT32)
    return count_up(steps, [history, *first], step)


@exports(*DEFAULT_ACTIVATIONS, ignoring=OPTIONS)
def recur(
    x: Value,
    w: Value,
    r: Value,
    b: Value | None,
    lengths: Value | None,
    h: Value | None,
    c: Value | None,
    peepholes: Value | None,
    *,
    node: OnnxOp,
) -> list[Value]:
    initial, is_batch_first = [h, c] if node.operator == "LSTM" else [h], node.attribute("layout")
    if is_batch_first:
        x, initial = x.transpose(1, 0, 2), [state and state.transpose(1, 0, 2) for state in initial]
    passes = []
    for direction, is_reversed in enumerate(DIRECTIONS[node.attribute("direction")]):
        cell = _Cell(node, direction, r, b, peepholes)
        shape = joined(sizes_of(x, 1, 2), [cell.hidden])
        first = [zeros(shape, FLOAT32) if state is None else _rows(state, direction) for state in initial]
        projected = dense(x, _rows(w, direction), b and _rows(b, direction, 0, w.shape[1]))
        passes.append(_run(getattr(cell, node.operator.lower()), projected, first, lengths, is_reversed))
    history, *lasts = (concat(*(y.unsqueeze(-3) for y in results), axis=-3) for results in zip(*passes))
    if is_batch_first:
        return [history.transpose(2, 0, 1, 3), *(state.transpose(1, 0, 2) for state in lasts)]
    return [history, *lasts]
