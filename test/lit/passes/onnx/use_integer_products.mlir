// RUN: glow-opt %s --pass-pipeline='builtin.module(declare-interface{cpu=cascadelake},use-integer-products)' | filecheck %s
// RUN: glow-opt %s --pass-pipeline='builtin.module(declare-interface{cpu=haswell},use-integer-products)' | filecheck %s --check-prefix=AVX2

!codes = tensor<4x4xi8>
!values = tensor<4x4xf32>

// VNNI takes unsigned data, so the codes and their zero point move by 128. AVX2 takes 16 bits.
// CHECK-LABEL: @main_graph
// CHECK: %[[X:.*]] = "onnx.BitwiseXor"
// CHECK: %[[SCALE:.*]] = onnx.Constant dense<2.500000e-01>
// CHECK: %[[ZERO:.*]] = onnx.Constant dense<128> : tensor<ui8>
// CHECK: %[[SUMS:.*]] = "onnx.Custom"(%[[X]], %w, %[[ZERO]], {{.*}}"MatMulInteger", depth = 4
// CHECK-NEXT: "onnx.DequantizeLinear"(%[[SUMS]], %[[SCALE]])
// AVX2: "onnx.Cast"(%x) {{.*}} -> tensor<4x4xi16>
// AVX2: depth = 2
func.func @main_graph(%x: !codes, %w: !codes) -> !values {
  %s = onnx.Constant dense<0.5> : tensor<f32>
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, tensor<f32>) -> !values
  %1 = "onnx.DequantizeLinear"(%w, %s) : (!codes, tensor<f32>) -> !values
  %y = "onnx.MatMul"(%0, %1) : (!values, !values) -> !values
  func.return %y : !values
}

// Each term of a sum has a scale of its own.
// CHECK-LABEL: @scales_along_the_sum
// CHECK: onnx.MatMul
func.func private @scales_along_the_sum(%x: !codes, %w: !codes, %s: tensor<f32>, %rows: tensor<4xf32>) -> !values {
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, tensor<f32>) -> !values
  %1 = "onnx.DequantizeLinear"(%w, %rows) {axis = 0 : si64} : (!codes, tensor<4xf32>) -> !values
  %y = "onnx.MatMul"(%0, %1) : (!values, !values) -> !values
  func.return %y : !values
}

// CHECK-LABEL: @sum_might_overflow
// CHECK: onnx.MatMul
func.func private @sum_might_overflow(%x: tensor<4x140000xi8>, %w: tensor<140000x4xi8>, %s: tensor<f32>) -> !values {
  %0 = "onnx.DequantizeLinear"(%x, %s) : (tensor<4x140000xi8>, tensor<f32>) -> tensor<4x140000xf32>
  %1 = "onnx.DequantizeLinear"(%w, %s) : (tensor<140000x4xi8>, tensor<f32>) -> tensor<140000x4xf32>
  %y = "onnx.MatMul"(%0, %1) : (tensor<4x140000xf32>, tensor<140000x4xf32>) -> !values
  func.return %y : !values
}

// CHECK-LABEL: @scales_would_underflow
// CHECK: onnx.MatMul
func.func private @scales_would_underflow(%x: !codes, %w: !codes) -> !values {
  %s = onnx.Constant dense<1.0e-20> : tensor<f32>
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, tensor<f32>) -> !values
  %1 = "onnx.DequantizeLinear"(%w, %s) : (!codes, tensor<f32>) -> !values
  %y = "onnx.MatMul"(%0, %1) : (!values, !values) -> !values
  func.return %y : !values
}

// The bias leaves the sums no room, so it is added in f32.
// CHECK-LABEL: @large_bias
// CHECK: "MatMulInteger"
// CHECK: onnx.Add
func.func private @large_bias(%x: !codes, %w: !codes) -> !values {
  %s = onnx.Constant dense<1.0> : tensor<f32>
  %b = onnx.Constant dense<2147483000> : tensor<4xi32>
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, tensor<f32>) -> !values
  %1 = "onnx.DequantizeLinear"(%w, %s) : (!codes, tensor<f32>) -> !values
  %2 = "onnx.DequantizeLinear"(%b, %s) : (tensor<4xi32>, tensor<f32>) -> tensor<4xf32>
  %y = "onnx.Gemm"(%0, %1, %2) : (!values, !values, tensor<4xf32>) -> !values
  func.return %y : !values
}
