// RUN: glow-opt --mlir-print-local-scope %s --pass-pipeline='builtin.module(func.func(normalize-linalg))' | filecheck %s

// The loop over the single row is gone.
// CHECK-LABEL: @named_op
// CHECK-NEXT: linalg.generic
// CHECK-SAME: (d0, d1) -> (0, d1)>, affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (0, d0)>
// CHECK-SAME: ["parallel", "reduction"]
func.func @named_op(%a: tensor<1x8xf32>, %b: tensor<8x4xf32>, %c: tensor<1x4xf32>) -> tensor<1x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<1x8xf32>, tensor<8x4xf32>) outs(%c : tensor<1x4xf32>) -> tensor<1x4xf32>
  func.return %0 : tensor<1x4xf32>
}

// CHECK-LABEL: @on_memrefs
// CHECK-NEXT: linalg.matmul
func.func @on_memrefs(%a: memref<1x8xf32>, %b: memref<8x4xf32>, %c: memref<1x4xf32>) {
  linalg.matmul ins(%a, %b : memref<1x8xf32>, memref<8x4xf32>) outs(%c : memref<1x4xf32>)
  func.return
}

// CHECK-LABEL: @named_op_in_order(
// CHECK: linalg.generic
func.func @named_op_in_order(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = linalg.add ins(%x, %x : tensor<8xf32>, tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}

// CHECK-LABEL: @loop_of_one_step(
// CHECK: iterator_types = ["parallel"]}
func.func @loop_of_one_step(%x: tensor<1x8xf32>) -> tensor<1x8xf32> {
  %empty = tensor.empty() : tensor<1x8xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<1x8xf32>) outs(%empty : tensor<1x8xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<1x8xf32>
  func.return %0 : tensor<1x8xf32>
}

// CHECK-LABEL: @loops_follow_the_input(
// CHECK: (d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, d1)>
func.func @loops_follow_the_input(%x: tensor<4x8xf32>) -> tensor<8x4xf32> {
  %empty = tensor.empty() : tensor<8x4xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<4x8xf32>) outs(%empty : tensor<8x4xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<8x4xf32>
  func.return %0 : tensor<8x4xf32>
}

// CHECK-LABEL: @normal_already(
// CHECK: outs(%empty :
func.func @normal_already(%x: tensor<8xf32>) -> tensor<8xf32> {
  %empty = tensor.empty() : tensor<8xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<8xf32>) outs(%empty : tensor<8xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}

// CHECK-LABEL: @fill(
// CHECK-NEXT: linalg.fill
func.func @fill(%value: f32, %x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = linalg.fill ins(%value : f32) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}
