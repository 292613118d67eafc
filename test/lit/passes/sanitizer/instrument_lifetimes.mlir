// RUN: glow-opt %s --split-input-file --instrument-lifetimes | filecheck %s

// CHECK-LABEL: @ends_after_its_last_use
// CHECK: memref.alloc
// CHECK: func.call @glow_sanitizer_begin(%c0, %{{.*}}, %c4, %c2, %c8, %c-1, %c-1, %c-1, %c-1)
// CHECK-NEXT: linalg.fill
// CHECK: func.call @glow_sanitizer_end
// CHECK-NEXT: func.return
func.func @ends_after_its_last_use(%v: f32) {
  %0 = memref.alloc() : memref<2x8xf32>
  linalg.fill ins(%v : f32) outs(%0 : memref<2x8xf32>)
  return
}

// -----

// CHECK-LABEL: @released
// CHECK: func.call @glow_sanitizer_end
// CHECK-NEXT: memref.dealloc
// CHECK-NOT: func.call
func.func @released(%v: f32) {
  %0 = memref.alloc() : memref<8xf32>
  memref.dealloc %0 : memref<8xf32>
  linalg.fill ins(%v : f32) outs(%0 : memref<8xf32>)
  return
}

// -----

// Neither has an end.
// CHECK-LABEL: @returned_or_on_the_stack
// CHECK-COUNT-2: func.call @glow_sanitizer_begin
// CHECK-NOT: func.call
func.func @returned_or_on_the_stack() -> memref<8xf32> {
  %0 = memref.alloc() : memref<8xf32>
  %1 = memref.alloca() : memref<8xf32>
  memref.copy %1, %0 : memref<8xf32> to memref<8xf32>
  return %0 : memref<8xf32>
}

// -----

// A view of other bytes is no buffer of its own.
// CHECK-LABEL: @in_the_arena
// CHECK-NOT: func.call
// CHECK: linalg.fill
// CHECK: func.call @glow_sanitizer_begin
// CHECK-NEXT: linalg.fill
// CHECK: func.call @glow_sanitizer_end
memref.global "private" @arena : memref<64xi8> = uninitialized {glow.scratch}
func.func @in_the_arena(%bytes: memref<64xi8>, %v: f32, %i: index) {
  %arena = memref.get_global @arena : memref<64xi8>
  %0 = memref.view %arena[%i][] : memref<64xi8> to memref<8xf32>
  %1 = memref.view %bytes[%i][] : memref<64xi8> to memref<8xf32>
  linalg.fill ins(%v : f32) outs(%1 : memref<8xf32>)
  linalg.fill ins(%v : f32) outs(%0 : memref<8xf32>)
  return
}

// -----

// CHECK-LABEL: @calls
// CHECK-NEXT: func.call @defined
// CHECK-NEXT: func.call @declared
// CHECK: func.call @glow_sanitizer_assume_written
func.func @calls(%x: memref<8xf32>) {
  func.call @defined(%x) : (memref<8xf32>) -> ()
  func.call @declared(%x) : (memref<8xf32>) -> ()
  return
}
func.func private @declared(memref<8xf32>)
func.func private @defined(%x: memref<8xf32>) { return }
