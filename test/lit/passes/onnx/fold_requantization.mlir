// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(fold-requantization))' | filecheck %s

!sums = tensor<4xi32>
!values = tensor<4xf32>
!codes = tensor<4xui8>
!scale = tensor<f32>

// CHECK-LABEL: @relu
// CHECK: %[[QUOTIENT:.*]] = onnx.Constant dense<1.500000e+00>
// CHECK-NEXT: %[[STEPS:.*]] = "onnx.DequantizeLinear"(%x, %[[QUOTIENT]])
// CHECK-NEXT: %[[ONE:.*]] = onnx.Constant dense<1.000000e+00>
// CHECK-NEXT: "onnx.QuantizeLinear"(%[[STEPS]], %[[ONE]])
func.func @relu(%x: !sums) -> !codes {
  %a = onnx.Constant dense<3.0> : !scale
  %b = onnx.Constant dense<2.0> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %a) : (!sums, !scale) -> !values
  %1 = "onnx.Relu"(%0) : (!values) -> !values
  %y = "onnx.QuantizeLinear"(%1, %b) : (!values, !scale) -> !codes
  func.return %y : !codes
}

// Saturation stops at 3 steps below 0, so the Relu stays. The codes before the addition are never made.
// CHECK-LABEL: @residual
// CHECK: "Saturate", low = -3 : si64, high = 252
// CHECK: onnx.Add
// CHECK-NEXT: onnx.Relu
func.func @residual(%x: !sums, %other: !codes) -> !codes {
  %s = onnx.Constant dense<2.0> : !scale
  %z = onnx.Constant dense<3> : tensor<ui8>
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %1 = "onnx.QuantizeLinear"(%0, %s, %z) : (!values, !scale, tensor<ui8>) -> !codes
  %2 = "onnx.DequantizeLinear"(%1, %s, %z) : (!codes, !scale, tensor<ui8>) -> !values
  %3 = "onnx.DequantizeLinear"(%other, %s) : (!codes, !scale) -> !values
  %4 = "onnx.Add"(%2, %3) : (!values, !values) -> !values
  %5 = "onnx.Relu"(%4) : (!values) -> !values
  %y = "onnx.QuantizeLinear"(%5, %s, %z) : (!values, !scale, tensor<ui8>) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @from_floats
// CHECK: "onnx.QuantizeLinear"(%0, %s)
func.func @from_floats(%x: !values) -> !codes {
  %s = onnx.Constant dense<3.0> : !scale
  %0 = "onnx.Mul"(%x, %s) : (!values, !scale) -> !values
  %y = "onnx.QuantizeLinear"(%0, %s) : (!values, !scale) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @extreme_scales
// CHECK: "onnx.QuantizeLinear"(%0, %b)
func.func @extreme_scales(%x: !sums) -> !codes {
  %a = onnx.Constant dense<1.0e20> : !scale
  %b = onnx.Constant dense<1.0e-15> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %a) : (!sums, !scale) -> !values
  %y = "onnx.QuantizeLinear"(%0, %b) : (!values, !scale) -> !codes
  func.return %y : !codes
}
