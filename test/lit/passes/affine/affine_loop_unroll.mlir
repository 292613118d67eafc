// RUN: glow-opt %s --affine-loop-unroll=unroll-factor=2 --canonicalize | filecheck %s
// RUN: glow-opt %s --affine-loop-unroll=unroll-factor=-1 | filecheck %s --check-prefix=FULL
// RUN: glow-opt %s --affine-loop-unroll=unroll-factor=8 | filecheck %s --check-prefix=LARGE
// RUN: glow-opt %s --affine-loop-unroll='unroll-factor=8 unroll-up-to-factor' | filecheck %s --check-prefix=FULL
// RUN: not glow-opt %s --affine-loop-unroll=unroll-factor=0 2>&1 | filecheck %s --check-prefix=ERROR
// RUN: glow-opt %s --affine-loop-unroll='unroll-factor=-1 unroll-full-threshold=4' --remarks 2>&1 | filecheck %s --check-prefix=SHORT
// RUN: glow-opt %s --affine-loop-unroll=unroll-factor=3 | filecheck %s --check-prefix=REST
// RUN: glow-opt %s --affine-loop-unroll='unroll-factor=3 cleanup-unroll' | filecheck %s --check-prefix=CLEAN
// RUN: glow-opt %s --affine-loop-unroll=unroll-factor=1 | filecheck %s --check-prefix=ONCE
// ERROR: needs a factor that is positive

// CHECK-LABEL: @static(
// CHECK-NEXT: affine.for %i = 0 to 3 {
// CHECK-NEXT: affine.for %[[J:\w+]] = 0 to 4 step 2 {
// CHECK-NEXT: %m[%i, %[[J]]]
// CHECK-NEXT: %m[%i, %[[J]] + 1]
// CHECK-NEXT: }
// CHECK-NEXT: %m[%i, 4]
// FULL: affine.for %i = 0 to 3
// FULL-NOT: affine.for
// FULL: return
// LARGE-NOT: step
// LARGE: affine.for %j = 0 to 5 {
// SHORT-NOT: remark
// SHORT-COUNT-3: affine.for %{{\w+}} = 0 to 5 {
// REST: affine.for %j = 3 to 5 {
// CLEAN-NOT: = 3 to 5
// ONCE: affine.for %j = 0 to 5 {
func.func @static(%m: memref<3x5xf32>, %x: f32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 5 { affine.store %x, %m[%i, %j] : memref<3x5xf32> }
  }
  return
}

// For a negative %n the second loop must not start before 0.
// CHECK-LABEL: @dynamic(
// CHECK-NEXT: affine.for {{.*}}[%n] step 2
// CHECK: affine.for %i = max {{.*}} to %n
// FULL: affine.for %i = {{.*}} to %n
func.func @dynamic(%m: memref<?xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to %n { affine.store %x, %m[%i] : memref<?xf32> }
  return
}

// CHECK-LABEL: @several_bounds(
// CHECK-NOT: step
func.func @several_bounds(%m: memref<?xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to min affine_map<()[s0] -> (s0, 8)>()[%n] { affine.store %x, %m[%i] : memref<?xf32> }
  affine.for %i = max affine_map<()[s0] -> (s0, 0)>()[%n] to 8 { affine.store %x, %m[%i] : memref<?xf32> }
  return
}

// CHECK-LABEL: @product_of_symbols(
// CHECK-NOT: step
func.func @product_of_symbols(%m: memref<?xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to affine_map<()[s0] -> (s0 * s0)>()[%n] { affine.store %x, %m[%i] : memref<?xf32> }
  return
}

// CHECK-LABEL: @too_long(
// FULL: affine.for %{{\w+}} = 0 to 1000000
func.func @too_long(%m: memref<?xf32>, %x: f32) {
  affine.for %i = 0 to 1000000 { affine.store %x, %m[%i] : memref<?xf32> }
  return
}
