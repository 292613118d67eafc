// RUN: glow-opt %s --pass-pipeline='builtin.module(convert-onnx-to-linalg,fold-reshapes)' | filecheck %s

// CHECK-LABEL: @expansion
// CHECK-NOT: tensor.expand_shape
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1) -> ({{.*}}d0 * 4{{.*}} + d1{{.*}} ins(%x :
func.func @expansion(%x: tensor<12xf32>) -> tensor<3x4xf32> {
  %0 = tensor.expand_shape %x [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %1 = "onnx.Exp"(%0) : (tensor<3x4xf32>) -> tensor<3x4xf32>
  func.return %1 : tensor<3x4xf32>
}

// Reading through it would take a division.
// CHECK-LABEL: @collapse
// CHECK: tensor.collapse_shape
func.func @collapse(%x: tensor<3x4xf32>) -> tensor<12xf32> {
  %0 = tensor.collapse_shape %x [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %1 = "onnx.Exp"(%0) : (tensor<12xf32>) -> tensor<12xf32>
  func.return %1 : tensor<12xf32>
}
