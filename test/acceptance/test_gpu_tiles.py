"""Tensor cores, stages, split sums and the running softmax, with schedules that small models would not get."""

import random
import re
import subprocess

import numpy as np
import pytest
from gpu_models import (
    attention,
    convolutions,
    error_of,
    gpu_stage,
    inputs_for,
    lowered,
    matmul,
    product_case,
    scheduled_product,
    tile,
)
from gpu_occupancy import spills_and_registers
from gpus import CUDA, EMULATOR, TARGETS, WEBGPU, build_for, check_on
from opt_runner import glow_opt
from upstream import GENERIC, mlir_opt, parsed

import glow
from glow.backends.gpu.bank_conflicts import count_bank_conflicts
from glow.compiler import compile_bundle
from glow.dialects.extensions.gpu import kernels_of
from glow.dialects.remarks import listening
from oracle import assert_close, model, optional_tool, reference

ORDERS = [(a, b) for a in ("m, k", "k, m") for b in ("n, k", "k, n")]


def assembled(source, folder, **options):
    """The PTX for the oldest GPU that has all the instructions."""
    bundle = compile_bundle(source, target="cuda", fallback=False, **options)
    ptx = (bundle.pieces or [bundle])[0].objects[1]
    (folder / "kernels.ptx").write_bytes(ptx)
    subprocess.run([optional_tool("ptxas"), "--gpu-name=sm_80", "kernels.ptx"], cwd=folder, check=True)
    return ptx.decode()


@pytest.mark.parametrize("seed", range(24))
def test_random_schedule(seed, tmp_path):
    pick, type = random.Random(seed).choice, ("f32", "f16", "bf16", "i8")[seed % 4]
    target = WEBGPU if seed % 8 == 4 else CUDA
    slices, splits, orders = pick([1, 2, 4]), pick([1, 1, 3]), ORDERS[seed // 4 % 4]
    schedule = tile(rows=pick([16, 32]), depth=slices * (32 if type == "i8" else 16), slices=slices, splits=splits)
    if target == CUDA:
        schedule |= {"stages": pick([1, 2, 3, 5]), "tensor_cores": seed % 8 != 0 or seed > 8}
    sizes = pick([9, 40, 48]), splits * pick([32, 75, 136, 304]), pick([11, 24, 32])
    inputs, expected = product_case(*sizes, type, orders)
    executable = build_for(target, scheduled_product(tmp_path, schedule, *sizes, type, orders), verify_each=True)
    assert error_of(*executable.run(inputs), expected) <= (0 if type == "i8" else 2e-6)


@pytest.mark.parametrize(
    ("type", "orders", "instructions"),
    [
        ("f32", ORDERS[0], ["m16n8k8.row.col.f32.tf32", "x4.shared.b16", "cp.async.cg"]),
        ("f16", ORDERS[3], ["m16n8k16.row.col.f32.f16", "x4.trans.shared.b16"]),
        ("bf16", ORDERS[1], ["m16n8k16.row.col.f32.bf16", "cp.async.wait_group"]),
        ("i8", ORDERS[0], ["m16n8k32.row.col.s32.s8.s8.s32", "x4.shared.b16"]),
    ],
)
def test_ptxas_and_upstream_take_each_instruction(type, orders, instructions, tmp_path):
    path = scheduled_product(tmp_path, tile(tensor_cores=True, stages=3), 32, 208, 16, type, orders)
    ptx = assembled(path, tmp_path)
    assert [x for x in instructions if x not in ptx] == [] and "prmt" not in ptx
    parsed(mlir_opt(GENERIC, text=gpu_stage(path, CUDA)))


@pytest.mark.parametrize(
    ("type", "tensor_cores", "orders"),
    [
        ("f32", False, ORDERS[0]),
        *(("f32", True, x) for x in ORDERS[:2]),
        ("f16", True, ORDERS[3]),
        ("i8", True, ORDERS[0]),
    ],
)
def test_the_emulator_counts_conflicts_only_without_padding(type, tensor_cores, orders, tmp_path):
    depth = {"f32": 32, "f16": 64, "i8": 128}[type]
    schedule = tile(rows=64, columns=64, depth=depth, thread_rows=4, tensor_cores=tensor_cores, stages=2)
    path = scheduled_product(tmp_path, schedule, 64, 2 * depth, 64, type, orders)
    glow_opt(path, "--glow-to-gpu", "--emit-schedules", tmp_path / "s.mlir", "-o", tmp_path / "padded.mlir")
    script = (tmp_path / "s.mlir").read_text()
    (tmp_path / "s.mlir").write_text(re.sub(r"padding = \[.*?\]", "padding = 0", script))
    glow_opt(path, "--glow-to-gpu", "--schedules", tmp_path / "s.mlir", "-o", tmp_path / "plain.mlir")
    padded, plain = (
        count_bank_conflicts([kernel for kernel in kernels_of(lowered(tmp_path / name)).values() if kernel.shared])[0]
        for name in ("padded.mlir", "plain.mlir")
    )
    assert padded.requests and not padded.conflicts and plain.conflicts


@pytest.mark.parametrize("columns", [12, 40, 64, 70])
@pytest.mark.parametrize(("type", "depth"), [("f32", 32), ("f16", 64), ("i8", 128)])
def test_runs_of_sums_with_a_short_last_step(type, depth, columns, tmp_path):
    schedule = tile(rows=32, columns=64, depth=depth, thread_columns=8, tensor_cores=True, stages=2)
    path, remarks = scheduled_product(tmp_path, schedule, 37, 2 * depth + 16, columns, type), []
    inputs, expected = product_case(37, 2 * depth + 16, columns, type)
    with listening(remarks.append):
        executable = build_for(CUDA, path, verify_each=True)
    assert error_of(*executable.run(inputs), expected) <= (0 if type == "i8" else 2e-6)
    assert [x for x in remarks if "scheduled" in x.message or "asynchronous" in x.message] == []


def test_no_load_can_come_before_the_wait_for_the_last_launch():
    (piece,) = compile_bundle(convolutions(), target="cuda{arch=sm_90}", fallback=False).pieces
    for kernel in piece.files["kernels.ptx"].decode().split(".entry")[1:]:
        before, wait, after = kernel.partition("griddepcontrol.wait")
        assert wait and not re.search(r"(ld|st)\.global|cp\.async", before) and "ld.global.nc" not in after


def test_a_copy_that_is_not_aligned_is_an_error(tmp_path):
    stage = gpu_stage(scheduled_product(tmp_path, tile(stages=2), 32, 64, 16), EMULATOR)
    (tmp_path / "edited.mlir").write_text(stage.replace("arith.constant 36 :", "arith.constant 35 :"))
    with pytest.raises(glow.GlowError, match="not aligned"):
        build_for(EMULATOR, tmp_path / "edited.mlir").run(product_case(32, 64, 16)[0])


@pytest.mark.parametrize(
    ("precision", "least", "most"), [("f32", 0, 1e-6), ("bf16x3", 1e-6, 5e-5), ("bf16", 1e-4, 1e-2)]
)
def test_precision(precision, least, most, tmp_path):
    proto = matmul(64, 96, 64)
    inputs = inputs_for(proto)
    assert least < error_of(*build_for(CUDA, proto, precision=precision).run(inputs), *reference(proto, inputs)) < most
    assert ("tf32" if precision == "f32" else "f32.bf16.bf16") in assembled(proto, tmp_path, precision=precision)
    check_on(WEBGPU, proto, inputs, precision=precision)


@pytest.mark.parametrize("codes", ["int8", "uint8"])
def test_a_quantized_convolution_multiplies_bytes(codes, tmp_path):
    weights = np.random.default_rng(0).integers(-127, 128, (32, 32, 3, 3), np.int8)
    text = """(float[1, 32, 9, 9] x) => (float[] y) {
        q = QuantizeLinear(x, scale, zero)  d = DequantizeLinear(q, scale, zero)
        w = DequantizeLinear(weights, scale)  y = Conv<pads = [1, 1, 1, 1]>(d, w) }"""
    proto = model(text, weights=weights, scale=np.float32(0.03), zero=np.array(100, codes))
    check_on(CUDA, proto, inputs_for(proto))
    assert "s32.s8.s8.s32" in assembled(proto, tmp_path)


@pytest.mark.parametrize("target", TARGETS)
def test_a_long_sum_is_split_among_blocks(target):
    proto = model("(float[2, 1000000] x) => (float[] y) { y = ReduceL1<keepdims = 0>(x, axes) }", axes=np.array([1]))
    inputs, executable = inputs_for(proto), build_for(target, proto)
    assert error_of(*executable.run(inputs), np.abs(inputs["x"]).sum(1, np.float64)) < 1e-6
    assert executable.statistics[target.partition("{")[0]]["launches"] == 2


@pytest.mark.parametrize(
    ("target", "sizes", "type", "tolerance"),
    [
        *((target, (1, 3, 20011, 8), "float", 1e-5) for target in TARGETS),
        (CUDA, (60, 17, 70, 16), "float", 1e-5),
        (CUDA, (2, 21, 150, 32), "float16", 5e-3),
        (CUDA + "{arch=sm_75}", (1, 9, 70, 160), "float", 1e-5),
    ],
)
def test_attention_of_any_length_is_one_launch(target, sizes, type, tolerance):
    proto = attention(*sizes, type=type)
    inputs = inputs_for(proto)
    inputs["mask"][:66] = -np.inf
    assert check_on(target, proto, inputs, tolerance) == 1


@pytest.mark.parametrize("target", TARGETS)
def test_causal_attention_with_grouped_heads(target):
    text = """(float[1, 4, 70, 16] q, float[1, 2, 70, 16] k, float[1, 2, 70, 16] v) => (float[] y) {
        y = Attention<is_causal = 1>(q, k, v) }"""
    proto = model(text, opset=23)
    inputs = inputs_for(proto)
    inputs["q"][0, 1, 5, 0] = np.nan
    assert_close(build_for(target, proto).run(inputs), glow.compile(proto, opt_level=0).run(inputs), 1e-5)


@pytest.mark.parametrize(
    ("make", "sizes", "type", "arch"),
    [
        *((matmul, (2048, 4096, 2048), "float", arch) for arch in ("sm_75", "sm_86", "sm_90")),
        (matmul, (2048, 4096, 2048), "float16", "sm_90"),
        *((attention, (16, 1024, 1024, 128), type, "sm_90") for type in ("float", "float16")),
        (attention, (16, 1024, 1024, 64), "float", "sm_86"),
    ],
)
def test_the_largest_tiles_do_not_spill(make, sizes, type, arch):
    """The zoo at batch 1 has none of them."""
    spills, registers = spills_and_registers(list(kernels_of(lowered(make(*sizes, type=type), arch)).values()), arch)
    print("registers:", registers)
    assert not spills


def test_keys_and_values_in_one_tensor_are_both_copied_asynchronously():
    proto = model("""(float[2, 16, 16] q, float[2, 128, 16] x) => (float[] y) {
        k = Transpose<perm = [0, 2, 1]>(x)  s = MatMul(q, k)  p = Softmax(s)  y = MatMul(p, x) }""")
    remarks = []
    with listening(remarks.append):
        assert "device_async_copy" in gpu_stage(proto, CUDA)
    assert [remark for remark in remarks if "asynchronous" in remark.message] == []
    check_on(CUDA, proto, inputs_for(proto))
