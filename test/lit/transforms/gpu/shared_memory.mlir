// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s
// GUARDS: analysis/aliasing.py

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

// -----

!op = !transform.any_op

// CHECK-LABEL: @one_after_the_other(
// CHECK: memref.alloc
// CHECK-NOT: memref.alloc
func.func @one_after_the_other(%v: f32) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    memref.store %v, %first[%c0] : memref<96xf32>
    memref.store %v, %second[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @other_element(
// CHECK-COUNT-2: memref.alloc
func.func @other_element(%v: f32, %i: i32) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xi32>
    memref.store %v, %first[%c0] : memref<96xf32>
    memref.store %i, %second[%c0] : memref<96xi32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @other_size(
// CHECK-COUNT-2: memref.alloc
func.func @other_size(%v: f32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  scf.forall (%block) in (1) {
    %first = memref.alloc(%c4) : memref<?xf32>
    %second = memref.alloc(%c32) : memref<?xf32>
    memref.store %v, %first[%c0] : memref<?xf32>
    memref.store %v, %second[%c0] : memref<?xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @never_used(
// CHECK-COUNT-3: memref.alloc
func.func @never_used(%v: f32) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    %third = memref.alloc() : memref<96xf32>
    memref.store %v, %second[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @released(
// CHECK-COUNT-2: memref.alloc
func.func @released(%v: f32) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    memref.store %v, %first[%c0] : memref<96xf32>
    memref.dealloc %first : memref<96xf32>
    memref.store %v, %second[%c0] : memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @read_under_another_name(
// CHECK-COUNT-2: memref.alloc
func.func @read_under_another_name(%x: memref<96xf32>, %y: memref<96xf32>, %c: i1) {
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    memref.copy %x, %first : memref<96xf32> to memref<96xf32>
    %either = arith.select %c, %first, %x : memref<96xf32>
    memref.copy %y, %second : memref<96xf32> to memref<96xf32>
    memref.copy %either, %y : memref<96xf32> to memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @second_write(
// CHECK-COUNT-2: memref.alloc
func.func @second_write(%a: vector<32xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    scf.for %j = %c0 to %c96 step %c32 {
      vector.transfer_write %a, %second[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
      %0 = vector.transfer_read %first[%j], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
      vector.transfer_write %0, %second[%j] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
    }
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @no_loop(
// CHECK-COUNT-2: memref.alloc
func.func @no_loop(%c: i1) {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    scf.if %c {
      %0 = vector.transfer_read %first[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
      vector.transfer_write %0, %second[%c0] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
    }
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @steps_overlap(
// CHECK-COUNT-2: memref.alloc
func.func @steps_overlap() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    scf.for %j = %c0 to %c32 step %c4 {
      %0 = vector.transfer_read %first[%j], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
      vector.transfer_write %0, %second[%j] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
    }
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @loop_is_repeated(
// CHECK-COUNT-2: memref.alloc
func.func @loop_is_repeated() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    scf.for %i = %c0 to %c4 step %c1 {
      scf.for %j = %c0 to %c96 step %c32 {
        %0 = vector.transfer_read %first[%j], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
        vector.transfer_write %0, %second[%j] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
      }
    }
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @both_are_written(
// CHECK-COUNT-2: memref.alloc
func.func @both_are_written(%a: vector<32xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    scf.for %j = %c0 to %c96 step %c32 {
      vector.transfer_write %a, %first[%j] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
      vector.transfer_write %a, %second[%j] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
    }
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @read_after_the_write(
// CHECK-COUNT-2: memref.alloc
func.func @read_after_the_write(%a: vector<32xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    scf.for %j = %c0 to %c96 step %c32 {
      vector.transfer_write %a, %second[%j] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
      %0 = vector.transfer_read %first[%j], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
    }
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// The write reaches into the box of the next step.
// CHECK-LABEL: @every_other_element(
// CHECK-COUNT-2: memref.alloc
func.func @every_other_element() {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<128xf32>
    %second = memref.alloc() : memref<128xf32>
    scf.for %j = %c0 to %c96 step %c32 {
      %0 = vector.transfer_read %first[%j], %pad {in_bounds = [true]} : memref<128xf32>, vector<32xf32>
      %part = memref.subview %second[%j] [32] [2] : memref<128xf32> to memref<32xf32, strided<[2], offset: ?>>
      vector.transfer_write %0, %part[%c0] {in_bounds = [true]} : vector<32xf32>, memref<32xf32, strided<[2], offset: ?>>
    }
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// The subscripts are the same, but the rows have other lengths.
// CHECK-LABEL: @reshaped(
// CHECK-COUNT-2: memref.alloc
func.func @reshaped() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %pad = ub.poison : f32
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<96xf32>
    %second = memref.alloc() : memref<96xf32>
    %narrow = memref.expand_shape %first [[0, 1]] output_shape [24, 4] : memref<96xf32> into memref<24x4xf32>
    %wide = memref.expand_shape %second [[0, 1]] output_shape [4, 24] : memref<96xf32> into memref<4x24xf32>
    scf.for %j = %c0 to %c4 step %c1 {
      %0 = vector.transfer_read %narrow[%j, %c0], %pad {in_bounds = [true]} : memref<24x4xf32>, vector<4xf32>
      vector.transfer_write %0, %wide[%j, %c0] {in_bounds = [true]} : vector<4xf32>, memref<4x24xf32>
    }
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.reuse_shared_memory %1 : !op
}

// -----

!op = !transform.any_op

// Each of these buffers may live on under another name.
func.func private @view(memref<4xf32>) -> memref<*xf32>
func.func private @copy(memref<4xf32>) -> memref<4xf32>

// CHECK-LABEL: @yielded(
// CHECK-COUNT-2: memref.alloc
func.func @yielded(%v: f32, %x: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<4xf32>
    %second = memref.alloc() : memref<4xf32>
    %0 = affine.for %i = 0 to 2 iter_args(%held = %x) -> (memref<4xf32>) {
      affine.yield %first : memref<4xf32>
    }
    memref.store %v, %second[%c0] : memref<4xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @converted(
// CHECK-COUNT-2: memref.alloc
func.func @converted(%v: f32) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<4xf32>
    %second = memref.alloc() : memref<4xf32>
    %0 = builtin.unrealized_conversion_cast %first : memref<4xf32> to i64
    memref.store %v, %second[%c0] : memref<4xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @address_taken(
// CHECK-COUNT-2: memref.alloc
func.func @address_taken(%v: f32) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<4xf32>
    %second = memref.alloc() : memref<4xf32>
    %0 = memref.extract_aligned_pointer_as_index %first : memref<4xf32> -> index
    memref.store %v, %second[%c0] : memref<4xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @seen_as_a_tensor(
// CHECK-COUNT-2: memref.alloc
func.func @seen_as_a_tensor(%v: f32) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<4xf32>
    %second = memref.alloc() : memref<4xf32>
    %0 = bufferization.to_tensor %first restrict : memref<4xf32> to tensor<4xf32>
    memref.store %v, %second[%c0] : memref<4xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @stored(
// CHECK-COUNT-2: memref.alloc
func.func @stored(%v: f32, %cell: memref<memref<4xf32>>) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<4xf32>
    %second = memref.alloc() : memref<4xf32>
    memref.store %first, %cell[] : memref<memref<4xf32>>
    memref.store %v, %second[%c0] : memref<4xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @returned_without_a_rank(
// CHECK-COUNT-2: memref.alloc
func.func @returned_without_a_rank(%v: f32) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<4xf32>
    %second = memref.alloc() : memref<4xf32>
    %0 = func.call @view(%first) : (memref<4xf32>) -> memref<*xf32>
    memref.store %v, %second[%c0] : memref<4xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// This call gives a new buffer.
// CHECK-LABEL: @only_copied(
// CHECK: memref.alloc
// CHECK-NOT: memref.alloc
func.func @only_copied(%v: f32) {
  %c0 = arith.constant 0 : index
  scf.forall (%block) in (1) {
    %first = memref.alloc() : memref<4xf32>
    %second = memref.alloc() : memref<4xf32>
    %0 = func.call @copy(%first) {glow.fresh_results} : (memref<4xf32>) -> memref<4xf32>
    memref.store %v, %second[%c0] : memref<4xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
  transform.glow.reuse_shared_memory %1 : !op
}
