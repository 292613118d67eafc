"""The ops that `decompose-ops` rewrites compute what their specifications say."""

import math

import numpy as np
import pytest

from glow.support.errors import RunError, UnsupportedError
from oracle import assert_close, build, normal

LEVELS = pytest.mark.parametrize("level", [0, 2])


@pytest.fixture
def compiled(tmp_path):
    def compile(text, level=0):
        (tmp_path / "f.mlir").write_text(text)
        executable = build(tmp_path / "f.mlir", opt_level=level)
        return lambda *arrays: executable.run({x.name: np.asarray(y) for x, y in zip(executable.inputs, arrays)})

    return compile


def lists(arrays):
    return [array.tolist() for array in arrays]


@LEVELS
def test_extended_integers(compiled, level):
    run = compiled(
        """!t = tensor<6xi64>
        func.func @f(%a: !t, %b: !t) -> (tensor<6xi1>, !t, !t, !t) {
          %sum, %carry = arith.addui_extended %a, %b : !t, tensor<6xi1>
          %low, %signed = arith.mulsi_extended %a, %b : !t
          %same, %unsigned = arith.mului_extended %a, %b : !t
          %power = math.ipowi %a, %b : !t
          return %carry, %signed, %unsigned, %power : tensor<6xi1>, !t, !t, !t
        }""",
        level,
    )
    a, b, whole = [-1, -1, 3, 2**62, 1, 0], [-3, 2, 5, -8, -1, 0], 2**64
    carry, signed, unsigned, power = run(a, b)
    assert carry.tolist() == [x % whole + y % whole >= whole for x, y in zip(a, b)]
    assert signed.tolist() == [x * y >> 64 for x, y in zip(a, b)]
    assert unsigned.view(np.uint64).tolist() == [(x % whole) * (y % whole) >> 64 for x, y in zip(a, b)]
    assert power.tolist() == [-1, 1, 243, 0, 1, 1]


@LEVELS
def test_classes_and_rare_functions_of_floats(compiled, level):
    run = compiled(
        """!t = tensor<6xf32>
        !b = tensor<6xi1>
        func.func @f(%x: !t) -> (!b, !b, !b, !b, !t, !t, !t) {
          %nan = math.isnan %x : !t
          %infinite = math.isinf %x : !t
          %finite = math.isfinite %x : !t
          %normal = math.isnormal %x : !t
          %low = arith.constant dense<-1.0> : !t
          %high = arith.constant dense<0.25> : !t
          %clamped = math.clampf %x to [%low, %high] : !t
          %sin, %cos = math.sincos %clamped : !t
          %erfc = math.erfc %x : !t
          return %nan, %infinite, %finite, %normal, %clamped, %cos, %erfc : !b, !b, !b, !b, !t, !t, !t
        }""",
        level,
    )
    x = np.array([np.nan, -np.inf, 0, 1e-40, 0.5, -3], np.float32)
    *classes, clamped, cos, erfc = run(x)
    assert lists(classes) == [*lists([np.isnan(x), np.isinf(x), np.isfinite(x)]), [False] * 4 + [True] * 2]
    np.testing.assert_array_equal(clamped, x.clip(-1, 0.25))
    np.testing.assert_allclose([cos, erfc], [np.cos(clamped), list(map(math.erfc, x))], rtol=1e-6)


def test_directed_rounding(compiled):
    modes = ("downward", "upward", "toward_zero", "to_nearest_away")
    casts = "\n".join(f"%{mode} = arith.truncf %x {mode} : tensor<6xf32> to !t" for mode in modes)
    run = compiled(
        f"""!t = tensor<6xf16>
        func.func @f(%x: tensor<6xf32>) -> (!t, !t, !t, !t) {{
          {casts}
          return %{", %".join(modes)} : !t, !t, !t, !t
        }}"""
    )
    assert lists(run(np.array([2049, -2049, 2048.5, 3, 1e6, -1e-10], np.float32))) == [
        [2048, -2050, 2048, 3, 65504, -(2**-24)],
        [2050, -2048, 2050, 3, math.inf, 0],
        [2048, -2048, 2048, 3, 65504, 0],
        [2050, -2050, 2048, 3, math.inf, 0],
    ]


def test_scaled_casts_take_the_exponent_of_the_scale(compiled):
    run = compiled(
        """func.func @f(%x: f32, %scale: f32) -> f32 {
          %narrow = arith.scaling_truncf %x, %scale : f32, f32 to f4E2M1FN
          %wide = arith.scaling_extf %narrow, %scale : f4E2M1FN, f32 to f32
          return %wide : f32
        }"""
    )
    assert lists(run(np.float32(13), np.float32(7.9))) == [12]


def test_index_ops_and_control_flow(compiled):
    run = compiled(
        """func.func @f(%n: index, %stop: i8) -> (index, i8, index) {
          %two = index.constant 2
          %chosen = scf.execute_region -> index {
            %flag = index.casts %n : index to i32
            cf.switch %flag : i32, [default: ^done(%n : index), -7: ^halve, 3: ^done(%two : index), 9: ^never]
          ^halve:
            %half = index.floordivs %n, %two
            cf.br ^done(%half : index)
          ^never:
            ub.unreachable
          ^done(%value: index):
            scf.yield %value : index
          }
          %start = arith.constant 100 : i8
          %step = arith.constant 30 : i8
          %last = scf.for unsigned %i = %start to %stop step %step iter_args(%old = %step) -> i8 : i8 {
            scf.yield %i : i8
          }
          %case = scf.index_switch %n -> index
          case 3 {
            %bits = index.sizeof
            scf.yield %bits : index
          }
          default {
            %function = func.constant @twice : (index) -> index
            %double = func.call_indirect %function(%n) : (index) -> index
            scf.yield %double : index
          }
          return %chosen, %last, %case : index, i8, index
        }
        func.func private @twice(%n: index) -> index {
          %sum = index.add %n, %n
          return %sum : index
        }"""
    )
    assert lists(run(-7, np.int8(200 - 256))) == [-4, 190 - 256, -14]
    assert lists(run(3, np.int8(5))) == [2, 30, 64]
    with pytest.raises(RunError, match="was reached"):
        run(9, np.int8(0))


@LEVELS
def test_rare_tensor_ops(compiled, level):
    run = compiled(
        """!t = tensor<?x20xf32>
        #id = affine_map<(i, j) -> (i, j)>
        func.func @f(%x: !t, %at: tensor<2x1xi32>, %row: tensor<20xf32>)
            -> (tensor<2x20xf32>, !t, !t, !t, tensor<?x20xi32>) {
          %rows = tensor.gather %x[%at] gather_dims([0]) : (!t, tensor<2x1xi32>) -> tensor<2x20xf32>
          %negated = arith.negf %rows : tensor<2x20xf32>
          %put = tensor.scatter %negated into %x[%at] scatter_dims([0]) unique
              : (tensor<2x20xf32>, !t, tensor<2x1xi32>) -> !t
          %soft = linalg.softmax dimension(0) ins(%x : !t) outs(%x : !t) -> !t
          %less = linalg.elementwise kind=#linalg.elementwise_kind<sub>
              indexing_maps = [#id, affine_map<(i, j) -> (j)>, #id]
              ins(%x, %row : !t, tensor<20xf32>) outs(%x : !t) -> !t
          %bits = tensor.bitcast %x : !t to tensor<?x20xi32>
          return %rows, %put, %soft, %less, %bits : tensor<2x20xf32>, !t, !t, !t, tensor<?x20xi32>
        }""",
        level,
    )
    x, row = normal(3, 20), normal(20)
    expected = [x[[2, 0]], x * np.float32([[-1], [1], [-1]]), np.exp(x) / np.exp(x).sum(0), x - row, x.view(np.int32)]
    assert_close(run(x, np.int32([[2], [0]]), row), expected)


@LEVELS
def test_rare_buffer_ops(compiled, level):
    run = compiled(
        """!turned = memref<3x2xf32, strided<[1, 3]>>
        ml_program.global private mutable @count(dense<0> : tensor<i32>) : tensor<i32>
        func.func @f(%x: tensor<2x3xf32>, %shape: memref<1xindex>) -> (tensor<3x2xf32>, tensor<?xf32>, tensor<i32>) {
          %buffer = bufferization.to_buffer %x : tensor<2x3xf32> to memref<2x3xf32>
          %turned = memref.transpose %buffer (i, j) -> (j, i) : memref<2x3xf32> to !turned
          %before = bufferization.to_tensor %turned restrict : !turned to tensor<3x2xf32>
          %flat = memref.reshape %buffer(%shape) : (memref<2x3xf32>, memref<1xindex>) -> memref<?xf32>
          %copy = bufferization.clone %flat : memref<?xf32> to memref<?xf32>
          %c0 = arith.constant 0 : index
          %c4 = arith.constant 4 : index
          %short = memref.realloc %copy(%c4) : memref<?xf32> to memref<?xf32>
          %one = arith.constant 1.0 : f32
          scf.forall (%i) in (100000) {
            %old = memref.atomic_rmw addf %one, %short[%c0] : (f32, memref<?xf32>) -> f32
          }
          %after = bufferization.to_tensor %short restrict : memref<?xf32> to tensor<?xf32>
          %true = arith.constant true
          bufferization.dealloc (%short, %short : memref<?xf32>, memref<?xf32>) if (%true, %true)
          %count = ml_program.global_load @count : tensor<i32>
          %step = arith.constant dense<5> : tensor<i32>
          %next = arith.addi %count, %step : tensor<i32>
          ml_program.global_store @count = %next : tensor<i32>
          return %before, %after, %count : tensor<3x2xf32>, tensor<?xf32>, tensor<i32>
        }""",
        level,
    )
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    for count in (0, 5):
        assert lists(run(x, [6])) == [x.T.tolist(), [100000, 1, 2, 3], count]


def test_sizes_that_do_not_fit_stop_the_run(compiled):
    run = compiled(
        """func.func @f(%x: tensor<?xf32>, %rows: index, %start: index) -> (tensor<?x2xf32>, tensor<2xf32>) {
          %pairs = tensor.expand_shape %x [[0, 1]] output_shape [%rows, 2] : tensor<?xf32> into tensor<?x2xf32>
          %part = tensor.extract_slice %x[%start] [2] [1] : tensor<?xf32> to tensor<2xf32>
          return %pairs, %part : tensor<?x2xf32>, tensor<2xf32>
        }"""
    )
    x = normal(6)
    assert_close(run(x, 3, 4), [x.reshape(3, 2), x[4:]])
    for rows, start, op in ((4, 0, "expand_shape"), (3, 5, "extract_slice"), (3, -1, "extract_slice")):
        with pytest.raises(RunError, match=op):
            run(x, rows, start)


def test_all_that_cannot_run_is_named_at_once(compiled):
    with pytest.raises(UnsupportedError, match=r"(?s):2:.*'complex.create'.*:3:.*'complex.abs'.*:4:.*'arith.extf'"):
        compiled(
            """func.func @f(%x: f32) -> f32 {
              %z = complex.create %x, %x : complex<f32>
              %size = complex.abs %z : complex<f32>
              %long = arith.extf %size : f32 to f128
              %short = arith.truncf %long : f128 to f32
              return %short : f32
            }"""
        )
