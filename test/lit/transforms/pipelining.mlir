// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s
// GUARDS: analysis/aliasing.py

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

// -----

!op = !transform.any_op

// Views and arithmetic move with the read.
// CHECK-LABEL: @computed
// CHECK: arith.negf
// CHECK: scf.for
func.func @computed(%x: memref<96xf32>, %tile: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  scf.for %k = %c0 to %c96 step %c32 {
    %view = memref.cast %x : memref<96xf32> to memref<?xf32>
    %read = vector.transfer_read %view[%k], %pad {in_bounds = [true]} : memref<?xf32>, vector<32xf32>
    %0 = arith.negf %read : vector<32xf32>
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

// CHECK-LABEL: @one_step
// CHECK-NOT: iter_args
// CHECK: return
func.func @one_step(%x: memref<96xf32>, %tile: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %pad = ub.poison : f32
  scf.for %k = %c0 to %c32 step %c32 {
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

// A region may use what the loop computes, and a call may have effects.
func.func private @next() -> vector<32xf32>
func.func @f(%x: memref<96xf32>, %tile: memref<96xf32>, %c: i1) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %c96 step %c32 {
    %old = vector.transfer_read %tile[%k], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    %1 = scf.if %c -> vector<32xf32> { scf.yield %old : vector<32xf32> } else { scf.yield %old : vector<32xf32> }
    vector.transfer_write %1, %tile[%k] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
    %0 = func.call @next() : () -> vector<32xf32>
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

// Its steps cannot be computed as indices.
func.func @f(%x: memref<96xf32>, %tile: memref<96xf32>, %n: i32) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.for %k = %n to %n step %n : i32 {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{its counter is not an index}}
  %1 = transform.loop.pipeline %0 : (!op) -> !op
}

// -----

!op = !transform.any_op

// The buffer that is written may be the one that is read.
func.func @f(%x: memref<96xf32>, %y: memref<96xf32>, %c: i1) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  %tile = arith.select %c, %x, %y : memref<96xf32>
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %c96 step %c32 {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %tile[%k] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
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

// The function that it calls may write the global.
memref.global "private" @state : memref<96xf32>
func.func private @update()
func.func @f(%tile: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  %x = memref.get_global @state : memref<96xf32>
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %c96 step %c32 {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %tile[%k] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
    func.call @update() : () -> ()
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{no vector to a buffer that could be read a step earlier}}
  %1 = transform.loop.pipeline %0 : (!op) -> !op
}
