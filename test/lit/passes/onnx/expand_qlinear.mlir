// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(expand-qlinear))' | filecheck %s

!codes = tensor<4x4xui8>
!scale = tensor<f32>
!zero = tensor<ui8>
!scales = tensor<4xf32>
!zeros = tensor<4xui8>
!image = tensor<1x4x4xui8>

// CHECK-LABEL: @constant_scales
// CHECK: %[[A:.*]] = "onnx.DequantizeLinear"(%a, %s, %z)
// CHECK-NEXT: %[[B:.*]] = "onnx.DequantizeLinear"(%b, %s, %z)
// CHECK-NEXT: %[[C:.*]] = "onnx.MatMul"(%[[A]], %[[B]])
// CHECK-NEXT: "onnx.QuantizeLinear"(%[[C]], %s, %z)
func.func @constant_scales(%a: !codes, %b: !codes, %z: !zero) -> !codes {
  %s = onnx.Constant dense<0.5> : !scale
  %y = "onnx.QLinearMatMul"(%a, %s, %z, %b, %s, %z, %s, %z)
      : (!codes, !scale, !zero, !codes, !scale, !zero, !scale, !zero) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @scales_at_run_time
// CHECK-NEXT: onnx.QLinearMatMul
func.func @scales_at_run_time(%a: !codes, %b: !codes, %s: !scale, %z: !zero) -> !codes {
  %y = "onnx.QLinearMatMul"(%a, %s, %z, %b, %s, %z, %s, %z)
      : (!codes, !scale, !zero, !codes, !scale, !zero, !scale, !zero) -> !codes
  func.return %y : !codes
}

// The bias counts in steps of the product of the two scales.
// CHECK-LABEL: @a_scale_for_each_filter(
// CHECK: "onnx.DequantizeLinear"(%w, %scales, %zeros) {axis = 0
// CHECK-NEXT: onnx.Constant dense<1.500000e+00>
// CHECK-NEXT: "onnx.DequantizeLinear"(%bias
// CHECK-NEXT: onnx.Conv
func.func @a_scale_for_each_filter(%x: !image, %w: tensor<4x4x1xui8>, %z: !zero, %zeros: !zeros, %bias: tensor<4xi32>)
    -> !image {
  %s = onnx.Constant dense<0.5> : !scale
  %scales = onnx.Constant dense<3.0> : !scales
  %y = "onnx.QLinearConv"(%x, %s, %z, %w, %scales, %zeros, %s, %z, %bias)
      : (!image, !scale, !zero, tensor<4x4x1xui8>, !scales, !zeros, !scale, !zero, tensor<4xi32>) -> !image
  func.return %y : !image
}

// CHECK-LABEL: @unknown_rank(
// CHECK: onnx.QLinearMatMul
func.func @unknown_rank(%a: tensor<*xui8>, %b: !codes, %z: !zero) -> !codes {
  %s = onnx.Constant dense<0.5> : !scale
  %y = "onnx.QLinearMatMul"(%a, %s, %z, %b, %s, %z, %s, %z)
      : (tensor<*xui8>, !scale, !zero, !codes, !scale, !zero, !scale, !zero) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @dynamic_weights(
// CHECK: onnx.QLinearMatMul
func.func @dynamic_weights(%a: !codes, %b: tensor<?x4xui8>, %z: !zero) -> !codes {
  %s = onnx.Constant dense<0.5> : !scale
  %y = "onnx.QLinearMatMul"(%a, %s, %z, %b, %s, %z, %s, %z)
      : (!codes, !scale, !zero, tensor<?x4xui8>, !scale, !zero, !scale, !zero) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @half_scales(
// CHECK: onnx.QLinearMatMul
func.func @half_scales(%a: !codes, %b: !codes, %z: !zero) -> !codes {
  %s = onnx.Constant dense<0.5> : tensor<f16>
  %y = "onnx.QLinearMatMul"(%a, %s, %z, %b, %s, %z, %s, %z)
      : (!codes, tensor<f16>, !zero, !codes, tensor<f16>, !zero, tensor<f16>, !zero) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @a_scale_for_each_row(
// CHECK: onnx.QLinearMatMul
func.func @a_scale_for_each_row(%a: !codes, %b: !codes, %z: !zero, %zeros: !zeros) -> !codes {
  %s = onnx.Constant dense<0.5> : !scale
  %scales = onnx.Constant dense<0.5> : !scales
  %y = "onnx.QLinearMatMul"(%a, %scales, %zeros, %b, %s, %z, %s, %z)
      : (!codes, !scales, !zeros, !codes, !scale, !zero, !scale, !zero) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @a_matrix_of_scales(
// CHECK: onnx.QLinearMatMul
func.func @a_matrix_of_scales(%a: !codes, %b: !codes, %z: !zero, %zeros: tensor<1x4xui8>) -> !codes {
  %s = onnx.Constant dense<0.5> : !scale
  %scales = onnx.Constant dense<0.5> : tensor<1x4xf32>
  %y = "onnx.QLinearMatMul"(%a, %s, %z, %b, %scales, %zeros, %s, %z)
      : (!codes, !scale, !zero, !codes, tensor<1x4xf32>, tensor<1x4xui8>, !scale, !zero) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @one_scale_and_several_zero_points(
// CHECK: onnx.QLinearMatMul
func.func @one_scale_and_several_zero_points(%a: !codes, %b: !codes, %z: !zero, %zeros: !zeros) -> !codes {
  %s = onnx.Constant dense<0.5> : !scale
  %y = "onnx.QLinearMatMul"(%a, %s, %z, %b, %s, %zeros, %s, %z)
      : (!codes, !scale, !zero, !codes, !scale, !zeros, !scale, !zero) -> !codes
  func.return %y : !codes
}

// An integer product takes neither this nor the next attribute, and sums in f32 would not be exact.
// CHECK-LABEL: @transposed_data(
// CHECK: "QGemm"
func.func @transposed_data(%a: !codes, %b: !codes, %z: !zero) -> !codes {
  %s = onnx.Constant dense<0.5> : !scale
  %none = "onnx.NoValue"() {value} : () -> none
  %y = "onnx.Custom"(%a, %s, %z, %b, %s, %z, %none, %s, %z)
      {domain_name = "com.microsoft", function_name = "QGemm", transA = 1 : si64}
      : (!codes, !scale, !zero, !codes, !scale, !zero, none, !scale, !zero) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @alpha(
// CHECK: "QGemm"
func.func @alpha(%a: !codes, %b: !codes, %z: !zero) -> !codes {
  %s = onnx.Constant dense<0.5> : !scale
  %none = "onnx.NoValue"() {value} : () -> none
  %y = "onnx.Custom"(%a, %s, %z, %b, %s, %z, %none, %s, %z)
      {domain_name = "com.microsoft", function_name = "QGemm", alpha = 2.0 : f32}
      : (!codes, !scale, !zero, !codes, !scale, !zero, none, !scale, !zero) -> !codes
  func.return %y : !codes
}

// CHECK-LABEL: @result_in_floats(
// CHECK: "QGemm"
func.func @result_in_floats(%a: !codes, %b: !codes, %z: !zero) -> tensor<4x4xf32> {
  %s = onnx.Constant dense<0.5> : !scale
  %y = "onnx.Custom"(%a, %s, %z, %b, %s, %z) {domain_name = "com.microsoft", function_name = "QGemm"}
      : (!codes, !scale, !zero, !codes, !scale, !zero) -> tensor<4x4xf32>
  func.return %y : tensor<4x4xf32>
}

// CHECK-LABEL: @wide_codes(
// CHECK: "QLinearAdd"
func.func @wide_codes(%a: tensor<4xi16>, %z: tensor<i16>) -> tensor<4xi16> {
  %s = onnx.Constant dense<0.5> : !scale
  %y = "onnx.Custom"(%a, %s, %z, %a, %s, %z, %s, %z) {domain_name = "com.microsoft", function_name = "QLinearAdd"}
      : (tensor<4xi16>, !scale, tensor<i16>, tensor<4xi16>, !scale, tensor<i16>, !scale, tensor<i16>) -> tensor<4xi16>
  func.return %y : tensor<4xi16>
}

// CHECK-LABEL: @another_custom_operator(
// CHECK: "Mine"
func.func @another_custom_operator(%a: !codes) -> !codes {
  %s = onnx.Constant dense<0.5> : !scale
  %y = "onnx.Custom"(%a, %s) {function_name = "Mine"} : (!codes, !scale) -> !codes
  func.return %y : !codes
}
