// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(bufferize)' | filecheck %s

!square = tensor<2x2xf32>

// The matmul adds to a copy, since its initial value is an input.
// CHECK: memref.global "private" constant @constant
// CHECK-LABEL: @static
// CHECK-SAME: %[[OUT:[^ ]*]]: memref<2x2xf32> {glow.output = 0 : i64})
// CHECK: memref.copy %c, %[[SUMS:[^ ]*]]
// CHECK-NEXT: linalg.matmul {{.*}} outs(%[[SUMS]] :
// CHECK-NEXT: memref.copy %[[SUMS]], %[[OUT]]
func.func @static(%a: !square, %c: !square) -> !square {
  %b = arith.constant dense<1.0> : !square
  %0 = linalg.matmul ins(%a, %b : !square, !square) outs(%c : !square) -> !square
  func.return %0 : !square
}

// -----

// The caller owns a dynamic result, so a view of an input is copied.
// CHECK-LABEL: @dynamic
// CHECK-SAME: -> memref<?xf32>
// CHECK: memref.subview %x
// CHECK: %[[RESULT:.*]] = memref.alloc(%n)
// CHECK: return %[[RESULT]]
func.func @dynamic(%x: tensor<8xf32>, %n: index) -> tensor<?xf32> {
  %0 = tensor.extract_slice %x[0] [%n] [1] : tensor<8xf32> to tensor<?xf32>
  func.return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @no_tensors(%x: memref<4xf32>) -> memref<4xf32>
// CHECK-NEXT: return %x
func.func @no_tensors(%x: memref<4xf32>) -> memref<4xf32> {
  func.return %x : memref<4xf32>
}
