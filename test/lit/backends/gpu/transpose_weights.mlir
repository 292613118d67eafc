// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(declare-gpu,convert-onnx-to-linalg,choose-gpu-schedules,transpose-weights)' | filecheck %s

// CHECK: affine_map<(d0, d1, d2) -> (0, d2, d0)>
// CHECK-LABEL: @filters_last
// CHECK: linalg.generic{{.*}} : tensor<1x2x16xf32>, tensor<1x2x8xf32>)
func.func @filters_last(%x: tensor<1x2x16xf32>) -> tensor<1x8x16xf32> {
  %w = onnx.Constant dense<1.0> : tensor<8x2x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x2x16xf32>, tensor<8x2x1xf32>) -> tensor<1x8x16xf32>
  func.return %0 : tensor<1x8x16xf32>
}

// A warp shares each sum.
// CHECK-LABEL: @one_row
// CHECK: tensor<1x32xf32>, tensor<2x32xf32>){{.*}}kind = "rows"
func.func @one_row(%x: tensor<1x32xf32>) -> tensor<1x2xf32> {
  %w = onnx.Constant dense<1.0> : tensor<32x2xf32>
  %0 = "onnx.MatMul"(%x, %w) : (tensor<1x32xf32>, tensor<32x2xf32>) -> tensor<1x2xf32>
  func.return %0 : tensor<1x2xf32>
}

// CHECK-LABEL: @not_constant
// CHECK: tensor<1x2x16xf32>, tensor<8x2x1xf32>)
func.func @not_constant(%x: tensor<1x2x16xf32>, %w: tensor<8x2x1xf32>) -> tensor<1x8x16xf32> {
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x2x16xf32>, tensor<8x2x1xf32>) -> tensor<1x8x16xf32>
  func.return %0 : tensor<1x8x16xf32>
}
