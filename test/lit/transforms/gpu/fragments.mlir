// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(declare-gpu,transform-interpreter)' | filecheck %s
// GUARDS: transforms/gpu/layouts.py transforms/gpu/memory.py transforms/gpu/staging.py
// GUARDS: transforms/gpu/shared_memory.py transforms/gpu/sources.py transforms/gpu/split_products.py transforms/gpu/transfers.py

!op = !transform.any_op

// The second tile has the sum along its first axis, and one load fills two of its fragments.
// CHECK-LABEL: @matrices
// CHECK: nvgpu.ldmatrix {{.*}}numTiles = 4 : i32, transpose = false}{{.*}} -> vector<4x2xf16>
// CHECK: nvgpu.ldmatrix {{.*}}numTiles = 4 : i32, transpose = true}
// CHECK-COUNT-2: vector.extract_strided_slice {{.*}} to vector<2x2xf16>
// CHECK-COUNT-2: nvgpu.mma.sync
func.func @matrices(%x: memref<16x16xf16>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %pad = ub.poison : f16
    %0 = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<16x16xf16>, vector<16x16xf16>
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
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  %1, %2, %3 = transform.glow.promote_factors %0 {step = 16, depth_last = [true, false], padding = 8}
      : (!op) -> (!op, !op, !op)
  %4 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %5 = transform.gpu.map_forall_to_blocks %4 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %5 : !op
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @rows_not_aligned
// CHECK-NOT: nvgpu.ldmatrix
// CHECK-COUNT-2: nvgpu.mma.sync
func.func @rows_not_aligned(%x: memref<16x16xf16>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %pad = ub.poison : f16
    %0 = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<16x16xf16>, vector<16x16xf16>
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
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  %1, %2, %3 = transform.glow.promote_factors %0 {step = 16, depth_last = [true, false], padding = 4}
      : (!op) -> (!op, !op, !op)
  %4 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %5 = transform.gpu.map_forall_to_blocks %4 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %5 : !op
}

// -----

!op = !transform.any_op

// Words cannot be transposed. Each of the two tiles of sums takes three products, and a loop mends what is not finite.
// CHECK-LABEL: @split_factors
// CHECK: nvgpu.ldmatrix {{.*}} -> vector<4x1xf32>
// CHECK-NOT: nvgpu.ldmatrix
// CHECK-COUNT-6: nvgpu.mma.sync{{.*}}tf32Enabled
// CHECK: scf.if
// CHECK: scf.for
// CHECK-COUNT-8: math.fma
func.func @split_factors(%x: memref<16x16xf32>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %pad = ub.poison : f32
    %0 = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<16x16xf32>, vector<16x16xf32>
    %zero = arith.constant dense<0.0> : vector<16x16xf32>
    %1 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>,
                                          affine_map<(m, k, n) -> (m, n)>],
                         iterator_types = ["parallel", "reduction", "parallel"]}
        %0, %0, %zero {glow.layout = {warps = [1, 1]}} : vector<16x16xf32>, vector<16x16xf32> into vector<16x16xf32>
    vector.transfer_write %1, %y[%c0, %c0] {in_bounds = [true, true]} : vector<16x16xf32>, memref<16x16xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  %1, %2, %3 = transform.glow.promote_factors %0 {step = 16, depth_last = [true, false], padding = 8}
      : (!op) -> (!op, !op, !op)
  %4 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %5 = transform.gpu.map_forall_to_blocks %4 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %5 : !op
}

// -----

!op = !transform.any_op

// One factor lies in device memory, and the other is computed.
// CHECK-LABEL: @not_promoted
// CHECK-NOT: nvgpu.ldmatrix
// CHECK-COUNT-2: nvgpu.mma.sync
func.func @not_promoted(%x: memref<16x16xf16>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %pad = ub.poison : f16
    %0 = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<16x16xf16>, vector<16x16xf16>
    %negated = arith.negf %0 : vector<16x16xf16>
    %zero = arith.constant dense<0.0> : vector<16x16xf32>
    %1 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>,
                                          affine_map<(m, k, n) -> (m, n)>],
                         iterator_types = ["parallel", "reduction", "parallel"]}
        %0, %negated, %zero {glow.layout = {warps = [1, 1]}} : vector<16x16xf16>, vector<16x16xf16> into vector<16x16xf32>
    vector.transfer_write %1, %y[%c0, %c0] {in_bounds = [true, true]} : vector<16x16xf32>, memref<16x16xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %4 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %5 = transform.gpu.map_forall_to_blocks %4 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %5 : !op
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<16x16xf32>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %pad = ub.poison : f32
    %0 = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<16x16xf32>, vector<16x16xf32>
    %negated = arith.negf %0 : vector<16x16xf32>
    %zero = arith.constant dense<0.0> : vector<16x16xf32>
    %1 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>,
                                          affine_map<(m, k, n) -> (m, n)>],
                         iterator_types = ["parallel", "reduction", "parallel"]}
        %0, %negated, %zero {glow.layout = {warps = [1, 1]}} : vector<16x16xf32>, vector<16x16xf32> into vector<16x16xf32>
    vector.transfer_write %1, %y[%c0, %c0] {in_bounds = [true, true]} : vector<16x16xf32>, memref<16x16xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %4 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %5 = transform.gpu.map_forall_to_blocks %4 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{must be promoted}}
  transform.glow.distribute_vectors %5 : !op
}

// -----

!op = !transform.any_op
#matmul = {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>, affine_map<(m, k, n) -> (m, n)>],
           iterator_types = ["parallel", "reduction", "parallel"]}

// The offsets of the first factor are data.
func.func @f(%x: memref<16x16xf32>, %y: memref<16x16xf32>, %at: memref<16x16xindex>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %offsets = vector.transfer_read %at[%c0, %c0], %c0 {in_bounds = [true, true]} : memref<16x16xindex>, vector<16x16xindex>
    %all = vector.constant_mask [16, 16] : vector<16x16xi1>
    %any = ub.poison : vector<16x16xf32>
    %a = vector.gather %x[%c0, %c0] [%offsets], %all, %any
        : memref<16x16xf32>, vector<16x16xindex>, vector<16x16xi1>, vector<16x16xf32> into vector<16x16xf32>
    %b = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<16x16xf32>, vector<16x16xf32>
    %c = arith.constant dense<0.0> : vector<16x16xf32>
    %0 = vector.contract #matmul %a, %b, %c {glow.layout = {warps = [1, 1]}}
        : vector<16x16xf32>, vector<16x16xf32> into vector<16x16xf32>
    vector.transfer_write %0, %y[%c0, %c0] {in_bounds = [true, true]} : vector<16x16xf32>, memref<16x16xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{must be promoted}}
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op
#matmul = {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>, affine_map<(m, k, n) -> (m, n)>],
           iterator_types = ["parallel", "reduction", "parallel"]}

// Its offsets are not indices.
func.func @f(%x: memref<16x16xf32>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %offsets = arith.constant dense<0> : vector<16x16xi32>
    %all = vector.constant_mask [16, 16] : vector<16x16xi1>
    %any = ub.poison : vector<16x16xf32>
    %a = vector.gather %x[%c0, %c0] [%offsets], %all, %any
        : memref<16x16xf32>, vector<16x16xi32>, vector<16x16xi1>, vector<16x16xf32> into vector<16x16xf32>
    %b = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<16x16xf32>, vector<16x16xf32>
    %c = arith.constant dense<0.0> : vector<16x16xf32>
    %0 = vector.contract #matmul %a, %b, %c {glow.layout = {warps = [1, 1]}}
        : vector<16x16xf32>, vector<16x16xf32> into vector<16x16xf32>
    vector.transfer_write %0, %y[%c0, %c0] {in_bounds = [true, true]} : vector<16x16xf32>, memref<16x16xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{must be promoted}}
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

// Two instructions give a thread four neighbouring sums. Their lines lie side by side in the reordered tile.
// CHECK-LABEL: @runs
// CHECK: %[[FOURTH:.*]] = arith.addi %{{.*}}, %c3 :
// CHECK-COUNT-2: nvgpu.ldmatrix {{.*}}numTiles = 4 : i32, transpose = false}
// CHECK-COUNT-2: nvgpu.mma.sync
// CHECK: memref.store %{{.*}}[%[[FOURTH]]]
func.func @runs(%x: memref<16x16xf16>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %pad = ub.poison : f16
    %0 = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<16x16xf16>, vector<16x16xf16>
    %zero = arith.constant dense<0.0> : vector<16x16xf32>
    %1 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (n, k)>,
                                          affine_map<(m, k, n) -> (m, n)>],
                         iterator_types = ["parallel", "reduction", "parallel"]}
        %0, %0, %zero : vector<16x16xf16>, vector<16x16xf16> into vector<16x16xf32>
    vector.transfer_write %1, %y[%c0, %c0] {in_bounds = [true, true]} : vector<16x16xf32>, memref<16x16xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  %1, %2, %3 = transform.glow.promote_factors %0 {step = 16, depth_last, padding = 8, run = 4} : (!op) -> (!op, !op, !op)
  transform.glow.use_tensor_cores %3 {warps = [1, 1], run = 4} : !op
  %4 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %5 = transform.gpu.map_forall_to_blocks %4 generate_gpu_launch : (!op) -> !op
  transform.glow.distribute_vectors %5 : !op
}

// -----

!op = !transform.any_op

// An instruction gives pairs.
func.func @f(%x: memref<16x16xf16>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %pad = ub.poison : f16
    %0 = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<16x16xf16>, vector<16x16xf16>
    %zero = arith.constant dense<0.0> : vector<16x16xf32>
    // expected-note @below {{this is the op}}
    %1 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (n, k)>,
                                          affine_map<(m, k, n) -> (m, n)>],
                         iterator_types = ["parallel", "reduction", "parallel"]}
        %0, %0, %zero : vector<16x16xf16>, vector<16x16xf16> into vector<16x16xf32>
    vector.transfer_write %1, %y[%c0, %c0] {in_bounds = [true, true]} : vector<16x16xf32>, memref<16x16xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{the run must be one of}}
  transform.glow.use_tensor_cores %0 {warps = [1, 1], run = 3} : !op
}

// -----

!op = !transform.any_op

// A tile is reordered in pairs too.
func.func @f(%x: memref<16x16xf16>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %pad = ub.poison : f16
    %0 = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<16x16xf16>, vector<16x16xf16>
    %zero = arith.constant dense<0.0> : vector<16x16xf32>
    // expected-note @below {{this is the op}}
    %1 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (n, k)>,
                                          affine_map<(m, k, n) -> (m, n)>],
                         iterator_types = ["parallel", "reduction", "parallel"]}
        %0, %0, %zero : vector<16x16xf16>, vector<16x16xf16> into vector<16x16xf32>
    vector.transfer_write %1, %y[%c0, %c0] {in_bounds = [true, true]} : vector<16x16xf32>, memref<16x16xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{the run must be one of}}
  %1, %2, %3 = transform.glow.promote_factors %0 {run = 3} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

// Four runs of 8 are more lines than there are.
func.func @f(%x: memref<16x16xf16>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %pad = ub.poison : f16
    %0 = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<16x16xf16>, vector<16x16xf16>
    %zero = arith.constant dense<0.0> : vector<16x16xf32>
    // expected-note @below {{this is the op}}
    %1 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (n, k)>,
                                          affine_map<(m, k, n) -> (m, n)>],
                         iterator_types = ["parallel", "reduction", "parallel"]}
        %0, %0, %zero : vector<16x16xf16>, vector<16x16xf16> into vector<16x16xf32>
    vector.transfer_write %1, %y[%c0, %c0] {in_bounds = [true, true]} : vector<16x16xf32>, memref<16x16xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{rows are a multiple of 32}}
  %1, %2, %3 = transform.glow.promote_factors %0 {run = 8} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op
!shifted = memref<32xf32, affine_map<(i) -> (i + 1)>, #gpu.address_space<workgroup>>

func.func @f() {
  %c0 = arith.constant 0 : index
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %0 = arith.constant dense<1.0> : vector<32xf32>
    %tile = memref.alloc() : !shifted
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true]} : vector<32xf32>, !shifted
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{must keep each element within that shape}}
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op
!folded = memref<32x2xf32, affine_map<(i, j) -> (i)>, #gpu.address_space<workgroup>>

func.func @f() {
  %c0 = arith.constant 0 : index
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %0 = arith.constant dense<1.0> : vector<2xf32>
    %tile = memref.alloc() : !folded
    vector.transfer_write %0, %tile[%c0, %c0] {in_bounds = [true]} : vector<2xf32>, !folded
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{must keep each element within that shape}}
  transform.glow.distribute_vectors %1 : !op
}
