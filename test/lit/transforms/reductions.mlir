// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @partial_sums
// CHECK: linalg.fill {start} {{.*}} -> tensor<10x12x4xf32>
// CHECK: scf.for
// CHECK: iterator_types = ["parallel", "parallel", "parallel"]{{.*}} {step}
// CHECK: } {loop}
// CHECK: iterator_types = ["parallel", "parallel", "reduction"]{{.*}} outs(%c {{.*}} {total}
func.func @partial_sums(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %start, %step, %total, %loop = transform.structured.tile_reduction_using_for %m by tile_sizes = [0, 0, 4] : (!op) -> (!op, !op, !op, !op)
    transform.annotate %start "start" : !op
    transform.annotate %step "step" : !op
    transform.annotate %total "total" : !op
    transform.annotate %loop "loop" : !op
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @remainder
// CHECK: %[[MAIN:.*]] = linalg.matmul ins({{.*}} : tensor<10x4xf32>, tensor<4x12xf32>) outs(%c
// CHECK: linalg.matmul ins({{.*}} : tensor<10x3xf32>, tensor<3x12xf32>) outs(%[[MAIN]]
func.func @remainder(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %main, %rest = transform.glow.split_remainder %m {loop = 2, multiple = 4} : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @parallel_loop(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{only its reductions [2] take a size}}
    %new:4 = transform.structured.tile_reduction_using_for %m by tile_sizes = [2, 0, 4] : (!op) -> (!op, !op, !op, !op)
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
    %main, %rest = transform.glow.split_remainder %g {loop = 1, multiple = 3} : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @no_sizes(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{only its reductions [2] take a size}}
    %new:4 = transform.structured.tile_reduction_using_for %m by tile_sizes = [0, 0, 0] : (!op) -> (!op, !op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @remainder_of_rows(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it needs a reduction loop}}
    %main, %rest = transform.glow.split_remainder %m {loop = 0, multiple = 4} : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @multiple_of_zero(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{a multiple of 1 or more}}
    %main, %rest = transform.glow.split_remainder %m {loop = 2, multiple = 0} : (!op) -> (!op, !op)
  }
}
