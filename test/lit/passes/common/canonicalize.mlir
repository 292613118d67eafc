// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(func.func(canonicalize))' | filecheck %s

// CHECK-LABEL: @integer_zero
// CHECK-NEXT: return %x
func.func @integer_zero(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = arith.addi %x, %zero : i32
  func.return %sum : i32
}

// -----

// CHECK-LABEL: @onnx_identity
// CHECK-NEXT: return %x
func.func @onnx_identity(%x: tensor<4xf32>) -> tensor<4xf32> {
  %same = "onnx.Identity"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  func.return %same : tensor<4xf32>
}

// -----

// -0.0 + 0.0 is 0.0, so the addition is needed.
// CHECK-LABEL: @float_zero
// CHECK: arith.addf
func.func @float_zero(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %sum = arith.addf %x, %zero : f32
  func.return %sum : f32
}
