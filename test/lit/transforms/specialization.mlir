// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @one_row
// CHECK: arith.cmpi eq
// CHECK-NEXT: scf.if
// CHECK: linalg.matmul {{.*}} -> tensor<1x12xf32>
// CHECK: else
// CHECK-NEXT: linalg.matmul {{.*}} -> tensor<?x12xf32>
func.func @one_row(%a: tensor<?x7xf32>, %b: tensor<7x12xf32>, %c: tensor<?x12xf32>) -> tensor<?x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<?x7xf32>, tensor<7x12xf32>) outs(%c : tensor<?x12xf32>) -> tensor<?x12xf32>
  return %0 : tensor<?x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %special, %general, %branch = transform.glow.specialize %m {loop = 0, extent = 1} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @masked
// CHECK: %[[FLAG:.*]] = tensor.extract %flag
// CHECK-NEXT: scf.if %[[FLAG]]
// CHECK-NOT: arith.select
// CHECK: else
// CHECK-NEXT: scf.yield %y
func.func @masked(%flag: tensor<1xi1>, %x: tensor<1x8xf32>, %y: tensor<1xf32>) -> tensor<1xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%flag, %x : tensor<1xi1>, tensor<1x8xf32>) outs(%y : tensor<1xf32>) {
  ^bb0(%e: i1, %f: f32, %old: f32):
    %z = arith.constant -0.0 : f32
    %t = arith.select %e, %f, %z : f32
    %s = arith.addf %old, %t : f32
    linalg.yield %s : f32
  } -> tensor<1xf32>
  return %0 : tensor<1xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %new = transform.glow.skip_masked %g : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @two_flags(%flag: tensor<2xi1>, %x: tensor<2x8xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%flag, %x : tensor<2xi1>, tensor<2x8xf32>) outs(%y : tensor<2xf32>) {
  ^bb0(%e: i1, %f: f32, %old: f32):
    %z = arith.constant -0.0 : f32
    %t = arith.select %e, %f, %z : f32
    %s = arith.addf %old, %t : f32
    linalg.yield %s : f32
  } -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{its points have different flags}}
    %new = transform.glow.skip_masked %g : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @static(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{is static already}}
    %new:3 = transform.glow.specialize %m {loop = 0, extent = 1} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @empty(%a: tensor<?x7xf32>, %b: tensor<7x12xf32>, %c: tensor<?x12xf32>) -> tensor<?x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<?x7xf32>, tensor<7x12xf32>) outs(%c : tensor<?x12xf32>) -> tensor<?x12xf32>
  return %0 : tensor<?x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{the extent must be at least 1}}
    %new:3 = transform.glow.specialize %m {loop = 0, extent = 0} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @no_mask(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it is not a sum whose terms are masked}}
    %new = transform.glow.skip_masked %m : (!op) -> !op
  }
}
