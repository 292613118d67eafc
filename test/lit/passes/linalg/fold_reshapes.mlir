// RUN: glow-opt %s --pass-pipeline='builtin.module(convert-onnx-to-linalg,fold-reshapes)' | filecheck %s

// CHECK-LABEL: @expansion
// CHECK-NOT: tensor.expand_shape
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1) -> ({{.*}}d0 * 4{{.*}} + d1{{.*}} ins(%x :
func.func @expansion(%x: tensor<12xf32>) -> tensor<3x4xf32> {
  %0 = tensor.expand_shape %x [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %1 = "onnx.Exp"(%0) : (tensor<3x4xf32>) -> tensor<3x4xf32>
  func.return %1 : tensor<3x4xf32>
}

// CHECK-LABEL: @collapse_sinks
// CHECK: linalg.generic {{.*}} ins(%x :
// CHECK: tensor.collapse_shape
func.func @collapse_sinks(%x: tensor<3x4x8xf32>) -> tensor<12x8xf32> {
  %0 = tensor.collapse_shape %x [[0, 1], [2]] : tensor<3x4x8xf32> into tensor<12x8xf32>
  %1 = "onnx.Exp"(%0) : (tensor<12x8xf32>) -> tensor<12x8xf32>
  func.return %1 : tensor<12x8xf32>
}

// Splitting the loop would shorten its vectors.
// CHECK-LABEL: @collapse
// CHECK-NEXT: tensor.collapse_shape
func.func @collapse(%x: tensor<3x4xf32>) -> tensor<12xf32> {
  %0 = tensor.collapse_shape %x [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %1 = "onnx.Exp"(%0) : (tensor<12xf32>) -> tensor<12xf32>
  func.return %1 : tensor<12xf32>
}
