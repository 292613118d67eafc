// RUN: glow-opt %s --split-input-file --mlir-print-local-scope --transform-interpreter --update-in-place | filecheck %s

!t = tensor<4x4xf32>
!op = !transform.any_op

// A box is a transfer, in whatever order. A stride, a window, a diagonal and a remainder are gathers.
// CHECK-LABEL: @reads
// CHECK: vector.transfer_read %square{{.*}}(d0, d1) -> (d1, d0)
// CHECK-COUNT-2: vector.gather %row
// CHECK: vector.gather %square
// CHECK: vector.transfer_read %row{{.*}} vector<4xf32>
// CHECK: arith.floordivsi
// CHECK: vector.gather %row
func.func @reads(%square: !t, %row: tensor<8xf32>, %y: tensor<4x4xf32>) -> (!t, !t) {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j * 2)>, affine_map<(i, j) -> (i + j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%square, %row, %row : !t, tensor<8xf32>, tensor<8xf32>) outs(%y : !t) {
  ^bb0(%e: f32, %f: f32, %g: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    %p = arith.mulf %s, %g : f32
    linalg.yield %p : f32
  } -> !t
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, i)>, affine_map<(i, j) -> (j + 1)>, affine_map<(i, j) -> (j mod 3)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%square, %row, %row : !t, tensor<8xf32>, tensor<8xf32>) outs(%y : !t) {
  ^bb0(%e: f32, %f: f32, %g: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    %p = arith.mulf %s, %g : f32
    linalg.yield %p : f32
  } -> !t
  return %0, %1 : !t, !t
}

// CHECK-LABEL: @scalars
// CHECK-NOT: vector
// CHECK: return
func.func @scalars(%x: memref<f32>, %y: memref<f32>) {
  linalg.exp ins(%x : memref<f32>) outs(%y : memref<f32>)
  return
}

// CHECK-LABEL: @whole_tile
// CHECK-NOT: mask
// CHECK-NOT: select
// CHECK: return
func.func @whole_tile(%a: tensor<2x2xf32>, %b: tensor<2x4xf32>, %c: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<2x2xf32>, tensor<2x4xf32>) outs(%c : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ops = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.structured.vectorize %ops : !op
  }
}

// -----

!op = !transform.any_op

// Past the end of the sum, both factors are 0.
// CHECK-LABEL: @masked_sum
// CHECK: vector.create_mask
// CHECK-COUNT-2: arith.select
// CHECK: vector.contract
func.func @masked_sum(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<3x4xf32>) outs(%c : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.structured.vectorize %m vector_sizes [2, 4, 4] : !op
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @one_row_of_a_buffer
// CHECK: vector.transfer_read %x[%c1, %c0]
// CHECK: vector.transfer_write
func.func @one_row_of_a_buffer(%x: memref<4x4xf32>, %y: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (1, i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : memref<4x4xf32>) outs(%y : memref<4xf32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    transform.structured.vectorize %g : !op
  }
}

// -----

// The destination has no axis for the vector's rows.
// CHECK-LABEL: @dropped_axis
// CHECK: vector.scatter %out
func.func @dropped_axis(%v: vector<1x4xf32>, %out: memref<4xf32> {glow.output = 0}) {
  %c0 = arith.constant 0 : index
  %tmp = memref.alloc() : memref<1x4xf32>
  vector.transfer_write %v, %tmp[%c0, %c0] {in_bounds = [true, true]} : vector<1x4xf32>, memref<1x4xf32>
  linalg.generic {indexing_maps = [affine_map<(x) -> (0, x)>, affine_map<(x) -> (x)>],
      iterator_types = ["parallel"]} ins(%tmp : memref<1x4xf32>) outs(%out : memref<4xf32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
  }
}
