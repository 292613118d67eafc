"""Glow installed from its committed sources, outside the checkout, with no compiler on the PATH."""

import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

from oracle import ROOT, assert_close, reference

DIGITS = ROOT / "examples" / "digits"


def wheel(folder):
    subprocess.run(["git", "clone", "--quiet", ROOT, folder / "clone"], check=True)
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder]
    subprocess.run([*pip, folder / "clone"], check=True)
    shutil.rmtree(folder / "clone")
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_compiles_and_runs(source, tmp_path):
    programs = tmp_path / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    subprocess.run([programs / "pip", "install", "--quiet", source(tmp_path)], check=True)
    inputs = {"images": np.load(DIGITS / "test_set.npz")["images"]}
    np.savez(tmp_path / "in.npz", **inputs)
    shutil.copy(DIGITS / "digits.onnx", tmp_path)
    for line in (
        "glow-opt digits.onnx --pass-pipeline=glow-to-llvm -o digits.mlir",
        "glow-translate --mlir-to-llvmir digits.mlir -o digits.ll",
        "model-compiler --input digits.onnx --output bundle",
        "model-runner bundle --inputs in.npz --outputs out.npz",
    ):
        subprocess.run(line.split(), cwd=tmp_path, env={"PATH": str(programs), "HOME": str(tmp_path)}, check=True)
    assert_close([np.load(tmp_path / "out.npz")["scores"]], reference(onnx.load(DIGITS / "digits.onnx"), inputs))
