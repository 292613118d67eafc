// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(convert-linalg-to-loops))' | filecheck %s

// CHECK-LABEL: @iota
// CHECK: %[[SIZE:.*]] = memref.dim %m
// CHECK: scf.for %[[I:.*]] = %{{.*}} to %[[SIZE]]
// CHECK-NEXT: memref.store %[[I]], %m[%[[I]]]
func.func @iota(%m: memref<?xindex>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%m : memref<?xindex>) {
  ^bb0(%old: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  }
  func.return
}

// CHECK-LABEL: @nothing_structured
// CHECK-NEXT: memref.store
// CHECK-NEXT: return
func.func @nothing_structured(%m: memref<f32>, %x: f32) {
  memref.store %x, %m[] : memref<f32>
  func.return
}

// A long sum of floats is taken in blocks, each from zero. One of integers is exact as it is.
// CHECK-LABEL: @long_sums
// CHECK: %[[ZERO:.*]] = arith.constant -0.0
// CHECK: scf.for {{.*}} iter_args(%[[TOTAL:.*]] = %{{.*}}) -> (f32)
// CHECK: %[[PART:.*]] = scf.for {{.*}} iter_args(%{{.*}} = %[[ZERO]])
// CHECK: arith.addf %[[TOTAL]], %[[PART]]
// CHECK: memref.store
// CHECK-NOT: iter_args
func.func @long_sums(%x: memref<1000xf32>, %sum: memref<f32>, %n: memref<1000xi32>, %count: memref<i32>) {
  linalg.dot ins(%x, %x : memref<1000xf32>, memref<1000xf32>) outs(%sum : memref<f32>)
  linalg.dot ins(%n, %n : memref<1000xi32>, memref<1000xi32>) outs(%count : memref<i32>)
  func.return
}
