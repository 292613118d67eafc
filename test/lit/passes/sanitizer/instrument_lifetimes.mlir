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

// -----

// A kernel is instrumented itself. The views share their bytes, and a later block uses the last buffer.
// CHECK-LABEL: @left_alone
// CHECK: memref.alloca
// CHECK: call @glow_sanitizer_begin
// CHECK-NOT: call @glow_sanitizer
// CHECK: %later = memref.alloc()
// CHECK: call @glow_sanitizer_begin
// CHECK-NOT: call @glow_sanitizer
func.func @left_alone(%x: memref<f32>, %at: index, %value: f32) {
  %bytes = memref.alloca() : memref<8xi8>
  %one = memref.view %bytes[%at][] : memref<8xi8> to memref<f32>
  %other = memref.view %bytes[%at][] : memref<8xi8> to memref<f32>
  func.call @kernel(%x) : (memref<f32>) -> ()
  %later = memref.alloc() : memref<f32>
  memref.store %value, %later[] : memref<f32>
  cf.br ^next
^next:
  memref.store %value, %later[] : memref<f32>
  return
}
func.func private @kernel(memref<f32>) attributes {glow.kernel}
