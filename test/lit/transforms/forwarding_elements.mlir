// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @written
// CHECK: vector.extract %v[0]
// CHECK-LABEL: @another_element
// CHECK: tensor.extract
func.func @written(%x: tensor<4xf32>, %v: vector<1xf32>, %i: index) -> f32 {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_write %v, %x[%c0] {in_bounds = [true]} : vector<1xf32>, tensor<4xf32>
  %1 = tensor.extract %0[%c0] : tensor<4xf32>
  func.return %1 : f32
}
func.func @another_element(%x: tensor<4xf32>, %v: vector<1xf32>, %i: index) -> f32 {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_write %v, %x[%c0] {in_bounds = [true]} : vector<1xf32>, tensor<4xf32>
  %1 = tensor.extract %0[%i] : tensor<4xf32>
  func.return %1 : f32
}
transform.named_sequence @__transform_main(%root: !op) {
  transform.apply_patterns to %root { transform.apply_patterns.canonicalization } : !op
}
