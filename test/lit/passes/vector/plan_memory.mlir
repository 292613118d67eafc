// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(plan-memory)' | filecheck %s

!row = memref<16xf32>

// The third buffer takes the place of the first.
// CHECK: memref.global "private" @arena : memref<128xi8> = uninitialized {{.*}}glow.scratch
// CHECK-LABEL: @chain
// CHECK: arith.constant 0 : index
// CHECK-NEXT: %a = memref.view
// CHECK: arith.constant 64 : index
// CHECK-NEXT: %b = memref.view
// CHECK: arith.constant 0 : index
// CHECK-NEXT: %c = memref.view
func.func @chain(%x: !row) {
  %a = memref.alloc() : !row
  %b = memref.alloc() : !row
  %c = memref.alloc() : !row
  memref.copy %x, %a : !row to !row
  memref.copy %a, %b : !row to !row
  memref.copy %b, %c : !row to !row
  memref.copy %c, %x : !row to !row
  func.return
}

// -----

// Each thread needs its own.
// CHECK-NOT: @arena
// CHECK-LABEL: @in_a_task
// CHECK: scf.parallel
// CHECK: memref.alloca
// CHECK-NOT: memref.dealloc
func.func @in_a_task(%x: memref<16xf32>, %zero: index, %n: index, %step: index) {
  scf.parallel (%i) = (%zero) to (%n) step (%step) {
    %tile = memref.alloc() : memref<16xf32>
    memref.copy %x, %tile : memref<16xf32> to memref<16xf32>
    scf.reduce
  }
  func.return
}

// -----

// CHECK-NOT: @arena
// CHECK-LABEL: @not_planned
// CHECK: memref.copy
// CHECK-NEXT: memref.dealloc %dynamic
// CHECK-NEXT: %returned = memref.alloc()
// CHECK-NEXT: return
func.func @not_planned(%x: memref<?xf32>, %n: index) -> memref<4xf32> {
  %dynamic = memref.alloc(%n) : memref<?xf32>
  memref.copy %x, %dynamic : memref<?xf32> to memref<?xf32>
  %returned = memref.alloc() : memref<4xf32>
  func.return %returned : memref<4xf32>
}
