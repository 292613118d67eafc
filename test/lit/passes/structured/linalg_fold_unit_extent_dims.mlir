// RUN: glow-opt %s --linalg-generalize-named-ops --linalg-fold-unit-extent-dims | filecheck %s
// RUN: glow-opt %s --linalg-generalize-named-ops --linalg-fold-unit-extent-dims=use-rank-reducing-slices | filecheck %s --check-prefix=SLICES
// RUN: glow-opt %s --linalg-fold-unit-extent-dims | filecheck %s --check-prefix=NAMED

// CHECK-LABEL: @one_row(
// CHECK: tensor.collapse_shape %a {{.*}} into tensor<8xf32>
// CHECK: linalg.generic {{.*}}["parallel", "reduction"]
// CHECK: tensor.expand_shape {{.*}} into tensor<1x4xf32>
// SLICES: tensor.extract_slice %a[0, 0] [1, 8] [1, 1] : tensor<1x8xf32> to tensor<8xf32>
// SLICES: tensor.insert_slice {{.*}} into %c
// NAMED: linalg.matmul ins(%a, %b
func.func @one_row(%a: tensor<1x8xf32>, %b: tensor<8x4xf32>, %c: tensor<1x4xf32>) -> tensor<1x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<1x8xf32>, tensor<8x4xf32>) outs(%c : tensor<1x4xf32>) -> tensor<1x4xf32>
  return %0 : tensor<1x4xf32>
}

// A buffer with strides cannot be reshaped freely.
// CHECK-LABEL: @strided(
// CHECK-NEXT: memref.subview %m[0, 0] [4, 1] [1, 1] {{.*}} to memref<4xf32, strided<[9]>>
func.func @strided(%m: memref<4x1xf32, strided<[9, 1]>>, %x: f32) {
  linalg.fill ins(%x : f32) outs(%m : memref<4x1xf32, strided<[9, 1]>>)
  return
}

// CHECK-LABEL: @dynamic(
// CHECK-NEXT: linalg.generic {{.*}}["parallel", "parallel"]
func.func @dynamic(%m: memref<?x4xf32>, %x: f32) {
  linalg.fill ins(%x : f32) outs(%m : memref<?x4xf32>)
  return
}

// Only the input has an axis to lose, and it loses all.
// CHECK-LABEL: @one_element(
// CHECK-NEXT: tensor.collapse_shape %x [] : tensor<1xf32> into tensor<f32>
// CHECK-NOT: tensor.expand_shape
// SLICES-LABEL: @one_element(
// SLICES-NOT: tensor.insert_slice
func.func @one_element(%x: tensor<1xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (0)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<1xf32>) outs(%y : tensor<4xf32>) {
  ^bb0(%a: f32, %unused: f32):
    linalg.yield %a : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
