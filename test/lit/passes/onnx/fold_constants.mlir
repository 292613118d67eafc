// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(func.func(fold-constants))' | filecheck %s

// CHECK-LABEL: @arithmetic
// CHECK-NEXT: onnx.Constant dense<{{\[\[}}7, 10], [15, 22]]> : tensor<2x2xi64>
// CHECK-NEXT: return
func.func @arithmetic() -> tensor<*xi64> {
  %a = onnx.Constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi64>
  %0 = "onnx.MatMul"(%a, %a) : (tensor<2x2xi64>, tensor<2x2xi64>) -> tensor<*xi64>
  func.return %0 : tensor<*xi64>
}

// -----

// The second size is static, though the first is not.
// CHECK-LABEL: @shape
// CHECK-NEXT: onnx.Constant dense<3> : tensor<i64>
// CHECK-NEXT: return
func.func @shape(%x: tensor<?x3xf32>) -> tensor<i64> {
  %shape = "onnx.Shape"(%x) : (tensor<?x3xf32>) -> tensor<2xi64>
  %one = onnx.Constant dense<1> : tensor<i64>
  %0 = "onnx.Gather"(%shape, %one) : (tensor<2xi64>, tensor<i64>) -> tensor<i64>
  func.return %0 : tensor<i64>
}

// -----

// Folding would turn two numbers into a million.
// CHECK-LABEL: @too_large
// CHECK: onnx.ConstantOfShape
func.func @too_large() -> tensor<*xf32> {
  %shape = onnx.Constant dense<1000> : tensor<2xi64>
  %0 = "onnx.ConstantOfShape"(%shape) : (tensor<2xi64>) -> tensor<*xf32>
  func.return %0 : tensor<*xf32>
}

// -----

// The error is left for the run to report.
// CHECK-LABEL: @division_by_zero
// CHECK: onnx.Div
func.func @division_by_zero() -> tensor<2xi32> {
  %a = onnx.Constant dense<[1, 0]> : tensor<2xi32>
  %0 = "onnx.Div"(%a, %a) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  func.return %0 : tensor<2xi32>
}

// CHECK-LABEL: @compressed_weights
// CHECK: onnx.DequantizeLinear
func.func @compressed_weights(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = onnx.Constant dense<3> : tensor<2x2xi8>
  %s = onnx.Constant dense<0.5> : tensor<f32>
  %0 = "onnx.DequantizeLinear"(%w, %s) : (tensor<2x2xi8>, tensor<f32>) -> tensor<2x2xf32>
  %y = "onnx.MatMul"(%x, %0) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  func.return %y : tensor<2x2xf32>
}
