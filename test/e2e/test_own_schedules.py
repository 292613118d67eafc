"""A plugin's transform op and its strategy, and that no cache or worker gives code which they have not seen."""

import numpy as np
import pytest
from opt_runner import glow_opt, saved

import glow
from glow.backends.cpu.kernels import compiler
from glow.compiler import compile_bundle
from glow.passes.manager.editing import PipelineEdits
from glow.runtime.executable import Executable
from oracle import assert_close, model, normal

X, W = normal(8, 16), normal(16, 32, seed=1)
LAYER = model("(float[8, 16] x) => (float[8, 32] y) { [dense] h = MatMul(x, w)  y = Tanh(h) }", w=W)
PLUGIN = """
from glow.backends.cpu.schedules.scripts import Strategy
from glow.dialects.emitter import Emitter
from glow.transforms.base import require, transformation

@transformation("toy.scale", consumes=False)
def scale(op, by):
    "It changes the results, so that they show which version of it ran."
    require(by > 0, "it needs a positive factor")
    emit, (old,) = Emitter.at(op.body.last_op), op.yielded
    op.body.last_op.operands = [emit.pure("arith.mulf", [old, emit.constant(by * 1, old.type)])]

@transformation("toy.same", on="any")
def same(op):
    return op

class Scaling(Strategy):
    name = "scaling"
    def takes(self, nest):
        return nest.epilogue is not None
    def write(self, script, nest, schedule, machine):
        script.op("toy.scale", [script.match("epilogue", script.root)], by=2)
        super().write(script, nest, schedule, machine)
"""
SCRIPT = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @dense(%kernel: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match attributes {glow.label = "epilogue"} in %kernel
      : (!transform.any_op) -> !transform.any_op
    %1 = transform.toy.same %0 : (!transform.any_op) -> !transform.any_op
    transform.toy.scale %1 {by = 2} : !transform.any_op
  }
}
"""
STRATEGY = {"insert_before": {"pack-weights": "scaling"}}


def assert_scaled(factor, **options):
    assert_close(glow.compile(LAYER, **options).run({"x": X}), [factor * np.tanh(X @ W)])


@pytest.mark.parametrize("use", ["script", "strategy"])
def test_an_edit_to_a_transform_op_changes_the_result(tmp_path, monkeypatch, use):
    options = STRATEGY if use == "strategy" else {"schedules": saved(tmp_path, SCRIPT)}
    monkeypatch.setattr(compiler.KernelCompiler, "add", lambda *_: pytest.fail("the kernel was compiled apart"))
    for factor in (1, 3, 1):
        plugin = saved(tmp_path, PLUGIN.replace("by * 1", f"by * {factor}"), "toy.py")
        assert_scaled(2 * factor, plugins=[plugin], **options)


def test_a_script_inside_a_module(tmp_path):
    payload = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %0 = linalg.map { math.exp } ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {glow.label = "epilogue"}
      return %0 : tensor<4xf32>
    }"""
    source = saved(tmp_path, payload + SCRIPT.replace("@dense", "@__transform_main"))
    plugin = f"--load-pass-plugin={saved(tmp_path, PLUGIN, 'toy.py')}"
    printed = glow_opt(source, plugin, "--transform-interpreter").stdout
    assert "arith.mulf" in printed and "transform.toy.same %0 : (!transform.any_op) -> !transform.any_op" in printed


def test_a_plugin_leaves_nothing_behind(tmp_path):
    assert_scaled(1)
    assert_scaled(2, plugins=[saved(tmp_path, PLUGIN, "toy.py")], schedules=saved(tmp_path, SCRIPT))
    assert_scaled(1)
    with pytest.raises(glow.GlowError, match=r"'transform\.toy\.same' is not registered"):
        glow.compile(LAYER, schedules=tmp_path / "in.mlir")


def test_an_edit_to_a_strategy_changes_the_cached_kernel(tmp_path):
    code = """
import dataclasses
from glow.backends.cpu.schedules.scripts import Strategy
class Scaling(Strategy):
    name = "scaling"
    def write(self, script, nest, schedule, machine):
        super().write(script, nest, dataclasses.replace(schedule, rows=ROWS), machine)
"""
    objects = []
    for rows in ("1", "2", "1"):
        plugin = saved(tmp_path, code.replace("ROWS", rows), "toy.py")
        bundle = compile_bundle(LAYER, cache=True, plugins=[plugin], edits=PipelineEdits([("pack-weights", "scaling")]))
        assert_close(Executable(bundle).run({"x": X}), [np.tanh(X @ W)])
        objects.append(bundle.objects[-1])
    assert objects[0] == objects[2] != objects[1]


def test_the_scripts_of_a_strategy_are_emitted_and_can_be_given_back(tmp_path):
    source, plugin = saved(tmp_path, LAYER.SerializeToString(), "layer.onnx"), saved(tmp_path, PLUGIN, "toy.py")
    flags = ["--glow-to-linalg", f"--load-pass-plugin={plugin}", "--insert-before=pack-weights:scaling"]
    glow_opt(source, *flags, f"--emit-schedules={tmp_path / 'emitted.mlir'}")
    text = (tmp_path / "emitted.mlir").read_text()
    assert "transform.toy.scale %epilogue {by = 2 : i64} : !transform.any_op" in text
    # A script of the user's takes the place of the strategy's.
    assert_scaled(5, plugins=[plugin], schedules=saved(tmp_path, text.replace("by = 2", "by = 5")), **STRATEGY)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("by > 0", "by > 9", r"in.mlir:7:5: 'transform.toy.scale' cannot be applied .* it needs a positive factor"),
        ("op.yielded", "op.yelded", r"(?s)'transform.toy.scale' failed.*toy.py\", line 10.*yelded"),
        ("arith.mulf", "arith.muli", r"'arith.muli' is invalid.*after 'transform.toy.scale'"),
        ("(op, by)", "(op, factor)", "it has no attribute 'by'"),
        ('"toy.same"', '"loop.unroll"', "there is an op 'transform.loop.unroll' already"),
    ],
)
def test_a_faulty_transform_op_is_named(tmp_path, old, new, message):
    with pytest.raises(glow.GlowError, match=message):
        assert_scaled(
            2, plugins=[saved(tmp_path, PLUGIN.replace(old, new), "toy.py")], schedules=saved(tmp_path, SCRIPT)
        )
