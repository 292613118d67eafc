// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s
// RUN: not glow-opt %s --split-input-file --transform-interpreter=entry-point=other 2>&1 | filecheck %s --check-prefix=MISSING
// MISSING: the module has no transform.named_sequence @other

!op = !transform.any_op

// The script stays in the module, as it does upstream.
// CHECK-LABEL: @layer
// CHECK: scf.for
// CHECK: transform.named_sequence @__transform_main
func.func @layer(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [5] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @unknown_pass(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error@+1 {{no-such-pass}}
    %new = transform.apply_registered_pass "no-such-pass" to %root : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @again(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error@+1 {{a script may not start the interpreter again}}
    %new = transform.apply_registered_pass "transform-interpreter" to %root : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error@+1 {{a script may not apply the pass mlir-opt, which starts a program}}
    %new = transform.apply_registered_pass "mlir-opt" to %root : (!op) -> !op
  }
}
