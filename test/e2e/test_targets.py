"""Bundles for other machines, linked with nothing but their libc and libm, and run under QEMU or Node."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from cross_targets import BOARD, TARGETS, RunFailure, execute
from footprint import ARENA_LIMIT, most_live_bytes
from machine_code import inner_loops, lowered

from glow.compiler import compile_bundle
from glow.targets.deployment import Deployment
from glow.targets.machine import MACHINES
from oracle import ROOT, assert_close, model, normal, optional_tool, reference

MNIST = ROOT / "examples" / "mnist" / "mnist.onnx"
IMAGE = {"images": (1, 1, 28, 28)}
DIGIT = {"images": np.load(MNIST.with_name("test_set.npz"))["images"][700:701]}


def assert_classifies(program):
    assert_close(program.run(DIGIT), reference(onnx.load(MNIST), DIGIT))


@pytest.mark.parametrize("target", ["cortex-m4", "wasi"])
def test_the_classifier_is_small_and_right(target, tmp_path):
    program = TARGETS[target].compile(MNIST, tmp_path, IMAGE)
    assert_classifies(program)
    assert len(program.bundle.objects[0]) < 30_000 and b"malloc" not in program.bundle.objects[0]
    assert program.bundle.scratch_bytes <= ARENA_LIMIT * most_live_bytes(MNIST, IMAGE)


@pytest.mark.parametrize("target", ["aarch64", "riscv"])
def test_threads(target, tmp_path):
    assert_classifies(TARGETS[target].compile(MNIST, tmp_path, IMAGE, threads=3))


@pytest.mark.parametrize("cpu", ["cortex-a76", "rv64gcv", "cortex-m4", "simd128"])
def test_inner_loops_use_the_widest_multiply_add_and_spill_nothing(cpu):
    loops = inner_loops(lowered(MNIST, IMAGE, cpu))
    assert len({loop.function for loop in loops}) >= 3
    assert [loop.text for loop in loops if loop.spills or loop.is_scalar] == []


def test_a_tile_that_is_too_large_shows_as_spills(monkeypatch):
    proto = model("(float[48, 64] x, float[64, 20] w) => (float[48, 20] y) { y = MatMul(x, w) }")
    monkeypatch.setitem(MACHINES, "cortex-a76", replace(MACHINES["cortex-a76"], registers=128))
    assert any(loop.spills for loop in inner_loops(lowered(proto, None, "cortex-a76")))


def extreme_products():
    """Long sums of the largest products, which a 16-bit step would saturate and a float would round."""
    random = np.random.default_rng(0)
    x, w = random.integers(0, 256, (5, 1027), np.uint8), random.integers(-128, 128, (1027, 22), np.int8)
    x[0], x[1], w[:, 0], w[:, 1] = 255, 0, -128, 127
    text = "(uint8[5, 1027] x) => (int32[5, 22] y) { y = MatMulInteger(x, w, zero) }"
    return model(text, w=w, zero=np.uint8(3)), x, (x.astype(np.int32) - 3) @ w.astype(np.int32)


@pytest.mark.parametrize("target", ["aarch64", "aarch64-plain", "riscv", "cortex-m4", "cortex-m0", "javascript"])
def test_integer_sums_are_exact(target, tmp_path):
    proto, x, sums = extreme_products()
    assert_close(TARGETS[target].compile(proto, tmp_path).run({"x": x}), [sums])


def test_a_cortex_m4_multiplies_two_codes_at_once():
    (loop, *_) = loops = inner_loops(lowered(extreme_products()[0], None, "cortex-m4"))
    assert loop.count("smlad") == 8 and loop.count("ldr") == 5
    assert not any(loop.spills for loop in loops)


def test_a_cortex_m4_has_registers_left_inside_the_loops_of_a_window():
    weights = np.random.default_rng(0).integers(-128, 128, (16, 8, 3, 3), np.int8)
    proto = model("(int8[1, 8, 16, 16] x) => (int32[1, 16, 14, 14] y) { y = ConvInteger(x, w) }", w=weights)
    (loop,) = inner_loops(lowered(proto, None, "cortex-m4"))
    assert loop.count("smlad") == 8 and not loop.spills
    # LLVM would load all four words of weights first.
    assert loop.text.index("smlad") < loop.text.rindex("ldr")


def test_sdot_is_used_where_the_cpu_has_it_and_only_there(tmp_path):
    proto, x, _ = extreme_products()
    assert sum(loop.count("sdot") for loop in inner_loops(lowered(proto, None, "cortex-a76"))) >= 8
    older = replace(TARGETS["aarch64"], emulate=TARGETS["aarch64-plain"].emulate)
    # The entry point refuses. Without that, the process would die of an illegal instruction.
    with pytest.raises(RunFailure, match="status 1:"):
        older.compile(proto, tmp_path).run({"x": x})


@pytest.mark.parametrize("target", ["cortex-m0", "javascript"])
def test_rounding_and_extremes_need_no_recent_libm(target, tmp_path):
    text = """(float[N] x, float[N] y) => (float[N] a, float[N] b, float[N] c, float[] d) {
        a = Round(x)  b = Max(x, y)  c = Min(x, y)  d = ReduceMax(y) }"""
    x = np.float32([0.5, 1.5, -2.5, -0.4, 8388609, 8388607.5, np.inf, np.nan, 3, -1e30])
    y = np.float32([1, -1, 7, -3, 0, 2, -np.inf, 0, 4, 5])
    results = TARGETS[target].compile(model(text), tmp_path).run({"x": x, "y": y})
    for result, expected in zip(results, [np.round(x), np.maximum(x, y), np.minimum(x, y), y.max(keepdims=True)]):
        np.testing.assert_array_equal(result, expected)


def test_a_32_bit_machine_still_checks_all_64_bits_of_an_index(tmp_path):
    proto = model("(float[4] x, int64[N] i) => (float[N] y) { y = Gather(x, i) }")
    program, x = TARGETS["cortex-m4"].compile(proto, tmp_path), normal(4)
    assert_close(program.run({"x": x, "i": np.int64([-1, 2])}), [x[[-1, 2]]])
    with pytest.raises(RunFailure, match="an index is out of range"):
        program.run({"x": x, "i": np.int64([2**32 + 1])})


def test_the_cortex_m_example_runs_in_int8_without_a_heap(tmp_path):
    optional_tool("arm-none-eabi-gcc"), optional_tool("qemu-system-arm")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [BOARD / "run.sh", tmp_path, "int8"], capture_output=True, text=True, env=environment, check=False
    )
    assert done.returncode == 0, done.stderr
    assert int(re.search(r"(\d+) of 100 digits are right", done.stdout)[1]) >= 95
    symbols = execute(["arm-none-eabi-nm", "mnist.elf"], tmp_path).decode()
    assert " mnist\n" in symbols and not re.search("malloc|sbrk", symbols)
    assert (tmp_path / "bundle" / "mnist.o").stat().st_size < 30_000


def phone_object(triple, folder):
    proto = model("(float[N, 8] x, int64[2] i) => (float[2, 8] z) { y = Tanh(x)  z = Gather(y, i) }")
    (code,) = compile_bundle(proto, target=triple, deployment=Deployment("model")).objects
    (folder / "model.o").write_bytes(code)
    return code


def test_an_android_object_links_into_a_library_whose_code_needs_no_relocation(tmp_path):
    code = phone_object("aarch64-linux-android", tmp_path)
    assert (code[:4], int.from_bytes(code[18:20], "little")) == (b"\x7fELF", 183)
    execute(["aarch64-linux-gnu-gcc", "-shared", "-Wl,-z,text,-z,defs", "model.o", "-o", "libmodel.so"], tmp_path)
    # Android keeps its shadow call stack in x18.
    assert not re.search(rb"\b[xw]18\b", execute(["aarch64-linux-gnu-objdump", "-d", "model.o"], tmp_path))


def test_an_ios_object_links_into_a_dynamic_library(tmp_path):
    assert phone_object("arm64-apple-ios", tmp_path)[:8] == bytes.fromhex("cffaedfe0c000001")
    linker = ["lld", "-flavor", "darwin", "-arch", "arm64", "-platform_version", "ios", "13.0", "13.0", "-dylib"]
    libc = [word for name in ("_malloc", "_free", "dyld_stub_binder") for word in ("-U", name)]
    execute([*linker, *libc, "-exported_symbol", "_model_run", "model.o", "-o", "model.dylib"], tmp_path)
    assert b"_model_run\0" in (tmp_path / "model.dylib").read_bytes()
