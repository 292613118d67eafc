// RUN: glow-opt %s --declare-interface=cpu=haswell --choose-schedules --emit-schedules=- | filecheck %s

!t = tensor<64x64xf32>

// A label that an op has already stays. The nest is tiled by its last op, and the others are fused in after it.
// CHECK-LABEL: named_sequence @layer
// CHECK: {glow.label = "init"}
// CHECK: {glow.label = "contraction"}
// CHECK: {glow.label = "mine"}
// CHECK: tile_using_for{{.*}} %mine
// CHECK: fuse_into_containing_op %contraction
// CHECK: fuse_into_containing_op %init
func.func private @layer(%x: !t, %zero: f32) -> !t attributes {glow.kernel} {
  %0 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %1 = linalg.matmul ins(%x, %x : !t, !t) outs(%0 : !t) -> !t
  %2 = linalg.exp {glow.label = "mine"} ins(%1 : !t) outs(%x : !t) -> !t
  return %2 : !t
}

// Several nests get numbers. Only the first has columns that are not its last loop, and neither needs a loop of tasks.
// CHECK-LABEL: named_sequence @two_nests
// CHECK: {glow.label = "elementwise_1"}
// CHECK-NEXT: structured.interchange {{.*}} = [1, 0]
// CHECK-NOT: tile_using
// CHECK: {glow.label = "copy_2"}
// CHECK-NEXT: structured.vectorize
func.func private @two_nests(%x: tensor<4x4xf32>) -> tensor<4x4xf32> attributes {glow.kernel} {
  %0 = linalg.exp {glow.schedule = {column_loop = 0, columns = 4, row_loops = [1], rows = 4}}
      ins(%x : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = linalg.copy {glow.schedule = {column_loop = 1, columns = 4, row_loops = [0], rows = 4}}
      ins(%0 : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %1 : tensor<4x4xf32>
}
