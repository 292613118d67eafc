// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @ahead
// CHECK: %[[FIRST:.*]] = vector.transfer_read %x
// CHECK: scf.for {{.*}} iter_args(%[[HELD:.*]] = %[[FIRST]])
// CHECK-NEXT: vector.transfer_write %[[HELD]], %tile
// CHECK: arith.minsi
// CHECK: %[[NEXT:.*]] = vector.transfer_read %x
// CHECK-NEXT: scf.yield %[[NEXT]]
func.func @ahead(%x: memref<96xf32>, %tile: memref<96xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  scf.for %k = %c0 to %c96 step %c32 {
    %0 = vector.transfer_read %x[%k], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  %1 = transform.loop.pipeline %0 : (!op) -> !op
}

// -----

!op = !transform.any_op

// A step may read what the one before it wrote.
func.func @f(%x: memref<96xf32>, %tile: memref<96xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %c96 step %c32 {
    %0 = vector.transfer_read %tile[%k], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{no vector to a buffer that could be read a step earlier}}
  %1 = transform.loop.pipeline %0 : (!op) -> !op
}

// -----

!op = !transform.any_op

// The first read could lie out of bounds.
func.func @f(%x: memref<96xf32>, %tile: memref<96xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %n step %c32 {
    %0 = vector.transfer_read %x[%k], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{it may take no step}}
  %1 = transform.loop.pipeline %0 : (!op) -> !op
}
