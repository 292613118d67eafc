// RUN: glow-opt --mlir-print-local-scope %s --split-input-file --pass-pipeline='builtin.module(convert-onnx-to-linalg,fold-operand-transposes)' | filecheck %s

// CHECK-LABEL: @keys
// CHECK-SAME: (%[[Q:.*]]: tensor<8x4xf32>, %[[K:.*]]: tensor<6x4xf32>)
// CHECK: affine_map<(d0, d1, d2) -> (d1, d2)>{{.*}} ins(%[[Q]], %[[K]] :
func.func @keys(%q: tensor<8x4xf32>, %k: tensor<6x4xf32>) -> tensor<8x6xf32> {
  %0 = "onnx.Transpose"(%k) : (tensor<6x4xf32>) -> tensor<4x6xf32>
  %1 = "onnx.MatMul"(%q, %0) : (tensor<8x4xf32>, tensor<4x6xf32>) -> tensor<8x6xf32>
  func.return %1 : tensor<8x6xf32>
}

// CHECK-LABEL: @second_user
// CHECK: "reduction"]} ins({{.*}} : tensor<8x4xf32>, tensor<4x6xf32>)
func.func @second_user(%q: tensor<8x4xf32>, %k: tensor<6x4xf32>) -> (tensor<8x6xf32>, tensor<4x6xf32>) {
  %0 = "onnx.Transpose"(%k) : (tensor<6x4xf32>) -> tensor<4x6xf32>
  %1 = "onnx.MatMul"(%q, %0) : (tensor<8x4xf32>, tensor<4x6xf32>) -> tensor<8x6xf32>
  func.return %1, %0 : tensor<8x6xf32>, tensor<4x6xf32>
}

// CHECK-LABEL: @convolution
// CHECK: "reduction"]} ins({{.*}} : tensor<1x4x9xf32>, tensor<2x4x3xf32>)
func.func @convolution(%x: tensor<1x9x4xf32>, %w: tensor<2x4x3xf32>) -> tensor<1x2x7xf32> {
  %0 = "onnx.Transpose"(%x) {perm = [0, 2, 1]} : (tensor<1x9x4xf32>) -> tensor<1x4x9xf32>
  %1 = "onnx.Conv"(%0, %w) : (tensor<1x4x9xf32>, tensor<2x4x3xf32>) -> tensor<1x2x7xf32>
  func.return %1 : tensor<1x2x7xf32>
}

// CHECK-LABEL: @computed_operand
// CHECK: %[[NEGATED:\w+]] = linalg.generic
// CHECK: arith.negf
// CHECK: "reduction"]} ins(%{{\w+}}, %[[NEGATED]] :
func.func @computed_operand(%q: tensor<8x4xf32>, %k: tensor<4x6xf32>) -> tensor<8x6xf32> {
  %0 = "onnx.Neg"(%k) : (tensor<4x6xf32>) -> tensor<4x6xf32>
  %1 = "onnx.MatMul"(%q, %0) : (tensor<8x4xf32>, tensor<4x6xf32>) -> tensor<8x6xf32>
  func.return %1 : tensor<8x6xf32>
}

// A fill moves no tensor.
// CHECK-LABEL: @filled_operand
// CHECK: "reduction"]} ins({{.*}} : tensor<8x4xf32>, tensor<4x6xf32>)
func.func @filled_operand(%q: tensor<8x4xf32>, %value: f32) -> tensor<8x6xf32> {
  %empty = tensor.empty() : tensor<4x6xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%empty : tensor<4x6xf32>) {
  ^bb0(%unused: f32):
    linalg.yield %value : f32
  } -> tensor<4x6xf32>
  %1 = "onnx.MatMul"(%q, %0) : (tensor<8x4xf32>, tensor<4x6xf32>) -> tensor<8x6xf32>
  func.return %1 : tensor<8x6xf32>
}
