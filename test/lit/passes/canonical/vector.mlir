// RUN: glow-opt %s --canonicalize | filecheck %s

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

// CHECK-LABEL: @repeated_row(
// CHECK-NEXT: vector.broadcast
// CHECK-NEXT: vector.transpose
func.func @repeated_row(%v: vector<2xf32>) -> vector<2x2xf32> {
  %rows = vector.broadcast %v : vector<2xf32> to vector<2x2xf32>
  %0 = vector.transpose %rows, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
  return %0 : vector<2x2xf32>
}

// The second position is out of bounds, and the third is partly unknown.
// CHECK-LABEL: @positions(
// CHECK: vector.extract %v[1, 1]
// CHECK-NEXT: vector.extract %v[%c1, %c2]
// CHECK-NEXT: vector.extract %v[%c1, %i]
func.func @positions(%v: vector<2x2xf32>, %i: index) -> (f32, f32, f32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %0 = vector.extract %v[%c1, %c1] : f32 from vector<2x2xf32>
  %1 = vector.extract %v[%c1, %c2] : f32 from vector<2x2xf32>
  %2 = vector.extract %v[%c1, %i] : f32 from vector<2x2xf32>
  return %0, %1, %2 : f32, f32, f32
}

// What was inserted may be in what is extracted.
// CHECK-LABEL: @overlaps(
// CHECK: vector.extract %anywhere[0]
// CHECK: vector.extract %corner[0]
func.func @overlaps(%v: vector<2x2xf32>, %row: vector<2xf32>, %f: f32, %i: index) -> (vector<2xf32>, vector<2xf32>) {
  %anywhere = vector.insert %row, %v[%i] : vector<2xf32> into vector<2x2xf32>
  %0 = vector.extract %anywhere[0] : vector<2xf32> from vector<2x2xf32>
  %corner = vector.insert %f, %v[0, 1] : f32 into vector<2x2xf32>
  %1 = vector.extract %corner[0] : vector<2xf32> from vector<2x2xf32>
  return %0, %1 : vector<2xf32>, vector<2xf32>
}

// CHECK-LABEL: @extracted_twice(
// CHECK: vector.extract %v[1, 0]
// CHECK-NEXT: vector.extract %row[%i]
// CHECK: vector.extract %any_row[0]
func.func @extracted_twice(%v: vector<2x2xf32>, %i: index) -> (f32, f32, f32) {
  %row = vector.extract %v[1] : vector<2xf32> from vector<2x2xf32>
  %0 = vector.extract %row[0] : f32 from vector<2xf32>
  %1 = vector.extract %row[%i] : f32 from vector<2xf32>
  %any_row = vector.extract %v[%i] : vector<2xf32> from vector<2x2xf32>
  %2 = vector.extract %any_row[0] : f32 from vector<2xf32>
  return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL: @partly_constant(
// CHECK-COUNT-3: vector.insert
// CHECK-NEXT: vector.extract_strided_slice
// CHECK-COUNT-2: vector.shuffle
// CHECK-NEXT: vector.create_mask
func.func @partly_constant(%v: vector<2xi32>, %x: i32, %i: index)
    -> (vector<2xi32>, vector<2xi32>, vector<2xi32>, vector<1xi32>, vector<2xi32>, vector<2xi32>, vector<2x2xi1>) {
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %known = arith.constant dense<[0, 1]> : vector<2xi32>
  %0 = vector.insert %x, %known[0] : i32 into vector<2xi32>
  %1 = vector.insert %nine, %v[0] : i32 into vector<2xi32>
  %2 = vector.insert %nine, %known[%i] : i32 into vector<2xi32>
  %3 = vector.extract_strided_slice %v {offsets = [1], sizes = [1], strides = [1]} : vector<2xi32> to vector<1xi32>
  %4 = vector.shuffle %v, %known [1, 2] : vector<2xi32>, vector<2xi32>
  %5 = vector.shuffle %known, %v [1, 2] : vector<2xi32>, vector<2xi32>
  %6 = vector.create_mask %c1, %i : vector<2x2xi1>
  return %0, %1, %2, %3, %4, %5, %6
    : vector<2xi32>, vector<2xi32>, vector<2xi32>, vector<1xi32>, vector<2xi32>, vector<2xi32>, vector<2x2xi1>
}

// The first has a lane of poison, and the second has operands without axes.
// CHECK-LABEL: @odd_shuffles(
// CHECK-COUNT-2: vector.shuffle
func.func @odd_shuffles(%x: vector<i32>) -> (vector<2xi32>, vector<2xi32>) {
  %known = arith.constant dense<[0, 1]> : vector<2xi32>
  %0 = vector.shuffle %known, %known [-1, 0] : vector<2xi32>, vector<2xi32>
  %1 = vector.shuffle %x, %x [0, 1] : vector<i32>, vector<i32>
  return %0, %1 : vector<2xi32>, vector<2xi32>
}

// A transfer's lowering reads its mask as a box. The second read repeats one element, so it has no bounds.
// CHECK-LABEL: @special_transfers(
// CHECK: vector.constant_mask [4]
// CHECK-COUNT-2: vector.transfer_read
func.func @special_transfers(%x: tensor<6xf32>, %i: index, %f: f32) -> (vector<4xf32>, vector<4xf32>) {
  %mask = vector.constant_mask [4] : vector<4xi1>
  %0 = vector.transfer_read %x[%i], %f, %mask : tensor<6xf32>, vector<4xf32>
  %1 = vector.transfer_read %x[%i], %f {in_bounds = [true], permutation_map = affine_map<(i) -> (0)>}
    : tensor<6xf32>, vector<4xf32>
  return %0, %1 : vector<4xf32>, vector<4xf32>
}

// CHECK-LABEL: @unknown_lane(
// CHECK: vector.extract %known[%i]
func.func @unknown_lane(%i: index) -> i32 {
  %known = arith.constant dense<[0, 1]> : vector<2xi32>
  %0 = vector.extract %known[%i] : i32 from vector<2xi32>
  return %0 : i32
}
