// RUN: glow-opt %s --pass-pipeline='builtin.module(glow-to-llvm{cpu=cortex-m4})' | filecheck %s --check-prefixes=CHECK,NARROW
// RUN: glow-opt %s --pass-pipeline='builtin.module(glow-to-llvm{triple=aarch64})' | filecheck %s --check-prefixes=CHECK,WIDE

// The counter stays below 100, so on a 32-bit machine it and its quotient take one register each.
// CHECK-LABEL: llvm.func @main_graph(
// NARROW: llvm.udiv {{.*}} : i32
// NARROW: llvm.add {{.*}} : i32
// WIDE: llvm.udiv {{.*}} : i64
func.func @main_graph(%x: memref<100xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c100 = arith.constant 100 : index
  scf.for %i = %c0 to %c100 step %c1 {
    %j = arith.divui %i, %c7 : index
    memref.store %value, %x[%j] : memref<100xf32>
  }
  func.return
}

// The counter fits, but its product does not.
// CHECK-LABEL: llvm.func @too_large(
// NARROW: llvm.sext {{.*}} : i32 to i64
// CHECK: llvm.mul {{.*}} : i64
func.func @too_large(%x: memref<100xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %large = arith.constant 30000000 : index
  scf.for %i = %c0 to %c100 step %c1 {
    %j = arith.muli %i, %large : index
    memref.store %j, %x[%i] : memref<100xindex>
  }
  func.return
}

// Nothing is known of this bound.
// CHECK-LABEL: llvm.func @dynamic(
// CHECK: llvm.add {{.*}} : i64
func.func @dynamic(%x: memref<?xf32>, %value: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %value, %x[%i] : memref<?xf32>
  }
  func.return
}
