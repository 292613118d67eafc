// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s

!tile = tensor<10x12xf32>
!op = !transform.any_op

// The fill runs on each slice of the loop's own tensor.
// CHECK-LABEL: @dense_layer
// CHECK-NOT: linalg
// CHECK: scf.forall {{.*}} shared_outs(%{{.*}} = %c)
// CHECK: linalg.fill {{.*}} -> tensor<5x12xf32>
// CHECK: linalg.matmul {{.*}} -> tensor<5x12xf32>
// CHECK: linalg.exp {{.*}} -> tensor<5x12xf32>
// CHECK-NEXT: scf.forall.in_parallel
func.func @dense_layer(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: !tile, %zero: f32) -> !tile {
  %0 = linalg.fill ins(%zero : f32) outs(%c : !tile) -> !tile
  %1 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%0 : !tile) -> !tile
  %2 = linalg.exp ins(%1 : !tile) outs(%c : !tile) -> !tile
  return %2 : !tile
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %m tile_sizes [5] : (!op) -> (!op, !op)
    %zeros, %fused = transform.structured.fuse_into_containing_op %fill into %loop : (!op, !op) -> (!op, !op)
    %last = transform.glow.fuse_consumer %exp into %fused : (!op, !op) -> !op
  }
}

// -----

!part = tensor<4xf32>
!op = !transform.any_op

// A size comes from the destination. A slice without its axis is computed alone, and a strided one from the whole.
// CHECK-LABEL: @other_uses
// CHECK: scf.for
// CHECK-NEXT: tensor.dim %x
// CHECK: linalg.exp {{.*}} -> tensor<1xf32>
// CHECK-NEXT: tensor.extract_slice {{.*}} to tensor<f32>
// CHECK-NEXT: linalg.exp {{.*}} -> tensor<?xf32>
// CHECK-NEXT: tensor.extract_slice {{.*}} [4] [2]
// CHECK-NEXT: linalg.exp {{.*}} -> tensor<?xf32>
// CHECK-NEXT: linalg.generic
func.func @other_uses(%x: tensor<?xf32>, %y: !part) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %0 = linalg.exp ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  scf.for %i = %c0 to %c4 step %c1 {
    %size = tensor.dim %0, %c0 : tensor<?xf32>
    %one = tensor.extract_slice %0[%i] [1] [1] : tensor<?xf32> to tensor<f32>
    %even = tensor.extract_slice %0[%i] [4] [2] : tensor<?xf32> to !part
    %looked_up = linalg.generic {indexing_maps = [affine_map<(j) -> (j)>],
        iterator_types = ["parallel"]} outs(%y : !part) {
    ^bb0(%old: f32):
      %v = tensor.extract %0[%i] : tensor<?xf32>
      linalg.yield %v : f32
    } -> !part
    func.call @use(%size, %one, %even, %looked_up) : (index, tensor<f32>, !part, !part) -> ()
  }
  return
}
func.func private @use(index, tensor<f32>, !part, !part)
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %fused, %same = transform.structured.fuse_into_containing_op %exp into %loop : (!op, !op) -> (!op, !op)
  }
}

// -----

!tile = tensor<10x12xf32>
!op = !transform.any_op

// Each tile of the reduction would start from zeros again.
func.func @across_a_dependence(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: !tile, %zero: f32) -> !tile {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.fill ins(%zero : f32) outs(%c : !tile) -> !tile
  %1 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%0 : !tile) -> !tile
  return %1 : !tile
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loops:2 = transform.structured.tile_using_for %m tile_sizes [5, 0, 2] : (!op) -> (!op, !op, !op)
    // expected-error@+1 {{the loop carries its result from one iteration to the next}}
    %fused, %loop = transform.structured.fuse_into_containing_op %fill into %loops#0 : (!op, !op) -> (!op, !op)
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

// `fuse` stops there. It also leaves a producer that reads memory, and one of which the loop needs all.
// CHECK-LABEL: @greedy
// CHECK: linalg.fill
// CHECK: memref.load
// CHECK: linalg.exp
// CHECK: scf.for
// CHECK-NOT: linalg.{{fill|exp}}
// CHECK: return
func.func @greedy(%x: tensor<8x8xf32>, %y: !t, %m: memref<f32>, %zero: f32) -> !t {
  %c0 = arith.constant 0 : index
  %0 = linalg.fill ins(%zero : f32) outs(%y : !t) -> !t
  %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%y : !t) {
  ^bb0(%old: f32):
    %v = memref.load %m[] : memref<f32>
    linalg.yield %v : f32
  } -> !t
  %2 = linalg.exp ins(%y : !t) outs(%y : !t) -> !t
  %3 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%x, %1 : tensor<8x8xf32>, !t) outs(%0 : !t) attrs = {last} {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %v = tensor.extract %2[%c0] : !t
    %p = arith.mulf %f, %v : f32
    %s = arith.addf %old, %p : f32
    linalg.yield %s : f32
  } -> !t
  return %3 : !t
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %last = transform.structured.match attributes {last} in %root : (!op) -> !op
    %tile, %loop = transform.structured.fuse %last tile_sizes [0, 4] : (!op) -> (!op, !op)
  }
}

// -----

!t = tensor<8xf32>
!part = tensor<4xf32>
!op = !transform.any_op

// No loop here writes each element of its tensor once, from that element alone. So each fill stays before its loop.
// CHECK-LABEL: @stops_early
// CHECK-NOT: scf.for
// CHECK: linalg.fill
func.func @stops_early(%x: !t, %zero: f32) -> !t {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %0 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %1 = scf.for %i = %c0 to %c4 step %c4 iter_args(%t = %0) -> !t {
    %part = tensor.extract_slice %t[%i] [4] [1] : !t to !part
    %new = tensor.insert_slice %part into %t[%i] [4] [1] : !part into !t
    scf.yield %new : !t
  }
  return %1 : !t
}

// CHECK-LABEL: @starts_late
// CHECK-NOT: scf.for
// CHECK: linalg.fill
func.func @starts_late(%x: !t, %zero: f32) -> !t {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %0 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %1 = scf.for %i = %c4 to %c8 step %c4 iter_args(%t = %0) -> !t {
    %part = tensor.extract_slice %t[%i] [4] [1] : !t to !part
    %new = tensor.insert_slice %part into %t[%i] [4] [1] : !part into !t
    scf.yield %new : !t
  }
  return %1 : !t
}

// CHECK-LABEL: @skips_elements
// CHECK-NOT: scf.for
// CHECK: linalg.fill
func.func @skips_elements(%x: !t, %zero: f32) -> !t {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %0 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %1 = scf.for %i = %c0 to %c8 step %c8 iter_args(%t = %0) -> !t {
    %part = tensor.extract_slice %t[%i] [4] [1] : !t to !part
    %new = tensor.insert_slice %part into %t[%i] [4] [1] : !part into !t
    scf.yield %new : !t
  }
  return %1 : !t
}

// CHECK-LABEL: @reads_another_slice
// CHECK-NOT: scf.for
// CHECK: linalg.fill
func.func @reads_another_slice(%x: !t, %zero: f32) -> !t {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %0 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %1 = scf.for %i = %c0 to %c8 step %c4 iter_args(%t = %0) -> !t {
    %part = tensor.extract_slice %t[0] [4] [1] : !t to !part
    %new = tensor.insert_slice %part into %t[%i] [4] [1] : !part into !t
    scf.yield %new : !t
  }
  return %1 : !t
}

// CHECK-LABEL: @stands_still
// CHECK-NOT: scf.for
// CHECK: linalg.fill
func.func @stands_still(%x: !t, %zero: f32) -> !t {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %0 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %1 = scf.for %i = %c0 to %c8 step %c4 iter_args(%t = %0) -> !t {
    %part = tensor.extract_slice %t[4] [4] [1] : !t to !part
    %new = tensor.insert_slice %part into %t[4] [4] [1] : !part into !t
    scf.yield %new : !t
  }
  return %1 : !t
}

// CHECK-LABEL: @takes_no_slice
// CHECK-NOT: scf.for
// CHECK: linalg.fill
func.func @takes_no_slice(%x: !t, %zero: f32, %part: !part) -> !t {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %0 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %1 = scf.for %i = %c0 to %c8 step %c4 iter_args(%t = %0) -> !t {
    %new = tensor.insert_slice %part into %t[%i] [4] [1] : !part into !t
    scf.yield %new : !t
  }
  return %1 : !t
}

// CHECK-LABEL: @reads_it_whole
// CHECK-NOT: scf.for
// CHECK: linalg.fill
func.func @reads_it_whole(%x: !t, %zero: f32) -> !t {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %0 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %1 = scf.for %i = %c0 to %c8 step %c4 iter_args(%t = %0) -> !t {
    %part = tensor.extract_slice %t[%i] [4] [1] : !t to !part
    %new = tensor.insert_slice %part into %t[%i] [4] [1] : !part into !t
    %first = tensor.extract %t[%c0] : !t
    scf.yield %new : !t
  }
  return %1 : !t
}

// CHECK-LABEL: @reads_after_inserting
// CHECK-NOT: scf.for
// CHECK: linalg.fill
func.func @reads_after_inserting(%x: !t, %zero: f32) -> !t {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %0 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %1 = scf.for %i = %c0 to %c8 step %c4 iter_args(%t = %0) -> !t {
    %part = tensor.extract_slice %t[%i] [4] [1] : !t to !part
    %new = tensor.insert_slice %part into %t[%i] [4] [1] : !part into !t
    %last = tensor.extract %new[%c4] : !t
    scf.yield %new : !t
  }
  return %1 : !t
}

// CHECK-LABEL: @writes_one_element
// CHECK-NOT: scf.for
// CHECK: linalg.fill
func.func @writes_one_element(%x: !t, %zero: f32) -> !t {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %0 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %1 = scf.for %i = %c0 to %c8 step %c4 iter_args(%t = %0) -> !t {
    %part = tensor.extract_slice %t[%i] [4] [1] : !t to !part
    %new = tensor.insert %zero into %t[%i] : !t
    scf.yield %new : !t
  }
  return %1 : !t
}

// CHECK-LABEL: @drops_the_axis
// CHECK-NOT: scf.for
// CHECK: linalg.fill
func.func @drops_the_axis(%x: !t, %zero: f32) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %0 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %1 = scf.for %i = %c0 to %c8 step %c1 iter_args(%t = %0) -> !t {
    %one = tensor.extract_slice %t[%i] [1] [1] : !t to tensor<f32>
    %new = tensor.insert_slice %one into %t[%i] [1] [1] : tensor<f32> into !t
    scf.yield %new : !t
  }
  return %1 : !t
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.foreach %functions : !op {
    ^bb0(%function: !op):
      transform.sequence %function : !op failures(suppress) {
      ^bb1(%same: !op):
        %fill = transform.structured.match ops{["linalg.fill"]} in %same : (!op) -> !op
        %loop = transform.get_consumers_of_result %fill[0] : (!op) -> !op
        %fused, %new = transform.structured.fuse_into_containing_op %fill into %loop : (!op, !op) -> (!op, !op)
      }
    }
  }
}

// -----

!tile = tensor<10x12xf32>
!op = !transform.any_op

func.func @unfinished_sums(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: !tile) -> !tile {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : !tile) -> !tile
  // expected-note@+1 {{this is the op}}
  %1 = linalg.exp ins(%0 : !tile) outs(%c : !tile) -> !tile
  return %1 : !tile
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [0, 0, 2] : (!op) -> (!op, !op)
    // expected-error@+1 {{no iteration finishes a slice of the result}}
    %fused = transform.glow.fuse_consumer %exp into %loop : (!op, !op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @transposing_consumer(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = linalg.exp ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-note@+1 {{this is the op}}
  %1 = linalg.transpose ins(%0 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) permutation = [1, 0]
  return %1 : tensor<8x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %transpose = transform.structured.match ops{["linalg.transpose"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %exp tile_sizes [4] : (!op) -> (!op, !op)
    // expected-error@+1 {{it does not map the result element by element}}
    %fused = transform.glow.fuse_consumer %transpose into %loop : (!op, !op) -> !op
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

func.func @reads_memory(%y: !t, %m: memref<f32>) -> !t {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%y : !t) {
  ^bb0(%old: f32):
    %v = memref.load %m[] : memref<f32>
    linalg.yield %v : f32
  } -> !t
  %1 = linalg.exp ins(%0 : !t) outs(%y : !t) -> !t
  return %1 : !t
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %exp tile_sizes [4] : (!op) -> (!op, !op)
    // expected-error@+1 {{it touches memory}}
    %fused, %same = transform.structured.fuse_into_containing_op %g into %loop : (!op, !op) -> (!op, !op)
  }
}
