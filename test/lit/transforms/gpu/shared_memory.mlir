// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @in_step
// CHECK: memref.alloc
// CHECK-NOT: memref.alloc
func.func @in_step(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    memref.copy %x, %first : memref<96xf32> to memref<96xf32>
    scf.for %j = %c0 to %c96 step %c32 {
      %0 = vector.transfer_read %first[%j], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
      vector.transfer_write %0, %second[%j] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
    }
    memref.copy %second, %y : memref<96xf32> to memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.reuse_shared_memory %1 : !op
}

// -----

!op = !transform.any_op

// Later steps read what the first would overwrite.
// CHECK-LABEL: @same_box_again
// CHECK-COUNT-2: memref.alloc
func.func @same_box_again(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    memref.copy %x, %first : memref<96xf32> to memref<96xf32>
    scf.for %j = %c0 to %c96 step %c32 {
      %0 = vector.transfer_read %first[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
      vector.transfer_write %0, %second[%j] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
    }
    memref.copy %second, %y : memref<96xf32> to memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.reuse_shared_memory %1 : !op
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @needed_later
// CHECK-COUNT-2: memref.alloc
func.func @needed_later(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    memref.copy %x, %first : memref<96xf32> to memref<96xf32>
    scf.for %j = %c0 to %c96 step %c32 {
      %0 = vector.transfer_read %first[%j], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
      vector.transfer_write %0, %second[%j] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
    }
    memref.copy %first, %y : memref<96xf32> to memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.reuse_shared_memory %1 : !op
}
