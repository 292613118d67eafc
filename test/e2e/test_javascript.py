"""The loader of a WebAssembly bundle, as a program in Node uses it."""

import json

import numpy as np
import pytest
from cross_targets import TARGETS, execute

from oracle import assert_close, model, normal, reference

GRAPH = """(float[N, 2] x, float[N, 2] y, int64[1] i) => (float[N, 2] sum, float[1, 2] row) {
    sum = Add(x, y)  row = Gather(sum, i) }"""
PRELUDE = """
import { load } from './bundle/model.mjs';
const rows = (n) => ({ data: new Float32Array(2 * n).fill(n), shape: [n, 2] });
const good = { x: rows(2), y: rows(2), i: [1] };
const failure = async (action) => { try { await action(); } catch (error) { return error.message; } };
const model = await load();
"""


@pytest.fixture(scope="module")
def evaluate(tmp_path_factory):
    folder = TARGETS["javascript"].compile(model(GRAPH), tmp_path_factory.mktemp("javascript")).folder

    def run(expression):
        script = f"{PRELUDE} console.log(JSON.stringify({expression}))"
        return json.loads(execute(["node", "--input-type=module"], folder, script.encode()))

    return run


def test_outputs_are_fresh_while_sizes_change_and_memory_grows(evaluate):
    runs = "[1, 1e6, 3].map((n) => model.run({ x: rows(n), y: rows(n), i: [-1] }))"
    found = evaluate(f"{runs}.map(({{ sum, row }}) => [sum.shape, sum.data.at(-1), [...row.data]])")
    assert found == [[[n, 2], 2 * n, [2 * n] * 2] for n in (1, 10**6, 3)]


def test_mistakes_are_named_and_leave_the_model_usable(evaluate):
    mistakes = {
        "model.run({ ...good, z: [] })": "has no input 'z' (its inputs: x, y, i)",
        "model.run()": "input 'x' is missing",
        "model.run({ ...good, x: new Float32Array(4) })": "has the shape [N, 2], so give it as { data, shape }",
        "model.run({ ...good, i: new Int32Array(1) })": "input 'i' must be a BigInt64Array",
        "model.run({ ...good, y: rows(3) })": "input 'y' has shape [3, 2], expected [2, 2]",
        "model.run({ ...good, x: { data: [1], shape: [2, 2] } })": "has 1 elements, and its shape [2, 2] needs 4",
        "model.run({ ...good, i: [2] })": "node 'row': an index is out of range",
        "load({ weights: new Uint8Array(3) })": "truncated or another model's: it has 3 bytes",
        "load({ wasm: 'absent.wasm' })": "absent.wasm",
    }
    calls = "".join(f"await failure(() => {call}), " for call in mistakes)
    *messages, after = evaluate(f"[{calls} [...model.run(good).row.data]]")
    for message, expected in zip(messages, mistakes.values(), strict=True):
        assert expected in message
    assert after == [4, 4]


def test_the_loader_stands_in_for_libm(tmp_path):
    """The plain lowering has no polynomials, so each of these is a call."""
    names = ["Erf", "Exp", "Tanh", "Sin", "Atan", "Asinh", "Cosh"]
    outputs, nodes = ", ".join(f"float[40] y{x}" for x in names), " ".join(f"y{x} = {x}(x)" for x in names)
    proto, feeds = model(f"(float[40] x) => ({outputs}) {{ {nodes} }}"), {"x": normal(40) * np.float32(3)}
    assert_close(TARGETS["javascript"].compile(proto, tmp_path, opt_level=0).run(feeds), reference(proto, feeds), 1e-6)
