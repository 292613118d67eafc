// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(plan-memory)' | filecheck %s
// RUN: not glow-opt %s --split-input-file --plan-memory=alignment=24 2>&1 | filecheck %s --check-prefix=ERROR
// ERROR: needs an alignment that is a power of two, not 24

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

// -----

// The first has a layout of its own, the second is freed already, and a later block uses the third.
// CHECK-LABEL: @on_the_heap
// CHECK: %spaced = memref.alloc()
// CHECK: memref.dealloc %spaced
// CHECK: memref.dealloc %freed
// CHECK-NOT: memref.dealloc
// CHECK: %later = memref.alloc()
// CHECK-NOT: memref.dealloc
func.func @on_the_heap(%n: index, %value: f32) {
  %spaced = memref.alloc() : memref<4xf32, strided<[2]>>
  %freed = memref.alloc(%n) : memref<?xf32>
  memref.dealloc %freed : memref<?xf32>
  %later = memref.alloc() : memref<f32>
  cf.br ^next
^next:
  memref.store %value, %later[] : memref<f32>
  func.return
}

// -----

// The second buffer is more than the stack has left, and the callee may run on several threads at once.
// CHECK-LABEL: @large_task
// CHECK: memref.alloca
// CHECK: %second = memref.alloc()
// CHECK: memref.dealloc %made
// CHECK-LABEL: private @make
// CHECK: %own = memref.alloc()
func.func @large_task(%zero: index, %n: index, %step: index) {
  scf.parallel (%i) = (%zero) to (%n) step (%step) {
    %first = memref.alloc() : memref<600000xi8>
    %second = memref.alloc() : memref<600000xi8>
    %made = func.call @make() {glow.fresh_results} : () -> memref<4xf32>
    scf.reduce
  }
  func.return
}
func.func private @make() -> memref<4xf32> {
  %own = memref.alloc() : memref<4xf32>
  %result = memref.alloc() : memref<4xf32>
  memref.copy %own, %result : memref<4xf32> to memref<4xf32>
  func.return %result : memref<4xf32>
}

// -----

// With threads, a dynamic size in a task goes on the stack. Outside a task it is allocated at run time.
// CHECK-NOT: memref.global
// CHECK-LABEL: @bounded_sizes
// CHECK: %outside = memref.alloc(%c4)
// CHECK: memref.alloca
func.func @bounded_sizes(%zero: index, %n: index, %step: index) {
  %c4 = arith.constant 4 : index
  %outside = memref.alloc(%c4) : memref<?xf32>
  scf.parallel (%i) = (%zero) to (%n) step (%step) {
    %inside = memref.alloc(%c4) : memref<?xf32>
    scf.reduce
  }
  func.return
}

// -----

// Without threads, only a bounded size in a task goes into the arena. So does the buffer of a function that it calls.
// CHECK-LABEL: @bounded_without_threads
// CHECK: %outside = memref.alloc(%c4)
// CHECK: %bounded = memref.view
// CHECK: %unbounded = memref.alloc(%n)
// CHECK: %own = memref.view
module attributes {glow.target = {
  triple = "thumbv7m-unknown-none-eabi", cpu = "cortex-m3", features = "", vector_bits = 32, registers = 8, l2_bytes = 1
}} {
  func.func @bounded_without_threads(%zero: index, %n: index, %step: index) {
    %c4 = arith.constant 4 : index
    %outside = memref.alloc(%c4) : memref<?xf32>
    scf.parallel (%i) = (%zero) to (%n) step (%step) {
      %bounded = memref.alloc(%c4) : memref<?xf32>
      %unbounded = memref.alloc(%n) : memref<?xf32>
      func.call @helper() : () -> ()
      scf.reduce
    }
    func.return
  }
  func.func private @helper() {
    %own = memref.alloc() : memref<4xf32>
    func.return
  }
}

// -----

// A view belongs to whoever made its buffer, and a function without buffers needs no arena.
// CHECK-LABEL: @borrowed
// CHECK-NOT: memref.{{dealloc|get_global}}
// CHECK: func.return
func.func private @borrowed(%x: memref<4xf32>) {
  %view = memref.cast %x : memref<4xf32> to memref<?xf32>
  func.return
}
func.func @owner() {
  %own = memref.alloc() : memref<4xf32>
  func.return
}
