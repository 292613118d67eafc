// RUN: glow-opt %s --fold-memref-alias-ops | filecheck %s

!m = memref<8x8xf32>
!row = memref<4xf32, strided<[1], offset: 18>>
!spaced = memref<4xf32, strided<[2], offset: 16>>

// CHECK-LABEL: @scalars(
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.load %m[2, %i * 2]
// CHECK-NEXT: affine.store %{{\w+}}, %m[%i floordiv 8,
// CHECK: arith.muli %n
// CHECK: memref.load %m[
func.func @scalars(%m: !m, %n: index) -> f32 {
  %view = memref.subview %m[2, 0] [1, 4] [1, 2] : !m to !spaced
  %flat = memref.collapse_shape %m [[0, 1]] : !m into memref<64xf32>
  affine.for %i = 0 to 4 {
    %0 = affine.load %view[%i] : !spaced
    affine.store %0, %flat[%i] : memref<64xf32>
  }
  %1 = memref.load %view[%n] : !spaced
  return %1 : f32
}

// CHECK-LABEL: @nested(
// CHECK-NEXT: memref.subview %m[2, 3] [1, 2] [1, 1]
// CHECK-NEXT: return
func.func @nested(%m: !m) -> memref<2xf32, strided<[1], offset: 19>> {
  %view = memref.subview %m[2, 2] [1, 4] [1, 1] : !m to !row
  %0 = memref.subview %view[1] [2] [1] : !row to memref<2xf32, strided<[1], offset: 19>>
  return %0 : memref<2xf32, strided<[1], offset: 19>>
}

// The second read may pass the view's end, and the third skips elements.
// CHECK-LABEL: @vectors(
// CHECK: vector.transfer_read %m[
// CHECK-NEXT: vector.transfer_read %view[
// CHECK-NEXT: vector.transfer_read %spaced[
// CHECK: vector.load %m[
// CHECK-NEXT: vector.load %column[
func.func @vectors(%m: !m, %n: index, %f: f32) -> (vector<2xf32>, vector<2xf32>, vector<2xf32>, vector<2xf32>, vector<1xf32>) {
  %view = memref.subview %m[2, 2] [1, 4] [1, 1] : !m to !row
  %spaced = memref.subview %m[2, 0] [1, 4] [1, 2] : !m to !spaced
  %column = memref.subview %m[0, 0] [4, 1] [1, 1] : !m to memref<4xf32, strided<[8]>>
  %0 = vector.transfer_read %view[%n], %f {in_bounds = [true]} : !row, vector<2xf32>
  %1 = vector.transfer_read %view[%n], %f : !row, vector<2xf32>
  %2 = vector.transfer_read %spaced[%n], %f {in_bounds = [true]} : !spaced, vector<2xf32>
  %3 = vector.load %view[%n] : !row, vector<2xf32>
  %4 = vector.load %column[%n] : memref<4xf32, strided<[8]>>, vector<1xf32>
  return %0, %1, %2, %3, %4 : vector<2xf32>, vector<2xf32>, vector<2xf32>, vector<2xf32>, vector<1xf32>
}

// The counter of an scf loop cannot be an affine subscript.
// CHECK-LABEL: @moving_view(
// CHECK: affine.store %f, %view[0]
func.func @moving_view(%m: memref<8xf32>, %n: index, %f: f32) {
  scf.for %i = %n to %n step %n {
    %view = memref.subview %m[%i] [2] [1] : memref<8xf32> to memref<2xf32, strided<[1], offset: ?>>
    affine.store %f, %view[0] : memref<2xf32, strided<[1], offset: ?>>
  }
  return
}

// CHECK-LABEL: @masked(
// CHECK: arith.addi %n
// CHECK-NEXT: vector.mask
// CHECK: vector.transfer_read %m[
func.func @masked(%m: !m, %n: index, %f: f32, %mask: vector<2xi1>) -> vector<2xf32> {
  %view = memref.subview %m[2, 2] [1, 4] [1, 1] : !m to !row
  %0 = vector.mask %mask { vector.transfer_read %view[%n], %f {in_bounds = [true]} : !row, vector<2xf32> } : vector<2xi1> -> vector<2xf32>
  return %0 : vector<2xf32>
}

// The first subscript would be a product of two values. The offsets of the others are no affine dimensions.
// CHECK-LABEL: @not_affine(
// CHECK: affine.load %spaced
// CHECK: affine.load %by_data
// CHECK: affine.load %by_carried
func.func @not_affine(%m: memref<?xindex>, %n: index) -> index {
  %spaced = memref.subview %m[0] [4] [%n] : memref<?xindex> to memref<4xindex, strided<[?]>>
  %last = affine.for %i = 0 to 4 iter_args(%carried = %n) -> (index) {
    %0 = affine.load %spaced[%i] : memref<4xindex, strided<[?]>>
    %by_data = memref.subview %m[%0] [4] [1] : memref<?xindex> to memref<4xindex, strided<[1], offset: ?>>
    %1 = affine.load %by_data[%i] : memref<4xindex, strided<[1], offset: ?>>
    %by_carried = memref.subview %m[%carried] [4] [1] : memref<?xindex> to memref<4xindex, strided<[1], offset: ?>>
    %2 = affine.load %by_carried[%i] : memref<4xindex, strided<[1], offset: ?>>
    %sum = arith.addi %1, %2 : index
    affine.yield %sum : index
  }
  return %last : index
}

// A vector without axes gives no last axis to compare.
// CHECK-LABEL: @one_element(
// CHECK: vector.load %row
func.func @one_element(%m: !m, %i: index) -> vector<f32> {
  %row = memref.subview %m[2, 2] [1, 4] [1, 1] : !m to !row
  %0 = vector.load %row[%i] : !row, vector<f32>
  return %0 : vector<f32>
}
