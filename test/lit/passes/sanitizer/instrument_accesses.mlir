// RUN: glow-opt %s --split-input-file --instrument-lifetimes --convert-to-llvm --instrument-accesses | filecheck %s

// CHECK-LABEL: llvm.func @accesses
// CHECK: llvm.call @glow_sanitizer_access
// CHECK-NEXT: llvm.load
// CHECK: llvm.call @glow_sanitizer_lanes
// CHECK-NEXT: llvm.masked.store
// CHECK: llvm.call @glow_sanitizer_scattered_lanes
// CHECK-NEXT: llvm.masked.scatter
// CHECK-NOT: llvm.call @
// CHECK: llvm.prefetch
// CHECK: 'llvm.load' in @accesses ({{.*}}instrument_accesses.mlir:14:3)
func.func private @accesses(%x: memref<8xf32>, %i: index, %mask: vector<4xi1>, %at: vector<4xi32>) {
  %0 = vector.load %x[%i] : memref<8xf32>, vector<4xf32>
  vector.maskedstore %x[%i], %mask, %0 : memref<8xf32>, vector<4xi1>, vector<4xf32>
  vector.scatter %x[%i] [%at], %mask, %0 : memref<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  memref.prefetch %x[%i], read, locality<3>, data : memref<8xf32>
  return
}

// -----

// CHECK-LABEL: llvm.func @stack
// CHECK: %[[BUFFER:.*]] = llvm.call @glow_sanitizer_push(
// CHECK: llvm.call @glow_sanitizer_begin({{.*}}) : (!llvm.ptr, i64
// CHECK-NOT: glow_sanitizer_access
// CHECK: llvm.call @glow_sanitizer_pop(%{{.*}}, %[[BUFFER]])
// CHECK-NEXT: llvm.return
func.func private @stack() -> f32 {
  %0 = memref.alloca() : memref<f32>
  %1 = memref.load %0[] : memref<f32> loc("glow.checked")
  return %1 : f32
}

// -----

// A pointer is no number.
// CHECK-LABEL: llvm.func @pointers
// CHECK-NOT: call @glow_sanitizer_access
// CHECK: llvm.return
llvm.func @pointers(%p: !llvm.ptr) -> !llvm.ptr {
  %0 = llvm.load %p : !llvm.ptr -> !llvm.ptr
  llvm.return %0 : !llvm.ptr
}

// -----

// CHECK-LABEL: llvm.func @integers
// CHECK: call @glow_sanitizer_push
// CHECK-NOT: call @glow_sanitizer_pop
// CHECK: call @glow_sanitizer_access
// CHECK-NEXT: llvm.load
// CHECK-NEXT: llvm.add
// CHECK: call @glow_sanitizer_pop
llvm.func @integers(%n: i64) -> i64 {
  %p = llvm.alloca %n x i8 : (i64) -> !llvm.ptr
  %0 = llvm.load %p : !llvm.ptr -> i64
  %1 = llvm.add %0, %n : i64
  llvm.return %1 : i64
}
