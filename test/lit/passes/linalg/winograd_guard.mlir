// RUN: glow-opt %s --convert-to-winograd=tile=2 | filecheck %s

!in = tensor<1x6x6x2xf32>
!filters = tensor<2x2x3x3xf32>
!out = tensor<1x4x4x2xf32>
#good = dense<[[[[0.3, -0.7, 0.3], [-0.7, 0.3, -0.7], [0.3, -0.7, 0.3]], [[0.3, -0.7, 0.3], [-0.7, 0.3, -0.7], [0.3, -0.7, 0.3]]], [[[0.3, -0.7, 0.3], [-0.7, 0.3, -0.7], [0.3, -0.7, 0.3]], [[0.3, -0.7, 0.3], [-0.7, 0.3, -0.7], [0.3, -0.7, 0.3]]]]> : !filters

// The tiles cover the image exactly, so each window counts.
// CHECK-LABEL: @ordinary
// CHECK-NOT: arith.cmpi ult
// CHECK: arith.select
// CHECK-NOT: arith.cmpi ult
// CHECK: return
func.func @ordinary(%x: !in, %y: !out, %zero: f32) -> !out {
  %w = arith.constant #good
  %start = linalg.fill ins(%zero : f32) outs(%y : !out) -> !out
  %0 = linalg.generic {indexing_maps = [affine_map<(n, y, x, f, i, j, c) -> (n, y + i, x + j, c)>, affine_map<(n, y, x, f, i, j, c) -> (f, c, i, j)>, affine_map<(n, y, x, f, i, j, c) -> (n, y, x, f)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%x, %w : !in, !filters) outs(%start : !out) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> !out
  return %0 : !out
}

// The windows past the edge do not count.
// CHECK-LABEL: @overhang
// CHECK: arith.cmpi ult
func.func @overhang(%x: tensor<1x5x5x2xf32>, %y: tensor<1x3x3x2xf32>, %zero: f32) -> tensor<1x3x3x2xf32> {
  %w = arith.constant #good
  %start = linalg.fill ins(%zero : f32) outs(%y : tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(n, y, x, f, i, j, c) -> (n, y + i, x + j, c)>, affine_map<(n, y, x, f, i, j, c) -> (f, c, i, j)>, affine_map<(n, y, x, f, i, j, c) -> (n, y, x, f)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%x, %w : tensor<1x5x5x2xf32>, !filters) outs(%start : tensor<1x3x3x2xf32>) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> tensor<1x3x3x2xf32>
  return %0 : tensor<1x3x3x2xf32>
}

// The other weights stay direct.
// CHECK-LABEL: @zeros
// CHECK-NOT: arith.select
// CHECK: return
func.func @zeros(%x: !in, %y: !out, %zero: f32) -> !out {
  %w = arith.constant dense<0.0> : !filters
  %start = linalg.fill ins(%zero : f32) outs(%y : !out) -> !out
  %0 = linalg.generic {indexing_maps = [affine_map<(n, y, x, f, i, j, c) -> (n, y + i, x + j, c)>, affine_map<(n, y, x, f, i, j, c) -> (f, c, i, j)>, affine_map<(n, y, x, f, i, j, c) -> (n, y, x, f)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%x, %w : !in, !filters) outs(%start : !out) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> !out
  return %0 : !out
}

// CHECK-LABEL: @tiny
// CHECK-NOT: arith.select
// CHECK: return
func.func @tiny(%x: !in, %y: !out, %zero: f32) -> !out {
  %w = arith.constant dense<[[[[3.0e-35, -7.0e-35, 3.0e-35], [-7.0e-35, 3.0e-35, -7.0e-35], [3.0e-35, -7.0e-35, 3.0e-35]], [[3.0e-35, -7.0e-35, 3.0e-35], [-7.0e-35, 3.0e-35, -7.0e-35], [3.0e-35, -7.0e-35, 3.0e-35]]], [[[3.0e-35, -7.0e-35, 3.0e-35], [-7.0e-35, 3.0e-35, -7.0e-35], [3.0e-35, -7.0e-35, 3.0e-35]], [[3.0e-35, -7.0e-35, 3.0e-35], [-7.0e-35, 3.0e-35, -7.0e-35], [3.0e-35, -7.0e-35, 3.0e-35]]]]> : !filters
  %start = linalg.fill ins(%zero : f32) outs(%y : !out) -> !out
  %0 = linalg.generic {indexing_maps = [affine_map<(n, y, x, f, i, j, c) -> (n, y + i, x + j, c)>, affine_map<(n, y, x, f, i, j, c) -> (f, c, i, j)>, affine_map<(n, y, x, f, i, j, c) -> (n, y, x, f)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%x, %w : !in, !filters) outs(%start : !out) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> !out
  return %0 : !out
}

// CHECK-LABEL: @huge
// CHECK-NOT: arith.select
// CHECK: return
func.func @huge(%x: !in, %y: !out, %zero: f32) -> !out {
  %w = arith.constant dense<[[[[3.3e10, -7.7e10, 3.3e10], [-7.7e10, 3.3e10, -7.7e10], [3.3e10, -7.7e10, 3.3e10]], [[3.3e10, -7.7e10, 3.3e10], [-7.7e10, 3.3e10, -7.7e10], [3.3e10, -7.7e10, 3.3e10]]], [[[3.3e10, -7.7e10, 3.3e10], [-7.7e10, 3.3e10, -7.7e10], [3.3e10, -7.7e10, 3.3e10]], [[3.3e10, -7.7e10, 3.3e10], [-7.7e10, 3.3e10, -7.7e10], [3.3e10, -7.7e10, 3.3e10]]]]> : !filters
  %start = linalg.fill ins(%zero : f32) outs(%y : !out) -> !out
  %0 = linalg.generic {indexing_maps = [affine_map<(n, y, x, f, i, j, c) -> (n, y + i, x + j, c)>, affine_map<(n, y, x, f, i, j, c) -> (f, c, i, j)>, affine_map<(n, y, x, f, i, j, c) -> (n, y, x, f)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%x, %w : !in, !filters) outs(%start : !out) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> !out
  return %0 : !out
}

// CHECK-LABEL: @one_sign
// CHECK-NOT: arith.select
// CHECK: return
func.func @one_sign(%x: !in, %y: !out, %zero: f32) -> !out {
  %w = arith.constant dense<[[[[0.3, 0.7, 0.3], [0.7, 0.3, 0.7], [0.3, 0.7, 0.3]], [[0.3, 0.7, 0.3], [0.7, 0.3, 0.7], [0.3, 0.7, 0.3]]], [[[0.3, 0.7, 0.3], [0.7, 0.3, 0.7], [0.3, 0.7, 0.3]], [[0.3, 0.7, 0.3], [0.7, 0.3, 0.7], [0.3, 0.7, 0.3]]]]> : !filters
  %start = linalg.fill ins(%zero : f32) outs(%y : !out) -> !out
  %0 = linalg.generic {indexing_maps = [affine_map<(n, y, x, f, i, j, c) -> (n, y + i, x + j, c)>, affine_map<(n, y, x, f, i, j, c) -> (f, c, i, j)>, affine_map<(n, y, x, f, i, j, c) -> (n, y, x, f)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%x, %w : !in, !filters) outs(%start : !out) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> !out
  return %0 : !out
}

// CHECK-LABEL: @small_integers
// CHECK-NOT: arith.select
// CHECK: return
func.func @small_integers(%x: !in, %y: !out, %zero: f32) -> !out {
  %w = arith.constant dense<[[[[1.0, -2.0, 1.0], [-2.0, 1.0, -2.0], [1.0, -2.0, 1.0]], [[1.0, -2.0, 1.0], [-2.0, 1.0, -2.0], [1.0, -2.0, 1.0]]], [[[1.0, -2.0, 1.0], [-2.0, 1.0, -2.0], [1.0, -2.0, 1.0]], [[1.0, -2.0, 1.0], [-2.0, 1.0, -2.0], [1.0, -2.0, 1.0]]]]> : !filters
  %start = linalg.fill ins(%zero : f32) outs(%y : !out) -> !out
  %0 = linalg.generic {indexing_maps = [affine_map<(n, y, x, f, i, j, c) -> (n, y + i, x + j, c)>, affine_map<(n, y, x, f, i, j, c) -> (f, c, i, j)>, affine_map<(n, y, x, f, i, j, c) -> (n, y, x, f)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%x, %w : !in, !filters) outs(%start : !out) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> !out
  return %0 : !out
}

// CHECK-LABEL: @sparse
// CHECK-NOT: arith.select
// CHECK: return
func.func @sparse(%x: !in, %y: !out, %zero: f32) -> !out {
  %w = arith.constant dense<[[[[0.3, -0.7, 0.3], [-0.7, 0.3, -0.7], [0.3, -0.7, 0.3]], [[0.0003, -0.0007, 0.0003], [-0.0007, 0.0003, -0.0007], [0.0003, -0.0007, 0.0003]]], [[[0.0003, -0.0007, 0.0003], [-0.0007, 0.0003, -0.0007], [0.0003, -0.0007, 0.0003]], [[0.3, -0.7, 0.3], [-0.7, 0.3, -0.7], [0.3, -0.7, 0.3]]]]> : !filters
  %start = linalg.fill ins(%zero : f32) outs(%y : !out) -> !out
  %0 = linalg.generic {indexing_maps = [affine_map<(n, y, x, f, i, j, c) -> (n, y + i, x + j, c)>, affine_map<(n, y, x, f, i, j, c) -> (f, c, i, j)>, affine_map<(n, y, x, f, i, j, c) -> (n, y, x, f)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%x, %w : !in, !filters) outs(%start : !out) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> !out
  return %0 : !out
}
