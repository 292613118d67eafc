// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(declare-gpu,transform-interpreter)' | filecheck %s
// GUARDS: transforms/gpu/distribution.py transforms/gpu/held_layouts.py transforms/gpu/layouts.py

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

// -----

!op = !transform.any_op
#matmul = {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>, affine_map<(m, k, n) -> (m, n)>],
           iterator_types = ["parallel", "reduction", "parallel"]}

// Only the total of all the threads is added to the start.
// CHECK-LABEL: @start_counts_once(
// CHECK: memref.load %x
// CHECK: %[[START:.*]] = memref.load
// CHECK-NOT: %[[START]]
// CHECK-COUNT-5: gpu.shuffle
// CHECK: arith.addf %[[START]],
func.func @start_counts_once(%x: memref<96xf32>, %y: memref<f32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    %start = memref.load %y[] : memref<f32>
    %1 = vector.multi_reduction <add>, %0, %start [0] : vector<32xf32> to f32
    memref.store %1, %y[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// Threads share just one of the axes that are reduced, whatever the layout of the sums.
// CHECK-LABEL: @two_axes(
// CHECK-COUNT-2: gpu.shuffle
// CHECK-NOT: gpu.shuffle
func.func @two_axes(%x: memref<8x1xf32>, %w: memref<1x4xf32>, %y: memref<f32>, %start: f32) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %any = ub.poison : f32
    %a = vector.transfer_read %x[%c0, %c0], %any {in_bounds = [true, true]} : memref<8x1xf32>, vector<8x1xf32>
    %b = vector.transfer_read %w[%c0, %c0], %any {in_bounds = [true, true]} : memref<1x4xf32>, vector<1x4xf32>
    %c = arith.constant dense<0.0> : vector<8x4xf32>
    %0 = vector.contract #matmul %a, %b, %c {glow.layout = {threads = [8, 4], runs = [1, 1], order = [0, 1]}}
        : vector<8x1xf32>, vector<1x4xf32> into vector<8x4xf32>
    %1 = vector.multi_reduction <add>, %0, %start [0, 1] : vector<8x4xf32> to f32
    memref.store %1, %y[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @integer_product(
// CHECK: arith.muli
// CHECK-NOT: fastmath
// CHECK: memref.store
func.func @integer_product(%x: memref<8x1xi32>, %w: memref<1x4xi32>, %y: memref<8x4xi32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %any = ub.poison : i32
    %a = vector.transfer_read %x[%c0, %c0], %any {in_bounds = [true, true]} : memref<8x1xi32>, vector<8x1xi32>
    %b = vector.transfer_read %w[%c0, %c0], %any {in_bounds = [true, true]} : memref<1x4xi32>, vector<1x4xi32>
    %c = arith.constant dense<0> : vector<8x4xi32>
    %0 = vector.contract #matmul %a, %b, %c {glow.layout = {threads = [8, 4], runs = [1, 1], order = [0, 1]}}
        : vector<8x1xi32>, vector<1x4xi32> into vector<8x4xi32>
    vector.transfer_write %0, %y[%c0, %c0] {in_bounds = [true, true]} : vector<8x4xi32>, memref<8x4xi32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op
#matmul = {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>, affine_map<(m, k, n) -> (m, n)>],
           iterator_types = ["parallel", "reduction", "parallel"]}

func.func @f(%x: memref<16x16xf32>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %a = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<16x16xf32>, vector<16x16xf32>
    %c = arith.constant dense<0.0> : vector<16x16xf32>
    %0 = vector.contract #matmul %a, %a, %c {glow.layout = {warps = [2, 1]}}
        : vector<16x16xf32>, vector<16x16xf32> into vector<16x16xf32>
    vector.transfer_write %0, %y[%c0, %c0] {in_bounds = [true, true]} : vector<16x16xf32>, memref<16x16xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{a layout needs 64 threads, and there are 32}}
  transform.glow.distribute_vectors %1 : !op
}
