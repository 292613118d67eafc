"""A mistake gives a short message that names the cause, and leaves existing output alone."""

import numpy as np
import pytest

import glow
from oracle import build, command, model, normal

ADD = model("(float[N, 3] a, float[N, 3] b) => (float[N, 3] y) { y = Add(a, b) }")
LAYER = model("(float[1, 40] x) => (float[1, 40] y) { y = MatMul(x, w) }", w=normal(40, 40)).SerializeToString()
UNSUPPORTED = model(
    "(float[3] x) => (float[3] y) { [one] a = acme.Fold(x)  [two] b = acme.Spin(a)  [three] y = acme.Fold(b) }"
)

FILES = {
    "layer.onnx": LAYER,
    "truncated.onnx": LAYER[: len(LAYER) // 2],
    "page.onnx": b"<html>Not found</html>",
    "unsupported.onnx": UNSUPPORTED.SerializeToString(),
    "syntax.mlir": b"func.func @f() {\n  %0 = arith.nonsense\n}",
    "types.mlir": b"""func.func @f(%a: tensor<2x3xf32>) {
      %0 = linalg.matmul ins(%a, %a : tensor<2x3xf32>, tensor<2x3xf32>) outs(%a : tensor<2x3xf32>) -> tensor<2x3xf32>
      func.return
    }""",
}
COMMANDS = [
    ("model-runner missing.onnx --outputs out", ["missing.onnx", "No such file"]),
    ("model-runner truncated.onnx --outputs out", ["truncated.onnx", "truncated"]),
    ("glow-opt page.onnx -o out", ["page.onnx is not an ONNX model"]),
    ("model-runner unsupported.onnx --outputs out", ["acme.Fold", "'one'", "'three'", "acme.Spin", "'two'"]),
    ("model-runner layer.onnx --shape z=1x40 --outputs out", ["no input 'z'", "'x'"]),
    ("model-runner layer.onnx --inputs page.onnx --outputs out", ["not an .npz file"]),
    ("glow-opt layer.onnx --pass-pipeline=builtin.module(cse -o out", ["pipeline at column 19", "expected ')'"]),
    ("glow-opt syntax.mlir -o out", ["syntax.mlir:2", "arith.nonsense"]),
    ("glow-opt types.mlir -o out", ["types.mlir:2", "linalg.matmul"]),
    ("glow-translate --mlir-to-llvmir layer.onnx -o out", ["run glow-to-llvm"]),
    ("model-compiler --input layer.onnx --output out", ["not a folder"]),
]


@pytest.mark.parametrize(("line", "words"), COMMANDS, ids=[line for line, _ in COMMANDS])
def test_command(line, words, tmp_path):
    for name, data in {**FILES, "out": b"earlier result"}.items():
        (tmp_path / name).write_bytes(data)
    result = command(*line.split(), cwd=tmp_path)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr and len(result.stderr) < 600
    assert all(word in result.stderr for word in words), result.stderr
    assert (tmp_path / "out").read_bytes() == b"earlier result"
    assert len(list(tmp_path.iterdir())) == len(FILES) + 1


@pytest.fixture(scope="module")
def add():
    return build(ADD)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"a": normal(2, 3)}, "missing input 'b'"),
        ({"a": normal(2, 3), "c": normal(2, 3)}, "no input 'c'"),
        ({"a": normal(2, 3), "b": normal(2, 4)}, r"'b' has shape \[2, 4\], expected \[N, 3\]"),
        ({"a": normal(2, 3), "b": normal(5, 3)}, "N is already 2"),
        ({"a": normal(2, 3), "b": np.zeros((2, 3))}, "'b' has type float64, expected float32"),
        ([normal(2, 3)], "dictionary"),
    ],
)
def test_wrong_inputs(add, inputs, message):
    with pytest.raises(glow.GlowError, match=message):
        add.run(inputs)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cpu": "haswel"}, "did you mean 'haswell'"),
        ({"target": "tpu"}, "unknown target"),
        ({"threads": 0}, "threads must be"),
        ({"opt_level": 7}, "opt_level must be"),
        ({"shapes": {"a": (2, 4)}}, "expected"),
        ({"shapes": {"a": (-1, 3)}}, "non-negative"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(glow.GlowError, match=message):
        glow.compile(ADD, **options)


def test_ir_without_its_weights_says_so(tmp_path):
    (tmp_path / "layer.onnx").write_bytes(LAYER)
    (tmp_path / "bare.mlir").write_text(command("glow-opt", tmp_path / "layer.onnx").stdout)
    with pytest.raises(glow.GlowError, match="weights are left out"):
        glow.compile(tmp_path / "bare.mlir")
