// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @contraction
// CHECK: vector.contract {{.*}} : vector<10x7xf32>, vector<7x12xf32> into vector<10x12xf32>
// CHECK-NEXT: vector.transfer_write
func.func @contraction(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}

// CHECK-LABEL: @maximum
// CHECK: vector.multi_reduction <maximumf>, {{.*}} [1] : vector<4x8xf32> to vector<4xf32>
func.func @maximum(%x: tensor<4x8xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%x : tensor<4x8xf32>) outs(%y : tensor<4xf32>) {
  ^bb0(%e: f32, %old: f32):
    %p = arith.mulf %e, %e : f32
    %m = arith.maximumf %old, %p : f32
    linalg.yield %m : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// The product is the same for all the terms, so this is no contraction.
// CHECK-LABEL: @outer_product
// CHECK: vector.multi_reduction <add>
func.func @outer_product(%x: tensor<8xf32>, %y: tensor<f32>, %a: f32) -> tensor<f32> {
  %p = arith.mulf %a, %a : f32
  %0 = linalg.generic {indexing_maps = [affine_map<(j) -> (j)>, affine_map<(j) -> ()>],
      iterator_types = ["reduction"]} ins(%x : tensor<8xf32>) outs(%y : tensor<f32>) {
  ^bb0(%e: f32, %old: f32):
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @single_step
// CHECK: arith.subf {{.*}} : vector<4xf32>
func.func @single_step(%x: tensor<4x1xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%x : tensor<4x1xf32>) outs(%y : tensor<4xf32>) {
  ^bb0(%e: f32, %old: f32):
    %d = arith.subf %e, %old : f32
    linalg.yield %d : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @lookup
// CHECK: vector.gather %table
func.func @lookup(%table: tensor<9xf32>, %x: tensor<4xi32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<4xi32>) outs(%y : tensor<4xf32>) {
  ^bb0(%e: i32, %old: f32):
    %n = arith.index_cast %e : i32 to index
    %v = tensor.extract %table[%n] : tensor<9xf32>
    linalg.yield %v : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @too_large
// CHECK-NEXT: linalg.matmul
func.func @too_large(%a: tensor<100x100xf32>, %b: tensor<100x100xf32>, %c: tensor<100x100xf32>) -> tensor<100x100xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<100x100xf32>, tensor<100x100xf32>) outs(%c : tensor<100x100xf32>) -> tensor<100x100xf32>
  return %0 : tensor<100x100xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %new = transform.structured.vectorize_children_and_apply_patterns %root {vectorize_nd_extract} : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

// The lanes past the end divide by 1, and the run stops if the vectors are too short.
// CHECK-LABEL: @masked
// CHECK: cf.assert {{.*}}more than the 4 steps
// CHECK: vector.create_mask
// CHECK: %[[DIVISOR:.*]] = arith.select
// CHECK-NEXT: arith.divsi %{{.*}}, %[[DIVISOR]]
func.func @masked(%x: tensor<?xi32>) -> tensor<?xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%x : tensor<?xi32>) {
  ^bb0(%old: i32):
    %q = arith.divsi %old, %old : i32
    linalg.yield %q : i32
  } -> tensor<?xi32>
  return %0 : tensor<?xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    transform.structured.vectorize %g vector_sizes [4] : !op
  }
}

// -----

!op = !transform.any_op

func.func @too_short(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{its loop 0 may have 10 steps, not just 8}}
    transform.structured.vectorize %m vector_sizes [8, 12, 7] : !op
  }
}

// -----

!op = !transform.any_op

func.func @unbounded(%a: tensor<?x7xf32>, %b: tensor<7x12xf32>, %c: tensor<?x12xf32>) -> tensor<?x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<?x7xf32>, tensor<7x12xf32>) outs(%c : tensor<?x12xf32>) -> tensor<?x12xf32>
  return %0 : tensor<?x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{its loop 0 has no static bound; tile it first}}
    transform.structured.vectorize %m : !op
  }
}

// -----

!op = !transform.any_op

func.func @one_size(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it has 3 loops, and 1 sizes are given}}
    transform.structured.vectorize %m vector_sizes [16] : !op
  }
}

// -----

!op = !transform.any_op

func.func @empty(%a: tensor<0x7xf32>, %b: tensor<7x12xf32>, %c: tensor<0x12xf32>) -> tensor<0x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<0x7xf32>, tensor<7x12xf32>) outs(%c : tensor<0x12xf32>) -> tensor<0x12xf32>
  return %0 : tensor<0x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{its loop 0 is empty}}
    transform.structured.vectorize %m : !op
  }
}

// -----

!op = !transform.any_op

func.func @size_of_zero(%a: tensor<?x7xf32>, %b: tensor<7x12xf32>, %c: tensor<?x12xf32>) -> tensor<?x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<?x7xf32>, tensor<7x12xf32>) outs(%c : tensor<?x12xf32>) -> tensor<?x12xf32>
  return %0 : tensor<?x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{a size must be 1 or more}}
    transform.structured.vectorize %m vector_sizes [0, 12, 7] : !op
  }
}

// -----

!op = !transform.any_op

// Neither the product nor the sum is also computed apart, and a bounded loop needs no check.
// CHECK-LABEL: @nothing_else
// CHECK-NOT: {{arith.mulf|arith.addf|cf.assert}}
// CHECK: return
func.func @nothing_else(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}

// The product has a second user, which needs it.
// CHECK-LABEL: @shared_product
// CHECK: arith.mulf
// CHECK: arith.negf
// CHECK: vector.contract
func.func @shared_product(%x: tensor<8xf32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]} ins(%x : tensor<8xf32>) outs(%y : tensor<f32>) {
  ^bb0(%e: f32, %old: f32):
    %p = arith.mulf %e, %e : f32
    %n = arith.negf %p : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @one_term
// CHECK: arith.addf {{.*}} vector<8xf32>
func.func @one_term(%x: tensor<8x1xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%x : tensor<8x1xf32>) outs(%y : tensor<8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %s = arith.addf %old, %e : f32
    linalg.yield %s : f32
  } -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @no_combiner
// CHECK: arith.subf
func.func @no_combiner(%x: tensor<8x?xf32>, %y: tensor<8xf32>, %n: index) -> tensor<8xf32> {
  %c1 = arith.constant 1 : index
  %k = arith.minsi %n, %c1 : index
  %z = tensor.extract_slice %x[0, 0] [8, %k] [1, 1] : tensor<8x?xf32> to tensor<8x?xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%z : tensor<8x?xf32>) outs(%y : tensor<8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %s = arith.subf %e, %old : f32
    linalg.yield %s : f32
  } -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @old_elements_are_not_read
// CHECK-NOT: vector.transfer_read
// CHECK: return
func.func @old_elements_are_not_read(%x: f32, %m: memref<8xf32>) {
  linalg.fill ins(%x : f32) outs(%m : memref<8xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ops = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.structured.vectorize %ops : !op
  }
}

// -----

!op = !transform.any_op

// Only the threads of a block divide a vector among them.
func.func @f(%x: memref<32768xf32>, %one: f32) {
  scf.forall (%i) in (1) {
    // expected-note @below {{this is the op}}
    linalg.fill ins(%one : f32) outs(%x : memref<32768xf32>)
  } {mapping = [#gpu.thread<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
  // expected-error @below {{it has 32768 points, and the limit is 16384}}
  transform.structured.vectorize %0 : !op
}
