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
// CHECK: private @plus_one(
// CHECK: private @plus_two(
func.func private @plus_one(%x: tensor<4xf32>) -> tensor<4xf32> attributes {glow.kernel} {
  %term = arith.constant 1.0 : f32
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%x : tensor<4xf32>) {
  ^bb0(%old: f32):
    %s = arith.addf %old, %term : f32
    linalg.yield %s : f32
  } -> tensor<4xf32>
  func.return %0 : tensor<4xf32>
}
func.func private @plus_two(%x: tensor<4xf32>) -> tensor<4xf32> attributes {glow.kernel} {
  %term = arith.constant 2.0 : f32
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%x : tensor<4xf32>) {
  ^bb0(%old: f32):
    %s = arith.addf %old, %term : f32
    linalg.yield %s : f32
  } -> tensor<4xf32>
  func.return %0 : tensor<4xf32>
}

// With one it does, if it differs.
// CHECK: private @quantized(%x: tensor<4xi8>, %y: tensor<i32>, %{{[^ ]*}}: i32) ->
// CHECK-NOT: @other_offset
func.func private @quantized(%x: tensor<4xi8>, %y: tensor<i32>) -> (tensor<i32>, i32, i32) attributes {glow.kernel} {
  %0 = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
      iterator_types = ["reduction"]} ins(%x, %x : tensor<4xi8>, tensor<4xi8>) outs(%y : tensor<i32>) {
  ^bb0(%e: i8, %f: i8, %old: i32):
    %a = arith.extsi %e : i8 to i32
    %b = arith.extsi %f : i8 to i32
    %p = arith.muli %a, %b : i32
    %s = arith.addi %old, %p : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  %own = arith.constant 1 : i32
  %same = arith.constant 9 : i32
  %1 = arith.addi %own, %same : i32
  func.return %0, %1, %1 : tensor<i32>, i32, i32
}
func.func private @other_offset(%x: tensor<4xi8>, %y: tensor<i32>) -> (tensor<i32>, i32, i32) attributes {glow.kernel} {
  %0 = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
      iterator_types = ["reduction"]} ins(%x, %x : tensor<4xi8>, tensor<4xi8>) outs(%y : tensor<i32>) {
  ^bb0(%e: i8, %f: i8, %old: i32):
    %a = arith.extsi %e : i8 to i32
    %b = arith.extsi %f : i8 to i32
    %p = arith.muli %a, %b : i32
    %s = arith.addi %old, %p : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  %own = arith.constant 2 : i32
  %same = arith.constant 9 : i32
  %1 = arith.addi %own, %same : i32
  func.return %0, %1, %1 : tensor<i32>, i32, i32
}
