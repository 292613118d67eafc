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

// Saturation would stop at 510.
// CHECK-LABEL: @clip_below_saturation(
// CHECK: onnx.Constant dense<3.000000e+00>
// CHECK-NEXT: onnx.Clip
func.func @clip_below_saturation(%x: !sums) -> !codes {
  %s = onnx.Constant dense<2.0> : !scale
  %none = "onnx.NoValue"() {value} : () -> none
  %six = onnx.Constant dense<6.0> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %1 = "onnx.Clip"(%0, %none, %six) : (!values, none, !scale) -> !values
  %y = "onnx.QuantizeLinear"(%1, %s) : (!values, !scale) -> !codes
  func.return %y : !codes
}

// Only one factor is divided.
// CHECK-LABEL: @product(
// CHECK: %[[ONE:.*]] = onnx.Constant dense<1.000000e+00>
// CHECK-NEXT: %[[STEPS:.*]] = "onnx.DequantizeLinear"(%x, %[[ONE]])
// CHECK-NEXT: "onnx.Mul"(%other, %[[STEPS]])
func.func @product(%x: !sums, %other: !values) -> !codes {
  %s = onnx.Constant dense<2.0> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %1 = "onnx.Mul"(%other, %0) : (!values, !values) -> !values
  %y = "onnx.QuantizeLinear"(%1, %s) : (!values, !scale) -> !codes
  func.return %y : !codes
}

// The codes at the end of the longer chain go straight on, although the others come later in the block.
// CHECK-LABEL: @two_branches_meet(
// CHECK: "onnx.Abs"
// CHECK: %[[STORED:.*]] = "onnx.QuantizeLinear"
// CHECK: "Saturate"
// CHECK: "onnx.DequantizeLinear"(%[[STORED]]
func.func @two_branches_meet(%x: !sums) -> !values {
  %s = onnx.Constant dense<2.0> : !scale
  %deep = "onnx.Abs"(%x) : (!sums) -> !sums
  %0 = "onnx.DequantizeLinear"(%deep, %s) : (!sums, !scale) -> !values
  %1 = "onnx.QuantizeLinear"(%0, %s) : (!values, !scale) -> !codes
  %2 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %3 = "onnx.QuantizeLinear"(%2, %s) : (!values, !scale) -> !codes
  %4 = "onnx.DequantizeLinear"(%1, %s) : (!codes, !scale) -> !values
  %5 = "onnx.DequantizeLinear"(%3, %s) : (!codes, !scale) -> !values
  %y = "onnx.Add"(%4, %5) : (!values, !values) -> !values
  func.return %y : !values
}

// In the following cases, the QuantizeLinear keeps its division.

// CHECK-LABEL: @scale_is_an_input(
// CHECK: "onnx.QuantizeLinear"(%0, %b)
func.func @scale_is_an_input(%x: !sums, %b: !scale) -> !codes {
  %s = onnx.Constant dense<2.0> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %y = "onnx.QuantizeLinear"(%0, %b) : (!values, !scale) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @zero_point_is_an_input(
// CHECK: "onnx.QuantizeLinear"(%0, %s, %z)
func.func @zero_point_is_an_input(%x: !sums, %z: tensor<ui8>) -> !codes {
  %s = onnx.Constant dense<2.0> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %y = "onnx.QuantizeLinear"(%0, %s, %z) : (!values, !scale, tensor<ui8>) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @blocks(
// CHECK: "onnx.QuantizeLinear"(%0, %b)
func.func @blocks(%x: !sums, %b: tensor<2xf32>) -> !codes {
  %s = onnx.Constant dense<2.0> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %y = "onnx.QuantizeLinear"(%0, %b) {axis = 0 : si64, block_size = 2 : si64} : (!values, tensor<2xf32>) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @quotient_of_scales_is_tiny(
// CHECK: "onnx.QuantizeLinear"(%0, %b)
func.func @quotient_of_scales_is_tiny(%x: !sums) -> !codes {
  %s = onnx.Constant dense<2.0> : !scale
  %b = onnx.Constant dense<1.0e30> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %y = "onnx.QuantizeLinear"(%0, %b) : (!values, !scale) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @relu_has_another_user(
// CHECK: "onnx.QuantizeLinear"(%1, %s)
func.func @relu_has_another_user(%x: !sums) -> (!values, !codes) {
  %s = onnx.Constant dense<2.0> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %1 = "onnx.Relu"(%0) : (!values) -> !values
  %y = "onnx.QuantizeLinear"(%1, %s) : (!values, !scale) -> !codes
  func.return %1, %y : !values, !codes
}

// CHECK-LABEL: @a_term_is_not_from_codes(
// CHECK: "onnx.QuantizeLinear"(%1, %s)
func.func @a_term_is_not_from_codes(%x: !sums, %other: !values) -> !codes {
  %s = onnx.Constant dense<2.0> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %1 = "onnx.Add"(%0, %other) : (!values, !values) -> !values
  %y = "onnx.QuantizeLinear"(%1, %s) : (!values, !scale) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @lower_bound_is_an_input(
// CHECK: "onnx.QuantizeLinear"(%1, %s)
func.func @lower_bound_is_an_input(%x: !sums, %low: !scale) -> !codes {
  %s = onnx.Constant dense<2.0> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %1 = "onnx.Clip"(%0, %low) : (!values, !scale) -> !values
  %y = "onnx.QuantizeLinear"(%1, %s) : (!values, !scale) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @upper_bound_is_an_input(
// CHECK: "onnx.QuantizeLinear"(%1, %s)
func.func @upper_bound_is_an_input(%x: !sums, %high: !scale) -> !codes {
  %s = onnx.Constant dense<2.0> : !scale
  %none = "onnx.NoValue"() {value} : () -> none
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %1 = "onnx.Clip"(%0, %none, %high) : (!values, none, !scale) -> !values
  %y = "onnx.QuantizeLinear"(%1, %s) : (!values, !scale) -> !codes
  func.return %y : !codes
}

// In the following cases, the codes are stored.

// CHECK-LABEL: @codes_have_another_user(
// CHECK-NOT: Saturate
func.func @codes_have_another_user(%x: !sums) -> (!codes, !values) {
  %s = onnx.Constant dense<2.0> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %1 = "onnx.QuantizeLinear"(%0, %s) : (!values, !scale) -> !codes
  %2 = "onnx.DequantizeLinear"(%1, %s) : (!codes, !scale) -> !values
  %3 = "onnx.Relu"(%2) : (!values) -> !values
  func.return %1, %3 : !codes, !values
}

// CHECK-LABEL: @no_arithmetic_follows(
// CHECK-NOT: Saturate
func.func @no_arithmetic_follows(%x: !sums) -> !values {
  %s = onnx.Constant dense<2.0> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %1 = "onnx.QuantizeLinear"(%0, %s) : (!values, !scale) -> !codes
  %2 = "onnx.DequantizeLinear"(%1, %s) : (!codes, !scale) -> !values
  func.return %2 : !values
}

// CHECK-LABEL: @read_with_an_unknown_scale(
// CHECK-NOT: Saturate
func.func @read_with_an_unknown_scale(%x: !sums, %b: !scale) -> !values {
  %s = onnx.Constant dense<2.0> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %1 = "onnx.QuantizeLinear"(%0, %s) : (!values, !scale) -> !codes
  %2 = "onnx.DequantizeLinear"(%1, %b) : (!codes, !scale) -> !values
  %3 = "onnx.Relu"(%2) : (!values) -> !values
  func.return %3 : !values
}

// CHECK-LABEL: @read_with_another_zero_point(
// CHECK-NOT: Saturate
func.func @read_with_another_zero_point(%x: !sums) -> !values {
  %s = onnx.Constant dense<2.0> : !scale
  %z = onnx.Constant dense<3> : tensor<ui8>
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %1 = "onnx.QuantizeLinear"(%0, %s) : (!values, !scale) -> !codes
  %2 = "onnx.DequantizeLinear"(%1, %s, %z) : (!codes, !scale, tensor<ui8>) -> !values
  %3 = "onnx.Relu"(%2) : (!values) -> !values
  func.return %3 : !values
}

// The last op gives the pass something to do.
// CHECK-LABEL: @codes_of_floats(
// CHECK-NOT: Saturate
func.func @codes_of_floats(%x: !sums, %floats: !values) -> (!values, !codes) {
  %s = onnx.Constant dense<2.0> : !scale
  %0 = "onnx.QuantizeLinear"(%floats, %s) : (!values, !scale) -> !codes
  %1 = "onnx.DequantizeLinear"(%0, %s) : (!codes, !scale) -> !values
  %2 = "onnx.Relu"(%1) : (!values) -> !values
  %3 = "onnx.DequantizeLinear"(%x, %s) : (!sums, !scale) -> !values
  %y = "onnx.QuantizeLinear"(%3, %s) : (!values, !scale) -> !codes
  func.return %2, %y : !values, !codes
}
