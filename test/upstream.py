"""Runs upstream's mlir-opt, the oracle for MLIR's syntax."""

import subprocess

from glow.dialects.context import new_context
from glow.dialects.text.parser import parse_module
from glow.dialects.verifier import verify
from oracle import optional_tool

GENERIC = "--mlir-print-op-generic"
LOCATIONS = "--mlir-print-debuginfo"
STAGES = ("glow-optimize-onnx", "glow-to-linalg", "glow-to-memref", "glow-to-vector", "glow-to-llvm")


def mlir_opt(*arguments, text=None):
    program = optional_tool("mlir-opt-22", "mlir-opt")
    done = subprocess.run([program, *map(str, arguments)], input=text, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[:2000]
    return done.stdout


def parsed(text):
    module = parse_module(new_context(), text)
    verify(module)
    return module
