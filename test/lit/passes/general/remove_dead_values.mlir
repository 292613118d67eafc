// RUN: glow-opt %s --split-input-file --remove-dead-values | filecheck %s

// CHECK-LABEL: func.func private @first(%x: f32) -> f32 {
// CHECK-NEXT: return %x
func.func private @first(%x: f32, %y: f32) -> (f32, f32) {
  %0 = arith.mulf %y, %y : f32
  return %x, %0 : f32, f32
}
// CHECK-LABEL: func.func @public_keeps_its_arguments(%a: f32, %b: f32)
// CHECK-NEXT: call @first(%a) : (f32) -> f32
func.func @public_keeps_its_arguments(%a: f32, %b: f32) -> f32 {
  %negated = arith.negf %b : f32
  %0:2 = func.call @first(%a, %negated) : (f32, f32) -> (f32, f32)
  return %0#0 : f32
}

// -----

// CHECK-LABEL: func.func private @address_taken(%x: f32)
func.func private @address_taken(%x: f32) { return }
func.func @caller(%a: f32) -> ((f32) -> ()) {
  func.call @address_taken(%a) : (f32) -> ()
  %f = func.constant @address_taken : (f32) -> ()
  return %f : (f32) -> ()
}

// -----

// No result is used, but the store needs the first value.
// CHECK-LABEL: @carried(
// CHECK: iter_args(%stored = %x) -> (f32)
// CHECK-NOT: arith.mulf
func.func @carried(%x: f32, %m: memref<f32>, %n: index) {
  %0:2 = scf.for %i = %n to %n step %n iter_args(%stored = %x, %idle = %x) -> (f32, f32) {
    memref.store %stored, %m[] : memref<f32>
    %a = arith.addf %stored, %stored : f32
    %b = arith.mulf %idle, %idle : f32
    scf.yield %a, %b : f32, f32
  }
  return
}
