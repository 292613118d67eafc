// RUN: glow-opt %s --pass-pipeline='builtin.module(convert-onnx-to-linalg,convert-to-channels-last)' | filecheck %s

// The convolution, the activation and the pad are channels last. Only the result is copied back.
// CHECK-LABEL: @convolution
// CHECK: arith.mulf
// CHECK: } -> tensor<1x6x6x16xf32>
// CHECK: math.tanh
// CHECK: } -> tensor<1x6x6x16xf32>
// CHECK: tensor.pad {{.*}} low[0, 1, 1, 0]
// CHECK: arith.maximumf
// CHECK: } -> tensor<1x6x6x16xf32>
// CHECK: } -> tensor<1x16x6x6xf32>
// CHECK-NEXT: return
func.func @convolution(%x: tensor<1x3x8x8xf32>) -> tensor<*xf32> {
  %w = onnx.Constant dense<1.0> : tensor<16x3x3x3xf32>
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x3x8x8xf32>, tensor<16x3x3x3xf32>) -> tensor<*xf32>
  %1 = "onnx.Tanh"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  %2 = "onnx.MaxPool"(%1) {kernel_shape = [3, 3], pads = [1, 1, 1, 1]} : (tensor<*xf32>) -> tensor<*xf32>
  func.return %2 : tensor<*xf32>
}

// A matmul's columns come last already.
// CHECK-LABEL: @matmul
// CHECK: linalg.generic {{.*}} ins(%a, %b :
// CHECK-NOT: linalg.generic
func.func @matmul(%a: tensor<5x8xf32>, %b: tensor<8x4xf32>) -> tensor<*xf32> {
  %0 = "onnx.MatMul"(%a, %b) : (tensor<5x8xf32>, tensor<8x4xf32>) -> tensor<*xf32>
  func.return %0 : tensor<*xf32>
}
