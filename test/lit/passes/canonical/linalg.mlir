// RUN: glow-opt %s --canonicalize | filecheck %s
// GUARDS: passes/canonical/driver.py

// CHECK-LABEL: @structured(
// CHECK-NEXT: %[[ONCE:\w+]] = linalg.transpose ins(%x
// CHECK: %[[COPY:\w+]] = linalg.copy
// CHECK-NEXT: return %[[ONCE]], %x, %[[COPY]]
func.func @structured(%x: tensor<3x3xf32>, %y: tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>) {
  %0 = linalg.transpose ins(%x : tensor<3x3xf32>) outs(%y : tensor<3x3xf32>) permutation = [1, 0]
  %1 = linalg.transpose ins(%0 : tensor<3x3xf32>) outs(%y : tensor<3x3xf32>) permutation = [1, 0]
  %2 = linalg.copy ins(%x : tensor<3x3xf32>) outs(%y : tensor<3x3xf32>) -> tensor<3x3xf32>
  return %0, %1, %2 : tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>
}

#same = affine_map<(i) -> (i)>
#elementwise = {indexing_maps = [#same, #same], iterator_types = ["parallel"]}

// The first may take no step, the second has an effect, and the third keeps its output.
// CHECK-LABEL: @no_identities(
// CHECK-COUNT-3: linalg.generic
func.func @no_identities(%x: tensor<4xf32>, %y: tensor<4xf32>, %z: tensor<4x?xf32>, %c: i1)
    -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %0 = linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i)>, affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%x, %z : tensor<4xf32>, tensor<4x?xf32>) outs(%y : tensor<4xf32>) {
  ^bb0(%a: f32, %unused: f32, %b: f32):
    linalg.yield %a : f32
  } -> tensor<4xf32>
  %1 = linalg.generic #elementwise ins(%x : tensor<4xf32>) outs(%y : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    cf.assert %c, "has an effect"
    linalg.yield %a : f32
  } -> tensor<4xf32>
  %2 = linalg.generic #elementwise ins(%x : tensor<4xf32>) outs(%y : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %b : f32
  } -> tensor<4xf32>
  return %0, %1, %2 : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @copies(
// CHECK-NEXT: linalg.copy ins(%x : memref<4xf32>) outs(%y : memref<4xf32>)
// CHECK-NEXT: return
func.func @copies(%x: memref<4xf32>, %y: memref<4xf32>) {
  linalg.copy ins(%x : memref<4xf32>) outs(%x : memref<4xf32>)
  linalg.copy ins(%x : memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// CHECK-LABEL: @encoded(
// CHECK-NEXT: linalg.generic
func.func @encoded(%x: tensor<4xf32, "sparse">, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.generic #elementwise ins(%x : tensor<4xf32, "sparse">) outs(%y : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @single_step(
// CHECK-NOT: linalg.index 0
// CHECK: %[[COLUMN:\w+]] = linalg.index 1
// CHECK-NEXT: linalg.yield %[[COLUMN]]
func.func @single_step(%x: tensor<1x4xindex>) -> tensor<1x4xindex> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%x : tensor<1x4xindex>) {
  ^bb0(%unused: index):
    %row = linalg.index 0 : index
    %column = linalg.index 1 : index
    %sum = arith.addi %row, %column : index
    linalg.yield %sum : index
  } -> tensor<1x4xindex>
  return %0 : tensor<1x4xindex>
}

// The body of a mask is one op, even if that could be folded.
// CHECK-LABEL: @fixed_body(
// CHECK: vector.mask %mask {
// CHECK-NEXT: vector.transfer_read %x[%c0], %f :
func.func @fixed_body(%x: tensor<8xf32>, %mask: vector<4xi1>, %f: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %0 = vector.mask %mask { vector.transfer_read %x[%c0], %f : tensor<8xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return %0 : vector<4xf32>
}

// The first yields a value from outside, and the second a scalar.
// CHECK-LABEL: @no_tensor_to_forward(
// CHECK-NEXT: linalg.generic
// CHECK: linalg.fill
func.func @no_tensor_to_forward(%x: tensor<4xf32>, %y: tensor<f32>, %f: f32) -> (tensor<4xf32>, tensor<f32>) {
  %0 = linalg.generic #elementwise ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %f : f32
  } -> tensor<4xf32>
  %1 = linalg.fill ins(%f : f32) outs(%y : tensor<f32>) -> tensor<f32>
  return %0, %1 : tensor<4xf32>, tensor<f32>
}
