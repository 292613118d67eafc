// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @last_step
// CHECK: scf.for {{.*}} to %[[SPLIT:c8[_0-9]*]] step
// CHECK-NOT: arith.minsi
// CHECK: } {main}
// CHECK: scf.for %{{.*}} = %[[SPLIT]] to %c10
// CHECK: } {peeled}
func.func @last_step(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [4] : (!op) -> (!op, !op)
    %main, %peeled = transform.loop.peel %loop : (!op) -> (!op, !op)
    transform.annotate %main "main" : !op
    transform.annotate %peeled "peeled" : !op
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @first_step
// CHECK: } {peeled}
// CHECK: scf.for %{{.*}} = %c4{{.*}} to %c10
// CHECK: } {main}
func.func @first_step(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [4] : (!op) -> (!op, !op)
    %main, %peeled = transform.loop.peel %loop {peel_front = true} : (!op) -> (!op, !op)
    transform.annotate %main "main" : !op
    transform.annotate %peeled "peeled" : !op
  }
}

// -----

!op = !transform.any_op

func.func @even(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [5] : (!op) -> (!op, !op)
    // expected-error@+1 {{its step divides its length already}}
    %main, %peeled = transform.loop.peel %loop {fail_if_already_divisible = true} : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @dynamic_step(%n: index) {
  // expected-note@+1 {{this is the op}}
  scf.for %i = %n to %n step %n {
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error@+1 {{its step is not a constant}}
    %main, %peeled = transform.loop.peel %loop : (!op) -> (!op, !op)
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
    %main, %peeled = transform.loop.peel %loop : (!op) -> (!op, !op)
  }
}
