// RUN: glow-opt %s --split-input-file --affine-loop-tile=tile-sizes=8,4 | filecheck %s
// RUN: glow-opt %s --split-input-file --affine-loop-tile=cache-size=1 | filecheck %s --check-prefix=CACHE
// RUN: not glow-opt %s --affine-loop-tile=tile-sizes=0 2>&1 | filecheck %s --check-prefix=ERROR
// RUN: not glow-opt %s --affine-loop-tile=tile-size=-1 2>&1 | filecheck %s --check-prefix=ERROR
// ERROR: affine-loop-tile needs sizes that are positive

// Each element needs those above it and to its left, which tiles also compute first.
// CHECK: #[[WHOLE:\w+]] = {{.*}}d0 + 8
// CHECK: #[[PARTIAL:\w+]] = {{.*}}d0 + 4{{.*}}, 31)
// CHECK: @forward(
// CHECK-NEXT: affine.for %[[I:\w+]] = 1 to 33 step 8
// CHECK-NEXT: affine.for %[[J:\w+]] = 1 to 31 step 4
// CHECK-NEXT: affine.for %i = {{.*}} to #[[WHOLE]](%[[I]])
// CHECK-NEXT: affine.for %j = {{.*}} to min #[[PARTIAL]](%[[J]])
// CACHE: affine.for {{.*}} = 1 to 33 step 16
func.func @forward(%m: memref<33x33xf32>) {
  affine.for %i = 1 to 33 {
    affine.for %j = 1 to 31 {
      %0 = affine.load %m[%i - 1, %j - 1] : memref<33x33xf32>
      affine.store %0, %m[%i, %j] : memref<33x33xf32>
    }
  }
  return
}

// CHECK-LABEL: @backward(
// CHECK-NOT: step
func.func @backward(%m: memref<33x33xf32>) {
  affine.for %i = 1 to 33 {
    affine.for %j = 1 to 31 {
      %0 = affine.load %m[%i - 1, %j + 1] : memref<33x33xf32>
      affine.store %0, %m[%i, %j] : memref<33x33xf32>
    }
  }
  return
}

// It reads only odd columns, and writes only even ones.
// CHECK-LABEL: @apart(
// CHECK: step 8
func.func @apart(%m: memref<33x33xf32>) {
  affine.for %i = 1 to 33 {
    affine.for %j = 0 to 15 {
      %0 = affine.load %m[%i - 1, %j * 2 + 3] : memref<33x33xf32>
      affine.store %0, %m[%i, %j * 2] : memref<33x33xf32>
    }
  }
  return
}

// CHECK-LABEL: @declined(
// CHECK-NOT: step
func.func @declined(%m: memref<33x33xf32>, %x: f32, %n: index) -> f32 {
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) { affine.store %x, %m[%i, %j] : memref<33x33xf32> }
  }
  affine.for %i = 0 to 32 { func.call @forward(%m) : (memref<33x33xf32>) -> () }
  affine.for %i = 0 to affine_map<()[s0] -> (s0 * s0)>()[%n] { affine.store %x, %m[%i, 0] : memref<33x33xf32> }
  %0 = affine.for %i = 0 to 32 iter_args(%a = %x) -> (f32) { affine.yield %a : f32 }
  return %0 : f32
}

// -----

// The caller passes one buffer twice.
// CHECK-LABEL: @same_buffer(
// CHECK-NOT: step
func.func @same_buffer(%a: memref<33x33xf32>, %b: memref<33x33xf32>) {
  affine.for %i = 1 to 33 {
    affine.for %j = 1 to 31 {
      %0 = affine.load %a[%i - 1, %j + 1] : memref<33x33xf32>
      affine.store %0, %b[%i, %j] : memref<33x33xf32>
    }
  }
  return
}
func.func @caller(%m: memref<33x33xf32>) {
  func.call @same_buffer(%m, %m) : (memref<33x33xf32>, memref<33x33xf32>) -> ()
  return
}
