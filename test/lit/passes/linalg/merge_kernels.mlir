// RUN: glow-opt %s --pass-pipeline='builtin.module(merge-kernels)' | filecheck %s

// CHECK: call @double(%x)
// CHECK-NEXT: call @double(%a)
// CHECK-NEXT: call @triple(%b)
// CHECK-NOT: @twice
func.func @main_graph(%x: f32) -> f32 {
  %a = func.call @double(%x) : (f32) -> f32
  %b = func.call @twice(%a) : (f32) -> f32
  %c = func.call @triple(%b) : (f32) -> f32
  func.return %c : f32
}
func.func private @double(%x: f32) -> f32 attributes {glow.kernel} {
  %factor = arith.constant 2.0 : f32
  %y = arith.mulf %x, %factor : f32
  func.return %y : f32
}
func.func private @twice(%in: f32) -> f32 attributes {glow.kernel} {
  %two = arith.constant 2.0 : f32
  %out = arith.mulf %in, %two : f32
  func.return %out : f32
}
func.func private @triple(%x: f32) -> f32 attributes {glow.kernel} {
  %factor = arith.constant 3.0 : f32
  %y = arith.mulf %x, %factor : f32
  func.return %y : f32
}

// Without an integer contraction, a constant does not become an argument.
// CHECK: private @plus_one(%x: f32)
// CHECK: private @plus_two(%x: f32)
func.func private @plus_one(%x: f32) -> f32 attributes {glow.kernel} {
  %term = arith.constant 1.0 : f32
  %y = arith.addf %x, %term : f32
  func.return %y : f32
}
func.func private @plus_two(%x: f32) -> f32 attributes {glow.kernel} {
  %term = arith.constant 2.0 : f32
  %y = arith.addf %x, %term : f32
  func.return %y : f32
}
