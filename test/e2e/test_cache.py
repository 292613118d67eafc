import os
import shutil
import subprocess
import sys

import onnx
import pytest

import glow
import glow.cache
from glow.backends.cpu.target import CpuBackend
from glow.support import installation
from oracle import assert_close, model, normal

X = normal(2, 40)


def layer(weights):
    return model("(float[N, 40] x) => (float[N, 40] y) { y = MatMul(x, w) }", w=weights)


@pytest.fixture
def compilations(monkeypatch):
    """Grows by one each time that code is generated."""
    calls, emit = [], CpuBackend.emit
    monkeypatch.setattr(CpuBackend, "emit", lambda self, module: calls.append(1) or emit(self, module))
    return calls


def entries():
    return [path for path in glow.cache.cache_folder().glob("*") if path.name != "kernels"]


def test_only_the_same_model_with_the_same_options_hits(compilations):
    weights = normal(40, 40)
    for options, expected in (
        ({}, 1),
        ({}, 1),
        ({"cpu": "x86-64"}, 2),
        ({"shapes": {"x": X.shape}}, 3),
        ({"cache": False}, 4),
    ):
        assert_close(glow.compile(layer(weights), **options).run({"x": X}), [X @ weights])
        assert len(compilations) == expected
    assert len(entries()) == 3


def test_changed_external_weights_miss(compilations, tmp_path):
    onnx.save(layer(normal(40, 40)), tmp_path / "m.onnx", save_as_external_data=True, location="m.bin")
    glow.compile(tmp_path / "m.onnx")
    (tmp_path / "m.bin").write_bytes(normal(40, 40, seed=1).tobytes())
    assert_close(glow.compile(tmp_path / "m.onnx").run({"x": X}), [X @ normal(40, 40, seed=1)])


def test_a_model_with_external_weights_hits(compilations, tmp_path):
    onnx.save(layer(normal(40, 40)), tmp_path / "m.onnx", save_as_external_data=True, location="m.bin")
    for _ in range(2):
        assert_close(glow.compile(tmp_path / "m.onnx").run({"x": X}), [X @ normal(40, 40)])
    assert len(compilations) == 1


def test_a_model_that_changes_while_it_compiles_is_not_kept(tmp_path, monkeypatch, compilations):
    path, emit = tmp_path / "m.onnx", CpuBackend.emit
    onnx.save(layer(normal(40, 40)), path, save_as_external_data=True, location="m.bin")
    monkeypatch.setattr(CpuBackend, "emit", lambda *args: os.utime(tmp_path / "m.bin", (1, 1)) or emit(*args))
    glow.compile(path)
    assert not entries()


def overwrite(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


DAMAGE = {
    "truncated weights": lambda entry: os.truncate(entry / "weights.bin", 10),
    "changed weights": lambda entry: overwrite(entry / "weights.bin", normal(40, 40)[0, 0].tobytes(), bytes(4)),
    "truncated code": lambda entry: os.truncate(entry / "code0.o", 10),
    "no manifest": lambda entry: os.remove(entry / "manifest.json"),
    "another CPU": lambda entry: overwrite(entry / "manifest.json", b'"sse2"', b'"amx-fp16"'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_rebuilt(compilations, damage):
    glow.compile(layer(normal(40, 40)))
    DAMAGE[damage](entries()[0])
    for _ in range(2):
        assert_close(glow.compile(layer(normal(40, 40))).run({"x": X}), [X @ normal(40, 40)])
    assert len(compilations) == 2


def test_the_entry_of_another_model_is_not_taken(compilations):
    glow.compile(layer(normal(40, 40)))
    (first,) = entries()
    glow.compile(layer(normal(40, 40, seed=1)))
    (second,) = set(entries()) - {first}
    shutil.copytree(second, first, dirs_exist_ok=True)
    assert_close(glow.compile(layer(normal(40, 40))).run({"x": X}), [X @ normal(40, 40)])


@pytest.fixture
def digest_anew(monkeypatch):
    monkeypatch.setattr(glow.cache, "compiler_digest", installation.compiler_digest.__wrapped__)


def test_a_changed_compiler_misses(compilations, monkeypatch, digest_anew):
    glow.compile(layer(normal(40, 40)))
    monkeypatch.setattr(installation, "PACKAGES", installation.PACKAGES[1:])
    glow.compile(layer(normal(40, 40)))
    assert len(compilations) == 2


@pytest.mark.parametrize(
    ("package", "group", "expected"),
    [
        ("unrelated-1.0", "console_scripts", 1),
        ("llvmlite-99.0", "console_scripts", 2),
        ("passes-1.0", "xdsl.universe", 2),
        ("npu-1.0", "glow.backends", 2),
    ],
)
def test_only_a_library_or_a_plugin_empties_the_cache(
    compilations, monkeypatch, tmp_path, digest_anew, package, group, expected
):
    glow.compile(layer(normal(40, 40)))
    (metadata := tmp_path / "site" / f"{package}.dist-info").mkdir(parents=True)
    (metadata / "entry_points.txt").write_text(f"[{group}]\n")
    monkeypatch.syspath_prepend(metadata.parent)
    glow.compile(layer(normal(40, 40)))
    assert len(compilations) == expected


def test_a_file_of_the_same_size_misses(compilations, tmp_path):
    for seed in (0, 1, 0):
        onnx.save(layer(weights := normal(40, 40, seed=seed)), tmp_path / "m.onnx")
        assert_close(glow.compile(tmp_path / "m.onnx").run({"x": X}), [X @ weights])
    assert len(compilations) == 2


def test_processes_fill_the_cache_together_and_a_hit_loads_no_compiler(tmp_path):
    onnx.save(layer(normal(40, 40)), tmp_path / "m.onnx")
    code = "import glow, sys; glow.compile('m.onnx').run({'x': [[1.0] * 40]}); "
    code += "print({'xdsl', 'onnx', 'llvmlite'} & {*sys.modules})"
    command = [sys.executable, "-W", "error::UserWarning", "-c", code]
    processes = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0] and len(entries()) == 1
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "set()\n"


def test_a_folder_that_cannot_be_written_gives_a_warning(compilations, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GLOW_CACHE_DIR", str(tmp_path / "file" / "cache"))
    with pytest.warns(UserWarning, match="not cached"):
        assert_close(glow.compile(layer(normal(40, 40))).run({"x": X}), [X @ normal(40, 40)])


def test_the_oldest_entry_makes_room(compilations, monkeypatch):
    glow.compile(layer(normal(40, 40)))
    (first,) = entries()
    monkeypatch.setattr(glow.cache, "MAX_BYTES", 1.5 * sum(file.stat().st_size for file in first.iterdir()))
    (notes := first.with_name("notes.txt")).write_text("not the cache's own")
    os.utime(notes, (1, 1))
    glow.compile(layer(normal(40, 40, seed=1)))
    assert len(entries()) == 2 and notes.exists() and not first.exists()
