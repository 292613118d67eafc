"""Operators that a user defines. The examples are those of the manual."""

import re

import numpy as np
import onnx
import pytest

import glow
from glow.operators import Tensor, full, lowers, reduce, require_at_least, standard
from glow.operators.registry import definitions
from oracle import ROOT, assert_close, build, command, model, normal

EXAMPLES = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/custom-operators.md").read_text(), re.DOTALL))
WEIGHTS = normal(24, 40)


@pytest.fixture(autouse=True)
def examples():
    before = dict(definitions())
    exec(EXAMPLES, {})
    yield
    definitions().clear()
    definitions().update(before)


def custom_model(text, **initializers):
    proto = model(text, **initializers)
    proto.opset_import.append(onnx.helper.make_opsetid("com.example", 1))
    return proto


def layer():
    text = """(float[N, 24] x) => (float[N, 40] y) {
        product = MatMul(x, w)
        squared = com.example.SquaredRelu<scale = 0.5>(product)
        y = Neg(squared)
    }"""
    return custom_model(text, w=WEIGHTS)


@pytest.mark.parametrize("level", [0, 2])
def test_runs_at_every_size(level):
    executable = build(layer(), opt_level=level)
    for x in (normal(7, 24), normal(0, 24)):
        assert_close(executable.run({"x": x}), [-0.5 * np.maximum(x @ WEIGHTS, 0) ** 2])


def test_plugin_fuses_into_one_kernel_whose_bundle_runs_without_it(tmp_path):
    plugin, path = tmp_path / "my_operators.py", tmp_path / "model.onnx"
    plugin.write_text(EXAMPLES)
    onnx.save(layer(), path)
    assert "com.example.SquaredRelu" in command("model-runner", path).stderr

    lowered = command("glow-opt", path, "--load-pass-plugin", plugin, "--pass-pipeline=builtin.module(glow-to-linalg)")
    assert lowered.stdout.count("func.call") == 1, lowered.stderr

    command("model-compiler", "--input", path, "--output", tmp_path / "bundle", "--load-pass-plugin", plugin)
    x = normal(3, 24)
    assert_close(glow.load(tmp_path / "bundle").run({"x": x}), [-0.5 * np.maximum(x @ WEIGHTS, 0) ** 2])


def test_requirements_are_checked_at_run_time():
    executable = build(custom_model("(float[M, K] a, float[N, L] b) => (y) { [far] y = com.example.Distances(a, b) }"))
    a, b = normal(3, 5), normal(20, 5)
    with pytest.raises(glow.GlowError, match=r"far.*expects an operand of shape"):
        executable.run({"a": a, "b": normal(20, 4)})
    assert_close(executable.run({"a": a, "b": b}), [np.abs(a[:, None] - b).sum(-1)])


@pytest.mark.parametrize("level", [0, 2])
def test_loop_may_be_shorter_than_a_dynamic_axis(level):
    @lowers("com.example.Lagged")
    def lagged(x: Tensor) -> Tensor:
        require_at_least(x.shape[1], 1, "needs a column")
        return reduce(x.shape[:1], [x.shape[1] - 1], lambda i, k: x[i, k] * x[i, k + 1])

    executable = build(custom_model("(float[M, N] x) => (y) { y = com.example.Lagged(x) }"), opt_level=level)
    for x in (normal(3, 21), normal(2, 1)):
        assert_close(executable.run({"x": x}), [(x[:, :-1] * x[:, 1:]).sum(1)])


def test_optional_inputs_arrays_and_several_results_of_other_types():
    @lowers("com.example.Lookup")
    def lookup(ids: Tensor, skipped: Tensor | None, table: Tensor, *, offsets):
        yield standard("Gather", table, ids) + float(offsets.sum())
        yield full([2], skipped is None, "bool")
        raise AssertionError("the node has no third output")

    text = """(int32[3] ids) => (y, flags) {
        rows, flags = com.example.Lookup<offsets = float[2] {1, 2}>(ids, , table)
        y = Mul(rows, table)
    }"""
    table, ids = normal(3, 4), np.int32([2, 0, 2])
    assert_close(build(custom_model(text, table=table)).run({"ids": ids}), [(table[ids] + 3) * table, [True, True]])


def test_new_definition_is_not_hidden_by_the_cache():
    proto = model("(float[2] x) => (float[2] y) { y = Relu(x) }")
    for factor in (2, 3):
        lowers("Relu")(lambda x, factor=factor: x * factor)
        assert glow.compile(proto).run({"x": np.float32([-1, 1])})[0].tolist() == [-factor, factor]


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("SquaredRelu<scales = 1.0>(x)", "attribute 'scales'; did you mean 'scale'"),
        ('SquaredRelu<scale = "big">(x)', "'scale' to be of kind float"),
        ("SquaredRelu(x, x)", "has 2 inputs, and its definition takes at most 1"),
        ("Distances(x)", "needs the input 'b'"),
        ("Forgetful(x)", "gives a NoneType, not a Tensor"),
        ("Misspelt(x)", "did you mean 'Softmax'"),
    ],
)
def test_misfit_is_refused(node, message):
    lowers("com.example.Forgetful")(lambda x: None)
    lowers("com.example.Misspelt")(lambda x: standard("SoftMax", x))
    with pytest.raises(glow.GlowError, match=f"mine.*{message}"):
        build(custom_model(f"(float[2, 2] x) => (y) {{ [mine] y = com.example.{node} }}"))
