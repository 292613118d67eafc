"""RNN, GRU and LSTM, against ONNX Runtime."""

import numpy as np
import pytest

from glow import GlowError
from oracle import assert_close, build, check, model, normal, reference

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
WIDTH, HIDDEN = 5, 18


def network(operator, attributes="", passes=1, is_plain=False, constant=True):
    """The model, and a function that makes its inputs."""
    rows, states = GATES[operator] * HIDDEN, ["h", "c"] if operator == "LSTM" else ["h"]
    weights = {"w": normal(passes, rows, WIDTH), "r": normal(passes, rows, HIDDEN) / 8}
    operands, inputs = ["x", "w", "r"], [f"float[t,n,{WIDTH}] x"]
    if not is_plain:
        weights |= {"b": normal(passes, 2 * rows)} | ({"p": normal(passes, 3 * HIDDEN)} if operator == "LSTM" else {})
        operands += ["b", "lengths", *states, *(["p"] if operator == "LSTM" else [])]
        inputs += ["int32[n] lengths", *(f"float[{passes},n,{HIDDEN}] {state}" for state in states)]
    inputs += [] if constant else [f"float{list(array.shape)} {name}" for name, array in weights.items()]
    outputs = ", ".join(["y", *(f"last_{state}" for state in states)])
    node = f"[cell] {outputs} = {operator} <hidden_size = {HIDDEN} {attributes}> ({', '.join(operands)})"

    def feed(steps, *lengths):
        arrays = {"x": normal(steps, len(lengths), WIDTH)} | ({} if constant else weights)
        initial = {state: normal(passes, len(lengths), HIDDEN, seed=seed) for seed, state in enumerate(states)}
        return arrays if is_plain else arrays | initial | {"lengths": np.array(lengths, np.int32)}

    return model(f"({', '.join(inputs)}) => ({outputs}) {{ {node} }}", 14, **weights if constant else {}), feed


@pytest.mark.parametrize(
    ("operator", "attributes", "options"),
    [
        ("RNN", ', direction = "reverse", clip = 0.8', {}),
        ("RNN", ', direction = "bidirectional", activations = ["Relu", "Softsign"]', {"passes": 2, "is_plain": True}),
        ("GRU", ', direction = "bidirectional", linear_before_reset = 1', {"passes": 2}),
        ("GRU", ', clip = 1.5, activations = ["HardSigmoid", "ScaledTanh"], activation_alpha = [0.3, 0.9], '
         'activation_beta = [0.4, 0.7]', {"constant": False}),
        ("LSTM", ', direction = "bidirectional", clip = 1.0', {"passes": 2}),
        ("LSTM", ', input_forget = 1, activations = ["Sigmoid", "LeakyRelu", "Affine"], activation_alpha = [0.1, 0.5], '
         'activation_beta = [0.1]', {"is_plain": True}),
    ],
)  # fmt: skip
@pytest.mark.sweep
def test_networks(operator, attributes, options):
    proto, feed = network(operator, attributes, **options)
    check(proto, feed(6, 6, 2, 0, 5), feed(1, 1), tolerance=1e-4)


def test_batch_first():
    """ONNX Runtime lacks this layout, so it runs the usual one."""
    (usual, feed), (proto, _) = network("LSTM", is_plain=True), network("LSTM", ", layout = 1", is_plain=True)
    y, h, c = reference(usual, inputs := feed(4, 4, 4, 4))
    expected = [y.transpose(2, 0, 1, 3), h.transpose(1, 0, 2), c.transpose(1, 0, 2)]
    assert_close(build(proto).run({"x": inputs["x"].transpose(1, 0, 2)}), expected, 1e-4)


def test_lengths_are_checked_and_inputs_may_be_empty():
    proto, feed = network("GRU")
    executable = build(proto)
    for length in (4, -1):
        with pytest.raises(GlowError, match="node 'cell': a sequence length is out of range"):
            executable.run(feed(3, 1, length))
    assert [x.shape for x in executable.run(feed(0, 0))] == [(0, 1, 1, HIDDEN), (1, 1, HIDDEN)]
    assert [x.shape for x in executable.run(feed(2))] == [(2, 1, 0, HIDDEN), (1, 0, HIDDEN)]
