// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(normalize-linalg))' | filecheck %s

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
