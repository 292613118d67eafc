// RUN: glow-opt %s --convert-linalg-to-affine-loops | filecheck %s --check-prefixes=BOTH,AFFINE
// RUN: glow-opt %s --convert-linalg-to-parallel-loops | filecheck %s --check-prefixes=BOTH,PARALLEL

// BOTH-LABEL: @matmul(
// AFFINE: %[[ROWS:\w+]] = memref.dim
// AFFINE-NEXT: affine.for %[[M:\w+]] = 0 to %[[ROWS]] {
// AFFINE-NEXT: affine.for %[[N:\w+]] = 0 to 4 {
// AFFINE-NEXT: affine.for %[[K:\w+]] = 0 to 8 {
// AFFINE-NEXT: affine.load %a[%[[M]], %[[K]]]
// AFFINE: affine.store %{{\w+}}, %c[%[[M]], %[[N]]]
// PARALLEL: scf.parallel (%[[M:\w+]], %[[N:\w+]])
// PARALLEL-NEXT: scf.for %[[K:\w+]] =
// PARALLEL-NEXT: memref.load %a[%[[M]], %[[K]]]
func.func @matmul(%a: memref<?x8xf32>, %b: memref<8x4xf32>, %c: memref<?x4xf32>) {
  linalg.matmul ins(%a, %b : memref<?x8xf32>, memref<8x4xf32>) outs(%c : memref<?x4xf32>)
  return
}

// BOTH-LABEL: @tensors(
// BOTH-NEXT: linalg.fill
func.func @tensors(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %0 = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// BOTH-LABEL: @changing_size(
// AFFINE: linalg.fill
func.func @changing_size(%x: f32, %n: index) {
  scf.for %i = %n to %n step %n {
    %m = memref.alloc(%i) : memref<?xf32>
    linalg.fill ins(%x : f32) outs(%m : memref<?xf32>)
  }
  return
}

// Every iteration writes the same element.
// BOTH-LABEL: @one_element(
// PARALLEL-NOT: scf.parallel
// PARALLEL: scf.for
func.func @one_element(%a: memref<4xf32>, %b: memref<f32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<f32>) {
  ^bb0(%x: f32, %unused: f32):
    linalg.yield %x : f32
  }
  return
}
