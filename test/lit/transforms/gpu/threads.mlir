// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @threads_to_spare
// CHECK: gpu.thread_id x upper_bound 64
// CHECK: gpu.barrier
// CHECK: scf.if
// CHECK: memref.store
// CHECK: gpu.barrier
func.func @threads_to_spare(%x: memref<96xf32>, %y: memref<96xf32>) {
  scf.forall (%block) in (1) {
    scf.forall (%i) in (40) {
      %0 = memref.load %x[%i] : memref<96xf32>
      memref.store %0, %y[%i] : memref<96xf32>
    } {mapping = [#gpu.thread<x>]}
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  %2 = transform.gpu.map_nested_forall_to_threads %1 block_dims = [64, 1, 1] : (!op) -> !op
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @several_turns
// CHECK: scf.for
// CHECK-NOT: scf.if
// CHECK: memref.store
func.func @several_turns(%x: memref<96xf32>, %y: memref<96xf32>) {
  scf.forall (%block) in (1) {
    scf.forall (%i) in (96) {
      %0 = memref.load %x[%i] : memref<96xf32>
      memref.store %0, %y[%i] : memref<96xf32>
    } {mapping = [#gpu.thread<x>]}
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  %2 = transform.gpu.map_nested_forall_to_threads %1 : (!op) -> !op
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<f32>, %v: f32) {
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    memref.store %v, %x[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{block_dims must be a positive number, then 1, 1}}
  %2 = transform.gpu.map_nested_forall_to_threads %1 block_dims = [8, 8, 1] : (!op) -> !op
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<f32>, %v: f32) {
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    memref.store %v, %x[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{block_dims must be a positive number, then 1, 1}}
  %2 = transform.gpu.map_nested_forall_to_threads %1 block_dims = [0, 1, 1] : (!op) -> !op
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<f32>, %v: f32) {
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    memref.store %v, %x[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
  // expected-error @below {{it is distributed to 32 threads already}}
  %2 = transform.gpu.map_nested_forall_to_threads %1 block_dims = [64, 1, 1] : (!op) -> !op
}
