// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @maximum
// CHECK: %[[PARTS:.*]] = scf.for {{.*}} -> (vector<4x32xf32>)
// CHECK: arith.maximumf
// CHECK: vector.multi_reduction <maximumf>, %[[PARTS]], %start [1]
func.func @maximum(%x: memref<4x96xf32>, %start: vector<4xf32>) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  %0 = scf.for %j = %c0 to %c96 step %c32 iter_args(%most = %start) -> (vector<4xf32>) {
    %1 = vector.transfer_read %x[%c0, %j], %pad {in_bounds = [true, true]} : memref<4x96xf32>, vector<4x32xf32>
    %2 = vector.multi_reduction <maximumf>, %1, %most [1] : vector<4x32xf32> to vector<4xf32>
    scf.yield %2 : vector<4xf32>
  }
  func.return %0 : vector<4xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  transform.glow.reduce_after_loop %0 : !op
}

// -----

!op = !transform.any_op

// Each step stores the maximum so far.
// CHECK-LABEL: @running
// CHECK: scf.for {{.*}} -> (vector<4xf32>)
func.func @running(%x: memref<4x96xf32>, %start: vector<4xf32>) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  %0 = scf.for %j = %c0 to %c96 step %c32 iter_args(%most = %start) -> (vector<4xf32>) {
    %1 = vector.transfer_read %x[%c0, %j], %pad {in_bounds = [true, true]} : memref<4x96xf32>, vector<4x32xf32>
    %2 = vector.multi_reduction <maximumf>, %1, %most [1] : vector<4x32xf32> to vector<4xf32>
    vector.transfer_write %2, %x[%c0, %j] {in_bounds = [true]} : vector<4xf32>, memref<4x96xf32>
    scf.yield %2 : vector<4xf32>
  }
  func.return %0 : vector<4xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  transform.glow.reduce_after_loop %0 : !op
}
