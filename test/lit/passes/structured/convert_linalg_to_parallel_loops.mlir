// RUN: glow-opt %s --convert-linalg-to-parallel-loops | filecheck %s

// CHECK-LABEL: @matmul(
// CHECK: scf.parallel (%[[M:\w+]], %[[N:\w+]])
// CHECK-NEXT: scf.for %[[K:\w+]] =
// CHECK-NEXT: memref.load %a[%[[M]], %[[K]]]
func.func @matmul(%a: memref<?x8xf32>, %b: memref<8x4xf32>, %c: memref<?x4xf32>) {
  linalg.matmul ins(%a, %b : memref<?x8xf32>, memref<8x4xf32>) outs(%c : memref<?x4xf32>)
  return
}

// CHECK-LABEL: @tensors(
// CHECK-NEXT: linalg.fill
func.func @tensors(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %0 = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// Every iteration writes the same element.
// CHECK-LABEL: @one_element(
// CHECK-NOT: scf.parallel
// CHECK: scf.for
func.func @one_element(%a: memref<4xf32>, %b: memref<f32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<f32>) {
  ^bb0(%x: f32, %unused: f32):
    linalg.yield %x : f32
  }
  return
}

// Its author asks for the steps in order, although each has its own element.
// CHECK-LABEL: @marked_as_reduction(
// CHECK-NOT: scf.parallel
func.func @marked_as_reduction(%y: memref<4xf32>, %value: f32) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["reduction"]} outs(%y : memref<4xf32>) {
  ^bb0(%unused: f32):
    linalg.yield %value : f32
  }
  return
}

// CHECK-LABEL: @other_dialect(
// CHECK-NEXT: memref.copy
func.func @other_dialect(%x: memref<4xf32>, %y: memref<4xf32>) {
  memref.copy %x, %y : memref<4xf32> to memref<4xf32>
  return
}
