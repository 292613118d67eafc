"""IR that no importer wrote, in any mix of the dialects, against numpy."""

import itertools

import numpy as np
import pytest

import glow
from glow.dialects.context import new_context
from glow.interpreter.evaluator import interpret
from glow.sources import read_source
from oracle import assert_close, build, normal

A, B, C = normal(7, 19), normal(19, 35), normal(7, 35)
ROW, INTEGERS = normal(12), np.array([-7, -4, -1, 0, 3, 8], np.int32)

TENSOR_CASES = {
    "matmul": (
        """func.func @f(%a: tensor<7x19xf32>, %b: tensor<19x35xf32>, %c: tensor<7x35xf32>) -> tensor<7x35xf32> {
          %0 = linalg.matmul ins(%a, %b : tensor<7x19xf32>, tensor<19x35xf32>)
              outs(%c : tensor<7x35xf32>) -> tensor<7x35xf32>
          func.return %0 : tensor<7x35xf32>
        }""",
        [A, B, C],
        [A @ B + C],
    ),
    "dynamic_matmul": (
        """!m = tensor<?x?xf32>
        func.func @f(%a: !m, %b: !m) -> !m {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %zero = arith.constant 0.0 : f32
          %rows = tensor.dim %a, %c0 : !m
          %columns = tensor.dim %b, %c1 : !m
          %empty = tensor.empty(%rows, %columns) : !m
          %c = linalg.fill ins(%zero : f32) outs(%empty : !m) -> !m
          %0 = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m
          func.return %0 : !m
        }""",
        [A, B],
        [A @ B],
    ),
    "transposed_output_and_reordered_loops": (
        """func.func @f(%a: tensor<7x19xf32>, %b: tensor<19x35xf32>) -> tensor<35x7xf32> {
          %c = arith.constant dense<1.0> : tensor<35x7xf32>
          %0 = linalg.generic {iterator_types = ["reduction", "parallel", "parallel"], indexing_maps = [
              affine_map<(k, m, n) -> (m, k)>, affine_map<(k, m, n) -> (k, n)>, affine_map<(k, m, n) -> (n, m)>]}
              ins(%a, %b : tensor<7x19xf32>, tensor<19x35xf32>) outs(%c : tensor<35x7xf32>) {
          ^bb0(%x: f32, %y: f32, %sum: f32):
            %product = arith.mulf %x, %y : f32
            %next = arith.subf %sum, %product : f32
            linalg.yield %next : f32
          } -> tensor<35x7xf32>
          func.return %0 : tensor<35x7xf32>
        }""",
        [A, B],
        [1 - (A @ B).T],
    ),
    "histogram_like_output": (
        """func.func @f(%x: tensor<7x19xf32>) -> tensor<25xf32> {
          %zeros = arith.constant dense<0.0> : tensor<25xf32>
          %0 = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
              affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>]}
              ins(%x : tensor<7x19xf32>) outs(%zeros : tensor<25xf32>) {
          ^bb0(%e: f32, %sum: f32):
            %next = arith.addf %sum, %e : f32
            linalg.yield %next : f32
          } -> tensor<25xf32>
          func.return %0 : tensor<25xf32>
        }""",
        [A],
        [np.array([A[::-1].diagonal(offset).sum() for offset in range(-6, 19)])],
    ),
    "tiled_by_hand": (
        """func.func @f(%x: tensor<12xf32>) -> tensor<12xf32> {
          %c0 = arith.constant 0 : index
          %c4 = arith.constant 4 : index
          %c12 = arith.constant 12 : index
          %0 = scf.for %i = %c0 to %c12 step %c4 iter_args(%all = %x) -> (tensor<12xf32>) {
            %part = tensor.extract_slice %all[%i] [4] [1] : tensor<12xf32> to tensor<4xf32>
            %raised = "onnx.Exp"(%part) : (tensor<4xf32>) -> tensor<4xf32>
            %next = tensor.insert_slice %raised into %all[%i] [4] [1] : tensor<4xf32> into tensor<12xf32>
            scf.yield %next : tensor<12xf32>
          }
          func.return %0 : tensor<12xf32>
        }""",
        [ROW],
        [np.exp(ROW)],
    ),
    "loop_swaps_its_tensors": (
        """!t = tensor<12xf32>
        func.func @f(%x: !t) -> (!t, !t) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c5 = arith.constant 5 : index
          %a, %b = scf.for %i = %c0 to %c5 step %c1 iter_args(%p = %x, %q = %x) -> (!t, !t) {
            %sum = linalg.add ins(%p, %q : !t, !t) outs(%p : !t) -> !t
            scf.yield %sum, %p : !t, !t
          }
          func.return %a, %b : !t, !t
        }""",
        [ROW],
        [13 * ROW, 8 * ROW],
    ),
    "branch_and_call": (
        """!t = tensor<12xf32>
        func.func private @twice(%x: !t) -> !t {
          %0 = "onnx.Add"(%x, %x) : (!t, !t) -> !t
          func.return %0 : !t
        }
        func.func @f(%x: !t, %flag: i1) -> (!t, f32) {
          %0 = scf.if %flag -> (!t) {
            %1 = func.call @twice(%x) : (!t) -> !t
            scf.yield %1 : !t
          } else {
            scf.yield %x : !t
          }
          %c3 = arith.constant 3 : index
          %element = tensor.extract %0[%c3] : !t
          func.return %0, %element : !t, f32
        }""",
        [ROW, np.array(True)],
        [2 * ROW, 2 * ROW[3]],
    ),
    "arithmetic_on_whole_tensors": (
        """!t = tensor<?xf32>
        func.func @f(%x: !t, %y: !t) -> !t {
          %raised = math.exp %x : !t
          %less = arith.cmpf olt, %x, %y : !t
          %0 = arith.select %less, %raised, %y : tensor<?xi1>, !t
          func.return %0 : !t
        }""",
        [ROW, -ROW],
        [np.where(ROW < 0, np.exp(ROW), -ROW)],
    ),
    "rounding_divisions": (
        """!t = tensor<6xi32>
        func.func @f(%x: !t) -> !t {
          %0 = linalg.generic {iterator_types = ["parallel"],
              indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
              ins(%x : !t) outs(%x : !t) {
          ^bb0(%e: i32, %old: i32):
            %divisor = arith.constant -3 : i32
            %down = arith.floordivsi %e, %divisor : i32
            %up = arith.ceildivsi %e, %divisor : i32
            %scaled = arith.muli %down, %divisor : i32
            %sum = arith.addi %scaled, %up : i32
            linalg.yield %sum : i32
          } -> !t
          func.return %0 : !t
        }""",
        [INTEGERS],
        [INTEGERS // -3 * -3 - (-INTEGERS // -3)],
    ),
}

BUFFER_CASES = {
    "matmul_on_memrefs": (
        """func.func @f(%a: memref<7x19xf32>, %b: memref<19x35xf32>, %c: memref<7x35xf32>) {
          linalg.matmul ins(%a, %b : memref<7x19xf32>, memref<19x35xf32>) outs(%c : memref<7x35xf32>)
          func.return
        }""",
        [A, B, C],
        [A @ B + C],
    ),
    "vectors_of_rank_two": (
        """func.func @f(%a: tensor<7x19xf32>) -> (tensor<7x19xf32>, f32) {
          %c0 = arith.constant 0 : index
          %c5 = arith.constant 5 : index
          %one = arith.constant 1.0 : f32
          %block = vector.transfer_read %a[%c5, %c0], %one : tensor<7x19xf32>, vector<3x4xf32>
          %squares = arith.mulf %block, %block : vector<3x4xf32>
          %b = vector.transfer_write %squares, %a[%c0, %c5] : vector<3x4xf32>, tensor<7x19xf32>
          %row = vector.extract %squares[1] : vector<4xf32> from vector<3x4xf32>
          %sum = vector.reduction <add>, %row : vector<4xf32> into f32
          func.return %b, %sum : tensor<7x19xf32>, f32
        }""",
        [A],
        [
            np.block([[A[:2, :5], A[5:, :4] ** 2, A[:2, 9:]], [A[2:3, :5], np.ones((1, 4), "f"), A[2:3, 9:]], [A[3:]]]),
            (A[6, :4] ** 2).sum(),
        ],
    ),
    "parallel_loop_with_a_temporary": (
        """func.func @f(%x: memref<?xf32>) -> memref<?xf32> {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %n = memref.dim %x, %c0 : memref<?xf32>
          %y = memref.alloc(%n) : memref<?xf32>
          "scf.parallel"(%c0, %n, %c1) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> ({
          ^bb0(%i: index):
            %cell = memref.alloc() : memref<f32>
            %e = memref.load %x[%i] : memref<?xf32>
            memref.store %e, %cell[] : memref<f32>
            %same = memref.load %cell[] : memref<f32>
            %z = math.log1p %same : f32
            %w = llvm.fadd %z, %z : f32
            memref.store %w, %y[%i] : memref<?xf32>
            scf.reduce
          }) : (index, index, index) -> ()
          func.return %y : memref<?xf32>
        }""",
        [abs(ROW)],
        [2 * np.log1p(abs(ROW))],
    ),
    "blocks_and_recursion": (
        """func.func private @factorial(%n: i64) -> i64 {
          %one = arith.constant 1 : i64
          %cell = memref.alloc() : memref<i64>
          memref.store %n, %cell[] : memref<i64>
          %done = arith.cmpi sle, %n, %one : i64
          cf.cond_br %done, ^end(%one : i64), ^more
        ^more:
          %less = arith.subi %n, %one : i64
          %rest = func.call @factorial(%less) : (i64) -> i64
          %kept = memref.load %cell[] : memref<i64>
          %product = arith.muli %rest, %kept : i64
          cf.br ^end(%product : i64)
        ^end(%result: i64):
          func.return %result : i64
        }
        func.func @f(%n: i64) -> i64 {
          %0 = func.call @factorial(%n) : (i64) -> i64
          func.return %0 : i64
        }""",
        [np.array(6)],
        [np.array(720)],
    ),
    "affine_bounds": (
        """func.func @f(%i: index) -> index {
          %0 = "affine.min"(%i) <{map = affine_map<(i) -> (8, 19 - i)>}> : (index) -> index
          %1 = affine.apply affine_map<(size) -> (size * 2 + 1)>(%0)
          func.return %1 : index
        }""",
        [np.array(16)],
        [np.array(7)],
    ),
    "returns_a_strided_view": (
        """func.func @f(%a: memref<7x19xf32>) -> memref<3xf32, strided<[38], offset: 23>> {
          %0 = memref.subview %a[1, 4] [3, 1] [2, 1] : memref<7x19xf32> to memref<3xf32, strided<[38], offset: 23>>
          func.return %0 : memref<3xf32, strided<[38], offset: 23>>
        }""",
        [A],
        [A[1::2, 4]],
    ),
}


def saved(tmp_path, text):
    (tmp_path / "f.mlir").write_text(text)
    return tmp_path / "f.mlir"


def by_name(arrays):
    return {f"arg{position}": array for position, array in enumerate(arrays)}


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("name", TENSOR_CASES | BUFFER_CASES)
def test_compiled(name, level, tmp_path):
    text, inputs, expected = (TENSOR_CASES | BUFFER_CASES)[name]
    given = [array.copy() for array in inputs]
    assert_close(build(saved(tmp_path, text), opt_level=level).run(by_name(given)), expected)
    assert_close(given, inputs, tolerance=0)


@pytest.mark.parametrize("name", TENSOR_CASES)
def test_interpreted(name, tmp_path):
    text, inputs, expected = TENSOR_CASES[name]
    assert_close(interpret(read_source(new_context(), saved(tmp_path, text)), inputs), expected)


@pytest.mark.parametrize("level", [0, 2])
def test_dynamic_sizes_that_disagree_are_an_error(level, tmp_path):
    executable = build(saved(tmp_path, TENSOR_CASES["dynamic_matmul"][0]), opt_level=level)
    with pytest.raises(glow.GlowError, match=r"f\.mlir:\d+.*sizes"):
        executable.run(by_name([A, B[:5]]))
    assert_close(executable.run(by_name([A, B])), [A @ B])


GATHER = """func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (SUBSCRIPT)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<?xf32>) outs(%y : tensor<?xf32>) {
  ^bb0(%a: f32, %unused: f32):
    linalg.yield %a : f32
  } -> tensor<?xf32>
  func.return %0 : tensor<?xf32>
}"""


@pytest.mark.parametrize(
    ("subscript", "places"),
    [("5 - i", [5, 4, 3, 2]), ("i floordiv 2", [0, 0, 1, 1]), ("(7 - i) floordiv 2", [3, 3, 2, 2])],
)
def test_a_subscript_outside_a_dynamic_size_is_an_error(subscript, places, tmp_path):
    executable = build(saved(tmp_path, GATHER.replace("SUBSCRIPT", subscript)))
    x = np.arange(max(places) + 1, dtype=np.float32)
    assert_close(executable.run(by_name([x, np.zeros(4, np.float32)])), [x[places]])
    for given, steps in [(x[:-1], 4), (x, 9)]:
        with pytest.raises(glow.GlowError, match="sizes of the operands"):
            executable.run(by_name([given, np.zeros(steps, np.float32)]))


@pytest.mark.parametrize("subscript", ["i mod 5", "(i + 3) mod 5", "2 - i mod 4", "i mod 2 * 2 + i floordiv 2"])
def test_a_subscript_that_wraps_around_is_refused_only_if_it_leaves_the_operand(subscript, tmp_path):
    executable = build(saved(tmp_path, GATHER.replace("SUBSCRIPT", subscript)))
    formula = subscript.replace("mod", "%").replace("floordiv", "//")
    for size, steps in itertools.product(range(7), repeat=2):
        x, places = np.arange(size, dtype=np.float32), [eval(formula, {"i": i}) for i in range(steps)]
        inputs = by_name([x, np.zeros(steps, np.float32)])
        if all(0 <= place < size for place in places):
            assert_close(executable.run(inputs), [x[places]])
        else:
            with pytest.raises(glow.GlowError, match="sizes of the operands"):
                executable.run(inputs)


def test_a_mutable_global_keeps_its_value_between_runs(tmp_path):
    text = """memref.global "private" @count : memref<i32> = dense<10>
    func.func @f(%step: i32) -> i32 {
      %cell = memref.get_global @count : memref<i32>
      %old = memref.load %cell[] : memref<i32>
      %new = arith.addi %old, %step : i32
      memref.store %new, %cell[] : memref<i32>
      func.return %new : i32
    }"""
    executable = build(saved(tmp_path, text))
    assert [executable.run({"arg0": 3})[0] for _ in range(3)] == [13, 16, 19]
