"""Scripts for GPU kernels: those that Glow emits, edited ones and ones written by hand."""

import re

import onnx
import pytest
from gpu_models import attention, convolutions, inputs_for, matmul
from gpus import CUDA, TARGETS, require_target
from opt_runner import glow_opt

import glow
from oracle import assert_close, model, normal, reference

ANY = "!transform.any_op"


def emitted(proto, folder):
    onnx.save(proto, folder / "model.onnx")
    glow_opt(folder / "model.onnx", "--glow-to-gpu", "--emit-schedules", folder / "s.mlir", "-o", folder / "first.mlir")
    return folder / "s.mlir"


def script_for(kernel, folder, *lines):
    body = "\n".join(lines).replace("!op", ANY)
    (folder / "s.mlir").write_text(f"transform.named_sequence @{kernel}(%kernel: {ANY}) {{\n{body}\n}}")
    return folder / "s.mlir"


def check(proto, target, scripts):
    inputs = inputs_for(proto)
    assert_close(glow.compile(proto, target=target, schedules=scripts).run(inputs), reference(proto, inputs), 1e-5)


@pytest.mark.parametrize("make", [attention, convolutions])
@pytest.mark.sweep
def test_the_emitted_scripts_give_the_same_kernels(make, tmp_path):
    scripts = emitted(make(), tmp_path)
    glow_opt(tmp_path / "model.onnx", "--glow-to-gpu", "--schedules", scripts, "-o", tmp_path / "second.mlir")
    first, second = ((tmp_path / name).read_text().partition("gpu.module")[2] for name in ("first.mlir", "second.mlir"))
    assert "gpu.barrier" in first and first == second


def test_layouts_that_fit_nothing_give_the_same_results(tmp_path):
    scripts = emitted(matmul(), tmp_path)
    odd = "threads = [5, 7], runs = [3, 1]"
    text, count = re.subn(r"threads = \[.*?\], runs = \[.*?\]", odd, scripts.read_text())
    assert count >= 2
    scripts.write_text(text)
    check(matmul(), CUDA, scripts)


@pytest.mark.parametrize("target", TARGETS)
def test_loops_over_threads_within_a_loop_over_blocks(target, tmp_path):
    """As upstream's tutorials have it. The ops that the script leaves get their plain form."""
    scripts = script_for(
        "h",
        tmp_path,
        '%sum = transform.structured.match attributes {glow.label = "contraction"} in %kernel : (!op) -> !op',
        "%tile, %blocks = transform.structured.tile_using_forall %sum tile_sizes [16, 16]",
        "  (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)",
        "%step, %steps = transform.structured.tile_using_for %tile tile_sizes [0, 0, 8] : (!op) -> (!op, !op)",
        "%near = transform.structured.promote %step {operands_to_promote = [0, 1]} : (!op) -> !op",
        "%own, %threads = transform.structured.tile_using_forall %near tile_sizes [2, 2]",
        "  (mapping = [#gpu.thread<y>, #gpu.thread<x>]) : (!op) -> (!op, !op)",
        "transform.structured.vectorize %own : !op",
    )
    require_target(target)
    check(matmul(), target, scripts)


def test_a_model_in_several_pieces(tmp_path):
    """The sine runs on the CPU, between two pieces for the GPU."""
    proto = model("(float[9, 9] x) => (float[] y) { h = MatMul(x, w) s = Sin(h) y = MatMul(s, w) }", w=normal(9, 9))
    refused = "transform.structured.vectorize %kernel : !op"
    with pytest.raises(glow.GlowError, match=r"s.mlir:2.*not a structured op"):
        check(proto, CUDA, script_for("y", tmp_path, refused))
    check(proto, CUDA, script_for("y", tmp_path))
    with pytest.raises(glow.GlowError, match="the kernel 'yy', which the model lacks; the nearest names are 'y'"):
        check(proto, CUDA, script_for("yy", tmp_path))
