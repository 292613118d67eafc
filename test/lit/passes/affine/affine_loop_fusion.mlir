// RUN: glow-opt %s --affine-loop-fusion | filecheck %s
// RUN: glow-opt %s --affine-loop-fusion=mode=sibling | filecheck %s --check-prefix=SIBLING
// RUN: glow-opt %s --affine-loop-fusion --remarks -o /dev/null 2>&1 | filecheck %s --check-prefix=REMARK

!m = memref<9x9xf32>
func.func private @unknown()

// CHECK-LABEL: @both_levels(
// CHECK-NEXT: affine.for %k
// CHECK-NEXT: affine.for %l
// CHECK-NEXT: affine.store %x, %a[%k, %l]
// CHECK-NEXT: affine.load %a[%k, %l]
// SIBLING: affine.for %i
// SIBLING: affine.for %k
// SIBLING-LABEL: @outer_level(
func.func @both_levels(%a: !m, %b: !m, %x: f32) {
  affine.for %i = 0 to 8 { affine.for %j = 0 to 8 { affine.store %x, %a[%i, %j] : !m } }
  affine.for %k = 0 to 8 {
    affine.for %l = 0 to 8 {
      %0 = affine.load %a[%k, %l] : !m
      affine.store %0, %b[%k, %l] : !m
    }
  }
  return
}

// The second nest reads ahead in the row.
// CHECK-LABEL: @outer_level(
// CHECK-NEXT: affine.for %k
// CHECK-NEXT: affine.for %j
// CHECK: affine.for %l
func.func @outer_level(%a: !m, %b: !m, %x: f32) {
  affine.for %i = 0 to 8 { affine.for %j = 0 to 8 { affine.store %x, %a[%i, %j] : !m } }
  affine.for %k = 0 to 8 {
    affine.for %l = 0 to 8 {
      %0 = affine.load %a[%k, %l + 1] : !m
      affine.store %0, %b[%k, %l] : !m
    }
  }
  return
}

// In turn: no shared buffer, other bounds, a load in between, a call in between, and a result.
// CHECK-LABEL: @declined(
// CHECK-COUNT-6: affine.for
func.func @declined(%a: !m, %b: !m, %x: f32) -> (f32, f32) {
  affine.for %i = 0 to 8 { affine.store %x, %b[%i, 0] : !m }
  affine.for %i = 0 to 8 { affine.store %x, %a[%i, 0] : !m }
  affine.for %i = 0 to 7 { affine.store %x, %a[%i, 0] : !m }
  %0 = affine.load %a[3, 0] : !m
  affine.for %i = 0 to 7 { affine.store %x, %a[%i, 0] : !m }
  func.call @unknown() : () -> ()
  affine.for %i = 0 to 7 { affine.store %x, %a[%i, 0] : !m }
  %1 = affine.for %i = 0 to 7 iter_args(%last = %x) -> (f32) {
    %next = affine.load %a[%i, 0] : !m
    affine.yield %next : f32
  }
  return %0, %1 : f32, f32
}

// CHECK-LABEL: @first_has_a_result(
// CHECK-COUNT-2: affine.for
// REMARK: is not fused into the next loop that uses its buffers: one of them has results
func.func @first_has_a_result(%t: memref<8xf32>, %x: f32) -> f32 {
  %last = affine.for %i = 0 to 8 iter_args(%a = %x) -> (f32) {
    %0 = affine.load %t[%i] : memref<8xf32>
    affine.yield %0 : f32
  }
  affine.for %j = 0 to 8 { affine.store %x, %t[%j] : memref<8xf32> }
  return %last : f32
}
