// RUN: glow-opt %s --canonicalize | filecheck %s
// GUARDS: passes/canonical/index.py passes/canonical/math.py passes/canonical/ub.py

// CHECK-LABEL: @identities(
// CHECK-NEXT: %[[ZERO:\w+]] = arith.constant 0 : i32
// CHECK-NEXT: return %x, %[[ZERO]], %[[ZERO]], %x, %f, %f
func.func @identities(%x: i32, %y: i32, %f: f32) -> (i32, i32, i32, i32, f32, f32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %minus_zero = arith.constant -0.0 : f32
  %0 = arith.muli %one, %x : i32
  %1 = arith.muli %x, %zero : i32
  %2 = arith.subi %x, %x : i32
  %sum = arith.addi %x, %y : i32
  %3 = arith.subi %sum, %y : i32
  %4 = arith.addf %f, %minus_zero : f32
  %negated = arith.negf %f : f32
  %5 = arith.negf %negated : f32
  return %0, %1, %2, %3, %4, %5 : i32, i32, i32, i32, f32, f32
}

// Each would be wrong for an infinity, a NaN or a zero of the other sign, or would round otherwise.
// CHECK-LABEL: @inexact(
// CHECK: arith.mulf
// CHECK: arith.subf
// CHECK: arith.cmpf
// CHECK-COUNT-2: arith.addf
func.func @inexact(%f: f32) -> (f32, f32, i1, f32) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %0 = arith.mulf %f, %zero : f32
  %1 = arith.subf %f, %f : f32
  %2 = arith.cmpf oeq, %f, %f : f32
  %sum = arith.addf %f, %one : f32
  %3 = arith.addf %sum, %one : f32
  return %0, %1, %2, %3 : f32, f32, i1, f32
}

// CHECK-LABEL: @chain(
// CHECK-NEXT: %[[SIX:\w+]] = arith.constant 6 : i32
// CHECK-NEXT: arith.addi %x, %[[SIX]] : i32
// CHECK-NEXT: arith.cmpi sge, %x, %y
// CHECK-NEXT: return
func.func @chain(%x: i32, %y: i32) -> (i32, i1) {
  %three = arith.constant 3 : i32
  %true = arith.constant true
  %first = arith.addi %x, %three overflow<nsw> : i32
  %0 = arith.addi %first, %three overflow<nsw> : i32
  %less = arith.cmpi slt, %x, %y : i32
  %1 = arith.xori %less, %true : i1
  return %0, %1 : i32, i1
}

// The second round trip loses the high bits of the index, and the third the low bits of the float.
// CHECK-LABEL: @casts(
// CHECK-NEXT: arith.index_cast %i
// CHECK-NEXT: arith.index_cast
// CHECK-NEXT: arith.truncf %f
// CHECK-NEXT: arith.extf
// CHECK-NEXT: return %x,
func.func @casts(%x: i32, %i: index, %f: f32) -> (i32, index, f32) {
  %wide = arith.index_cast %x : i32 to index
  %0 = arith.index_cast %wide : index to i32
  %narrow = arith.index_cast %i : index to i32
  %1 = arith.index_cast %narrow : i32 to index
  %half = arith.truncf %f : f32 to f16
  %2 = arith.extf %half : f16 to f32
  return %0, %1, %2 : i32, index, f32
}

// CHECK-LABEL: @index_and_poison(
// CHECK-NEXT: %[[NINE:\w+]] = arith.constant 9 : index
// CHECK-NEXT: %[[KEPT:\w+]] = index.add %i, %[[NINE]]
// CHECK-NEXT: return %[[KEPT]], %i
func.func @index_and_poison(%i: index, %c: i1) -> (index, index) {
  %three = index.constant 3
  %nine = index.mul %three, %three
  %0 = index.add %i, %nine
  %poison = ub.poison : index
  %1 = arith.select %c, %poison, %i : index
  return %0, %1 : index, index
}

// CHECK-LABEL: @cancelled(
// CHECK-NEXT: %[[MASKED:\w+]] = arith.andi %x, %y
// CHECK-NEXT: return %x, %[[MASKED]], %x
func.func @cancelled(%x: i32, %y: i32) -> (i32, i32, i32) {
  %difference = arith.subi %x, %y : i32
  %0 = arith.addi %y, %difference : i32
  %masked = arith.andi %x, %y : i32
  %1 = arith.andi %masked, %y : i32
  %flipped = arith.xori %x, %y : i32
  %2 = arith.xori %flipped, %y : i32
  return %0, %1, %2 : i32, i32, i32
}

// CHECK-LABEL: @third_operand(
// CHECK-NEXT: arith.subi %x, %y
// CHECK-NEXT: arith.addi %difference, %z
// CHECK-NEXT: arith.addi %x, %y
// CHECK-NEXT: arith.subi %sum, %z
// CHECK-NEXT: arith.xori %x, %y
// CHECK-NEXT: arith.xori %flipped, %z
// CHECK-NEXT: arith.muli %x, %z
func.func @third_operand(%x: i32, %y: i32, %z: i32) -> (i32, i32, i32, i32) {
  %difference = arith.subi %x, %y : i32
  %0 = arith.addi %difference, %z : i32
  %sum = arith.addi %x, %y : i32
  %1 = arith.subi %sum, %z : i32
  %flipped = arith.xori %x, %y : i32
  %2 = arith.xori %flipped, %z : i32
  %3 = arith.muli %x, %z : i32
  return %0, %1, %2, %3 : i32, i32, i32, i32
}

// CHECK-LABEL: @no_inversion(
// CHECK: arith.cmpi slt
// CHECK-NEXT: arith.xori %less, %c
// CHECK-NEXT: arith.xori %c, %true
func.func @no_inversion(%x: i32, %y: i32, %c: i1) -> (i1, i1) {
  %true = arith.constant true
  %less = arith.cmpi slt, %x, %y : i32
  %0 = arith.xori %less, %c : i1
  %1 = arith.xori %c, %true : i1
  return %0, %1 : i1, i1
}

// Only the first is its own condition.
// CHECK-LABEL: @selected_truth(
// CHECK-COUNT-4: arith.select
// CHECK-NEXT: return %c,
func.func @selected_truth(%c: i1, %d: i1) -> (i1, i1, i1, i8, vector<2xi1>) {
  %true = arith.constant true
  %false = arith.constant false
  %one = arith.constant 1 : i8
  %zero = arith.constant 0 : i8
  %all = arith.constant dense<true> : vector<2xi1>
  %none = arith.constant dense<false> : vector<2xi1>
  %0 = arith.select %c, %true, %false : i1
  %1 = arith.select %c, %d, %false : i1
  %2 = arith.select %c, %true, %d : i1
  %3 = arith.select %c, %one, %zero : i8
  %4 = arith.select %c, %all, %none : vector<2xi1>
  return %0, %1, %2, %3, %4 : i1, i1, i1, i8, vector<2xi1>
}

// CHECK-LABEL: @round_trips(
// CHECK: %[[SHORT:\w+]] = arith.trunci
// CHECK: %[[LONG:\w+]] = arith.index_cast %{{\w+}} : index to i16
// CHECK: %[[ROUNDED:\w+]] = arith.truncf
// CHECK-NEXT: return %x, %[[SHORT]], %[[LONG]], %[[ROUNDED]]
func.func @round_trips(%x: i8, %h: f16) -> (i8, i16, i16, f16) {
  %wide = arith.extsi %x : i8 to i32
  %0 = arith.trunci %wide : i32 to i8
  %1 = arith.trunci %wide : i32 to i16
  %index = arith.index_cast %x : i8 to index
  %2 = arith.index_cast %index : index to i16
  %single = arith.extf %h : f16 to f32
  %3 = arith.truncf %single upward : f32 to f16
  return %0, %1, %2, %3 : i8, i16, i16, f16
}

// CHECK-LABEL: @repeated_functions(
// CHECK-NEXT: %[[WHOLE:\w+]] = math.floor %f
// CHECK-NEXT: %[[SIZE:\w+]] = math.absf %f
// CHECK-NEXT: %[[POWER:\w+]] = math.powf %f, %f
// CHECK-NEXT: return %[[WHOLE]], %[[SIZE]], %f, %[[POWER]]
func.func @repeated_functions(%f: f32) -> (f32, f32, f32, f32) {
  %one = arith.constant 1.0 : f32
  %whole = math.floor %f : f32
  %0 = math.ceil %whole : f32
  %size = math.absf %f : f32
  %1 = math.absf %size : f32
  %2 = math.powf %f, %one : f32
  %3 = math.powf %f, %f : f32
  return %0, %1, %2, %3 : f32, f32, f32, f32
}

// The order of its operands is all that arith would change.
// CHECK-LABEL: @index_with_constant_first(
// CHECK: index.add %{{\w+}}, %i
func.func @index_with_constant_first(%i: index) -> index {
  %three = index.constant 3
  %0 = index.add %three, %i
  return %0 : index
}

// It gives NaN, so it is not computed, and swapping its constants would never end.
// CHECK-LABEL: @two_constants(
// CHECK: arith.addf %high, %low
func.func @two_constants() -> f32 {
  %high = arith.constant 0x7F800000 : f32
  %low = arith.constant 0xFF800000 : f32
  %0 = arith.addf %high, %low : f32
  return %0 : f32
}

// CHECK-LABEL: @rearranged_poison(
// CHECK-NEXT: %[[POISON:\w+]] = ub.poison : f32
// CHECK-NEXT: %[[LANE:\w+]] = vector.extract %v[0]
// CHECK-NEXT: return %[[POISON]], %[[LANE]]
func.func @rearranged_poison(%v: vector<2xf32>) -> (f32, f32) {
  %poison = ub.poison : vector<2xf32>
  %0 = vector.extract %poison[0] : f32 from vector<2xf32>
  %1 = vector.extract %v[0] : f32 from vector<2xf32>
  return %0, %1 : f32, f32
}
