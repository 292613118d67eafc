// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(expand-qlinear))' | filecheck %s

!codes = tensor<4x4xui8>
!scale = tensor<f32>
!zero = tensor<ui8>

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
