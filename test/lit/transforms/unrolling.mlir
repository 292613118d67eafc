// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s

!op = !transform.any_op

// Five steps are two rounds of two, and one that is left over.
// CHECK-LABEL: @with_a_rest
// CHECK: scf.for {{.*}} to %c8 step %c4
// CHECK-COUNT-2: linalg.matmul
// CHECK: scf.for %{{.*}} = %c8{{.*}} to %c10
// CHECK: linalg.matmul
func.func @with_a_rest(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}

// CHECK-LABEL: @completely
// CHECK-NOT: scf.for
// CHECK-COUNT-2: linalg.matmul
// CHECK-NOT: scf.for
// CHECK: return
func.func @completely(%a: tensor<4x7xf32>, %b: tensor<7x12xf32>, %c: tensor<4x12xf32>) -> tensor<4x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<4x7xf32>, tensor<7x12xf32>) outs(%c : tensor<4x12xf32>) -> tensor<4x12xf32>
  return %0 : tensor<4x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [2] : (!op) -> (!op, !op)
    transform.loop.unroll %loop {factor = 2} : !op
  }
}

// -----

!op = !transform.any_op

func.func @endless(%a: tensor<?x7xf32>, %b: tensor<7x12xf32>, %c: tensor<?x12xf32>) -> tensor<?x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<?x7xf32>, tensor<7x12xf32>) outs(%c : tensor<?x12xf32>) -> tensor<?x12xf32>
  return %0 : tensor<?x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [2] : (!op) -> (!op, !op)
    // expected-error@+1 {{the limit is 50000}}
    transform.loop.unroll %loop {factor = 1000000} : !op
  }
}

// -----

!op = !transform.any_op

func.func @narrow_counter(%n: i32) {
  // expected-note@+1 {{this is the op}}
  scf.for %i = %n to %n step %n : i32 {
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error@+1 {{its counter is not an index}}
    transform.loop.unroll %loop {factor = 2} : !op
  }
}

// -----

!op = !transform.any_op

func.func @no_copies(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [5] : (!op) -> (!op, !op)
    // expected-error@+1 {{the factor must be at least 1}}
    transform.loop.unroll %loop {factor = 0} : !op
  }
}
