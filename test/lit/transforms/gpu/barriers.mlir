// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s

!op = !transform.any_op

// Each thread reads what it wrote itself.
// CHECK-LABEL: @own
// CHECK-NOT: gpu.barrier
func.func @own(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %tile = memref.alloc() : memref<96xf32>
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %1, %y[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  %2 = transform.gpu.map_nested_forall_to_threads %1 : (!op) -> !op
  transform.glow.eliminate_barriers %2 : !op
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @neighbour
// CHECK-NOT: gpu.barrier
// CHECK: memref.store
// CHECK: gpu.barrier
// CHECK: memref.load
// CHECK-NOT: gpu.barrier
func.func @neighbour(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %c1 = arith.constant 1 : index
    %tile = memref.alloc() : memref<96xf32>
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
    %1 = vector.transfer_read %tile[%c1], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %1, %y[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  %2 = transform.gpu.map_nested_forall_to_threads %1 : (!op) -> !op
  transform.glow.eliminate_barriers %2 : !op
}

// -----

!op = !transform.any_op

// The next step overwrites what this one reads.
// CHECK-LABEL: @loop
// CHECK-NOT: gpu.barrier
// CHECK: scf.for
// CHECK-COUNT-2: gpu.barrier
// CHECK-NOT: gpu.barrier
func.func @loop(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %c1 = arith.constant 1 : index
    %tile = memref.alloc() : memref<96xf32>
    scf.for %j = %c0 to %c96 step %c32 {
      %0 = vector.transfer_read %x[%j], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
      vector.transfer_write %0, %tile[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
      %1 = vector.transfer_read %tile[%c1], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
      vector.transfer_write %1, %y[%j] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
    }
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  %2 = transform.gpu.map_nested_forall_to_threads %1 : (!op) -> !op
  transform.glow.eliminate_barriers %2 : !op
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @two_reads(
// CHECK-NOT: gpu.barrier
func.func @two_reads(%x: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %0 = memref.load %x[%c0] : memref<96xf32>
    gpu.barrier
    %1 = memref.load %x[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// The barriers in the loop lie between the store and the load too.
// CHECK-LABEL: @loop_between(
// CHECK-COUNT-2: gpu.barrier
// CHECK-NOT: gpu.barrier
func.func @loop_between(%x: memref<96xf32>, %y: memref<96xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.forall (%block) in (1) {
    %t = gpu.thread_id x
    memref.store %v, %x[%t] : memref<96xf32>
    scf.for %j = %c0 to %c4 step %c1 {
      memref.store %v, %y[%t] : memref<96xf32>
      gpu.barrier
      %0 = memref.load %y[%c0] : memref<96xf32>
      gpu.barrier
    }
    gpu.barrier
    %1 = memref.load %x[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @loop_that_may_take_no_step(
// CHECK-COUNT-3: gpu.barrier
func.func @loop_that_may_take_no_step(%x: memref<96xf32>, %y: memref<96xf32>, %v: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.forall (%block) in (1) {
    %t = gpu.thread_id x
    memref.store %v, %x[%t] : memref<96xf32>
    scf.for %j = %c0 to %n step %c1 {
      memref.store %v, %y[%t] : memref<96xf32>
      gpu.barrier
      %0 = memref.load %y[%c0] : memref<96xf32>
      gpu.barrier
    }
    gpu.barrier
    %1 = memref.load %x[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @branch_between(
// CHECK: gpu.barrier
// CHECK: }
// CHECK-NEXT: gpu.barrier
func.func @branch_between(%x: memref<96xf32>, %y: memref<96xf32>, %v: f32, %c: i1) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %t = gpu.thread_id x
    memref.store %v, %x[%t] : memref<96xf32>
    scf.if %c {
      memref.store %v, %y[%t] : memref<96xf32>
      gpu.barrier
      %0 = memref.load %y[%c0] : memref<96xf32>
    }
    gpu.barrier
    %1 = memref.load %x[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @maybe_the_same_buffer(
// CHECK: gpu.barrier
func.func @maybe_the_same_buffer(%x: memref<96xf32>, %y: memref<96xf32>, %v: f32, %c: i1) {
  %c0 = arith.constant 0 : index
  %either = arith.select %c, %x, %y : memref<96xf32>
  scf.forall (%block) in (1) {
    %t = gpu.thread_id x
    memref.store %v, %x[%t] : memref<96xf32>
    gpu.barrier
    %0 = memref.load %either[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// The body overwrites what the condition has read.
// CHECK-LABEL: @condition_of_a_loop(
// CHECK: memref.load
// CHECK-NEXT: gpu.barrier
func.func @condition_of_a_loop(%x: memref<96xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %t = gpu.thread_id x
    scf.while : () -> () {
      %0 = memref.load %x[%c0] : memref<96xf32>
      gpu.barrier
      %1 = arith.cmpf olt, %0, %v : f32
      scf.condition(%1)
    } do {
      memref.store %v, %x[%t] : memref<96xf32>
      gpu.barrier
      scf.yield
    }
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.eliminate_barriers %1 : !op
}

// -----

!op = !transform.any_op
!tiles = memref<64xf32, #gpu.address_space<workgroup>>

// A read of the other stage need not wait for the copy.
// CHECK-LABEL: @copy_under_way(
// CHECK: nvgpu.device_async_copy
// CHECK-NOT: gpu.barrier
// CHECK: memref.load
func.func @copy_under_way(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %tiles = memref.alloc() : !tiles
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %tiles[%c0] {in_bounds = [true], glow.async} : vector<32xf32>, !tiles
    %1 = vector.transfer_read %tiles[%c32], %pad {in_bounds = [true]} : !tiles, vector<32xf32>
    vector.transfer_write %1, %y[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
  transform.glow.eliminate_barriers %1 : !op
}
