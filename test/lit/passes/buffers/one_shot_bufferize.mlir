// RUN: glow-opt %s --one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map' | filecheck %s

// CHECK-LABEL: @in_place(
// CHECK-SAME: %[[OUT:\w+]]: memref<4xf32> {glow.output = 0
// CHECK-NEXT: linalg.exp ins(%x : memref<4xf32>) outs(%[[OUT]]
// CHECK-NEXT: return
func.func @in_place(%x: tensor<4xf32>) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  %0 = linalg.exp ins(%x : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// The argument is not written, and only the loop that carries a tensor is lowered.
// CHECK-LABEL: @loops(
// CHECK: affine.for
// CHECK: memref.copy %t, %[[COPY:\w+]]
// CHECK: scf.for
// CHECK: memref.store %f, %[[COPY]]
func.func @loops(%t: tensor<4xf32>, %m: memref<4xf32>, %f: f32) -> tensor<4xf32> {
  affine.for %i = 0 to 4 { affine.store %f, %m[%i] : memref<4xf32> }
  %0 = affine.for %i = 0 to 2 iter_args(%a = %t) -> (tensor<4xf32>) {
    %b = tensor.insert %f into %a[%i] : tensor<4xf32>
    affine.yield %b : tensor<4xf32>
  }
  return %0 : tensor<4xf32>
}
