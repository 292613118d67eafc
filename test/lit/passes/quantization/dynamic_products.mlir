// RUN: glow-opt %s --quantize-dynamic | filecheck %s
// RUN: glow-opt %s --quantize-dynamic=per-channel=false | filecheck %s --check-prefix=WHOLE
// GUARDS: passes/quantization/quantize_dynamic.py

!row = tensor<1x2xf32>
!matrix = tensor<2x2xf32>

// These only get int8 weights: their weights come first, their input is transposed, or their bias is scaled.
// CHECK-LABEL: @no_integer_product
// CHECK-NOT: onnx.MatMulInteger
// CHECK-COUNT-3: "onnx.DequantizeLinear"
// CHECK-NOT: onnx.MatMulInteger
func.func @no_integer_product(%x: !matrix, %bias: tensor<2xf32>) -> (!matrix, !matrix, !matrix) {
  %u = onnx.Constant dense<1.0> : !matrix
  %v = onnx.Constant dense<2.0> : !matrix
  %w = onnx.Constant dense<3.0> : !matrix
  %0 = "onnx.MatMul"(%u, %x) : (!matrix, !matrix) -> !matrix
  %1 = "onnx.Gemm"(%x, %v) {transA = 1 : si64} : (!matrix, !matrix) -> !matrix
  %2 = "onnx.Gemm"(%x, %w, %bias) {beta = 2.0 : f32} : (!matrix, !matrix, tensor<2xf32>) -> !matrix
  func.return %0, %1, %2 : !matrix, !matrix, !matrix
}

// CHECK-LABEL: @long_sum
// CHECK: "onnx.DequantizeLinear"
// CHECK-NEXT: "onnx.MatMul"
func.func @long_sum(%x: tensor<1x70000xf32>) -> tensor<1x1xf32> {
  %w = onnx.Constant dense<1.0> : tensor<70000x1xf32>
  %0 = "onnx.MatMul"(%x, %w) : (tensor<1x70000xf32>, tensor<70000x1xf32>) -> tensor<1x1xf32>
  func.return %0 : tensor<1x1xf32>
}

// Without a bias, its factor does not matter. Each column has its own scale.
// CHECK-LABEL: @unused_beta
// CHECK: "onnx.MatMulInteger"({{.*}} tensor<2xi8>)
// WHOLE: "onnx.MatMulInteger"({{.*}} tensor<i8>)
func.func @unused_beta(%x: !row) -> !row {
  %w = onnx.Constant dense<3.0> : !matrix
  %0 = "onnx.Gemm"(%x, %w) {beta = 2.0 : f32} : (!row, !matrix) -> !row
  func.return %0 : !row
}

// CHECK-LABEL: @unranked_input
// CHECK: "onnx.Gemm"
func.func @unranked_input(%x: tensor<*xf32>) -> tensor<?x2xf32> {
  %w = onnx.Constant dense<3.0> : tensor<2x2xf32>
  %0 = "onnx.Gemm"(%x, %w) : (tensor<*xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  func.return %0 : tensor<?x2xf32>
}
