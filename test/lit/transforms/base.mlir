// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter

!op = !transform.any_op

func.func @too_many_sizes(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it has 3 loops, and 4 sizes are given}}
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [0, 0, 0, 2] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @negative_size(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{one of the sizes is negative}}
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [-2] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

// expected-note@+1 {{this is the op}}
func.func @not_structured(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error@+1 {{it is not a structured op}}
    %g = transform.structured.generalize %f : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @no_such_loop(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it has no loop 3}}
    %size = transform.glow.even_size %m {loop = 3, at_most = 8} : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @effects(%y: tensor<4xf32>, %fine: i1) -> tensor<4xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%y : tensor<4xf32>) {
  ^bb0(%old: f32):
    cf.assert %fine, "not fine"
    linalg.yield %old : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{its body holds more than arithmetic and loads}}
    %tile, %loop = transform.structured.tile_using_for %g tile_sizes [2] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @two_outputs(%y: tensor<4xf32>) -> tensor<4xf32> {
  // expected-note@+1 {{this is the op}}
  %0:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%y, %y : tensor<4xf32>, tensor<4xf32>) {
  ^bb0(%old: f32, %old2: f32):
    linalg.yield %old2, %old : f32, f32
  } -> (tensor<4xf32>, tensor<4xf32>)
  return %0#0 : tensor<4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{it needs one output}}
    transform.structured.vectorize %g : !op
  }
}

// -----

!op = !transform.any_op

func.func @no_sum(%x: tensor<4xf32>, %y: tensor<f32>) -> tensor<f32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]} ins(%x : tensor<4xf32>) outs(%y : tensor<f32>) {
  ^bb0(%e: f32, %old: f32):
    %d = arith.subf %e, %old : f32
    linalg.yield %d : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{would reorder the terms}}
    transform.structured.vectorize %g : !op
  }
}
