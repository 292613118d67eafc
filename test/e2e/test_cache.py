import os
import sys

import onnx
import pytest

import glow
import glow.cache
from glow.backends.cpu.backend import CpuBackend
from oracle import assert_close, model, normal

X = normal(2, 40)


def layer(weights):
    return model("(float[N, 40] x) => (float[N, 40] y) { y = MatMul(x, w) }", w=weights)


@pytest.fixture
def compilations(monkeypatch):
    """Grows by one each time that code is generated."""
    calls, emit = [], CpuBackend.emit
    monkeypatch.setattr(CpuBackend, "emit", lambda self, module: calls.append(1) or emit(self, module))
    # Other tests define operators, which turns the cache off.
    monkeypatch.delitem(sys.modules, "glow.operators", raising=False)
    return calls


def entries():
    return list(glow.cache.cache_folder().glob("*"))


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


def test_a_damaged_entry_is_rebuilt(compilations):
    glow.compile(layer(normal(40, 40)))
    os.truncate(entries()[0] / "weights.bin", 10)
    for _ in range(2):
        assert_close(glow.compile(layer(normal(40, 40))).run({"x": X}), [X @ normal(40, 40)])
    assert len(compilations) == 2


def test_a_folder_that_cannot_be_written_gives_a_warning(compilations, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GLOW_CACHE_DIR", str(tmp_path / "file" / "cache"))
    with pytest.warns(UserWarning, match="not cached"):
        assert_close(glow.compile(layer(normal(40, 40))).run({"x": X}), [X @ normal(40, 40)])


def test_the_oldest_entry_makes_room(compilations, monkeypatch):
    glow.compile(layer(normal(40, 40)))
    (first,) = entries()
    monkeypatch.setattr(glow.cache, "MAX_BYTES", 1.5 * sum(file.stat().st_size for file in first.iterdir()))
    glow.compile(layer(normal(40, 40, seed=1)))
    assert len(entries()) == 1 and not first.exists()
