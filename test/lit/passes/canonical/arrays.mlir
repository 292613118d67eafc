// RUN: glow-opt %s --canonicalize | filecheck %s
// GUARDS: passes/canonical/matching.py passes/canonical/memref.py

// CHECK-LABEL: @whole(
// CHECK-NEXT: %[[FOUR:\w+]] = arith.constant 4 : index
// CHECK-NEXT: return %x, %[[FOUR]], %n
func.func @whole(%x: tensor<4xf32>, %n: index) -> (tensor<4xf32>, index, index) {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<4xf32>
  %slice = tensor.extract_slice %x[0] [4] [1] : tensor<4xf32> to tensor<4xf32>
  %vague = tensor.cast %slice : tensor<4xf32> to tensor<?xf32>
  %back = tensor.cast %vague : tensor<?xf32> to tensor<4xf32>
  %empty = tensor.empty(%n) : tensor<?xf32>
  %given = tensor.dim %empty, %c0 : tensor<?xf32>
  return %back, %size, %given : tensor<4xf32>, index, index
}

// The second slice would be out of bounds, which is an error only if it runs.
// CHECK-LABEL: @static_slice(
// CHECK: tensor.extract_slice %x[2] [2] [1] : tensor<4xf32> to tensor<2xf32>
// CHECK: tensor.extract_slice %x[%{{\w+}}] [3] [1]
func.func @static_slice(%x: tensor<4xf32>) -> (tensor<?xf32>, tensor<3xf32>) {
  %c2 = arith.constant 2 : index
  %0 = tensor.extract_slice %x[%c2] [%c2] [1] : tensor<4xf32> to tensor<?xf32>
  %1 = tensor.extract_slice %x[%c2] [3] [1] : tensor<4xf32> to tensor<3xf32>
  return %0, %1 : tensor<?xf32>, tensor<3xf32>
}

// No attribute can hold a negative size or a step of 0.
// CHECK-LABEL: @impossible_slices(
// CHECK: tensor.extract_slice %x[0] [%{{\w+}}] [1]
// CHECK: tensor.extract_slice %x[0] [2] [%{{\w+}}]
func.func @impossible_slices(%x: tensor<4xf32>) -> (tensor<?xf32>, tensor<2xf32>) {
  %c0 = arith.constant 0 : index
  %negative = arith.constant -2 : index
  %0 = tensor.extract_slice %x[0] [%negative] [1] : tensor<4xf32> to tensor<?xf32>
  %1 = tensor.extract_slice %x[0] [2] [%c0] : tensor<4xf32> to tensor<2xf32>
  return %0, %1 : tensor<?xf32>, tensor<2xf32>
}

// Two dynamic sizes may be split otherwise than they were merged.
// CHECK-LABEL: @reshapes(
// CHECK: %[[SPLIT:\w+]] = tensor.expand_shape {{.*}} into tensor<?x?xf32>
// CHECK: return %x, %[[SPLIT]]
func.func @reshapes(%x: tensor<2x3xf32>, %y: tensor<?x?xf32>, %n: index) -> (tensor<2x3xf32>, tensor<?x?xf32>) {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %0 = tensor.expand_shape %flat [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  %long = tensor.collapse_shape %y [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %1 = tensor.expand_shape %long [[0, 1]] output_shape [%n, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %0, %1 : tensor<2x3xf32>, tensor<?x?xf32>
}

// Only the buffer that is read stays, and it gets a static size.
// CHECK-LABEL: @buffers(
// CHECK-NEXT: %[[READ:\w+]] = memref.alloc() : memref<4xf32>
// CHECK-NEXT: memref.store %f, %[[READ]]
// CHECK-NEXT: memref.load %[[READ]]
// CHECK-NEXT: return
func.func @buffers(%f: f32, %i: index) -> f32 {
  %c4 = arith.constant 4 : index
  %unread = memref.alloc() : memref<8xf32>
  memref.store %f, %unread[%i] : memref<8xf32>
  memref.dealloc %unread : memref<8xf32>
  %read = memref.alloc(%c4) : memref<?xf32>
  memref.store %f, %read[%i] : memref<?xf32>
  memref.copy %read, %read : memref<?xf32> to memref<?xf32>
  %0 = memref.load %read[%i] : memref<?xf32>
  return %0 : f32
}

// CHECK-LABEL: @static_fill(
// CHECK-NEXT: tensor.empty() : tensor<4xf32>
// CHECK-NEXT: linalg.fill {{.*}} -> tensor<4xf32>
// CHECK-NEXT: tensor.cast
func.func @static_fill(%f: f32) -> tensor<?xf32> {
  %c4 = arith.constant 4 : index
  %empty = tensor.empty(%c4) : tensor<?xf32>
  %0 = linalg.fill ins(%f : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// The axis is unknown, or does not exist, or nothing else tells its size.
// CHECK-LABEL: @unknown_sizes(
// CHECK: tensor.dim %x, %axis
// CHECK-NEXT: tensor.dim %x, %c1
// CHECK-NEXT: tensor.dim %y, %c0
func.func @unknown_sizes(%x: tensor<4xf32>, %y: tensor<?xf32>, %axis: index) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = tensor.dim %x, %axis : tensor<4xf32>
  %1 = tensor.dim %x, %c1 : tensor<4xf32>
  %2 = tensor.dim %y, %c0 : tensor<?xf32>
  return %0, %1, %2 : index, index, index
}

// One cast from 4 to 5 would be invalid, although it may never run.
// CHECK-LABEL: @failing_cast(
// CHECK-COUNT-2: tensor.cast
func.func @failing_cast(%x: tensor<4xf32>) -> tensor<5xf32> {
  %vague = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %0 = tensor.cast %vague : tensor<?xf32> to tensor<5xf32>
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: @dropped_axis(
// CHECK-NEXT: tensor.extract_slice
func.func @dropped_axis(%x: tensor<1x4xf32>) -> tensor<4xf32> {
  %0 = tensor.extract_slice %x[0, 0] [1, 4] [1, 1] : tensor<1x4xf32> to tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @partly_static(
// CHECK-NEXT: tensor.extract_slice %x[%i] [2] [1]
// CHECK: tensor.empty(%i) : tensor<2x?xf32>
func.func @partly_static(%x: tensor<?xf32>, %i: index) -> (tensor<?xf32>, tensor<?x?xf32>) {
  %c2 = arith.constant 2 : index
  %0 = tensor.extract_slice %x[%i] [%c2] [1] : tensor<?xf32> to tensor<?xf32>
  %1 = tensor.empty(%c2, %i) : tensor<?x?xf32>
  return %0, %1 : tensor<?xf32>, tensor<?x?xf32>
}

// No type has a negative size, and a static size would lose the second buffer's strides.
// CHECK-LABEL: @dynamic_allocations(
// CHECK: tensor.empty(%negative)
// CHECK-NEXT: memref.alloc(%c2)
func.func @dynamic_allocations() -> (tensor<?xf32>, memref<?xf32, strided<[2]>>) {
  %c2 = arith.constant 2 : index
  %negative = arith.constant -2 : index
  %0 = tensor.empty(%negative) : tensor<?xf32>
  %1 = memref.alloc(%c2) : memref<?xf32, strided<[2]>>
  return %0, %1 : tensor<?xf32>, memref<?xf32, strided<[2]>>
}

// The first ends in another shape. In the second, no count of elements tells the dynamic size.
// CHECK-LABEL: @other_reshapes(
// CHECK-COUNT-2: tensor.expand_shape
func.func @other_reshapes(%x: tensor<2x3xf32>, %y: tensor<?x0xf32>, %n: index) -> (tensor<3x2xf32>, tensor<?x0xf32>) {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %0 = tensor.expand_shape %flat [[0, 1]] output_shape [3, 2] : tensor<6xf32> into tensor<3x2xf32>
  %none = tensor.collapse_shape %y [[0, 1]] : tensor<?x0xf32> into tensor<?xf32>
  %1 = tensor.expand_shape %none [[0, 1]] output_shape [%n, 0] : tensor<?xf32> into tensor<?x0xf32>
  return %0, %1 : tensor<3x2xf32>, tensor<?x0xf32>
}

// CHECK-LABEL: @regrouped(
// CHECK-NEXT: tensor.expand_shape
// CHECK-NEXT: %[[OTHER:\w+]] = tensor.collapse_shape
// CHECK-NEXT: return %x, %[[OTHER]]
func.func @regrouped(%x: tensor<?x?xf32>, %m: index, %n: index) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %split = tensor.expand_shape %x [[0, 1], [2]] output_shape [%m, 2, %n] : tensor<?x?xf32> into tensor<?x2x?xf32>
  %0 = tensor.collapse_shape %split [[0, 1], [2]] : tensor<?x2x?xf32> into tensor<?x?xf32>
  %1 = tensor.collapse_shape %split [[0], [1, 2]] : tensor<?x2x?xf32> into tensor<?x?xf32>
  return %0, %1 : tensor<?x?xf32>, tensor<?x?xf32>
}

// CHECK-LABEL: @empty_copy(
// CHECK-NEXT: memref.copy %x, %y
// CHECK-NEXT: return
func.func @empty_copy(%a: memref<0xf32>, %b: memref<0xf32>, %x: memref<1xf32>, %y: memref<1xf32>) {
  memref.copy %a, %b : memref<0xf32> to memref<0xf32>
  memref.copy %x, %y : memref<1xf32> to memref<1xf32>
  return
}

// A type that is built again would lose its encoding, its layout, its memory space or the shape of its elements.
// CHECK-LABEL: @special_types(
// CHECK-COUNT-2: tensor.empty(%c2)
// CHECK-COUNT-3: memref.alloc(%c2)
func.func @special_types() -> (tensor<?xf32, "sparse">, tensor<?xvector<4xf32>>,
    memref<?xf32, affine_map<(i) -> (i floordiv 2)>>, memref<?xf32, 3>, memref<?xvector<4xf32>>) {
  %c2 = arith.constant 2 : index
  %0 = tensor.empty(%c2) : tensor<?xf32, "sparse">
  %1 = tensor.empty(%c2) : tensor<?xvector<4xf32>>
  %2 = memref.alloc(%c2) : memref<?xf32, affine_map<(i) -> (i floordiv 2)>>
  %3 = memref.alloc(%c2) : memref<?xf32, 3>
  %4 = memref.alloc(%c2) : memref<?xvector<4xf32>>
  return %0, %1, %2, %3, %4 : tensor<?xf32, "sparse">, tensor<?xvector<4xf32>>,
    memref<?xf32, affine_map<(i) -> (i floordiv 2)>>, memref<?xf32, 3>, memref<?xvector<4xf32>>
}

// CHECK-LABEL: @cast_of_unranked(
// CHECK-NEXT: tensor.cast
// CHECK-NEXT: tensor.extract %ranked
func.func @cast_of_unranked(%x: tensor<*xf32>, %i: index) -> f32 {
  %ranked = tensor.cast %x : tensor<*xf32> to tensor<?xf32>
  %0 = tensor.extract %ranked[%i] : tensor<?xf32>
  return %0 : f32
}

// CHECK-LABEL: @store_to_an_argument(
// CHECK-NEXT: memref.store
func.func @store_to_an_argument(%m: memref<f32>, %f: f32) {
  memref.store %f, %m[] : memref<f32>
  return
}

// CHECK-LABEL: @cast_of_a_layout(
// CHECK-NEXT: memref.cast
// CHECK-NEXT: memref.load %strided
func.func @cast_of_a_layout(%m: memref<4xf32, affine_map<(i) -> (i * 2)>>, %i: index) -> f32 {
  %strided = memref.cast %m : memref<4xf32, affine_map<(i) -> (i * 2)>> to memref<?xf32, strided<[2]>>
  %0 = memref.load %strided[%i] : memref<?xf32, strided<[2]>>
  return %0 : f32
}
