// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(expand-math))' | filecheck %s

// CHECK-LABEL: @single_precision
// CHECK-NOT: math.exp
// CHECK: arith.shli {{.*}} : vector<16xi32>
// CHECK-NOT: math.tanh
// CHECK: arith.divf {{.*}} : f32
// CHECK-NOT: math.erf
func.func @single_precision(%x: vector<16xf32>, %y: f32) -> (vector<16xf32>, f32) {
  %0 = math.exp %x : vector<16xf32>
  %1 = math.tanh %y : f32
  %2 = math.erf %1 : f32
  func.return %0, %2 : vector<16xf32>, f32
}

// The polynomials are not accurate enough for f64.
// CHECK-LABEL: @double_precision
// CHECK-NEXT: math.exp
func.func @double_precision(%x: f64) -> f64 {
  %0 = math.exp %x : f64
  func.return %0 : f64
}

// CHECK-LABEL: @shapes
// CHECK: math.exp {{.*}} : tensor<4xf32>
// CHECK: math.exp {{.*}} : vector<2x2xf32>
// CHECK-NOT: math.exp
func.func @shapes(%t: tensor<4xf32>, %square: vector<2x2xf32>, %x: f32) -> (tensor<4xf32>, vector<2x2xf32>, f32) {
  %0 = math.exp %t : tensor<4xf32>
  %1 = math.exp %square : vector<2x2xf32>
  %2 = math.exp %x : f32
  func.return %0, %1, %2 : tensor<4xf32>, vector<2x2xf32>, f32
}

// Only the first addition becomes part of its polynomial.
// CHECK-LABEL: @users_of_erf
// CHECK-NOT: %plus_one = arith.addf %{{\w+}}, %one
// CHECK: %times_one = arith.mulf %{{\w+}}, %one
// CHECK: %plus_two = arith.addf %{{\w+}}, %two
// CHECK: %plus_x = arith.addf %{{\w+}}, %x
// CHECK: %shared = arith.addf %{{\w+}}, %one
func.func @users_of_erf(%x: f32) -> (f32, f32, f32, f32, f32, f32) {
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %0 = math.erf %x : f32
  %plus_one = arith.addf %0, %one : f32
  %1 = math.erf %x : f32
  %times_one = arith.mulf %1, %one : f32
  %2 = math.erf %x : f32
  %plus_two = arith.addf %2, %two : f32
  %3 = math.erf %x : f32
  %plus_x = arith.addf %3, %x : f32
  %4 = math.erf %x : f32
  %shared = arith.addf %4, %one : f32
  func.return %plus_one, %times_one, %plus_two, %plus_x, %shared, %4 : f32, f32, f32, f32, f32, f32
}
