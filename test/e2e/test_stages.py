"""The text of each stage is the whole program."""

import re

import numpy as np
import pytest

from oracle import assert_close, build, command, model, normal, reference

STAGES = ["glow-optimize-onnx", "glow-to-linalg", "glow-to-memref", "glow-to-vector", "glow-to-llvm"]
SPECIALS = np.array([np.inf, -np.inf, np.nan, -0.0, 0.0], np.float32)


def printed(proto, stage, folder):
    (folder / "model.onnx").write_bytes(proto.SerializeToString())
    result = command(
        "glow-opt", folder / "model.onnx", f"--pass-pipeline=builtin.module({stage})", "-o", folder / "x.mlir"
    )
    assert result.returncode == 0, result.stderr
    return folder / "x.mlir"


def layer(combine):
    text = f"""(float[N, 40] x, float[N, 70] z) => (float[] y, float[] same, float[] zeros, float[] negative) {{
        m = Max(x, x)
        y = {combine}(z, b)
        same = Mul(specials, one)
        zeros = Identity(both_zeros)
        negative = Mul(m, minus_zero)
    }}"""
    constants = {"specials": SPECIALS, "both_zeros": SPECIALS[3:], "minus_zero": SPECIALS[3], "one": np.float32(1)}
    return model(text, b=normal(70), **constants)


@pytest.mark.parametrize("stage", STAGES)
def test_text_runs_and_edits_take_effect(stage, tmp_path):
    inputs = {"x": normal(3, 40), "z": normal(3, 70)}
    path = printed(layer("Add"), stage, tmp_path)
    outputs, expected = build(path).run(inputs), reference(layer("Add"), inputs)
    assert_close(outputs, expected, tolerance=0)
    for actual, wanted in zip(outputs, expected):
        np.testing.assert_array_equal(np.signbit(np.nan_to_num(actual)), np.signbit(np.nan_to_num(wanted)))

    edits = {"onnx.Add": "onnx.Sub", "arith.addf": "arith.subf", "llvm.fadd": "llvm.fsub"}
    path.write_text(re.sub("|".join(edits), lambda match: edits[match[0]], path.read_text()))
    assert_close(build(path).run(inputs), reference(layer("Sub"), inputs), tolerance=0)
