// RUN: glow-opt %s --affine-scalrep | filecheck %s

!m = memref<9xf32>
func.func private @unknown()

// CHECK-LABEL: @temporary(
// CHECK-NEXT: affine.for
// CHECK-NEXT: %[[READ:\w+]] = affine.load %a[%i]
// CHECK-NEXT: %[[SUM:\w+]] = arith.addf %[[READ]], %[[READ]]
// CHECK-NEXT: affine.store %[[SUM]], %b[%i]
// CHECK-NEXT: }
func.func @temporary(%a: !m, %b: !m) {
  %t = memref.alloc() : !m
  affine.for %i = 0 to 8 {
    %0 = affine.load %a[%i] : !m
    affine.store %0, %t[%i] : !m
    affine.store %0, %t[%i + 1] : !m
    affine.store %0, %b[%i] : !m
    %1 = affine.load %t[%i] : !m
    %2 = affine.load %a[%i] : !m
    %3 = arith.addf %1, %2 : f32
    affine.store %3, %b[%i] : !m
  }
  memref.dealloc %t : !m
  return
}

// A store to any element, a call and a store through a view come in between. The first loads keep the stores.
// CHECK-LABEL: @overwritten(
// CHECK-COUNT-3: affine.load
func.func @overwritten(%a: !m, %x: f32, %y: f32, %n: index) -> (f32, f32, f32) {
  %view = memref.subview %a[1] [4] [1] : !m to memref<4xf32, strided<[1], offset: 1>>
  affine.store %x, %a[1] : !m
  affine.store %y, %a[symbol(%n)] : !m
  %0 = affine.load %a[1] : !m
  func.call @unknown() : () -> ()
  %1 = affine.load %a[1] : !m
  affine.store %y, %view[0] : memref<4xf32, strided<[1], offset: 1>>
  %2 = affine.load %a[1] : !m
  return %0, %1, %2 : f32, f32, f32
}

// The load sees the store of the iteration before, and it or the call may read the first store.
// CHECK-LABEL: @later_in_the_loop(
// CHECK-NEXT: affine.store %x
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.load
// CHECK: }
// CHECK-NEXT: affine.store %x
// CHECK-NEXT: call
func.func @later_in_the_loop(%a: !m, %x: f32) {
  affine.store %x, %a[0] : !m
  affine.for %i = 0 to 8 {
    %0 = affine.load %a[0] : !m
    %1 = arith.addf %0, %0 : f32
    affine.store %1, %a[0] : !m
  }
  affine.store %x, %a[0] : !m
  func.call @unknown() : () -> ()
  affine.store %x, %a[0] : !m
  return
}

// CHECK-LABEL: @other_buffer(
// CHECK: affine.load %b[0]
func.func @other_buffer(%a: memref<4xf32>, %b: memref<4xf32>, %x: f32) -> f32 {
  affine.store %x, %a[0] : memref<4xf32>
  %0 = affine.load %b[0] : memref<4xf32>
  return %0 : f32
}

// Only a loop or a branch is known to run its body before the next op.
// CHECK-LABEL: @other_region(
// CHECK: affine.load %a[0]
func.func @other_region(%a: memref<4xf32>, %x: f32) -> f32 {
  affine.store %x, %a[0] : memref<4xf32>
  %0 = affine.parallel (%i) = (0) to (4) reduce ("addf") -> f32 {
    %1 = affine.load %a[0] : memref<4xf32>
    affine.yield %1 : f32
  }
  return %0 : f32
}
