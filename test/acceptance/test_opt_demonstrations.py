"""The numerics check on real models, and glow-opt's start-up time."""

import resource

import pytest
from opt_runner import PLUGIN, saved

import oracle
import zoo

ROUNDS = 9


def test_a_faulty_pass_in_the_middle_is_named():
    words = [PLUGIN, "--insert-after=fuse-elementwise:add-to-sub", "--check-numerics"]
    run = oracle.command("glow-opt", zoo.Model("mobilenet_v2").path, *words)
    print(run.stderr)
    assert run.returncode == 1 and "the pass add-to-sub changed the results: output '" in run.stderr


def _cpu_seconds(*words):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert oracle.command(*words).returncode == 0
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _ten_lines(type, op):
    body = [f"  %{n + 1} = {op.format(n=n, t=type)}" for n in range(7)]
    return "\n".join([f"func.func @main_graph(%0: {type}) -> {type} {{", *body, f"  func.return %7 : {type}", "}"])


@pytest.mark.parametrize("passes", [[], ["-p", "cse"]], ids=["no-pass", "cse"])
def test_glow_opt_starts_nearly_as_quickly_as_xdsl_opt(tmp_path, passes):
    """By CPU time, and in turns, so that other work on the machine counts for little."""
    onnx = saved(tmp_path, _ten_lines("tensor<4xf32>", '"onnx.Add"(%{n}, %0) : ({t}, {t}) -> {t}'), "onnx.mlir")
    arith = saved(tmp_path, _ten_lines("f32", "arith.addf %{n}, %0 : {t}"), "arith.mlir")
    times = [(_cpu_seconds("glow-opt", onnx, *passes), _cpu_seconds("xdsl-opt", arith, *passes)) for _ in range(ROUNDS)]
    ours, theirs = map(min, zip(*times))
    print(f"glow-opt {ours:.3f} s, xdsl-opt {theirs:.3f} s: {ours / theirs:.2f} times")
    assert ours <= 1.5 * theirs
