// RUN: glow-opt %s --pass-pipeline='builtin.module(convert-onnx-to-linalg,fuse-elementwise)' | filecheck %s

!row = tensor<8xf32>
!square = tensor<8x8xf32>

// Both users of the exponential end up in one op, which computes it once.
// CHECK-LABEL: @diamond
// CHECK: linalg.generic
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[E:.*]] = math.exp
// CHECK-NEXT: %[[T:.*]] = math.tanh %[[E]]
// CHECK-NEXT: arith.mulf %[[E]], %[[T]]
// CHECK-NOT: linalg.generic
func.func @diamond(%x: !row) -> !row {
  %0 = "onnx.Exp"(%x) : (!row) -> !row
  %1 = "onnx.Tanh"(%0) : (!row) -> !row
  %2 = "onnx.Mul"(%0, %1) : (!row, !row) -> !row
  func.return %2 : !row
}

// Fused, each exponential would be computed eight times.
// CHECK-LABEL: @broadcast
// CHECK: math.exp
// CHECK-NEXT: linalg.yield
func.func @broadcast(%x: !row, %y: !square) -> !square {
  %0 = "onnx.Exp"(%x) : (!row) -> !row
  %1 = "onnx.Add"(%0, %y) : (!row, !square) -> !square
  func.return %1 : !square
}

// CHECK-LABEL: @also_returned
// CHECK: math.exp
// CHECK-NEXT: linalg.yield
// CHECK-NOT: math.exp
func.func @also_returned(%x: !row) -> (!row, !row) {
  %0 = "onnx.Exp"(%x) : (!row) -> !row
  %1 = "onnx.Tanh"(%0) : (!row) -> !row
  func.return %0, %1 : !row, !row
}

// CHECK-LABEL: @before_matmul
// CHECK: math.exp
// CHECK-NEXT: linalg.yield
func.func @before_matmul(%x: !square) -> !square {
  %0 = "onnx.Exp"(%x) : (!square) -> !square
  %1 = "onnx.MatMul"(%0, %x) : (!square, !square) -> !square
  func.return %1 : !square
}
