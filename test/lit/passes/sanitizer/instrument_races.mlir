// RUN: glow-opt %s --split-input-file --instrument-races | filecheck %s

// CHECK-LABEL: @both_kinds_of_loop
// CHECK: func.call @glow_sanitizer_enter_loop
// CHECK-NEXT: scf.forall
// CHECK: func.call @glow_sanitizer_next_iteration
// CHECK: func.call @glow_sanitizer_enter_loop
// CHECK-NEXT: scf.parallel
// CHECK: func.call @glow_sanitizer_next_iteration
// CHECK-NEXT: memref.store
// CHECK-COUNT-2: func.call @glow_sanitizer_leave_loop
func.func @both_kinds_of_loop(%x: memref<8xf32>, %v: f32, %n: index) {
  scf.forall (%i) in (8) {
    scf.parallel (%j) = (%i) to (%n) step (%n) { memref.store %v, %x[%j] : memref<8xf32> }
  }
  return
}

// -----

// CHECK-LABEL: @on_tensors
// CHECK-NOT: glow_sanitizer
func.func @on_tensors(%x: tensor<8xf32>, %part: tensor<1xf32>) -> tensor<8xf32> {
  %0 = scf.forall (%i) in (8) shared_outs(%y = %x) -> (tensor<8xf32>) {
    scf.forall.in_parallel { tensor.parallel_insert_slice %part into %y[%i] [1] [1] : tensor<1xf32> into tensor<8xf32> }
  }
  return %0 : tensor<8xf32>
}

// -----

// CHECK-LABEL: @atomic
// CHECK: func.call @glow_sanitizer_set_atomic(%c0{{.*}}, %c1
// CHECK-NEXT: memref.generic_atomic_rmw
// CHECK: func.call @glow_sanitizer_set_atomic(%c0{{.*}}, %c0
func.func @atomic(%x: memref<8xf32>, %i: index) {
  %0 = memref.generic_atomic_rmw %x[%i] : memref<8xf32> {
  ^bb0(%old: f32):
    memref.atomic_yield %old : f32
  }
  return
}

// -----

#parallel = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["parallel"]}
#reduction = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}

// Only the first op races. The second has one iteration, and the third is a reduction.
// CHECK-LABEL: @structured
// CHECK: func.call @glow_sanitizer_shared_element(%c0, %c0, %c8)
// CHECK-NEXT: linalg.generic
// CHECK-NOT: func.call
func.func @structured(%x: memref<8xf32>, %one: memref<1xf32>, %y: memref<f32>) {
  linalg.generic #parallel ins(%x : memref<8xf32>) outs(%y : memref<f32>) { ^bb0(%a: f32, %b: f32): linalg.yield %a : f32 }
  linalg.generic #parallel ins(%one : memref<1xf32>) outs(%y : memref<f32>) { ^bb0(%a: f32, %b: f32): linalg.yield %a : f32 }
  linalg.generic #reduction ins(%x : memref<8xf32>) outs(%y : memref<f32>) { ^bb0(%a: f32, %b: f32): linalg.yield %a : f32 }
  return
}
