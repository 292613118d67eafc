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

// In double precision, numpy's last bit need not be the right one, and its fma would round twice.
// CHECK-LABEL: @math(
// CHECK: arith.constant 2.71828175 : f32
// CHECK: math.exp {{.*}} : f64
// CHECK-NEXT: math.fma
func.func @math() -> (f32, f64, f32) {
  %one = arith.constant 1.0 : f32
  %double = arith.constant 1.0 : f64
  %0 = math.exp %one : f32
  %1 = math.exp %double : f64
  %2 = math.fma %one, %one, %one : f32
  return %0, %1, %2 : f32, f64, f32
}

// CHECK-LABEL: @other_types(
// CHECK: arith.addi {{.*}} : vector<[4]xi32>
// CHECK-NEXT: arith.addi {{.*}} : tensor<5000xi32>
// CHECK-NEXT: arith.addi {{.*}} : i24
// CHECK-NEXT: arith.trunci {{.*}} to i24
// CHECK-NEXT: arith.extsi {{.*}} : i24 to i32
func.func @other_types() -> (vector<[4]xi32>, tensor<5000xi32>, i24, i24, i32) {
  %scalable = arith.constant dense<3> : vector<[4]xi32>
  %large = arith.constant dense<3> : tensor<5000xi32>
  %odd = arith.constant 3 : i24
  %plain = arith.constant 3 : i32
  %0 = arith.addi %scalable, %scalable : vector<[4]xi32>
  %1 = arith.addi %large, %large : tensor<5000xi32>
  %2 = arith.addi %odd, %odd : i24
  %3 = arith.trunci %plain : i32 to i24
  %4 = arith.extsi %odd : i24 to i32
  return %0, %1, %2, %3, %4 : vector<[4]xi32>, tensor<5000xi32>, i24, i24, i32
}

// CHECK-LABEL: @unknown_size(
// CHECK-NEXT: arith.subi
func.func @unknown_size(%x: tensor<?xi32>) -> tensor<?xi32> {
  %0 = arith.subi %x, %x : tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: @two_results(
// CHECK: arith.mului_extended
func.func @two_results() -> (i32, i32) {
  %three = arith.constant 3 : i32
  %low, %high = arith.mului_extended %three, %three : i32
  return %low, %high : i32, i32
}

// A long integer would be rounded twice on its way to f16, and numpy rounds only to the nearest.
// CHECK-LABEL: @roundings(
// CHECK-DAG: %[[SINGLE:\w+]] = arith.constant 3.000000e+00 : f32
// CHECK-DAG: %[[HALF:\w+]] = arith.constant 3.000000e+00 : f16
// CHECK-DAG: %[[NEAREST:\w+]] = arith.constant 1.000000e+00 : f16
// CHECK: %[[TWICE:\w+]] = arith.sitofp {{.*}} : i64 to f16
// CHECK-NEXT: %[[UPWARD:\w+]] = arith.truncf
// CHECK-NEXT: return %[[SINGLE]], %[[HALF]], %[[TWICE]], %[[NEAREST]], %[[UPWARD]]
func.func @roundings() -> (f32, f16, f16, f16, f16) {
  %long = arith.constant 3 : i64
  %short = arith.constant 3 : i8
  %near_one = arith.constant 1.0001 : f32
  %0 = arith.sitofp %long : i64 to f32
  %1 = arith.sitofp %short : i8 to f16
  %2 = arith.sitofp %long : i64 to f16
  %3 = arith.truncf %near_one : f32 to f16
  %4 = arith.truncf %near_one upward : f32 to f16
  return %0, %1, %2, %3, %4 : f32, f16, f16, f16, f16
}

// numpy's booleans are no integers of one bit.
// CHECK-LABEL: @one_bit(
// CHECK-DAG: %[[FALSE:\w+]] = arith.constant false
// CHECK-DAG: %[[TWO:\w+]] = arith.constant 2 : i8
// CHECK: %[[SHIFTED:\w+]] = arith.shli
// CHECK-NEXT: %[[CONVERTED:\w+]] = arith.fptoui
// CHECK-NEXT: return %[[SHIFTED]], %[[CONVERTED]], %[[FALSE]], %[[TWO]]
func.func @one_bit() -> (i1, i1, i1, i8) {
  %true = arith.constant true
  %three = arith.constant 3.0 : f32
  %one = arith.constant 1 : i8
  %0 = arith.shli %true, %true : i1
  %1 = arith.fptoui %three : f32 to i1
  %2 = arith.cmpi ne, %true, %true : i1
  %3 = arith.shli %one, %one : i8
  return %0, %1, %2, %3 : i1, i1, i1, i8
}

// CHECK-LABEL: @gathered(
// CHECK-NEXT: arith.constant 2.0
// CHECK-NEXT: linalg.generic
// CHECK-NOT: arith.constant
func.func @gathered(%x: tensor<f32>) -> tensor<f32> {
  %0 = linalg.generic {indexing_maps = [affine_map<() -> ()>], iterator_types = []} outs(%x : tensor<f32>) {
  ^bb0(%a: f32):
    %one = arith.constant 1.0 : f32
    %two = arith.addf %one, %one : f32
    %product = arith.mulf %a, %two : f32
    linalg.yield %product : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @declared(
func.func private @declared()

// CHECK-LABEL: @unknown_function(
// CHECK: math.ctpop
func.func @unknown_function() -> i32 {
  %three = arith.constant 3 : i32
  %0 = math.ctpop %three : i32
  return %0 : i32
}

// CHECK-LABEL: @odd_elements(
// CHECK: arith.muli
func.func @odd_elements(%x: vector<2xi24>) -> vector<2xi24> {
  %three = arith.constant dense<3> : vector<2xi24>
  %0 = arith.muli %x, %three : vector<2xi24>
  return %0 : vector<2xi24>
}
