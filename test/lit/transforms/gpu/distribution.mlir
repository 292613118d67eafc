// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s
// GUARDS: transforms/gpu/elements.py transforms/gpu/held_layouts.py transforms/gpu/launches.py transforms/gpu/layouts.py transforms/gpu/memory.py transforms/gpu/transfers.py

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

// -----

!op = !transform.any_op

// Only an access that may race needs to say who makes it.
// CHECK-LABEL: @never_written(
// CHECK: memref.load %x[%{{.*}}] :
// CHECK: memref.store {{.*}}glow.owners
func.func @never_written(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %y[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// The mark goes on the load, not on the branch around it.
// CHECK-LABEL: @read_in_a_branch(
// CHECK: memref.load {{.*}}glow.owners
// CHECK-NOT: glow.owners
// CHECK: gpu.barrier
func.func @read_in_a_branch(%y: memref<96xf32>, %fill: f32) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %at = arith.constant 80 : index
    %0 = vector.transfer_read %y[%at], %fill : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %y[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// Each thread has all of a vector, and no other comes to a barrier.
// CHECK-LABEL: @within_a_thread(
// CHECK-NOT: {{glow.owners|gpu.barrier}}
func.func @within_a_thread(%y: memref<96xf32>) {
  %c4 = arith.constant 4 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    scf.forall (%i) in (24) {
      %at = arith.muli %i, %c4 : index
      %0 = vector.transfer_read %y[%at], %pad {in_bounds = [true]} : memref<96xf32>, vector<4xf32>
      vector.transfer_write %0, %y[%at] {in_bounds = [true]} : vector<4xf32>, memref<96xf32>
    } {mapping = [#gpu.thread<x>]}
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// Two threads have each element.
// CHECK-LABEL: @held_twice(
// CHECK-NOT: glow.owners
func.func @held_twice(%y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %0 = arith.constant dense<1.0> : vector<16xf32>
    vector.transfer_write %0, %y[%c0] {in_bounds = [true]} : vector<16xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// Tiles that start anywhere may overlap.
// CHECK-LABEL: @no_grid(
// CHECK-NOT: glow.owners
func.func @no_grid(%y: memref<96xf32>, %at: index) {
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %y[%at], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %y[%at] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// All the threads read one element.
// CHECK-LABEL: @repeated_element(
// CHECK: memref.load %y[%{{.*}}] :
func.func @repeated_element(%y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %y[%c0], %pad {in_bounds = [true], permutation_map = affine_map<(i) -> (0)>}
        : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %y[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @scatter(
// CHECK-NOT: glow.owners
func.func @scatter(%y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %offsets = vector.step : vector<32xindex>
    %all = vector.constant_mask [32] : vector<32xi1>
    %0 = arith.constant dense<1.0> : vector<32xf32>
    vector.scatter %y[%c0] [%offsets], %all, %0 : memref<96xf32>, vector<32xindex>, vector<32xi1>, vector<32xf32>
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

// A loop carries a thread's element. Offsets that it carries are kept within the buffer.
// CHECK-LABEL: @carried_offsets(
// CHECK: scf.for {{.*}} -> (index)
// CHECK-NOT: scf.if
// CHECK: arith.minui
// CHECK-NEXT: memref.load %x
func.func @carried_offsets(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.forall (%block) in (1) {
    %all = vector.constant_mask [32] : vector<32xi1>
    %any = ub.poison : vector<32xf32>
    %first = vector.step : vector<32xindex>
    %1 = scf.for %j = %c0 to %c4 step %c1 iter_args(%offsets = %first) -> (vector<32xindex>) {
      %0 = vector.gather %x[%c0] [%offsets], %all, %any
          : memref<96xf32>, vector<32xindex>, vector<32xi1>, vector<32xf32> into vector<32xf32>
      vector.transfer_write %0, %y[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
      %next = arith.addi %offsets, %first : vector<32xindex>
      scf.yield %next : vector<32xindex>
    }
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// This gather may give anything past its mask, so the last threads read the last element again.
// CHECK-LABEL: @short_gather(
// CHECK-NOT: scf.if
// CHECK: memref.load %x
func.func @short_gather(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %offsets = vector.step : vector<32xindex>
    %mask = vector.constant_mask [20] : vector<32xi1>
    %any = ub.poison : vector<32xf32>
    %0 = vector.gather %x[%c0] [%offsets], %mask, %any
        : memref<96xf32>, vector<32xindex>, vector<32xi1>, vector<32xf32> into vector<32xf32>
    vector.transfer_write %0, %y[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @mask_is_no_box(
// CHECK: scf.if
// CHECK-NEXT: memref.load %x
func.func @mask_is_no_box(%x: memref<96xf32>, %y: memref<96xf32>, %c: i1) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %mask = vector.broadcast %c : i1 to vector<32xi1>
    %0 = vector.transfer_read %x[%c0], %pad, %mask {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %y[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// There may be no last element to read again.
// CHECK-LABEL: @may_be_empty(
// CHECK: scf.if
// CHECK-NEXT: memref.load %x
func.func @may_be_empty(%x: memref<?xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%c0], %pad : memref<?xf32>, vector<32xf32>
    vector.transfer_write %0, %y[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// Each thread has a column, and so both elements of the constant.
// CHECK-LABEL: @moved_constant(
// CHECK-DAG: arith.constant 1.0
// CHECK-DAG: arith.constant 2.0
// CHECK-COUNT-2: memref.store
func.func @moved_constant(%y: memref<2x32xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %0 = arith.constant dense<[1.0, 2.0]> : vector<2xf32>
    %1 = vector.broadcast %0 : vector<2xf32> to vector<32x2xf32>
    %2 = vector.transpose %1, [1, 0] : vector<32x2xf32> to vector<2x32xf32>
    vector.transfer_write %2, %y[%c0, %c0] {in_bounds = [true, true],
        glow.layout = {threads = [1, 32], runs = [1, 1], order = [0, 1]}} : vector<2x32xf32>, memref<2x32xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// No thread holds what is transposed, so the write has the default layout.
// CHECK-LABEL: @transposed_read(
// CHECK-COUNT-2: memref.store
func.func @transposed_read(%x: memref<32x2xf32>, %y: memref<2x32xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %pad = ub.poison : f32
    %0 = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<32x2xf32>, vector<32x2xf32>
    %1 = vector.transpose %0, [1, 0] : vector<32x2xf32> to vector<2x32xf32>
    vector.transfer_write %1, %y[%c0, %c0] {in_bounds = [true, true]} : vector<2x32xf32>, memref<2x32xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// By default a thread takes its four elements as one run.
// CHECK-LABEL: @run_of_a_thread(
// CHECK: %[[FIRST:.*]] = arith.muli %{{.*}}, %c4
// CHECK: memref.store %{{.*}}, %y[%[[FIRST]]]
func.func @run_of_a_thread(%y: memref<128xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %0 = arith.constant dense<1.0> : vector<128xf32>
    vector.transfer_write %0, %y[%c0] {in_bounds = [true]} : vector<128xf32>, memref<128xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// The stride of a slice's rows is the width of its buffer.
// CHECK-LABEL: @strides(
// CHECK: gpu.thread_id
// CHECK-NOT: memref.extract_strided_metadata
// CHECK: %[[WIDTH:.*]] = memref.dim %x
// CHECK: memref.store %[[WIDTH]], %y
func.func @strides(%x: memref<8x?xindex>, %y: memref<1xindex>, %at: index) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %part = memref.subview %x[%at, 0] [2, 4] [1, 1] : memref<8x?xindex> to memref<2x4xindex, strided<[?, 1], offset: ?>>
    %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %part
        : memref<2x4xindex, strided<[?, 1], offset: ?>> -> memref<index>, index, index, index, index, index
    memref.store %strides#0, %y[%c0] : memref<1xindex>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// The host has checked the sizes of a buffer.
// CHECK-LABEL: @dynamic_rows(
// CHECK-NOT: arith.minui
func.func @dynamic_rows(%x: memref<?x?xf32>, %v: f32) {
  %c1 = arith.constant 1 : index
  scf.forall (%block) in (1) {
    memref.store %v, %x[%c1, %c1] : memref<?x?xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// The counter has a bound, although its stop is data.
// CHECK-LABEL: @bounded_counter(
// CHECK-NOT: arith.minui
func.func @bounded_counter(%y: memref<96xf32>, %count: memref<index>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c96 = arith.constant 96 : index
  scf.forall (%block) in (1) {
    %0 = memref.load %count[] : memref<index>
    %stop = arith.minsi %0, %c96 : index
    scf.for %j = %c0 to %stop step %c1 {
      memref.store %v, %y[%j] : memref<96xf32>
    }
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

func.func @f(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    vector.store %0, %y[%c0] : memref<96xf32>, vector<32xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{kernels have no vector.store}}
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<96xf32>, %y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %0 = vector.load %x[%c0] : memref<96xf32>, vector<32xf32>
    vector.transfer_write %0, %y[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{kernels have no vector.load}}
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

func.func @f(%y: memref<96xf32>, %v: vector<32xf32>) {
  %c0 = arith.constant 0 : index
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    vector.transfer_write %v, %y[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{it uses a vector that the host computes}}
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

func.func @f(%y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %0 = arith.constant dense<[1.0, 2.0]> : vector<2xf32>
    vector.transfer_write %0, %y[%c0] {in_bounds = [true]} : vector<2xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{threads cannot share a constant that varies}}
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<96xf32>, %y: memref<96xf32>, %i: index) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    %1 = vector.extract %0[%i] : f32 from vector<32xf32>
    memref.store %1, %y[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{no vector.extract at a position that varies}}
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

func.func @f(%y: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %0 = memref.cast %y : memref<96xf32> to memref<?xf32>
    %1 = memref.extract_aligned_pointer_as_index %0 : memref<?xf32> -> index
    %2 = arith.index_cast %1 : index to i32
    %3 = arith.sitofp %2 : i32 to f32
    memref.store %3, %y[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{it uses a memref.cast in a way that a kernel cannot}}
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<96xf32>, %y: memref<96xf32>, %c: i1, %v: f32) {
  %c0 = arith.constant 0 : index
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %0 = arith.select %c, %x, %y : memref<96xf32>
    memref.store %v, %0[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{it makes a buffer in a way that a kernel cannot}}
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<8xf32, strided<[2]>>, %v: f32) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    memref.store %v, %x[%c1] : memref<8xf32, strided<[2]>>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{a kernel cannot take a memref<8xf32, strided<[2]>>}}
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

// The reshape hides where the slice starts.
func.func @f(%y: memref<96xf32>, %at: index, %v: f32) {
  %c0 = arith.constant 0 : index
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %0 = memref.subview %y[%at] [8] [1] : memref<96xf32> to memref<8xf32, strided<[1], offset: ?>>
    %1 = memref.expand_shape %0 [[0, 1]] output_shape [2, 4]
        : memref<8xf32, strided<[1], offset: ?>> into memref<2x4xf32, strided<[4, 1], offset: ?>>
    memref.store %v, %1[%c0, %c0] : memref<2x4xf32, strided<[4, 1], offset: ?>>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{a kernel cannot take a memref<2x4xf32}}
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

func.func @f(%n: index, %v: f32) {
  %c0 = arith.constant 0 : index
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    %0 = memref.alloc(%n) : memref<?xf32>
    memref.store %v, %0[%c0] : memref<?xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  // expected-error @below {{the size of a buffer has no static bound}}
  transform.glow.distribute_vectors %1 : !op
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
  // expected-error @below {{it is distributed to threads already}}
  transform.glow.distribute_vectors %1 : !op
}

// -----

!op = !transform.any_op

func.func @f(%n: index) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{this is the op}}
  "gpu.launch"(%c1, %c1, %c1, %n, %c1, %c1) <{operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0>}> ({
  ^bb0(%bx: index, %by: index, %bz: index, %tx: index, %ty: index, %tz: index,
       %gx: index, %gy: index, %gz: index, %sx: index, %sy: index, %sz: index):
    "gpu.terminator"() : () -> ()
  }) : (index, index, index, index, index, index) -> ()
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
  // expected-error @below {{its blocks must have a constant number of threads}}
  transform.glow.distribute_vectors %0 : !op
}

// -----

!op = !transform.any_op

func.func @f() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  // expected-note @below {{this is the op}}
  "gpu.launch"(%c1, %c1, %c1, %c4, %c4, %c1) <{operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0>}> ({
  ^bb0(%bx: index, %by: index, %bz: index, %tx: index, %ty: index, %tz: index,
       %gx: index, %gy: index, %gz: index, %sx: index, %sy: index, %sz: index):
    "gpu.terminator"() : () -> ()
  }) : (index, index, index, index, index, index) -> ()
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
  // expected-error @below {{must be numbered along x alone}}
  transform.glow.distribute_vectors %0 : !op
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<4xindex>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  // expected-note @below {{this is the op}}
  "gpu.launch"(%c1, %c1, %c1, %c4, %c1, %c1) <{operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0>}> ({
  ^bb0(%bx: index, %by: index, %bz: index, %tx: index, %ty: index, %tz: index,
       %gx: index, %gy: index, %gz: index, %sx: index, %sy: index, %sz: index):
    memref.store %tx, %x[%tx] : memref<4xindex>
    "gpu.terminator"() : () -> ()
  }) : (index, index, index, index, index, index) -> ()
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
  // expected-error @below {{its body must ask gpu.thread_id and gpu.block_id}}
  transform.glow.distribute_vectors %0 : !op
}

// -----

!op = !transform.any_op

// The host runs that loop, so one of the block's threads stores.
// CHECK-LABEL: @launch_in_a_forall(
// CHECK: scf.if
// CHECK-NEXT: memref.store
func.func @launch_in_a_forall(%x: memref<4xindex>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.forall (%i) in (4) {
    "gpu.launch"(%c1, %c1, %c1, %c4, %c1, %c1) <{operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0>}> ({
    ^bb0(%bx: index, %by: index, %bz: index, %tx: index, %ty: index, %tz: index,
         %gx: index, %gy: index, %gz: index, %sx: index, %sy: index, %sz: index):
      memref.store %i, %x[%i] : memref<4xindex>
      "gpu.terminator"() : () -> ()
    }) : (index, index, index, index, index, index) -> ()
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
  transform.glow.distribute_vectors %0 : !op
}
