// RUN: glow-opt %s --split-input-file --verify-diagnostics --mlir-print-local-scope --transform-interpreter | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @reduction_first
// CHECK: (d0, d1, d2) -> (d1, d0)
// CHECK-SAME: iterator_types = ["reduction", "parallel", "parallel"]
func.func @reduction_first(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %g = transform.structured.generalize %m : (!op) -> !op
    %turned = transform.structured.interchange %g iterator_interchange = [2, 0, 1] : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @no_permutation(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{[0, 1] is no permutation of its 3 loops}}
    %turned = transform.structured.interchange %m iterator_interchange = [0, 1] : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @ordered(%x: tensor<4x4xf32>, %y: tensor<f32>) -> tensor<f32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>],
      iterator_types = ["reduction", "reduction"]} ins(%x : tensor<4x4xf32>) outs(%y : tensor<f32>) {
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
    %turned = transform.structured.interchange %g iterator_interchange = [1, 0] : (!op) -> !op
  }
}
