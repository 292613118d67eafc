// RUN: glow-opt %s --canonicalize | filecheck %s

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

// The last tensor is also returned, and must not see what is written to the buffer.
// CHECK-LABEL: @back_to_buffers(
// CHECK: %[[COPY:\w+]] = bufferization.to_buffer %shared
// CHECK-NEXT: return %x, %y, %[[COPY]], %shared
func.func @back_to_buffers(%x: memref<f32>, %y: memref<f32>) -> (memref<f32>, memref<f32>, memref<f32>, tensor<f32>) {
  %private = bufferization.to_tensor %x : memref<f32> to tensor<f32>
  %0 = bufferization.to_buffer %private : tensor<f32> to memref<f32>
  %shared = bufferization.to_tensor %y : memref<f32> to tensor<f32>
  %1 = bufferization.to_buffer %shared read_only : tensor<f32> to memref<f32>
  %2 = bufferization.to_buffer %shared : tensor<f32> to memref<f32>
  return %0, %1, %2, %shared : memref<f32>, memref<f32>, memref<f32>, tensor<f32>
}

// CHECK-LABEL: @other_layout(
// CHECK: bufferization.to_buffer
func.func @other_layout(%x: memref<4xf32, strided<[2]>>) -> memref<4xf32> {
  %tensor = bufferization.to_tensor %x : memref<4xf32, strided<[2]>> to tensor<4xf32>
  %0 = bufferization.to_buffer %tensor : tensor<4xf32> to memref<4xf32>
  return %0 : memref<4xf32>
}

// CHECK-LABEL: @other_encoding(
// CHECK: bufferization.to_tensor
func.func @other_encoding(%x: tensor<4xf32, "tiled">) -> tensor<4xf32> {
  %buffer = bufferization.to_buffer %x : tensor<4xf32, "tiled"> to memref<4xf32>
  %0 = bufferization.to_tensor %buffer : memref<4xf32> to tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @size(
// CHECK-NEXT: memref.dim %x, %axis
// CHECK-NEXT: return
func.func @size(%x: memref<?xf32>, %axis: index) -> index {
  %tensor = bufferization.to_tensor %x : memref<?xf32> to tensor<?xf32>
  %0 = tensor.dim %tensor, %axis : tensor<?xf32>
  return %0 : index
}
