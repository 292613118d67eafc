// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s

!op = !transform.any_op

// Each thread has a run of two, and a load past the end takes the last run again.
// CHECK-LABEL: @runs
// CHECK: gpu.thread_id
// CHECK: arith.minsi
// CHECK-COUNT-2: memref.load %x
// CHECK: scf.if
// CHECK-COUNT-2: memref.store
// CHECK-NOT: vector.
func.func @runs(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<60xf32>
    vector.transfer_write %0, %y[%c0] {in_bounds = [true], glow.layout = {threads = [32], runs = [2], order = [0]}} : vector<60xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

// A read that says what lies past its end is not clamped.
// CHECK-LABEL: @padding
// CHECK: scf.if
// CHECK-NEXT: memref.load %x
// CHECK: else
func.func @padding(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %c80 = arith.constant 80 : index
    %zero = arith.constant 0.0 : f32
    %0 = vector.transfer_read %x[%c80], %zero : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %y[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

// A subscript that is data cannot leave its buffer, and one thread stores what the block stores.
// CHECK-LABEL: @data
// CHECK: arith.minui
// CHECK-NEXT: memref.load %x
// CHECK: scf.if
// CHECK-NEXT: memref.store
func.func @data(%x: memref<96xf32>, %at: memref<index>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %0 = memref.load %at[] : memref<index>
    %1 = memref.load %x[%0] : memref<96xf32>
    memref.store %1, %x[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

// The block has too few threads.
func.func @f(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %y[%c0] {in_bounds = [true], glow.layout = {threads = [64], runs = [1], order = [0]}} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{a layout needs 64 threads, and there are 32}}
  transform.glow.distribute_vectors %1 : !op
}
