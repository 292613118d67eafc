// RUN: glow-opt %s --canonicalize | filecheck %s

// CHECK-LABEL: @constants(
// CHECK-DAG: %[[WRAPPED:\S+]] = arith.constant -56 : i8
// CHECK-DAG: %[[SUM:\w+]] = arith.constant dense<[2.0{{.*}}, 4.0{{.*}}]> : vector<2xf32>
// CHECK-DAG: %[[LESS:\w+]] = arith.constant true
// CHECK: return %[[WRAPPED]], %[[SUM]], %[[LESS]]
func.func @constants() -> (i8, vector<2xf32>, i1) {
  %a = arith.constant 100 : i8
  %v = arith.constant dense<[1.0, 2.0]> : vector<2xf32>
  %0 = arith.addi %a, %a : i8
  %1 = arith.addf %v, %v : vector<2xf32>
  %2 = arith.cmpi ult, %a, %0 : i8
  return %0, %1, %2 : i8, vector<2xf32>, i1
}

// None of these has a defined result, or one whose bits are the same on every machine.
// CHECK-LABEL: @undefined(
// CHECK-COUNT-2: arith.divsi
// CHECK: arith.shli
// CHECK: arith.fptosi
// CHECK: arith.divf
func.func @undefined() -> (i8, i8, i8, i8, f32) {
  %zero = arith.constant 0 : i8
  %least = arith.constant -128 : i8
  %minus = arith.constant -1 : i8
  %eight = arith.constant 8 : i8
  %large = arith.constant 128.0 : f32
  %nought = arith.constant 0.0 : f32
  %0 = arith.divsi %eight, %zero : i8
  %1 = arith.divsi %least, %minus : i8
  %2 = arith.shli %minus, %eight : i8
  %3 = arith.fptosi %large : f32 to i8
  %4 = arith.divf %nought, %nought : f32
  return %0, %1, %2, %3, %4 : i8, i8, i8, i8, f32
}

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

// In double precision, numpy's last bit need not be the right one.
// CHECK-LABEL: @math(
// CHECK: arith.constant 2.71828175 : f32
// CHECK: math.exp {{.*}} : f64
// CHECK-NEXT: math.floor %f
// CHECK-NEXT: return
func.func @math(%f: f32) -> (f32, f64, f32) {
  %one = arith.constant 1.0 : f32
  %double = arith.constant 1.0 : f64
  %0 = math.exp %one : f32
  %1 = math.exp %double : f64
  %whole = math.floor %f : f32
  %2 = math.ceil %whole : f32
  return %0, %1, %2 : f32, f64, f32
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
