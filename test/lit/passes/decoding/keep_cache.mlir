// RUN: glow-opt %s --split-input-file --pass-pipeline='bufferize,keep-cache' | filecheck %s
// RUN: glow-opt %s --split-input-file --pass-pipeline='keep-cache' | filecheck %s --check-prefix=EARLY
// RUN: not glow-opt %s --split-input-file --pass-pipeline='bufferize,keep-cache{alignment=0}' 2>&1 | filecheck %s --check-prefix=ERROR
// GUARDS: passes/decoding/keep_cache.py
// ERROR: keep-cache needs a positive alignment, not 0

// Both caches lie in one input, and one function writes to either. Before bufferization nothing changes.
// CHECK: @main(%{{.*}}: memref<2xf32>, %{{.*}}: index, %[[CACHE:.*]]: memref<128xi8>) {
// CHECK: %[[K:.*]] = memref.view %[[CACHE]][%c0]
// CHECK: %[[V:.*]] = memref.view %[[CACHE]][%c64]
// CHECK-NEXT: call @append(%{{.*}}, %[[K]], %{{.*}})
// CHECK-NEXT: call @append(%{{.*}}, %[[V]], %{{.*}})
// CHECK-NEXT: return
// CHECK: func.func private @append(
// CHECK-NEXT: memref.subview
// CHECK-NEXT: memref.copy
// EARLY-LABEL: @main(
// EARLY-SAME: tensor<8xf32> {glow.cache}
func.func @main(%new: tensor<2xf32>, %at: index, %k: tensor<8xf32> {glow.cache}, %v: tensor<8xf32> {glow.cache})
    -> (tensor<8xf32>, tensor<8xf32>) {
  %0 = tensor.insert_slice %new into %k[%at] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %1 = tensor.insert_slice %new into %v[%at] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %0, %1 : tensor<8xf32>, tensor<8xf32>
}

// -----

// The old contents are read after the update, so that is made in a copy.
// CHECK-LABEL: @read_later(
// CHECK: %[[K:.*]] = memref.view
// CHECK: %[[COPY:.*]] = memref.alloc
// CHECK: memref.load %[[K]]
// CHECK: memref.copy %[[COPY]], %[[K]]
func.func @read_later(%new: tensor<2xf32>, %at: index, %k: tensor<8xf32> {glow.cache}) -> (f32, tensor<8xf32>) {
  %0 = tensor.insert_slice %new into %k[%at] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %old = tensor.extract %k[%at] : tensor<8xf32>
  return %old, %0 : f32, tensor<8xf32>
}

// -----

// Parts of the cache that are read, or written otherwise than by one copy, stay in the function.
// CHECK-LABEL: @other_uses(
// CHECK-NOT: call
// CHECK: return
func.func @other_uses(%x: memref<2xf32>, %at: index, %k: memref<8xf32> {glow.cache}, %next: memref<8xf32> {glow.output = 0}) {
  %read = memref.subview %k[0] [2] [1] : memref<8xf32> to memref<2xf32, strided<[1]>>
  memref.copy %read, %x : memref<2xf32, strided<[1]>> to memref<2xf32>
  %twice = memref.subview %k[0] [2] [1] : memref<8xf32> to memref<2xf32, strided<[1]>>
  memref.copy %x, %twice : memref<2xf32> to memref<2xf32, strided<[1]>>
  %0 = memref.load %twice[%at] : memref<2xf32, strided<[1]>>
  %stored = memref.subview %k[0] [2] [1] : memref<8xf32> to memref<2xf32, strided<[1]>>
  memref.store %0, %stored[%at] : memref<2xf32, strided<[1]>>
  return
}

// -----

// CHECK-LABEL: @no_cache(%x: memref<2xf32>)
func.func @no_cache(%x: memref<2xf32>) { return }

// -----

// CHECK-LABEL: @no_entry
func.func private @no_entry()
