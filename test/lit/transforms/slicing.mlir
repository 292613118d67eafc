// RUN: glow-opt %s --split-input-file --mlir-print-local-scope --transform-interpreter | filecheck %s

!t = tensor<8xf32>
!op = !transform.any_op

// The taps of a stencil share one slice, which overlaps the next tile's.
// CHECK-LABEL: @stencil
// CHECK: %[[PART:.*]] = tensor.extract_slice %x[%{{.*}}] [6] [1]
// CHECK: linalg.generic {{.*}} ins(%[[PART]], %[[PART]] :
func.func @stencil(%x: tensor<10xf32>, %y: !t) -> !t {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i + 1)>, affine_map<(i) -> (i + 2)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x, %x : tensor<10xf32>, tensor<10xf32>) outs(%y : !t) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    linalg.yield %s : f32
  } -> !t
  return %0 : !t
}

// Each tile sees the same pattern of a division by 2.
// CHECK-LABEL: @aligned
// CHECK: tensor.extract_slice %x[%{{.*}}] [2] [1]
func.func @aligned(%x: tensor<4xf32>, %y: !t) -> !t {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<4xf32>) outs(%y : !t) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  } -> !t
  return %0 : !t
}

// That is not so for a division by 3.
// CHECK-LABEL: @unaligned
// CHECK: tensor.extract %x
func.func @unaligned(%x: tensor<3xf32>, %y: !t) -> !t {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 3)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<3xf32>) outs(%y : !t) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  } -> !t
  return %0 : !t
}

// CHECK-LABEL: @reversed
// CHECK: tensor.extract_slice %x[%{{.*}}] [4] [1]
// CHECK: (d0) -> ({{.*}}d0{{.*}} + 3
func.func @reversed(%x: !t, %y: !t) -> !t {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : !t) outs(%y : !t) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  } -> !t
  return %0 : !t
}

// CHECK-LABEL: @two_places
// CHECK: tensor.extract_slice %x[%{{.*}}] [5] [1]
// CHECK: tensor.extract_slice %x[%{{.*}}] [7] [1]
func.func @two_places(%x: tensor<16xf32>, %y: !t) -> !t {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i + 1)>, affine_map<(i) -> (i * 2)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x, %x : tensor<16xf32>, tensor<16xf32>) outs(%y : !t) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    linalg.yield %s : f32
  } -> !t
  return %0 : !t
}

// CHECK-LABEL: @other_axes
// CHECK: tensor.extract_slice %x[%{{.*}}, 0] [4, 8]
// CHECK: tensor.extract_slice %x[0, %{{.*}}] [8, 4]
func.func @other_axes(%x: tensor<8x8xf32>, %y: !t) -> !t {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%x, %x : tensor<8x8xf32>, tensor<8x8xf32>) outs(%y : !t) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> !t
  return %0 : !t
}

// A position counts from the start of the whole op, and an input that is not read is not passed whole.
// CHECK-LABEL: @position
// CHECK: scf.for %[[START:[^ ]*]] =
// CHECK: linalg.index 0
// CHECK-NEXT: arith.addi {{.*}}%[[START]]
// CHECK-LABEL: @unread
// CHECK-NOT: ins(
// CHECK: return
func.func @position(%y: tensor<8xindex>) -> tensor<8xindex> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%y : tensor<8xindex>) {
  ^bb0(%old: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  } -> tensor<8xindex>
  return %0 : tensor<8xindex>
}
func.func @unread(%x: !t, %y: !t) -> !t {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : !t) outs(%y : !t) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %old : f32
  } -> !t
  return %0 : !t
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %g tile_sizes [4] : (!op) -> (!op, !op)
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

// Of these producers, only the pad with fixed amounts and one value can be computed in slices.
// CHECK-LABEL: @producers
// CHECK: tensor.pad %x low[%n]
// CHECK: tensor.pad %x low[1]
// CHECK: linalg.generic
// CHECK: tensor.concat
// CHECK: scf.for
// CHECK: tensor.pad %{{.*}} low[%
func.func @producers(%x: tensor<6xf32>, %y: !t, %zero: f32, %n: index) -> !t {
  %fixed = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<6xf32> to !t
  %dynamic = tensor.pad %x low[%n] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<6xf32> to !t
  %computed = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    %border = tensor.extract %y[%i] : !t
    tensor.yield %border : f32
  } : tensor<6xf32> to !t
  %two:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%y, %y : !t, !t) {
  ^bb0(%old: f32, %old2: f32):
    linalg.yield %old2, %old : f32, f32
  } -> (!t, !t)
  %joined = tensor.concat dim(0) %y : (!t) -> !t
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%fixed, %dynamic, %computed : !t, !t, !t) outs(%y : !t) {
  ^bb0(%e: f32, %f: f32, %g: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    %p = arith.mulf %s, %g : f32
    linalg.yield %p : f32
  } -> !t
  %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%0, %two#0, %joined : !t, !t, !t) outs(%y : !t) attrs = {last} {
  ^bb0(%e: f32, %f: f32, %g: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    %p = arith.mulf %s, %g : f32
    linalg.yield %p : f32
  } -> !t
  return %1 : !t
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %last = transform.structured.match attributes {last} in %root : (!op) -> !op
    %tile, %loop = transform.structured.fuse %last tile_sizes [4] : (!op) -> (!op, !op)
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

// The whole loop divides a subscript, and has no bound.
// CHECK-LABEL: @unbounded_pattern
// CHECK: tensor.extract %x
func.func @unbounded_pattern(%x: tensor<?xf32>, %y: tensor<8x?xf32>) -> tensor<8x?xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i + j floordiv 2)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<?xf32>) outs(%y : tensor<8x?xf32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  } -> tensor<8x?xf32>
  return %0 : tensor<8x?xf32>
}

// A shorter last tile would start elsewhere.
// CHECK-LABEL: @reversed_and_uneven
// CHECK: tensor.extract %x
func.func @reversed_and_uneven(%x: tensor<7xf32>) -> tensor<7xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (6 - i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<7xf32>) outs(%x : tensor<7xf32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  } -> tensor<7xf32>
  return %0 : tensor<7xf32>
}

// CHECK-LABEL: @divided_and_uneven
// CHECK-NOT: tensor.extract %
// CHECK: return
func.func @divided_and_uneven(%x: tensor<4xf32>, %y: tensor<7xf32>) -> tensor<7xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<4xf32>) outs(%y : tensor<7xf32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  } -> tensor<7xf32>
  return %0 : tensor<7xf32>
}

// An axis that no tiled loop walks stays whole.
// CHECK-LABEL: @other_axis
// CHECK: tensor.extract_slice %x[%{{.*}}, 0] [4, 3]
func.func @other_axis(%x: tensor<8x3xf32>, %y: !t) -> tensor<8xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i, 1)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<8x3xf32>) outs(%y : !t) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  } -> !t
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %g tile_sizes [4] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

// The main part has no taps, and reads nothing.
// CHECK-LABEL: @empty_part
// CHECK: tensor.extract_slice %x[0] [0] [1]
func.func @empty_part(%x: tensor<3xf32>, %w: tensor<2xf32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(k) -> (k * 2)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
      iterator_types = ["reduction"]} ins(%x, %w : tensor<3xf32>, tensor<2xf32>) outs(%y : tensor<f32>) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %main, %rest = transform.glow.split_remainder %g {loop = 0, multiple = 4} : (!op) -> (!op, !op)
  }
}

// -----

!row = tensor<1x8xf32>
!op = !transform.any_op

// The slice may be empty, and the op has no loop over that axis. So all of the op is computed, and then sliced.
// CHECK-LABEL: @row_or_nothing
// CHECK: scf.for
// CHECK: %[[ROW:.*]] = linalg.generic
// CHECK: tensor.extract_slice %[[ROW]]
func.func @row_or_nothing(%x: !row, %y: !row) -> !row {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %0 = linalg.generic {indexing_maps = [affine_map<(j) -> (0, j)>, affine_map<(j) -> (0, j)>], iterator_types = ["parallel"]}
      ins(%x : !row) outs(%y : !row) {
  ^bb0(%a: f32, %old: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> !row
  %1 = scf.for %n = %c0 to %c2 step %c1 iter_args(%rows = %y) -> (!row) {
    %part = tensor.extract_slice %0[0, 0] [%n, 8] [1, 1] : !row to tensor<?x8xf32>
    %with_part = tensor.insert_slice %part into %rows[0, 0] [%n, 8] [1, 1] : tensor<?x8xf32> into !row
    scf.yield %with_part : !row
  }
  return %1 : !row
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %producer = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %fused, %new = transform.structured.fuse_into_containing_op %producer into %loop : (!op, !op) -> (!op, !op)
  }
}
