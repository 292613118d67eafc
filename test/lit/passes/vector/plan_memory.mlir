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

// -----

// Placed as they come to life, the three would take 64 + 128 + 192 bytes, since %c does not fit where %a was.
// CHECK: memref.global "private" @arena : memref<320xi8>
// CHECK-LABEL: @growing
func.func private @step(memref<?xf32>, memref<?xf32>)
func.func @growing() {
  %a = memref.alloc() : memref<16xf32>
  %b = memref.alloc() : memref<32xf32>
  %c = memref.alloc() : memref<48xf32>
  %x = memref.cast %a : memref<16xf32> to memref<?xf32>
  %y = memref.cast %b : memref<32xf32> to memref<?xf32>
  %z = memref.cast %c : memref<48xf32> to memref<?xf32>
  func.call @step(%x, %y) : (memref<?xf32>, memref<?xf32>) -> ()
  func.call @step(%y, %z) : (memref<?xf32>, memref<?xf32>) -> ()
  func.return
}

// -----

!row = memref<16xf32>

// A callee's buffer keeps clear of %b, which is live at the call, and takes the place of %a, which is not.
// CHECK: memref.global "private" @arena : memref<128xi8>
// CHECK-LABEL: @callee
// CHECK: arith.constant 0 : index
// CHECK-NEXT: %own = memref.view
func.func private @callee(%x: !row) {
  %own = memref.alloc() : !row
  memref.copy %x, %own : !row to !row
  func.return
}
func.func @caller() {
  %a = memref.alloc() : !row
  %b = memref.alloc() : !row
  memref.copy %a, %b : !row to !row
  func.call @callee(%b) : (!row) -> ()
  func.return
}

// -----

// Without threads there is one task at a time, and a microcontroller has no cache lines to align to.
// CHECK: memref.global "private" @arena : memref<24xi8>
// CHECK-LABEL: @no_threads
// CHECK-NOT: memref.alloca
module attributes {glow.target = {
  triple = "thumbv7m-unknown-none-eabi", cpu = "cortex-m3", features = "", vector_bits = 32, registers = 8, l2_bytes = 1
}} {
  func.func @no_threads(%x: memref<5xf32>, %zero: index, %n: index, %step: index) {
    scf.parallel (%i) = (%zero) to (%n) step (%step) {
      %tile = memref.alloc() : memref<5xf32>
      memref.copy %x, %tile : memref<5xf32> to memref<5xf32>
      scf.reduce
    }
    func.return
  }
}
