"""Kernels compile apart, in workers and through a cache, and a changed script compiles only its own."""

import os
import stat

import numpy as np
import onnx
import pytest
from opt_runner import glow_opt

import glow
import glow.cache
from glow.backends.cpu.kernels import compiler
from glow.backends.cpu.target import CpuBackend
from glow.compiler import compile_bundle
from glow.runtime.executable import Executable
from glow.support.errors import IRError
from oracle import assert_close, model, normal

X, A, B = normal(24, 40), normal(40, 64, seed=1), normal(64, 48, seed=2)
EXPECTED = [np.tanh(X @ A) @ B]
LAYERS = """(float[24, 40] x) => (float[24, 48] y) {
    [first] h = MatMul(x, a)
    t = Tanh(h)
    [second] y = MatMul(t, b)
}"""


def layers(a=A):
    return model(LAYERS, a=a, b=B)


@pytest.fixture
def lowered(monkeypatch):
    """Grows by one for each kernel that this process compiles."""
    calls, lower = [], compiler.lower_kernel
    monkeypatch.setattr(compiler, "lower_kernel", lambda *arguments: calls.append(1) or lower(*arguments))
    return calls


def entries():
    return sorted((glow.cache.cache_folder() / "kernels").iterdir())


def test_other_weights_compile_no_kernel(lowered):
    glow.compile(layers())
    assert_close(glow.compile(layers(2 * A)).run({"x": X}), [np.tanh(X @ (2 * A)) @ B])
    assert len(lowered) == len(entries()) == 2
    assert stat.S_IMODE(entries()[0].parent.stat().st_mode) == 0o700


def test_without_the_cache_nothing_is_kept(lowered):
    glow.compile(layers(), cache=False)
    assert len(lowered) == 2 and not glow.cache.cache_folder().joinpath("kernels").exists()


def test_kernels_are_reused_after_an_early_edit_and_not_after_a_late_one(lowered):
    glow.compile(layers())
    assert_close(glow.compile(layers(), insert_after={"cse": "dce"}).run({"x": X}), EXPECTED)
    assert len(lowered) == 2
    late = glow.compile(layers(), skip_passes=["expand-math"])
    assert_close(late.run({"x": X}), EXPECTED)
    assert len(entries()) == 2


@pytest.mark.parametrize("damage", ["truncated", "changed", "swapped", "empty"])
def test_a_damaged_entry_is_rebuilt(lowered, damage):
    glow.compile(layers())
    entry, other = entries()
    sound = entry.read_bytes()
    changed = sound[:200] + bytes([sound[200] ^ 1]) + sound[201:]
    entry.write_bytes(
        {"truncated": sound[:99], "changed": changed, "swapped": other.read_bytes(), "empty": b""}[damage]
    )
    assert_close(glow.compile(layers(), insert_after={"cse": "dce"}).run({"x": X}), EXPECTED)
    assert len(lowered) == 3 and entry.read_bytes() == sound


@pytest.fixture
def only_a_worker(monkeypatch):
    """This process takes no kernel that the worker has not failed on."""
    monkeypatch.setattr("glow.building.workers_for", lambda module: 1)
    monkeypatch.setattr(compiler.KernelCompiler, "_next", lambda self: None)


def test_a_worker_gives_the_same_code(lowered, request):
    own = glow.compile(layers(), cache=False).run({"x": X})
    request.getfixturevalue("only_a_worker")
    np.testing.assert_array_equal(glow.compile(layers(), cache=False).run({"x": X}), own)
    assert len(lowered) == 2


@pytest.fixture
def scripts(tmp_path):
    onnx.save(layers(), tmp_path / "m.onnx")
    glow_opt(tmp_path / "m.onnx", "--emit-schedules", tmp_path / "s.mlir", "-o", os.devnull)
    return tmp_path / "s.mlir"


def edit_first(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_a_workers_error_has_its_place_in_the_script(scripts, only_a_worker):
    edit_first(scripts, "transform.yield", "transform.structured.vectorize %init : !transform.any_op\ntransform.yield")
    with pytest.raises(IRError, match=r"s\.mlir:\d+:\d+.*consumed"):
        glow.compile(layers(), schedules=scripts, cache=False)


def test_a_changed_script_compiles_its_kernel_and_nothing_else(scripts, lowered, monkeypatch):
    emitted, emit = [], CpuBackend.emit
    monkeypatch.setattr(CpuBackend, "emit", lambda *arguments: emitted.append(1) or emit(*arguments))
    first = compile_bundle(scripts.with_name("m.onnx"), schedules=scripts, cache=True)
    edit_first(scripts, "    transform.structured.vectorize %epilogue", "    // %epilogue")
    second = compile_bundle(scripts.with_name("m.onnx"), schedules=scripts, cache=True)
    assert (len(emitted), len(lowered)) == (1, 3)
    assert sum(old != new for old, new in zip(first.objects, second.objects)) == 1
    assert_close(Executable(second).run({"x": X}), EXPECTED)


def test_a_script_that_packs_otherwise_gets_other_weights(scripts):
    glow.compile(scripts.with_name("m.onnx"), schedules=scripts)
    edit_first(scripts, "    transform.glow.pack_weights", "    // ")
    assert_close(glow.compile(scripts.with_name("m.onnx"), schedules=scripts).run({"x": X}), EXPECTED)
