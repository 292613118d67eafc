// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(compress-weights))' | filecheck %s --check-prefixes=CHECK,INT8
// RUN: glow-opt %s --pass-pipeline='compress-weights{type=int4 block-size=2}' | filecheck %s --check-prefixes=CHECK,INT4
// RUN: glow-opt %s --pass-pipeline='compress-weights{type=f16}' | filecheck %s --check-prefixes=CHECK,F16
// RUN: not glow-opt %s --pass-pipeline='compress-weights{type=f16 block-size=2}' 2>&1 | filecheck %s --check-prefix=ERROR
// RUN: not glow-opt %s --pass-pipeline='compress-weights{block-size=1}' 2>&1 | filecheck %s --check-prefix=ERROR
// GUARDS: passes/quantization/compress_weights.py passes/quantization/constants.py
// ERROR: the block size must be from 2 to 4096, and the weights int8 or int4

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

// CHECK-LABEL: @beyond_f16
// F16-NOT: f16>
// CHECK: "onnx.MatMul"
func.func @beyond_f16(%x: !row) -> !row {
  %w = onnx.Constant dense<1.0e5> : !matrix
  %0 = "onnx.MatMul"(%x, %w) : (!row, !matrix) -> !row
  func.return %0 : !row
}

// CHECK-LABEL: @small_already
// CHECK: "onnx.DequantizeLinear"(%w, %scale)
func.func @small_already(%x: !row) -> !row {
  %w = onnx.Constant dense<3> : tensor<2x2xi4>
  %scale = onnx.Constant dense<0.5> : tensor<f32>
  %weights = "onnx.DequantizeLinear"(%w, %scale) : (tensor<2x2xi4>, tensor<f32>) -> !matrix
  %0 = "onnx.MatMul"(%x, %weights) : (!row, !matrix) -> !row
  func.return %0 : !row
}

// CHECK-LABEL: @scale_is_an_input
// CHECK: "onnx.DequantizeLinear"(%w, %scale)
func.func @scale_is_an_input(%x: !row, %scale: tensor<f32>) -> !row {
  %w = onnx.Constant dense<3> : tensor<2x2xi32>
  %weights = "onnx.DequantizeLinear"(%w, %scale) : (tensor<2x2xi32>, tensor<f32>) -> !matrix
  %0 = "onnx.MatMul"(%x, %weights) : (!row, !matrix) -> !row
  func.return %0 : !row
}

// An outer product sums nothing, a narrow table is no embedding, and the last Gather takes columns.
// CHECK-LABEL: @no_layers
// CHECK-NOT: onnx.{{Cast|DequantizeLinear}}
func.func @no_layers(%column: tensor<2x1xf32>, %x: !row, %ids: tensor<2xi64>)
    -> (!matrix, tensor<3x2x2xf32>, !matrix, !matrix, !matrix) {
  %across = onnx.Constant dense<0.3> : !row
  %stack = onnx.Constant dense<0.3> : tensor<3x1x2xf32>
  %down = onnx.Constant dense<0.3> : tensor<2x1xf32>
  %narrow = onnx.Constant dense<0.3> : !matrix
  %wide = onnx.Constant dense<0.3> : tensor<2x8xf32>
  %0 = "onnx.MatMul"(%column, %across) : (tensor<2x1xf32>, !row) -> !matrix
  %1 = "onnx.MatMul"(%column, %stack) : (tensor<2x1xf32>, tensor<3x1x2xf32>) -> tensor<3x2x2xf32>
  %2 = "onnx.MatMul"(%down, %x) : (tensor<2x1xf32>, !row) -> !matrix
  %3 = "onnx.Gather"(%narrow, %ids) : (!matrix, tensor<2xi64>) -> !matrix
  %4 = "onnx.Gather"(%wide, %ids) {axis = 1 : si64} : (tensor<2x8xf32>, tensor<2xi64>) -> !matrix
  func.return %0, %1, %2, %3, %4 : !matrix, tensor<3x2x2xf32>, !matrix, !matrix, !matrix
}
