// RUN: glow-opt %s --canonicalize | filecheck %s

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

// CHECK-LABEL: @inserted(
// CHECK: %[[OTHER:\w+]] = tensor.extract_slice %{{\w+}}[%j]
// CHECK: %[[ELSEWHERE:\w+]] = tensor.extract %{{\w+}}[%j]
// CHECK: return %part, %[[OTHER]], %f, %[[ELSEWHERE]]
func.func @inserted(%x: tensor<8xf32>, %part: tensor<2xf32>, %f: f32, %i: index, %j: index) -> (tensor<2xf32>, tensor<2xf32>, f32, f32) {
  %y = tensor.insert_slice %part into %x[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %0 = tensor.extract_slice %y[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %1 = tensor.extract_slice %y[%j] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %z = tensor.insert %f into %x[%i] : tensor<8xf32>
  %2 = tensor.extract %z[%i] : tensor<8xf32>
  %3 = tensor.extract %z[%j] : tensor<8xf32>
  return %0, %1, %2, %3 : tensor<2xf32>, tensor<2xf32>, f32, f32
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

// The second buffer is written before it becomes a tensor again.
// CHECK-LABEL: @conversions(
// CHECK: %[[CHANGED:\w+]] = bufferization.to_tensor
// CHECK-NEXT: return %x, %[[CHANGED]]
func.func @conversions(%x: tensor<f32>, %f: f32) -> (tensor<f32>, tensor<f32>) {
  %a = bufferization.to_buffer %x : tensor<f32> to memref<f32>
  %0 = bufferization.to_tensor %a : memref<f32> to tensor<f32>
  %b = bufferization.to_buffer %x : tensor<f32> to memref<f32>
  memref.store %f, %b[] : memref<f32>
  %1 = bufferization.to_tensor %b : memref<f32> to tensor<f32>
  return %0, %1 : tensor<f32>, tensor<f32>
}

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

// CHECK-LABEL: @lanes(
// CHECK-NEXT: %[[OLD:\w+]] = vector.extract %v[0]
// CHECK-NEXT: %[[MASK:\w+]] = vector.constant_mask [3]
// CHECK-NEXT: return %f, %f, %[[OLD]], %v, %[[MASK]]
func.func @lanes(%v: vector<4xf32>, %f: f32) -> (f32, f32, f32, vector<4xf32>, vector<4xi1>) {
  %c3 = arith.constant 3 : index
  %splat = vector.broadcast %f : f32 to vector<4xf32>
  %0 = vector.extract %splat[2] : f32 from vector<4xf32>
  %changed = vector.insert %f, %v[1] : f32 into vector<4xf32>
  %1 = vector.extract %changed[1] : f32 from vector<4xf32>
  %2 = vector.extract %changed[0] : f32 from vector<4xf32>
  %square = vector.shape_cast %v : vector<4xf32> to vector<2x2xf32>
  %3 = vector.shape_cast %square : vector<2x2xf32> to vector<4xf32>
  %4 = vector.create_mask %c3 : vector<4xi1>
  return %0, %1, %2, %3, %4 : f32, f32, f32, vector<4xf32>, vector<4xi1>
}

// The last read reaches past the end.
// CHECK-LABEL: @transfers(
// CHECK: vector.transfer_read %x[%c0], %f {in_bounds = [true]}
// CHECK-NEXT: vector.transfer_read %x[%c3], %f :
// CHECK-NEXT: return %v,
func.func @transfers(%x: tensor<6xf32>, %v: vector<4xf32>, %f: f32) -> (vector<4xf32>, vector<4xf32>, vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %y = vector.transfer_write %v, %x[%c0] : vector<4xf32>, tensor<6xf32>
  %0 = vector.transfer_read %y[%c0], %f : tensor<6xf32>, vector<4xf32>
  %1 = vector.transfer_read %x[%c0], %f : tensor<6xf32>, vector<4xf32>
  %2 = vector.transfer_read %x[%c3], %f : tensor<6xf32>, vector<4xf32>
  return %0, %1, %2 : vector<4xf32>, vector<4xf32>, vector<4xf32>
}

// CHECK-LABEL: @constant_lanes(
// CHECK-NEXT: arith.constant dense<[9, 1]>
// CHECK-NEXT: arith.constant dense<true>
// CHECK-NEXT: return
func.func @constant_lanes() -> (vector<2xi32>, vector<4xi1>) {
  %c9 = arith.constant 9 : index
  %nine = arith.constant 9 : i32
  %v = arith.constant dense<[0, 1, 2, 3]> : vector<4xi32>
  %changed = vector.insert %nine, %v[2] : i32 into vector<4xi32>
  %part = vector.extract_strided_slice %changed {offsets = [1], sizes = [2], strides = [1]} : vector<4xi32> to vector<2xi32>
  %0 = vector.shuffle %part, %v [1, 3] : vector<2xi32>, vector<4xi32>
  %1 = vector.create_mask %c9 : vector<4xi1>
  return %0, %1 : vector<2xi32>, vector<4xi1>
}
