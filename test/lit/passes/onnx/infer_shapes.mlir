// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(func.func(infer-shapes))' | filecheck %s

// CHECK-LABEL: @chain
// CHECK-SAME: -> tensor<4x?xf32>
// CHECK: "onnx.MatMul"{{.*}} -> tensor<?x4xf32>
func.func @chain(%a: tensor<?x3xf32>, %b: tensor<3x4xf32>) -> tensor<*xf32> {
  %0 = "onnx.MatMul"(%a, %b) : (tensor<?x3xf32>, tensor<3x4xf32>) -> tensor<*xf32>
  %1 = "onnx.Transpose"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  func.return %1 : tensor<*xf32>
}

// -----

// The symbolic batch size cancels, so the size that -1 stands for is static.
// CHECK-LABEL: @reshape
// CHECK: "onnx.Reshape"{{.*}} -> tensor<?x12xf32>
func.func @reshape(%x: tensor<?x3x4xf32>) -> tensor<*xf32> {
  %shape = onnx.Constant dense<[0, -1]> : tensor<2xi64>
  %0 = "onnx.Reshape"(%x, %shape) : (tensor<?x3x4xf32>, tensor<2xi64>) -> tensor<*xf32>
  func.return %0 : tensor<*xf32>
}

// -----

// CHECK-LABEL: @unknown_rank
// CHECK: "onnx.Relu"{{.*}} -> tensor<*xf32>
func.func @unknown_rank(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "onnx.Relu"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  func.return %0 : tensor<*xf32>
}
