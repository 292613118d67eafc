// RUN: glow-opt %s --convert-linalg-to-affine-loops | filecheck %s

// CHECK-LABEL: @matmul(
// CHECK: %[[ROWS:\w+]] = memref.dim
// CHECK-NEXT: affine.for %[[M:\w+]] = 0 to %[[ROWS]] {
// CHECK-NEXT: affine.for %[[N:\w+]] = 0 to 4 {
// CHECK-NEXT: affine.for %[[K:\w+]] = 0 to 8 {
// CHECK-NEXT: affine.load %a[%[[M]], %[[K]]]
// CHECK: affine.store %{{\w+}}, %c[%[[M]], %[[N]]]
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

// CHECK-LABEL: @changing_size(
// CHECK: linalg.fill
func.func @changing_size(%x: f32, %n: index) {
  scf.for %i = %n to %n step %n {
    %m = memref.alloc(%i) : memref<?xf32>
    linalg.fill ins(%x : f32) outs(%m : memref<?xf32>)
  }
  return
}
