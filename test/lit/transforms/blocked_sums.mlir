// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s

!op = !transform.any_op

// Each block of 4 terms starts from zero.
// CHECK-LABEL: @long_sum
// CHECK: scf.for {{.*}} step %c4
// CHECK: iter_args(%s = %cst)
// CHECK: arith.addf
// CHECK: arith.addf
func.func @long_sum(%x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %0 = scf.for %i = %c0 to %c16 step %c1 iter_args(%s = %x) -> f32 {
    %t = arith.addf %s, %x : f32
    scf.yield %t : f32
  }
  return %0 : f32
}

// These are a product, a factor of a multiply-add, a maximum, and two sums that change places.
// CHECK-LABEL: @no_sums
// CHECK-NOT: -0.0
// CHECK: return
func.func @no_sums(%x: f32, %v: vector<2xf32>) -> (f32, vector<2xf32>, f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %0 = scf.for %i = %c0 to %c16 step %c1 iter_args(%s = %x) -> f32 {
    %t = arith.mulf %s, %x : f32
    scf.yield %t : f32
  }
  %1 = scf.for %i = %c0 to %c16 step %c1 iter_args(%s = %v) -> vector<2xf32> {
    %t = vector.fma %s, %v, %v : vector<2xf32>
    scf.yield %t : vector<2xf32>
  }
  %2 = scf.for %i = %c0 to %c16 step %c1 iter_args(%s = %x) -> f32 {
    %t = vector.multi_reduction <maximumf>, %v, %s [0] : vector<2xf32> to f32
    scf.yield %t : f32
  }
  %3:2 = scf.for %i = %c0 to %c16 step %c1 iter_args(%s = %x, %r = %x) -> (f32, f32) {
    %t = arith.addf %s, %x : f32
    %u = arith.addf %r, %x : f32
    scf.yield %u, %t : f32, f32
  }
  return %0, %1, %2, %3#0 : f32, vector<2xf32>, f32, f32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loops = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.glow.sum_in_blocks %loops {terms = 4} : !op
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @smallest_blocks
// CHECK: scf.for
func.func @smallest_blocks(%x: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c0 to %n step %c1 iter_args(%s = %x) -> f32 {
    %t = arith.addf %s, %x : f32
    scf.yield %t : f32
  }
  return %0 : f32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loops = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.glow.sum_in_blocks %loops {terms = 1} : !op
  }
}

// -----

!op = !transform.any_op

func.func @empty_blocks(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [5] : (!op) -> (!op, !op)
    // expected-error@+1 {{a block needs at least 1 term}}
    transform.glow.sum_in_blocks %loop {terms = 0} : !op
  }
}
