// RUN: glow-opt %s --buffer-deallocation-pipeline | filecheck %s
// RUN: glow-opt %s --buffer-deallocation-pipeline --remarks -o /dev/null 2>&1 | filecheck %s --check-prefix=REMARK

!m = memref<4xf32>

// CHECK-LABEL: @last_use(
// CHECK: memref.copy %view
// CHECK-NEXT: memref.dealloc %t
func.func @last_use(%out: memref<?xf32>) {
  %t = memref.alloc() : !m
  %view = memref.cast %t : !m to memref<?xf32>
  memref.copy %view, %out : memref<?xf32> to memref<?xf32>
  return
}

// CHECK-LABEL: @declined(
// CHECK: memref.dealloc %freed
// CHECK-NOT: memref.dealloc
// REMARK-COUNT-3: is not freed here: it leaves its block
// REMARK-NOT: remark
func.func @declined(%c: i1, %other: !m, %table: memref<!m>) -> (!m, !m, tensor<4xf32>) {
  %freed = memref.alloc() : !m
  memref.dealloc %freed : !m
  %returned = memref.alloc() : !m
  %chosen = memref.alloc() : !m
  %either = arith.select %c, %chosen, %other : !m
  %stored = memref.alloc() : !m
  memref.store %stored, %table[] : memref<!m>
  %converted = memref.alloc() : !m
  %tensor = bufferization.to_tensor %converted : !m to tensor<4xf32>
  return %returned, %either, %tensor : !m, !m, tensor<4xf32>
}
