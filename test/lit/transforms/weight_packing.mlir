// RUN: glow-opt %s --split-input-file --verify-diagnostics --mlir-print-local-scope --transform-interpreter | filecheck %s

!op = !transform.any_op

// The four terms of a dot product lie side by side.
// CHECK-LABEL: @dot_products
// CHECK: arith.constant {{.*}} : tensor<2x1x2x4xi8>
// CHECK-NOT: xi1>
// CHECK: d1 floordiv 2{{.*}}d2 floordiv 4
func.func @dot_products(%a: tensor<2x4xi8>, %c: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %w = arith.constant dense<1> : tensor<4x3xi8>
  %0 = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %w : tensor<2x4xi8>, tensor<4x3xi8>) outs(%c : tensor<2x3xi32>) {
  ^bb0(%e: i8, %f: i8, %old: i32):
    %x = arith.extsi %e : i8 to i32
    %y = arith.extsi %f : i8 to i32
    %p = arith.muli %x, %y : i32
    %s = arith.addi %old, %p : i32
    linalg.yield %s : i32
  } -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}

// The constant is packed where it is passed.
// CHECK-LABEL: @caller
// CHECK: arith.constant {{.*}} : tensor<2x4x2xf32>
// CHECK-NEXT: call @kernel({{.*}}) : (tensor<2x4xf32>, tensor<2x3xf32>, tensor<2x4x2xf32>)
func.func @caller(%a: tensor<2x4xf32>, %c: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %w = arith.constant dense<1.0> : tensor<4x3xf32>
  %0 = func.call @kernel(%a, %w, %c) : (tensor<2x4xf32>, tensor<4x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
func.func private @kernel(%a: tensor<2x4xf32>, %w: tensor<4x3xf32>, %c: tensor<2x3xf32>) -> tensor<2x3xf32> attributes {glow.kernel} {
  %0 = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %w : tensor<2x4xf32>, tensor<4x3xf32>) outs(%c : tensor<2x3xf32>) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// These weights are an argument, belong to a named op, lack the columns, and have a loop twice.
// CHECK-LABEL: @left_alone
// CHECK-NOT: floordiv
// CHECK: return
func.func @left_alone(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %w = arith.constant dense<1.0> : tensor<4x4xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %b : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> tensor<4x4xf32>
  %1 = linalg.matmul ins(%a, %w : tensor<4x4xf32>, tensor<4x4xf32>) outs(%0 : tensor<4x4xf32>) -> tensor<4x4xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %w : tensor<4x4xf32>, tensor<4x4xf32>) outs(%1 : tensor<4x4xf32>) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> tensor<4x4xf32>
  %3 = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %w : tensor<4x4xf32>, tensor<4x4xf32>) outs(%2 : tensor<4x4xf32>) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> tensor<4x4xf32>
  return %3 : tensor<4x4xf32>
}

// The constant has another user, and only it gave the reduction its extent.
// CHECK-LABEL: @window
// CHECK: arith.constant {{.*}} : tensor<4x3xf32>
// CHECK: floordiv 2{{.*}}tensor<3xi1>
func.func @window(%a: tensor<5xf32>, %c: tensor<2x?xf32>) -> (tensor<2x?xf32>, tensor<4x3xf32>) {
  %w = arith.constant dense<1.0> : tensor<4x3xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m + k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %w : tensor<5xf32>, tensor<4x3xf32>) outs(%c : tensor<2x?xf32>) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %p = arith.mulf %e, %f : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> tensor<2x?xf32>
  return %0, %w : tensor<2x?xf32>, tensor<4x3xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ops = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.glow.pack_weights %ops {column_loop = 1, panel = 2, depth = 4} : !op
  }
}

// -----

!op = !transform.any_op

func.func @uneven_depth(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{the depth does not divide its last loop}}
    transform.glow.pack_weights %m {column_loop = 1, panel = 2, depth = 4} : !op
  }
}

// -----

!op = !transform.any_op

func.func @reduction_as_columns(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{column_loop must be among its parallel loops}}
    transform.glow.pack_weights %m {column_loop = 2, panel = 2} : !op
  }
}

// -----

!op = !transform.any_op

func.func @no_panel(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{must be at least 1}}
    transform.glow.pack_weights %m {column_loop = 1, panel = 0} : !op
  }
}

// -----

!op = !transform.any_op

func.func @no_depth(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{must be at least 1}}
    transform.glow.pack_weights %m {column_loop = 1, panel = 2, depth = 0} : !op
  }
}

// -----

!op = !transform.any_op

func.func @no_contraction(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    // expected-error@+1 {{it is not a contraction}}
    transform.glow.pack_weights %m {column_loop = 0, panel = 2} : !op
  }
}
