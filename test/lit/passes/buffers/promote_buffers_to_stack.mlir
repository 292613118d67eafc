// RUN: glow-opt %s --promote-buffers-to-stack=max-alloc-size-in-bytes=16 | filecheck %s

// CHECK-LABEL: @small(
// CHECK-NEXT: memref.alloca() {alignment = 64
// CHECK-NEXT: memref.copy
// CHECK-NEXT: return
func.func @small(%out: memref<4xf32>) {
  %t = memref.alloc() {alignment = 64} : memref<4xf32>
  memref.copy %t, %out : memref<4xf32> to memref<4xf32>
  memref.dealloc %t : memref<4xf32>
  return
}

// CHECK-LABEL: @declined(
// CHECK-NOT: memref.alloca
func.func @declined(%n: index) -> memref<4xf32> {
  %large = memref.alloc() : memref<5xf32>
  %dynamic = memref.alloc(%n) : memref<?xf32>
  scf.for %i = %n to %n step %n { %repeated = memref.alloc() : memref<4xf32> }
  %returned = memref.alloc() : memref<4xf32>
  return %returned : memref<4xf32>
}

// They come from a call, have a memory space, are in a branch of a loop, or have a dynamic size.
// CHECK-LABEL: @not_for_the_stack(
// CHECK-NOT: memref.alloca
func.func @not_for_the_stack(%c: i1) {
  %made = func.call @make() {glow.fresh_results} : () -> memref<4xi8>
  %shared = memref.alloc() : memref<4xi8, 3>
  affine.for %i = 0 to 4 {
    scf.if %c { %again = memref.alloc() : memref<4xi8> }
  }
  %c4 = arith.constant 4 : index
  %dynamic = memref.alloc(%c4) : memref<?xi8>
  return
}
func.func private @make() -> memref<4xi8>
