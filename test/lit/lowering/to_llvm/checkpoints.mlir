// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(convert-to-llvm)' | filecheck %s
// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(glow-to-llvm{opt-level=0 cpu=cortex-m4})' \
// RUN:   | filecheck %s --check-prefix=BARE

// Without an operating system there are none.
// BARE-NOT: glow_checkpoint

// A light loop asks the host once in 1,024 iterations, and returns if the context has an error.
// CHECK-LABEL: llvm.func @light(
// CHECK: llvm.mlir.constant(1023
// CHECK: llvm.call @glow_checkpoint
// CHECK-NEXT: llvm.load
// CHECK-LABEL: llvm.func @glow_run(
func.func @light(%m: memref<index>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %i, %m[] : memref<index>
  }
  func.return
}

// -----

// A body that may take any time asks in every iteration. The unmarked loop inside does not.
// CHECK-LABEL: llvm.func @heavy(
// CHECK-NOT: llvm.mlir.constant(1023
// CHECK: llvm.call @glow_checkpoint
// CHECK-NOT: llvm.call @glow_checkpoint
// CHECK-LABEL: llvm.func @glow_run(
func.func @heavy(%m: memref<index>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      memref.store %j, %m[] : memref<index>
    }
  }
  func.return
}

// -----

// A marked loop asks even inside another.
// CHECK-LABEL: llvm.func @marked(
// CHECK-COUNT-2: llvm.call @glow_checkpoint
// CHECK-LABEL: llvm.func @glow_run(
func.func @marked(%m: memref<index>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      memref.store %j, %m[] : memref<index>
    } {glow.interruptible}
  }
  func.return
}

// -----

// The outermost loop of a nest asks too if it is inside a marked one, whose iterations may be slow.
// CHECK-LABEL: llvm.func @inside_marked(
// CHECK-COUNT-2: llvm.call @glow_checkpoint
// CHECK-LABEL: llvm.func @glow_run(
func.func @inside_marked(%m: memref<index>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      memref.store %j, %m[] : memref<index>
    }
  } {glow.interruptible}
  func.return
}

// -----

// A marked loop that is sure to end soon does not.
// CHECK-LABEL: llvm.func @short(
// CHECK-NOT: glow_checkpoint
// CHECK-LABEL: llvm.func @glow_run(
func.func @short(%m: memref<index>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    memref.store %i, %m[] : memref<index>
  } {glow.interruptible}
  func.return
}

// -----

// Nor does a kernel.
// CHECK-LABEL: llvm.func @kernel.kernel(
// CHECK-NOT: glow_checkpoint
func.func private @kernel(%m: memref<index>, %n: index) attributes {glow.kernel} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %i, %m[] : memref<index>
  }
  func.return
}
func.func @main(%m: memref<index>, %n: index) {
  func.call @kernel(%m, %n) : (memref<index>, index) -> ()
  func.return
}
