"""`model-runner --sanitize` on programs that are wrong, and on ones that only seem so."""

import pytest
from opt_runner import TENSORS, called, saved

from glow.tools import model_runner

PROGRAM = """func.func @main(%x: memref<8xf32>) -> f32 {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %a = memref.alloc() : memref<8xf32>
  %b = memref.alloc() : memref<8xf32>
  scf.for %i = %c0 to %c6 step %c1 {{ memref.store %one, %a[%i] : memref<8xf32> }}
  {}
  return %r : f32
}}"""


def sanitized(folder, body, *words, status):
    return called(model_runner, saved(folder, PROGRAM.format(body)), "--sanitize", "--no-cache", *words, status=status)


@pytest.mark.parametrize(
    "body",
    [
        """memref.copy %a, %b : memref<8xf32> to memref<8xf32>
        %r = memref.load %b[%c4] : memref<8xf32>""",
        """%v = vector.load %a[%c4] : memref<8xf32>, vector<4xf32>
        %r = vector.extract %v[1] : f32 from vector<4xf32>""",
        """%m = vector.create_mask %c1 : vector<8xi1>
        %v = vector.transfer_read %a[%c4], %zero, %m {in_bounds = [true]} : memref<8xf32>, vector<8xf32>
        %r = vector.reduction <add>, %v : vector<8xf32> into f32""",
    ],
    ids=["a copy of unwritten elements", "unused lanes", "masked lanes"],
)
def test_harmless_reads_pass(tmp_path, body):
    assert "1." in sanitized(tmp_path, body, "--opt-level=0", status=0).stdout


def test_the_read_that_matters_is_told_from_harmless_ones(tmp_path):
    """Element 6 is copied first, and the maximum hides a 0 or a NaN."""
    body = """memref.copy %a, %b : memref<8xf32> to memref<8xf32>
    %c7 = arith.constant 7 : index
    %u = memref.load %b[%c7] : memref<8xf32>
    %r = arith.maxnumf %u, %one : f32"""
    messages = sanitized(tmp_path, body, status=1).stderr
    assert "before any pass, the module has a read of memory that nothing wrote: 'memref.copy' in @main" in messages
    assert "in.mlir:11:3) reads element [7] of the buffer from 'memref.alloc'" in messages


def test_a_race_between_outer_iterations_is_found_inside_an_inner_loop(tmp_path):
    body = """scf.forall (%i) in (2) { scf.forall (%j) in (4) { memref.store %one, %b[%j] : memref<8xf32> } }
    %r = memref.load %b[%c0] : memref<8xf32>"""
    assert "in.mlir:11:3) has written" in sanitized(tmp_path, body, status=1).stderr


def test_only_the_cpu_can_be_sanitized(tmp_path):
    messages = called(model_runner, saved(tmp_path, TENSORS), "--sanitize", "--target=interpreter", status=1).stderr
    assert "only a model that runs on the CPU alone can be sanitized" in messages


def test_a_race_between_two_arguments_of_a_kernel_is_found(tmp_path):
    """Each iteration reads the element that the next one writes, which gives the right result in order."""
    text = """func.func @main(%x: memref<8xf32>) {
      func.call @shift(%x, %x) : (memref<8xf32>, memref<8xf32>) -> ()
      return }
    func.func private @shift(%from: memref<8xf32>, %to: memref<8xf32>) attributes {glow.kernel} {
      scf.forall (%i) in (7) {
        %j = affine.apply affine_map<(i) -> (i + 1)>(%i)
        %v = memref.load %from[%j] : memref<8xf32>
        memref.store %v, %to[%i] : memref<8xf32> }
      return }"""
    messages = called(model_runner, saved(tmp_path, text), "--sanitize", "--no-cache", status=1).stderr
    assert "a race: 'memref.store' in @shift" in messages and "element [1] of" in messages and "has read" in messages
