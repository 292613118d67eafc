// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(compress-weights))' | filecheck %s --check-prefixes=CHECK,INT8
// RUN: glow-opt %s --pass-pipeline='compress-weights{type=int4 block-size=2}' | filecheck %s --check-prefixes=CHECK,INT4
// RUN: glow-opt %s --pass-pipeline='compress-weights{type=f16}' | filecheck %s --check-prefixes=CHECK,F16

!row = tensor<1x2xf32>
!matrix = tensor<2x2xf32>

// The first column has a scale of 254 / 127. The second is all zeros, which any scale serves.
// CHECK-LABEL: @matmul
// INT8-NEXT: %[[W:.*]] = onnx.Constant dense<{{..}}127, 0], [-50, 0]]> : tensor<2x2xi8>
// INT8-NEXT: %[[S:.*]] = onnx.Constant dense<[2.000000e+00, 1.000000e+00]>
// INT8-NEXT: %[[Z:.*]] = onnx.Constant dense<0> : tensor<2xi8>
// INT8-NEXT: %[[F:.*]] = "onnx.DequantizeLinear"(%[[W]], %[[S]], %[[Z]]) {axis = 1 : si64}
// INT4: %[[F:.*]] = "onnx.DequantizeLinear"({{.*}}) {axis = 0 : si64, block_size = 2 : si64} : (tensor<2x2xi4>, tensor<1x2xf32>)
// F16: %[[F:.*]] = "onnx.Cast"({{.*}} : (tensor<2x2xf16>)
// CHECK-NEXT: "onnx.MatMul"(%x, %[[F]])
func.func @matmul(%x: !row) -> !row {
  %w = onnx.Constant dense<[[254.0, 0.0], [-100.0, 0.0]]> : !matrix
  %0 = "onnx.MatMul"(%x, %w) : (!row, !matrix) -> !row
  func.return %0 : !row
}

// CHECK-LABEL: @weights_are_an_input
// CHECK-NEXT: "onnx.MatMul"(%x, %w)
func.func @weights_are_an_input(%x: !row, %w: !matrix) -> !row {
  %0 = "onnx.MatMul"(%x, %w) : (!row, !matrix) -> !row
  func.return %0 : !row
}

// CHECK-LABEL: @infinite_weights
// CHECK-NEXT: %w = onnx.Constant
// CHECK-NEXT: "onnx.MatMul"(%x, %w)
func.func @infinite_weights(%x: !row) -> !row {
  %w = onnx.Constant dense<0x7F800000> : !matrix
  %0 = "onnx.MatMul"(%x, %w) : (!row, !matrix) -> !row
  func.return %0 : !row
}
