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

// -----

// A tensor is not checked, and nothing can be out of bounds in the others.
// CHECK-LABEL: @nothing_to_check
// CHECK-NOT: {{glow_sanitizer_bounds|scf.for}}
// CHECK: return
func.func @nothing_to_check(%x: memref<8xf32>, %t: tensor<8xf32>, %scalar: memref<f32>, %i: index, %f: f32,
                            %mask: vector<4xi1>, %offsets: vector<4xindex>, %rest: vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %empty = memref.subview %x[%i] [0] [1] : memref<8xf32> to memref<0xf32, strided<[1], offset: ?>>
  %0 = memref.load %scalar[] : memref<f32>
  %1 = vector.gather %t[%i] [%offsets], %mask, %rest : tensor<8xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %2 = vector.transfer_read %x[%c0], %f, %mask : memref<8xf32>, vector<4xf32>
  %3 = vector.maskedload %x[%c0], %mask, %rest : memref<8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return
}

// -----

// The mask is a box, so no lane needs a test. The second read repeats one element.
// CHECK-LABEL: @box_mask
// CHECK-NOT: scf.if
// CHECK: call @glow_sanitizer_bounds
// CHECK: vector.transfer_read
// CHECK: call @glow_sanitizer_bounds
// CHECK: vector.transfer_read
func.func @box_mask(%x: memref<8xf32>, %i: index, %n: index, %f: f32) {
  %mask = vector.create_mask %n : vector<4xi1>
  %0 = vector.transfer_read %x[%i], %f, %mask : memref<8xf32>, vector<4xf32>
  %1 = vector.transfer_read %x[%i], %f {in_bounds = [true], permutation_map = affine_map<(i) -> (0)>} : memref<8xf32>, vector<4xf32>
  return
}

// -----

// The vector is one element, and the only one.
// CHECK-LABEL: @vector_elements
// CHECK-NOT: glow_sanitizer_bounds
// CHECK: return
func.func @vector_elements(%x: memref<1xvector<4xf32>>) {
  %c0 = arith.constant 0 : index
  %0 = vector.load %x[%c0] : memref<1xvector<4xf32>>, vector<4xf32>
  return
}

// -----

// Only the first view is a bare pointer, whose size means nothing.
// CHECK-LABEL: @bare_pointer
// CHECK-NOT: glow_sanitizer_bounds
// CHECK: memref.load %pointer
// CHECK: call @glow_sanitizer_bounds
// CHECK-NEXT: memref.load %pair
// CHECK: call @glow_sanitizer_bounds
// CHECK-NEXT: memref.load %first
func.func @bare_pointer(%x: memref<8xf32>, %i: index) {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %x : memref<8xf32> -> memref<f32>, index, index, index
  %pointer = memref.reinterpret_cast %base to offset: [0], sizes: [1], strides: [1] : memref<f32> to memref<1xf32>
  %pair = memref.reinterpret_cast %base to offset: [0], sizes: [2], strides: [1] : memref<f32> to memref<2xf32>
  %first = memref.reinterpret_cast %x to offset: [0], sizes: [1], strides: [1] : memref<8xf32> to memref<1xf32>
  %0 = memref.load %pointer[%i] : memref<1xf32>
  %1 = memref.load %pair[%i] : memref<2xf32>
  %2 = memref.load %first[%i] : memref<1xf32>
  return
}
