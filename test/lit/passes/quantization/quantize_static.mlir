// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(quantize-static{profile="%S/Inputs/profile.yaml"}))' | filecheck %s
// RUN: glow-opt %s --pass-pipeline='quantize-static{profile="%S/Inputs/profile.yaml" exclude-kinds=Gemm,MatMul}' | filecheck %s --check-prefix=EXCLUDED

!row = tensor<1x2xf32>
!matrix = tensor<2x2xf32>

// The bias is 8 in steps of 0.5 * 2. The Relu joins the first product, and the model's result stays in float.
// CHECK-LABEL: @layers
// CHECK-NEXT: %[[SCALE:.*]] = onnx.Constant dense<5.000000e-01> : tensor<f32>
// CHECK-NEXT: %[[ZERO:.*]] = onnx.Constant dense<128> : tensor<ui8>
// CHECK-NEXT: %[[CODES:.*]] = "onnx.QuantizeLinear"(%x, %[[SCALE]], %[[ZERO]])
// CHECK-NEXT: %[[X:.*]] = "onnx.DequantizeLinear"(%[[CODES]], %[[SCALE]], %[[ZERO]])
// CHECK: onnx.Constant dense<127> : tensor<2x2xi8>
// CHECK: %[[W:.*]] = "onnx.DequantizeLinear"
// CHECK-NEXT: onnx.Constant dense<8> : tensor<2xi32>
// CHECK: %[[B:.*]] = "onnx.DequantizeLinear"
// CHECK-NEXT: %[[Y:.*]] = "onnx.Gemm"(%[[X]], %[[W]], %[[B]])
// CHECK-NEXT: %relu = "onnx.Relu"(%[[Y]])
// CHECK-NEXT: onnx.Constant dense<2.000000e+00> : tensor<f32>
// CHECK: "onnx.QuantizeLinear"(%relu,
// CHECK: %[[RESULT:.*]] = "onnx.MatMul"
// CHECK-NEXT: return %[[RESULT]]
// EXCLUDED: @layers
// EXCLUDED-NOT: uantizeLinear
func.func @layers(%x: !row) -> !row {
  %w = onnx.Constant dense<254.0> : !matrix
  %b = onnx.Constant dense<8.0> : tensor<2xf32>
  %0 = "onnx.Gemm"(%x, %w, %b) : (!row, !matrix, tensor<2xf32>) -> !row
  %relu = "onnx.Relu"(%0) : (!row) -> !row
  %1 = "onnx.MatMul"(%relu, %w) : (!row, !matrix) -> !row
  func.return %1 : !row
}

// CHECK-LABEL: @two_activations
// CHECK-NEXT: "onnx.MatMul"(%x, %y)
func.func @two_activations(%x: !row, %y: !matrix) -> !row {
  %0 = "onnx.MatMul"(%x, %y) : (!row, !matrix) -> !row
  func.return %0 : !row
}
