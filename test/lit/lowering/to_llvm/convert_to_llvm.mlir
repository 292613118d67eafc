// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(convert-to-llvm)' | filecheck %s

// After the four hidden pointers, a memref is its pointer and its dynamic size.
// CHECK-LABEL: llvm.func @element(
// CHECK-SAME: !llvm.ptr, %{{.*}}: i64, %{{.*}}: i64) -> f32
// CHECK: llvm.mlir.constant(8
// CHECK: llvm.getelementptr
// CHECK: llvm.load
// CHECK: llvm.func @glow_run
// CHECK: llvm.call @element
func.func @element(%m: memref<?x8xf32>, %i: index) -> f32 {
  %zero = arith.constant 0 : index
  %0 = memref.load %m[%i, %zero] : memref<?x8xf32>
  func.return %0 : f32
}

// -----

// CHECK: llvm.mlir.global private constant @message("not ok\00")
// CHECK-LABEL: llvm.func @check(
// CHECK: llvm.cond_br
// CHECK: llvm.mlir.addressof @message
// CHECK-NEXT: llvm.store
// CHECK-NEXT: llvm.br [[EXIT:\^bb[0-9]+]]
// CHECK: llvm.br [[EXIT]]
// CHECK: [[EXIT]]:
// CHECK-NEXT: llvm.return
func.func @check(%ok: i1, %also: i1) {
  cf.assert %ok, "not ok"
  cf.assert %also, "not ok"
  func.return
}

// -----

// CHECK-LABEL: llvm.func @lowered()
// CHECK-NOT: glow_run
llvm.func @lowered() {
  llvm.return
}

// -----

// Only a quotient by a run-time size is frozen.
// CHECK-LABEL: llvm.func @quotients(
// CHECK: %[[BY_SIZE:.*]] = llvm.udiv
// CHECK-NEXT: llvm.freeze %[[BY_SIZE]] : i64
// CHECK: llvm.udiv
// CHECK-NOT: llvm.freeze
// CHECK: llvm.return
func.func @quotients(%i: index, %n: index) -> index {
  %twelve = arith.constant 12 : index
  %0 = arith.divui %i, %n : index
  %1 = arith.divui %0, %twelve : index
  func.return %1 : index
}

// -----

// A task makes a constant vector for itself, so its record holds only the buffer.
// CHECK-LABEL: llvm.func @filled(
// CHECK-NOT: vector<4xf32>
// CHECK: llvm.store %{{.*}} : !llvm.ptr, !llvm.ptr
// CHECK-NOT: vector<4xf32>
// CHECK: llvm.return
func.func @filled(%buffer: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %six = arith.constant 6.0 : f32
  %sixes = vector.broadcast %six : f32 to vector<4xf32>
  scf.parallel (%i) = (%c0) to (%c64) step (%c4) {
    vector.store %sixes, %buffer[%i] : memref<64xf32>, vector<4xf32>
    scf.reduce
  }
  func.return
}

// -----

// CHECK-LABEL: llvm.func @watched(
// CHECK: llvm.load volatile %
// CHECK: llvm.load %
llvm.func @watched(%place: !llvm.ptr) -> i32 {
  %0 = llvm.load volatile %place : !llvm.ptr -> i32
  %1 = llvm.load %place : !llvm.ptr -> i32
  %2 = llvm.add %0, %1 : i32
  llvm.return %2 : i32
}
