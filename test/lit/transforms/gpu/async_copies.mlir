// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(declare-gpu,transform-interpreter)' | filecheck %s
// GUARDS: transforms/gpu/distribution.py transforms/gpu/sources.py transforms/gpu/transfers.py

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// The only barrier follows the wait.
// CHECK-LABEL: @aligned
// CHECK-NOT: gpu.barrier
// CHECK: nvgpu.device_async_copy {{.*}}], 4 {bypassL1}
// CHECK-NEXT: nvvm.cp.async.commit.group
// CHECK-NEXT: nvvm.cp.async.wait.group 0
// CHECK-NEXT: gpu.barrier
// CHECK-NOT: gpu.barrier
func.func @aligned(%x: memref<512xf32>, %y: memref<128xf32>) {
  scf.forall (%block) in (1) {
    %c0 = arith.constant 0 : index
    %at = arith.constant 4 : index
    %pad = ub.poison : f32
    %0 = vector.transfer_read %x[%at], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], glow.async,
        glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
    nvvm.cp.async.commit.group
    nvvm.cp.async.wait.group 0
    %2 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %2, %y[%c0] {in_bounds = [true]} : vector<128xf32>, memref<128xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
  transform.glow.eliminate_barriers %1 : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// CHECK-LABEL: @half_aligned
// CHECK-COUNT-2: nvgpu.device_async_copy {{.*}}], 2 :
func.func @half_aligned(%x: memref<512xf32>, %y: memref<128xf32>) {
  scf.forall (%block) in (1) {
    %c0 = arith.constant 0 : index
    %at = arith.constant 2 : index
    %pad = ub.poison : f32
    %0 = vector.transfer_read %x[%at], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], glow.async,
        glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
    nvvm.cp.async.commit.group
    nvvm.cp.async.wait.group 0
    %2 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %2, %y[%c0] {in_bounds = [true]} : vector<128xf32>, memref<128xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
  transform.glow.eliminate_barriers %1 : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// The mask ends within a run, so each element has a count of its own.
// CHECK-LABEL: @zeros_past_the_end
// CHECK-COUNT-4: nvgpu.device_async_copy {{.*}}], 1, %
func.func @zeros_past_the_end(%x: memref<512xf32>, %y: memref<128xf32>) {
  scf.forall (%block) in (1) {
    %c0 = arith.constant 0 : index
    %at = arith.constant 0 : index
    %pad = ub.poison : f32
    %0 = vector.transfer_read %x[%at], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %mask = vector.constant_mask [99] : vector<128xi1>
    %zeros = arith.constant dense<0.0> : vector<128xf32>
    %1 = arith.select %mask, %0, %zeros : vector<128xi1>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %1, %tile[%c0] {in_bounds = [true], glow.async,
        glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
    nvvm.cp.async.commit.group
    nvvm.cp.async.wait.group 0
    %2 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %2, %y[%c0] {in_bounds = [true]} : vector<128xf32>, memref<128xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
  transform.glow.eliminate_barriers %1 : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32>

// CHECK-LABEL: @not_shared
// CHECK-NOT: nvgpu.device_async_copy
func.func @not_shared(%x: memref<512xf32>, %y: memref<128xf32>) {
  scf.forall (%block) in (1) {
    %c0 = arith.constant 0 : index
    %at = arith.constant 0 : index
    %pad = ub.poison : f32
    %0 = vector.transfer_read %x[%at], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], glow.async,
        glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
    nvvm.cp.async.commit.group
    nvvm.cp.async.wait.group 0
    %2 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %2, %y[%c0] {in_bounds = [true]} : vector<128xf32>, memref<128xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
  transform.glow.eliminate_barriers %1 : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// CHECK-LABEL: @from_shared
// CHECK-NOT: nvgpu.device_async_copy
func.func @from_shared(%x: memref<512xf32>, %y: memref<128xf32>) {
  scf.forall (%block) in (1) {
    %c0 = arith.constant 0 : index
    %at = arith.constant 0 : index
    %pad = ub.poison : f32
    %0 = vector.transfer_read %x[%at], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %other = memref.alloc() : !tile
    %1 = vector.transfer_read %other[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %1, %tile[%c0] {in_bounds = [true], glow.async,
        glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
    nvvm.cp.async.commit.group
    nvvm.cp.async.wait.group 0
    %2 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %2, %y[%c0] {in_bounds = [true]} : vector<128xf32>, memref<128xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
  transform.glow.eliminate_barriers %1 : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// CHECK-LABEL: @masked_write
// CHECK-NOT: nvgpu.device_async_copy
func.func @masked_write(%x: memref<512xf32>, %y: memref<128xf32>) {
  scf.forall (%block) in (1) {
    %c0 = arith.constant 0 : index
    %at = arith.constant 0 : index
    %pad = ub.poison : f32
    %0 = vector.transfer_read %x[%at], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %mask = arith.cmpf olt, %0, %0 : vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0], %mask {in_bounds = [true], glow.async,
        glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
    nvvm.cp.async.commit.group
    nvvm.cp.async.wait.group 0
    %2 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %2, %y[%c0] {in_bounds = [true]} : vector<128xf32>, memref<128xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
  transform.glow.eliminate_barriers %1 : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf16, #gpu.address_space<workgroup>>

// No run of 4 bytes is aligned.
// CHECK-LABEL: @odd_halves
// CHECK-NOT: nvgpu.device_async_copy
func.func @odd_halves(%x: memref<512xf16>, %y: memref<128xf16>) {
  scf.forall (%block) in (1) {
    %c0 = arith.constant 0 : index
    %at = arith.constant 1 : index
    %pad = ub.poison : f16
    %0 = vector.transfer_read %x[%at], %pad {in_bounds = [true]} : memref<512xf16>, vector<128xf16>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], glow.async,
        glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf16>, !tile
    nvvm.cp.async.commit.group
    nvvm.cp.async.wait.group 0
    %2 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf16>
    vector.transfer_write %2, %y[%c0] {in_bounds = [true]} : vector<128xf16>, memref<128xf16>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
  transform.glow.eliminate_barriers %1 : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// CHECK-LABEL: @computed
// CHECK-NOT: nvgpu.device_async_copy
// CHECK: memref.store
func.func @computed(%x: memref<512xf32>, %y: memref<128xf32>) {
  scf.forall (%block) in (1) {
    %c0 = arith.constant 0 : index
    %at = arith.constant 0 : index
    %pad = ub.poison : f32
    %0 = vector.transfer_read %x[%at], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %1 = arith.negf %0 : vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %1, %tile[%c0] {in_bounds = [true], glow.async,
        glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
    nvvm.cp.async.commit.group
    nvvm.cp.async.wait.group 0
    %2 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %2, %y[%c0] {in_bounds = [true]} : vector<128xf32>, memref<128xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
  transform.glow.eliminate_barriers %1 : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// CHECK-LABEL: @overwritten_meanwhile
// CHECK-NOT: nvgpu.device_async_copy
func.func @overwritten_meanwhile(%x: memref<512xf32>, %y: memref<128xf32>) {
  scf.forall (%block) in (1) {
    %c0 = arith.constant 0 : index
    %at = arith.constant 0 : index
    %pad = ub.poison : f32
    %0 = vector.transfer_read %x[%at], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    vector.transfer_write %0, %x[%at] {in_bounds = [true]} : vector<128xf32>, memref<512xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], glow.async,
        glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
    nvvm.cp.async.commit.group
    nvvm.cp.async.wait.group 0
    %2 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %2, %y[%c0] {in_bounds = [true]} : vector<128xf32>, memref<128xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
  transform.glow.eliminate_barriers %1 : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// CHECK-LABEL: @every_other_element(
// CHECK-COUNT-4: nvgpu.device_async_copy {{.*}}], 1 :
func.func @every_other_element(%x: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %part = memref.subview %x[0] [128] [2] : memref<512xf32> to memref<128xf32, strided<[2]>>
    %0 = vector.transfer_read %part[%c0], %pad {in_bounds = [true]} : memref<128xf32, strided<[2]>>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], glow.async,
        glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// A copy could not be kept within its buffer.
// CHECK-LABEL: @start_is_data(
// CHECK-NOT: nvgpu.device_async_copy
// CHECK: memref.store
func.func @start_is_data(%x: memref<512xf32>, %start: memref<index>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %data = memref.load %start[] : memref<index>
    %at = arith.muli %data, %c4 : index
    %0 = vector.transfer_read %x[%at], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], glow.async,
        glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @padded_read(
// CHECK-NOT: nvgpu.device_async_copy
// CHECK: memref.store
func.func @padded_read(%x: memref<512xf32>, %at: index, %fill: f32) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%at], %fill : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], glow.async,
        glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// The first step overwrites what the second would copy.
// CHECK-LABEL: @read_before_the_loop(
// CHECK-NOT: nvgpu.device_async_copy
// CHECK: memref.store
func.func @read_before_the_loop(%x: memref<512xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    scf.for %j = %c0 to %c4 step %c1 {
      vector.transfer_write %0, %tile[%c0] {in_bounds = [true], glow.async,
          glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
      memref.store %v, %x[%c0] : memref<512xf32>
    }
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @overwritten_under_another_name(
// CHECK-NOT: nvgpu.device_async_copy
// CHECK: memref.store
func.func @overwritten_under_another_name(%x: memref<512xf32>, %y: memref<512xf32>, %c: i1, %v: f32) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  %either = arith.select %c, %x, %y : memref<512xf32>
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    memref.store %v, %either[%c0] : memref<512xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], glow.async,
        glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @carried_by_a_loop(
// CHECK-NOT: nvgpu.device_async_copy
// CHECK: memref.store
func.func @carried_by_a_loop(%x: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    %1 = scf.for %j = %c0 to %c4 step %c1 iter_args(%held = %0) -> (vector<128xf32>) {
      vector.transfer_write %held, %tile[%c0] {in_bounds = [true], glow.async,
          glow.layout = {threads = [32], runs = [4], order = [0]}} : vector<128xf32>, !tile
      scf.yield %held : vector<128xf32>
    }
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
}
