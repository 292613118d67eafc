"""model-runner on programs with a `@main`, as upstream's mlir-runner runs them."""

import re
import subprocess
from pathlib import Path

import pytest
from opt_runner import called, saved

from glow.tools import model_runner
from oracle import command, optional_tool

PROGRAMS = Path(__file__).parent / "programs"
MICROKERNELS = """
#include <stdint.h>
#include <stdio.h>
struct row { float *allocated, *aligned; int64_t offset, size, stride; };
float total(float *allocated, float *aligned, int64_t offset, int64_t size, int64_t stride) {
  float sum = 0;
  for (int64_t i = 0; i < size; i++) sum += aligned[offset + i * stride];
  printf("total: ");
  return sum;
}
void _mlir_ciface_scale(struct row *x, float factor) {
  for (int64_t i = 0; i < x->size; i++) x->aligned[x->offset + i * x->stride] *= factor;
}
struct pair { int32_t low; double high; };
void _mlir_ciface_pair(struct pair *result, int32_t x) { *result = (struct pair){x - 1, x + 0.5}; }
"""
CALLER = """
!column = memref<2xf32, strided<[3], offset: 1>>
func.func private @total(!column) -> f32
func.func private @scale(!column, f32) attributes {llvm.emit_c_interface}
func.func private @pair(i32) -> (i32, f64) attributes {llvm.emit_c_interface}
memref.global @x : memref<2x3xf32> = dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]>
func.func @entry() -> i32 {
  %ten = arith.constant 10.0 : f32
  %seven = arith.constant 7 : i32
  %x = memref.get_global @x : memref<2x3xf32>
  %column = memref.subview %x[0, 1] [2, 1] [1, 1] : memref<2x3xf32> to !column
  call @scale(%column, %ten) : (!column, f32) -> ()
  %sum = call @total(%column) : (!column) -> f32
  vector.print %sum : f32
  %low, %high = call @pair(%seven) : (i32) -> (i32, f64)
  vector.print %high : f64
  return %low : i32
}
func.func @main() { return }
"""


def test_prints_what_upstream_prints():
    """Upstream's runner libraries may be named, though they do not exist."""
    run = command("model-runner", PROGRAMS / "printing.mlir", "-shared-libs=missing/libmlir_c_runner_utils.so")
    assert re.sub(r"0x\w+", "P", run.stdout) == (PROGRAMS / "printing.txt").read_text()
    assert run.stderr == "2.500000 GFLOPS\n"


def test_calls_a_shared_library(tmp_path):
    words = [optional_tool("cc", "gcc", "clang"), "-shared", "-fPIC", saved(tmp_path, MICROKERNELS, "own.c")]
    subprocess.run([*words, "-o", tmp_path / "own.so"], check=True)
    run = command("model-runner", saved(tmp_path, CALLER), "-e", "entry", "--shared-libs", "own.so", cwd=tmp_path)
    assert run.stdout == "total: 70\n7.5\n6\n"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CALLER, ["-e", "entyr"], "no function @entyr; did you mean 'entry'?"),
        (CALLER, ["--shared-libs", "missing.so"], "cannot load the library missing.so"),
        (CALLER, ["-e", "entry"], "is not defined: _mlir_ciface_scale; --shared-libs can supply it"),
        ("func.func @main() { return }", ["--entry-point-result=i32"], "does not return one i32"),
        ("func.func @main(%x: memref<*xf32>) { return }", [], "its memrefs must have ranks"),
        (
            """func.func @main() -> f32 {
              %0 = memref.alloc() : memref<2xf32>
              %1 = memref.cast %0 : memref<2xf32> to memref<*xf32>
              %2 = memref.cast %1 : memref<*xf32> to memref<f32>
              %3 = memref.load %2[] : memref<f32>
              return %3 : f32
            }""",
            [],
            "the rank does not fit memref<f32>",
        ),
    ],
    ids=["entry", "library", "function", "result", "unranked argument", "rank"],
)
def test_mistakes(tmp_path, text, options, message):
    assert message in called(model_runner, saved(tmp_path, text), *options, status=1).stderr
