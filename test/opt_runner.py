"""Runs a command in this process, which is many times quicker than starting it for each case."""

import gc
import io
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from subprocess import CompletedProcess
from unittest import mock

import oracle
from glow.tools import glow_opt as opt_tool

PLUGIN_FILE = oracle.ROOT / "test/lit/tools/Inputs/passes.py"
PLUGIN = f"--load-pass-plugin={PLUGIN_FILE}"

SCALARS = """\
func.func @main_graph(%x: f32, %y: f32) -> f32 {
  %0 = arith.addf %x, %y : f32
  %1 = arith.addf %x, %y : f32
  %2 = arith.mulf %0, %1 : f32
  return %2 : f32
}
"""
TENSORS = """\
!t = tensor<4x8xf32>
func.func @main_graph(%x: !t, %y: !t) -> (!t {onnx.name = "sum"}) {
  %0 = "onnx.Relu"(%x) : (!t) -> !t
  %1 = "onnx.Add"(%0, %y) : (!t, !t) -> !t
  return %1 : !t
}
"""


def saved(folder, text, name="in.mlir"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def called(tool, *arguments, status=0):
    """`tool` is a module of glow.tools."""
    words, output, messages, ended = [tool.__name__, *map(str, arguments)], io.StringIO(), io.StringIO(), 0
    with mock.patch.object(sys, "argv", words), redirect_stdout(output), redirect_stderr(messages):
        try:
            tool.main()
        except SystemExit as exit:
            ended = exit.code
        finally:
            gc.unfreeze()
            gc.enable()
    assert ended == status, output.getvalue() + messages.getvalue()
    return CompletedProcess(words, ended, output.getvalue(), messages.getvalue())


def glow_opt(*arguments, status=0):
    return called(opt_tool, *arguments, status=status)


def printed(proto, pipeline):
    """The IR of a model after these passes."""
    with tempfile.TemporaryDirectory() as folder:
        return glow_opt(saved(Path(folder), proto.SerializeToString(), "model.onnx"), "-p", pipeline).stdout
