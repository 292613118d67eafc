// RUN: glow-opt %s --canonicalize | filecheck %s

// CHECK-LABEL: @affine(
// CHECK-NEXT: affine.for %i = 0 to 8 {
// CHECK-NEXT: affine.store %x, %m[%i * 2 + 3]
// CHECK-NEXT: }
// CHECK-NEXT: return %n
func.func @affine(%m: memref<32xf32>, %x: f32, %n: index) -> index {
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  affine.for %i = 0 to %c8 {
    %twice = affine.apply affine_map<(d0) -> (d0 * 2)>(%i)
    affine.if affine_set<()[s0] : (s0 - 2 >= 0)>()[%c3] {
      affine.store %x, %m[%twice + symbol(%c3)] : memref<32xf32>
    }
  }
  %0 = affine.min affine_map<(d0) -> (d0 + 1, d0)>(%n)
  return %0 : index
}

// The map takes in the op that feeds it, although the number of its operands stays.
// CHECK-LABEL: @composed(
// CHECK-NEXT: affine.load %m[symbol(%i) + 1]
func.func @composed(%m: memref<?xf32>, %i: index) -> f32 {
  %next = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
  %0 = affine.load %m[%next] : memref<?xf32>
  return %0 : f32
}

// CHECK-LABEL: @repeated_operand(
// CHECK-NEXT: affine.apply #{{\w+}}{{ ?}}{{[^,]*$}}
func.func @repeated_operand(%i: index) -> index {
  %0 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%i, %i]
  return %0 : index
}

// No map can multiply two values.
// CHECK-LABEL: @product_of_symbols(
// CHECK-NEXT: affine.apply
// CHECK-NEXT: affine.for
// CHECK: affine.for
func.func @product_of_symbols(%m: memref<f32>, %x: f32, %a: index, %b: index) -> index {
  %0 = affine.apply affine_map<()[s0, s1] -> (s0 * s1)>()[%a, %b]
  affine.for %i = 0 to %0 {
    affine.store %x, %m[] : memref<f32>
  }
  affine.for %i = affine_map<()[s0, s1] -> (s0 * s1)>()[%a, %b] to affine_map<()[s0, s1] -> (s0 * s1 + 1)>()[%a, %b] {
    affine.store %x, %m[] : memref<f32>
  }
  return %0 : index
}

// One of the two constraints is known to hold.
// CHECK-LABEL: @unknown_constraint(
// CHECK: affine.if
func.func @unknown_constraint(%m: memref<f32>, %x: f32, %n: index) {
  %c3 = arith.constant 3 : index
  affine.if affine_set<()[s0, s1] : (s0 - 2 >= 0, s1 - 2 >= 0)>()[%c3, %n] {
    affine.store %x, %m[] : memref<f32>
  }
  return
}

// CHECK-LABEL: @constant_indices(
// CHECK-DAG: %[[ROW:\w+]] = arith.constant 2 : index
// CHECK-DAG: %[[COLUMN:\w+]] = arith.constant 1 : index
// CHECK: %[[BY_SIZE:\w+]] = affine.delinearize_index
// CHECK: %[[OF_INPUT:\w+]] = affine.delinearize_index %n
// CHECK-NEXT: return %[[ROW]], %[[COLUMN]], %[[BY_SIZE]], %[[OF_INPUT]]
func.func @constant_indices(%n: index) -> (index, index, index, index) {
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %0:2 = affine.delinearize_index %c7 into (4, 3) : index, index
  %1:2 = affine.delinearize_index %c7 into (4, %c3) : index, index
  %2:2 = affine.delinearize_index %n into (4, 3) : index, index
  return %0#0, %0#1, %1#1, %2#1 : index, index, index, index
}

// Only the first puts the same indices together with the same sizes.
// CHECK-LABEL: @linearized_again(
// CHECK-COUNT-4: affine.linearize_index
// CHECK-NEXT: return %n,
func.func @linearized_again(%n: index, %a: index, %b: index) -> (index, index, index, index, index) {
  %i:2 = affine.delinearize_index %n into (4, 3) : index, index
  %j:2 = affine.delinearize_index %n into (4, %a) : index, index
  %0 = affine.linearize_index [%i#0, %i#1] by (4, 3) : index
  %1 = affine.linearize_index [%i#1, %i#0] by (4, 3) : index
  %2 = affine.linearize_index [%i#0, %i#1] by (3, 4) : index
  %3 = affine.linearize_index [%j#0, %j#1] by (4, %b) : index
  %4 = affine.linearize_index [%a, %b] by (4, 3) : index
  return %0, %1, %2, %3, %4 : index, index, index, index, index
}
