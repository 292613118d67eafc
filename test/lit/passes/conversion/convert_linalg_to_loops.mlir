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
