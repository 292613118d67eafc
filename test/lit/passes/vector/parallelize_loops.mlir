// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(parallelize-loops))' | filecheck %s

// CHECK-LABEL: @loops
// CHECK: scf.parallel (%i) = (%zero) to (%n) step (%one)
// CHECK-NEXT: memref.store %x, %m[%i]
// CHECK: scf.for %unmarked
// CHECK: scf.for %carrying
func.func @loops(%x: f32, %m: memref<?xf32>, %n: index) -> f32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  scf.for %i = %zero to %n step %one {
    memref.store %x, %m[%i] : memref<?xf32>
  } {glow.parallel}
  scf.for %unmarked = %zero to %n step %one {
    memref.store %x, %m[%zero] : memref<?xf32>
  }
  %sum = scf.for %carrying = %zero to %n step %one iter_args(%so_far = %x) -> (f32) {
    %next = arith.addf %so_far, %x : f32
    scf.yield %next : f32
  } {glow.parallel}
  func.return %sum : f32
}
