// RUN: glow-opt %s --split-input-file --instrument-bounds | filecheck %s

// The loop keeps the row inside, and nothing is known of the column. A prefetch may go anywhere.
// CHECK-LABEL: @by_axis
// CHECK-SAME: %[[J:.*]]: index
// CHECK: func.call @glow_sanitizer_bounds(%c0{{.*}}, %c1{{.*}}, %{{.*}}, %c1{{.*}}, %c8)
// CHECK-NEXT: memref.store
// CHECK-NEXT: memref.prefetch
func.func @by_axis(%x: memref<4x8xf32>, %v: f32, %j: index) {
  scf.forall (%i) in (4) {
    memref.store %v, %x[%i, %j] : memref<4x8xf32>
    memref.prefetch %x[%j, %j], read, locality<3>, data : memref<4x8xf32>
  }
  return
}

// -----

// The first load runs on into the next row, and the second past the last.
// CHECK-LABEL: @vectors
// CHECK-NOT: func.call
// CHECK: vector.load
// CHECK: func.call @glow_sanitizer_bounds(%c0{{.*}}, %c-1, %c27, %c8, %c32)
// CHECK-NEXT: vector.load
func.func @vectors(%x: memref<4x8xf32>) -> (vector<8xf32>, vector<8xf32>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %0 = vector.load %x[%c0, %c3] : memref<4x8xf32>, vector<8xf32>
  %1 = vector.load %x[%c3, %c3] : memref<4x8xf32>, vector<8xf32>
  return %0, %1 : vector<8xf32>, vector<8xf32>
}

// -----

// CHECK-LABEL: @masked_off
// CHECK-NOT: func.call
func.func @masked_off(%x: memref<6xf32>, %v: vector<8xf32>) {
  %c0 = arith.constant 0 : index
  %c6 = arith.constant 6 : index
  %mask = vector.create_mask %c6 : vector<8xi1>
  vector.maskedstore %x[%c0], %mask, %v : memref<6xf32>, vector<8xi1>, vector<8xf32>
  vector.transfer_write %v, %x[%c0], %mask {in_bounds = [true]} : vector<8xf32>, memref<6xf32>
  vector.transfer_write %v, %x[%c0] : vector<8xf32>, memref<6xf32>
  return
}

// -----

// CHECK-LABEL: @lane_by_lane
// CHECK: scf.for
// CHECK: scf.if
// CHECK: func.call @glow_sanitizer_bounds
// CHECK: vector.scatter
// CHECK: scf.for
// CHECK: scf.if
// CHECK: func.call @glow_sanitizer_bounds
// CHECK: vector.transfer_write
func.func @lane_by_lane(%x: memref<6xf32>, %v: vector<8xf32>, %at: vector<8xi32>, %mask: vector<8xi1>) {
  %c0 = arith.constant 0 : index
  vector.scatter %x[%c0] [%at], %mask, %v : memref<6xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32>
  vector.transfer_write %v, %x[%c0], %mask {in_bounds = [true]} : vector<8xf32>, memref<6xf32>
  return
}

// -----

// CHECK-LABEL: @views
// CHECK: func.call @glow_sanitizer_bounds(%c0, %c0, %{{.*}}, %c7, %c64)
// CHECK-NEXT: memref.subview
// CHECK: func.call @glow_sanitizer_bounds(%c0{{.*}}, %c32, %c64{{.*}})
// CHECK-NEXT: memref.view
func.func @views(%x: memref<64xi8>, %i: index) {
  %0 = memref.subview %x[%i] [4] [2] : memref<64xi8> to memref<4xi8, strided<[2], offset: ?>>
  %1 = memref.view %x[%i][] : memref<64xi8> to memref<8xf32>
  return
}
