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
