// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s

!op = !transform.any_op

// The loops come in the order of `interchange`, and only the uneven one needs a minimum.
// CHECK-LABEL: @sequential
// CHECK: scf.for %[[N:.*]] = %{{.*}} to %c12 step %c4
// CHECK-NOT: arith.minsi
// CHECK: scf.for %[[M:.*]] = %{{.*}} to %c10 step %c3
// CHECK: arith.minsi
// CHECK: linalg.matmul ins({{.*}} : tensor<?x7xf32>, tensor<7x4xf32>)
// CHECK-NEXT: tensor.insert_slice {{.*}}[%[[M]], %[[N]]]
func.func @sequential(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loops:2 = transform.structured.tile_using_for %m tile_sizes [3, 4] interchange = [1, 0] : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @parallel
// CHECK: scf.forall (%{{.*}}, %{{.*}}) in (2, 3)
// CHECK: linalg.matmul {{.*}} -> tensor<5x4xf32>
// CHECK: tensor.parallel_insert_slice
func.func @parallel(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %m num_threads [2, 3] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @on_buffers
// CHECK: scf.for
// CHECK: memref.subview
// CHECK: linalg.matmul {{.*}} outs(%{{.*}} : memref<5x12xf32, strided
func.func @on_buffers(%a: memref<10x7xf32>, %b: memref<7x12xf32>, %c: memref<10x12xf32>) {
  linalg.matmul ins(%a, %b : memref<10x7xf32>, memref<7x12xf32>) outs(%c : memref<10x12xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %same = transform.structured.tile_using_for %m tile_sizes [0, 0] : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %same tile_sizes [5] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @computed_size
// CHECK: arith.minsi %{{.*}}, %c8
// CHECK: scf.for {{.*}} step %{{[0-9]+}}
func.func @computed_size(%a: tensor<?x7xf32>, %b: tensor<7x12xf32>, %c: tensor<?x12xf32>) -> tensor<?x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<?x7xf32>, tensor<7x12xf32>) outs(%c : tensor<?x12xf32>) -> tensor<?x12xf32>
  return %0 : tensor<?x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %size = transform.glow.even_size %m {loop = 0, at_most = 8} : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [%size] : (!op, !op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @parallel_reduction(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{its loop 2 is a reduction, so its tiles cannot run in parallel}}
    %tile, %loop = transform.structured.tile_using_forall %m tile_sizes [0, 0, 2] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

// The order of these terms matters. Tiling the first loop keeps it.
// CHECK-LABEL: @ordered
// CHECK: scf.for
func.func @ordered(%x: tensor<4x4xf32>, %y: tensor<f32>) -> tensor<f32> {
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
    %tile, %loop = transform.structured.tile_using_for %g tile_sizes [2] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @second_loop_outermost(%x: tensor<4x4xf32>, %y: tensor<f32>) -> tensor<f32> {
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
    %tile, %loop = transform.structured.tile_using_for %g tile_sizes [0, 2] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @blocks(%x: tensor<4x4xf32>, %y: tensor<f32>) -> tensor<f32> {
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
    %tile, %loops:2 = transform.structured.tile_using_for %g tile_sizes [2, 2] : (!op) -> (!op, !op, !op)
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
    // expected-error@+1 {{[1, 1] is no permutation of its loops}}
    %tile, %loops:2 = transform.structured.tile_using_for %m tile_sizes [2, 2] interchange = [1, 1] : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @both(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{either tile_sizes or num_threads}}
    %tile, %loop = transform.structured.tile_using_forall %m num_threads [2] tile_sizes [2] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @no_loop(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{all the sizes are 0}}
    %tile, %loop = transform.structured.tile_using_forall %m tile_sizes [0] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @mapping(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it has 1 tiled loops, and the mapping 2 entries}}
    %tile, %loop = transform.structured.tile_using_forall %m tile_sizes [2] (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @large_multiple(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{at_most must be at least multiple}}
    %size = transform.glow.even_size %m {loop = 0, at_most = 4, multiple = 8} : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @shared_element(%x: tensor<8xf32>, %y: tensor<f32>) -> tensor<f32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["parallel"]} ins(%x : tensor<8xf32>) outs(%y : tensor<f32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{its tiles cannot run in parallel}}
    %tile, %loop = transform.structured.tile_using_forall %g tile_sizes [4] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @declared_a_reduction(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["reduction"]} outs(%x : tensor<8xf32>) {
  ^bb0(%old: f32):
    linalg.yield %old : f32
  } -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{its tiles cannot run in parallel}}
    %tile, %loop = transform.structured.tile_using_forall %g tile_sizes [4] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @scatter(%x: tensor<4xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i * 2)>],
      iterator_types = ["parallel"]} ins(%x : tensor<4xf32>) outs(%y : tensor<8xf32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  } -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{an output is not indexed by plain loops}}
    %tile, %loop = transform.structured.tile_using_for %g tile_sizes [2] : (!op) -> (!op, !op)
  }
}
