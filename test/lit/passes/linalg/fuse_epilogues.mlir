// RUN: glow-opt %s --pass-pipeline='builtin.module(convert-onnx-to-linalg,fuse-epilogues)' | filecheck %s

!square = tensor<8x8xf32>

// CHECK-LABEL: @activation
// CHECK: linalg.fill {glow.fused = "init"}
// CHECK: "reduction"
// CHECK: glow.fused = "epilogue"
// CHECK: math.tanh
func.func @activation(%x: !square) -> !square {
  %0 = "onnx.MatMul"(%x, %x) : (!square, !square) -> !square
  %1 = "onnx.Tanh"(%0) : (!square) -> !square
  func.return %1 : !square
}

// CHECK-LABEL: @second_user
// CHECK-NOT: epilogue
func.func @second_user(%x: !square) -> (!square, !square) {
  %0 = "onnx.MatMul"(%x, %x) : (!square, !square) -> !square
  %1 = "onnx.Tanh"(%0) : (!square) -> !square
  func.return %0, %1 : !square, !square
}

// A tile's rows could not be stored as vectors.
// CHECK-LABEL: @transposed
// CHECK-NOT: epilogue
func.func @transposed(%x: !square) -> !square {
  %0 = "onnx.MatMul"(%x, %x) : (!square, !square) -> !square
  %1 = "onnx.Transpose"(%0) : (!square) -> !square
  func.return %1 : !square
}
