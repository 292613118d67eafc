// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(declare-gpu,transform-interpreter)' | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @one_warp
// CHECK-NOT: workgroup
// CHECK-COUNT-5: gpu.shuffle xor
// CHECK-NOT: gpu.shuffle
func.func @one_warp(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<96xf32>
    %start = memref.load %y[%c0] : memref<96xf32>
    %1 = vector.multi_reduction <add>, %0, %start [0] : vector<96xf32> to f32
    memref.store %1, %y[%c0] : memref<96xf32>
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

// CHECK-LABEL: @two_warps
// CHECK: %[[PARTS:.*]] = memref.alloc() : memref<2xf32, #gpu.address_space<workgroup>>
// CHECK-COUNT-5: gpu.shuffle xor
// CHECK: memref.store %{{.*}}, %[[PARTS]]
// CHECK: gpu.barrier
// CHECK-COUNT-2: memref.load %[[PARTS]]
func.func @two_warps(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<64xf32>
    %start = memref.load %y[%c0] : memref<96xf32>
    %1 = vector.multi_reduction <add>, %0, %start [0] : vector<64xf32> to f32
    memref.store %1, %y[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 64}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

// A shuffle needs all of a warp.
// CHECK-LABEL: @half_a_warp
// CHECK: memref.alloc() : memref<16xf32, #gpu.address_space<workgroup>>
// CHECK-NOT: gpu.shuffle
func.func @half_a_warp(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<16xf32>
    %start = memref.load %y[%c0] : memref<96xf32>
    %1 = vector.multi_reduction <add>, %0, %start [0] : vector<16xf32> to f32
    memref.store %1, %y[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 16}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @tensor_cores
// CHECK-COUNT-2: nvgpu.mma.sync{{.*}}mmaShape = [16 : i64, 8 : i64, 16 : i64]
// CHECK-COUNT-8: memref.store
func.func @tensor_cores(%x: memref<16x16xf16>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %half = ub.poison : f16
    %0 = vector.transfer_read %x[%c0, %c0], %half {in_bounds = [true, true]} : memref<16x16xf16>, vector<16x16xf16>
    %zero = arith.constant dense<0.0> : vector<16x16xf32>
    %1 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>,
                                          affine_map<(m, k, n) -> (m, n)>],
                         iterator_types = ["parallel", "reduction", "parallel"]}
        %0, %0, %zero {glow.layout = {warps = [1, 1]}} : vector<16x16xf16>, vector<16x16xf16> into vector<16x16xf32>
    vector.transfer_write %1, %y[%c0, %c0] {in_bounds = [true, true]} : vector<16x16xf32>, memref<16x16xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
}
