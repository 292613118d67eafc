// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(convert-onnx-to-linalg)' | filecheck %s

// The constant is widened at compile time, and only the last result is rounded.
// CHECK-LABEL: @computes
// CHECK: arith.extf {{.*}} : f16 to f32
// CHECK: arith.constant dense<[1.5{{.*}}]> : tensor<2xf32>
// CHECK: arith.mulf {{.*}} : f32
// CHECK-NOT: arith.truncf
// CHECK: math.exp {{.*}} : f32
// CHECK: arith.truncf {{.*}} : f32 to f16
func.func @computes(%x: tensor<2xf16>) -> tensor<2xf16> {
  %w = onnx.Constant dense<[1.5, 2.0]> : tensor<2xf16>
  %0 = "onnx.Mul"(%x, %w) : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
  %1 = "onnx.Exp"(%0) : (tensor<2xf16>) -> tensor<2xf16>
  func.return %1 : tensor<2xf16>
}

// -----

// CHECK-LABEL: @only_moves_data
// CHECK-NOT: f32
// CHECK: return
func.func @only_moves_data(%x: tensor<2x3xbf16>) -> tensor<3x2xbf16> {
  %0 = "onnx.Transpose"(%x) : (tensor<2x3xbf16>) -> tensor<3x2xbf16>
  func.return %0 : tensor<3x2xbf16>
}

// -----

// The product has two users, so both see it rounded.
// CHECK-LABEL: @two_users
// CHECK: arith.mulf
// CHECK: arith.truncf
// CHECK: arith.extf
// CHECK: math.exp
func.func @two_users(%x: tensor<2xf16>) -> (tensor<2xf16>, tensor<2xf16>) {
  %0 = "onnx.Mul"(%x, %x) : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
  %1 = "onnx.Exp"(%0) : (tensor<2xf16>) -> tensor<2xf16>
  func.return %0, %1 : tensor<2xf16>, tensor<2xf16>
}
