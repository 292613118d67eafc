// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(simplify-onnx))' | filecheck %s

// CHECK-LABEL: @transposes_cancel
// CHECK-NEXT: return %x
func.func @transposes_cancel(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = "onnx.Transpose"(%x) {perm = [1, 2, 0]} : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = "onnx.Transpose"(%0) {perm = [2, 0, 1]} : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  func.return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @reshapes_merge
// CHECK-NOT: onnx.Flatten
// CHECK: "onnx.Reshape"(%x, %shape)
func.func @reshapes_merge(%x: tensor<2x3x4xf32>) -> tensor<24xf32> {
  %shape = onnx.Constant dense<-1> : tensor<1xi64>
  %0 = "onnx.Flatten"(%x) : (tensor<2x3x4xf32>) -> tensor<2x12xf32>
  %1 = "onnx.Reshape"(%0, %shape) : (tensor<2x12xf32>, tensor<1xi64>) -> tensor<24xf32>
  func.return %1 : tensor<24xf32>
}

// The type stays the same, but the elements move.
// CHECK-LABEL: @square_transpose
// CHECK: onnx.Transpose
func.func @square_transpose(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %0 = "onnx.Transpose"(%x) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  func.return %0 : tensor<3x3xf32>
}

// Equal dynamic types need not be equal shapes.
// CHECK-LABEL: @dynamic_reshape
// CHECK: onnx.Reshape
func.func @dynamic_reshape(%x: tensor<?x?xf32>, %shape: tensor<2xi64>) -> tensor<?x?xf32> {
  %0 = "onnx.Reshape"(%x, %shape) : (tensor<?x?xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  func.return %0 : tensor<?x?xf32>
}

// The second cast asks for its operand to be rounded.
// CHECK-LABEL: @casts_to_the_same_type
// CHECK-NEXT: "onnx.Cast"(%half)
// CHECK-NEXT: return %x
func.func @casts_to_the_same_type(%x: tensor<2xf32>, %half: tensor<2xf16>) -> (tensor<2xf32>, tensor<2xf16>) {
  %0 = "onnx.Cast"(%x) {to = 1 : si64} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "onnx.Cast"(%half) {to = 10 : si64} : (tensor<2xf16>) -> tensor<2xf16>
  func.return %0, %1 : tensor<2xf32>, tensor<2xf16>
}
