import itertools
import os
import pickle
import random

import numpy as np
import onnx
import pytest
from mock_backends import Npu
from partitioned_graphs import check_partitioned

import glow
from glow.dialects.attributes import get, to_attribute
from glow.dialects.context import new_context
from glow.passes.partitioning.form_pieces import FormPieces
from glow.passes.partitioning.nodes import nodes_of
from glow.sources import read_source
from glow.support.errors import GlowWarning
from oracle import ROOT, assert_close, build, command, model, normal, reference

PLUGIN = f"--load-pass-plugin={ROOT / 'test/mock_backends.py'}"
DIAMOND = model(
    """(float[N,16] x) => (float[N,16] y, float[N,16] x, float[16,16] w, float[N,16] y) {
        product = MatMul(x, w)  positive = Relu(product)  bent = Erf(positive)  y = Add(positive, bent) }""",
    w=normal(16, 16),
)
INPUTS = {"x": normal(3, 16)}
NPU = Npu(("MatMul", "Relu", "Add"))


def places(executable):
    return [(node.name, node.backend, node.piece) for node in executable.placement.nodes]


def test_the_cpu_takes_the_rest(tmp_path):
    executable = build(DIAMOND, target=NPU)
    assert places(executable) == [("product", "npu", 0), ("positive", "npu", 0), ("bent", "cpu", 1), ("y", "npu", 2)]
    assert "npu: Erf is not among its ops" in str(executable.placement)
    executable.save(tmp_path / "bundle")
    for copy in (executable, glow.load(tmp_path / "bundle"), pickle.loads(pickle.dumps(executable))):
        outputs = copy.run(INPUTS)
        assert_close(outputs, reference(DIAMOND, INPUTS))
        assert not any(np.shares_memory(a, b) for a, b in itertools.combinations([*outputs, INPUTS["x"]], 2))
        assert copy.statistics["npu"] == {"launches": 2} and places(copy) == places(executable)


def test_the_pieces_on_the_cpu_share_their_threads():
    executable = build(DIAMOND, threads=3, pins={"positive": "interpreter"})
    before = set(os.listdir("/proc/self/task"))
    assert_close(executable.run(INPUTS), reference(DIAMOND, INPUTS))
    assert len(set(os.listdir("/proc/self/task")) - before) == 2


def test_pins():
    executable = build(DIAMOND, target=NPU, pins={"pro*": "cpu", "bent": "Interpreter"}, fallback=False)
    assert [backend for _, backend, _ in places(executable)] == ["cpu", "npu", "interpreter", "npu"]
    assert_close(executable.run(INPUTS), reference(DIAMOND, INPUTS))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fallback": False}, r"turned off.* 1 of .*\n  node 'bent': 'onnx.Erf' \(npu: Erf is not among"),
        ({"pins": {"bent": "npu"}}, "node 'bent'.* is pinned to npu, but Erf is not"),
        ({"pins": {"bend": "cpu"}}, "no such node.*did you mean 'bent'"),
        ({"pins": {"bent": "tpu"}}, "unknown target 'tpu'"),
        ({"pins": ["bent"]}, "pins must be a dictionary"),
        ({"pins": {"bent": 3}}, "unknown target 3"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(glow.GlowError, match=message):
        glow.compile(DIAMOND, target=NPU, **options)


def test_a_layer_that_does_not_fit_goes_to_the_cpu_and_never_silently():
    small, shapes = Npu(("MatMul",), capacity=1000), {"x": (3, 16)}
    reason = "it needs 1,408 bytes of the dram, which holds 1,000"
    with pytest.warns(GlowWarning, match=f"the whole model runs on the CPU .npu: {reason}"):
        assert_close(glow.compile(DIAMOND, shapes, target=small).run(INPUTS), reference(DIAMOND, INPUTS))
    with pytest.raises(glow.GlowError, match=reason):
        glow.compile(DIAMOND, shapes, target=small, fallback=False)


def test_sequences_and_captured_values_cross_between_pieces():
    proto = model(
        """(float[2,3] x, bool c) => (float[4,3] y, seq(float[2,3]) items) {
            one = SequenceConstruct(x)  first = SequenceAt(one, zero)  r = Relu(first)  items = SequenceInsert(one, r)
            all = ConcatFromSequence<axis=0>(items)  n = Relu(all)
            y = If(c) <then_branch = a () => (float[4,3] p) { p = Neg(n) },
                       else_branch = b () => (float[4,3] q) { q = Identity(all) }> }""",
        zero=np.int64(0),
    )
    executable = build(proto, target=Npu(("Relu",)), opt_level=0)
    assert max(piece for *_, piece in places(executable)) >= 2
    for condition in (True, False):
        inputs = {"x": normal(2, 3), "c": np.array(condition)}
        (y, items), (wanted, wanted_items) = executable.run(inputs), reference(proto, inputs)
        assert_close([y, *items], [wanted, *wanted_items])


@pytest.mark.parametrize("seed", range(20))
def test_two_backends_get_the_fewest_pieces(seed):
    """A path that changes sides k times needs k + 1 pieces, and one more if as long a path starts on the other side."""
    chance, names, lines = random.Random(seed), ["x"], []
    for number in range(12):
        lines.append(f"v{number} = Add({chance.choice(names)}, {chance.choice(names)})")
        names.append(f"v{number}")
    module = read_source(new_context(), model(f"(float[2] x) => (float[2] v11) {{ {' '.join(lines)} }}"))
    sides = {node: chance.choice(["cpu", "interpreter"]) for node in nodes_of(module)}
    lengths = {}
    for node, side in sides.items():
        node.attributes["glow.backend"] = to_attribute(side)
        sources = [value.owner for value in node.operands if value.owner in sides]
        lengths[node] = max((lengths[source] + (sides[source] != side) for source in sources), default=1)
    longest = max(lengths.values())
    FormPieces().apply(new_context(), module)
    ends = {sides[node] for node in sides if lengths[node] == longest}
    assert len({get(node, "glow.piece") for node in sides}) == longest + len(ends) - 1


def test_random_graphs_give_the_same_results_in_pieces():
    assert sum(check_partitioned(seed) > 1 for seed in range(4)) >= 2


def test_the_commands_and_the_text_of_a_partitioned_model(tmp_path):
    onnx.save(DIAMOND, path := tmp_path / "model.onnx")
    target = "npu{ops=MatMul,Relu,Add}"
    run = command(
        "model-compiler", "--input", path, "-o", tmp_path / "bundle", "--target", target, PLUGIN, "--pin=y=cpu"
    )
    assert "remark: 1 of 4 nodes fall back to the CPU; --show-placement" in run.stderr
    assert places(glow.load(tmp_path / "bundle"))[2:] == [("bent", "cpu", 1), ("y", "cpu", 1)]

    pipeline, text = f'glow-optimize-onnx,glow-partition{{targets="{target}"}}', tmp_path / "pieces.mlir"
    assert command("glow-opt", path, PLUGIN, "-p", pipeline, "-o", text).returncode == 0
    text.write_text(text.read_text().replace("onnx.Add", "onnx.Sub"))
    positive = np.maximum(INPUTS["x"] @ normal(16, 16), 0)
    assert_close(build(text).run(INPUTS)[:1], [2 * positive - reference(DIAMOND, INPUTS)[0]])

    text.write_text(text.read_text().replace('from "cpu" to "npu', 'from "interpreter" to "npu', 1))
    with pytest.raises(glow.GlowError, match=r"needs a glow\.transfer of an operand from cpu to interpreter"):
        build(text)
