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

// -----

!op = !transform.any_op

func.func @on_buffers(%a: memref<10x7xf32>, %b: memref<7x12xf32>, %c: memref<10x12xf32>) {
  // expected-note@+1 {{this is the op}}
  linalg.matmul ins(%a, %b : memref<10x7xf32>, memref<7x12xf32>) outs(%c : memref<10x12xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it has no result}}
    %fused, %same = transform.structured.fuse_into_containing_op %m into %root : (!op, !op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @inside_already(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [5] : (!op) -> (!op, !op)
    // expected-error@+1 {{it is not outside the containing op}}
    %fused, %same = transform.structured.fuse_into_containing_op %tile into %loop : (!op, !op) -> (!op, !op)
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

func.func @loop_into_its_tile(%x: !t) -> tensor<8xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %exp tile_sizes [4] : (!op) -> (!op, !op)
    // expected-error@+1 {{it is not outside the containing op}}
    %fused, %same = transform.structured.fuse_into_containing_op %loop into %tile : (!op, !op) -> (!op, !op)
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

func.func @unused(%x: !t) -> tensor<8xf32> {
  %1 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  // expected-note@+1 {{this is the op}}
  %0 = linalg.log ins(%1 : !t) outs(%x : !t) -> !t
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %exp tile_sizes [4] : (!op) -> (!op, !op)
    %log = transform.structured.match ops{["linalg.log"]} in %root : (!op) -> !op
    // expected-error@+1 {{the containing op does not use its result}}
    %fused, %same = transform.structured.fuse_into_containing_op %log into %loop : (!op, !op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

// A bound is no tensor that the loop carries.
// CHECK-LABEL: @bound
// CHECK: arith.addi
func.func @bound(%n: index) {
  %stop = arith.addi %n, %n : index
  scf.for %i = %n to %stop step %n {
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %add = transform.structured.match ops{["arith.addi"]} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %fused, %same = transform.structured.fuse_into_containing_op %add into %loop : (!op, !op) -> (!op, !op)
  }
}

// -----

!t = tensor<8xf32>
!part = tensor<4xf32>
!op = !transform.any_op

func.func @starts_from_a_join(%x: !t, %zero: f32) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  // expected-note@+1 {{this is the op}}
  %1 = tensor.concat dim(0) %x : (!t) -> !t
  %0 = scf.for %i = %c0 to %c8 step %c4 iter_args(%t = %1) -> !t {
    %part = tensor.extract_slice %t[%i] [4] [1] : !t to !part
    %new = tensor.insert_slice %part into %t[%i] [4] [1] : !part into !t
    scf.yield %new : !t
  }
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %join = transform.structured.match ops{["tensor.concat"]} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error@+1 {{so it must be a structured op}}
    %fused, %same = transform.structured.fuse_into_containing_op %join into %loop : (!op, !op) -> (!op, !op)
  }
}

// -----

!t = tensor<8xf32>
!part = tensor<4xf32>
!op = !transform.any_op

func.func @starts_from_a_scatter(%x: !t, %half: !part) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  // expected-note@+1 {{this is the op}}
  %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i * 2)>],
      iterator_types = ["parallel"]} ins(%half : !part) outs(%x : !t) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  } -> !t
  %0 = scf.for %i = %c0 to %c8 step %c4 iter_args(%t = %1) -> !t {
    %part = tensor.extract_slice %t[%i] [4] [1] : !t to !part
    %new = tensor.insert_slice %part into %t[%i] [4] [1] : !part into !t
    scf.yield %new : !t
  }
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error@+1 {{so it must be a structured op}}
    %fused, %same = transform.structured.fuse_into_containing_op %g into %loop : (!op, !op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @inner_result_is_read(%x: tensor<8x8xf32>, %zero: f32) -> tensor<8x8xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  // expected-note@+1 {{this is the op}}
  %1 = linalg.fill ins(%zero : f32) outs(%x : tensor<8x8xf32>) -> tensor<8x8xf32>
  %0 = scf.for %i = %c0 to %c8 step %c4 iter_args(%t = %1) -> tensor<8x8xf32> {
    %inner = scf.for %j = %c0 to %c8 step %c4 iter_args(%u = %t) -> tensor<8x8xf32> {
      %part = tensor.extract_slice %u[%i, %j] [4, 4] [1, 1] : tensor<8x8xf32> to tensor<4x4xf32>
      %new = tensor.insert_slice %part into %u[%i, %j] [4, 4] [1, 1] : tensor<4x4xf32> into tensor<8x8xf32>
      scf.yield %new : tensor<8x8xf32>
    }
    %corner = tensor.extract %inner[%c4, %c4] : tensor<8x8xf32>
    scf.yield %inner : tensor<8x8xf32>
  }
  return %0 : tensor<8x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %loop = transform.get_consumers_of_result %fill[0] : (!op) -> !op
    // expected-error@+1 {{the loop carries its result}}
    %fused, %same = transform.structured.fuse_into_containing_op %fill into %loop : (!op, !op) -> (!op, !op)
  }
}

// -----

!t = tensor<8xf32>
!part = tensor<4xf32>
!op = !transform.any_op

func.func @never_inserts(%x: !t, %zero: f32) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  // expected-note@+1 {{this is the op}}
  %1 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %0 = scf.for %i = %c0 to %c8 step %c4 iter_args(%t = %1) -> !t {
    %part = tensor.extract_slice %t[%i] [4] [1] : !t to !part
    scf.yield %x : !t
  }
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %loop = transform.get_consumers_of_result %fill[0] : (!op) -> !op
    // expected-error@+1 {{the loop carries its result}}
    %fused, %same = transform.structured.fuse_into_containing_op %fill into %loop : (!op, !op) -> (!op, !op)
  }
}

// -----

!t = tensor<8xf32>
!part = tensor<4xf32>
!op = !transform.any_op

func.func @only_shortened(%x: !t, %zero: f32) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  // expected-note@+1 {{this is the op}}
  %1 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %0 = scf.for %i = %c0 to %c8 step %c4 iter_args(%t = %1) -> !t {
    %part = tensor.extract_slice %t[0] [4] [1] : !t to !part
    %new = tensor.insert_slice %part into %t[0] [4] [1] : !part into !t
    scf.yield %new : !t
  }
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %loop = transform.get_consumers_of_result %fill[0] : (!op) -> !op
    // expected-error@+1 {{the loop carries its result}}
    %fused, %same = transform.structured.fuse_into_containing_op %fill into %loop : (!op, !op) -> (!op, !op)
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

// `fuse` leaves a pad that the loop starts from, a join, and an op of which it needs only the size.
// CHECK-LABEL: @stopping_points
// CHECK: tensor.pad
// CHECK: tensor.concat
// CHECK: linalg.exp
// CHECK: scf.for
func.func @stopping_points(%x: !t, %short: tensor<6xf32>, %zero: f32) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %padded = tensor.pad %short low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<6xf32> to !t
  %joined = tensor.concat dim(0) %x : (!t) -> !t
  %measured = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x, %joined : !t, !t) outs(%padded : !t) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %n = tensor.dim %measured, %c0 : !t
    %k = arith.index_cast %n : index to i32
    %v = arith.sitofp %k : i32 to f32
    %s = arith.addf %e, %f : f32
    %p = arith.mulf %s, %old : f32
    linalg.yield %p : f32
  } -> !t
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.fuse %g tile_sizes [4] : (!op) -> (!op, !op)
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

func.func @no_loop(%x: !t) -> tensor<8xf32> {
  %1 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  // expected-note@+1 {{this is the op}}
  %0 = linalg.log ins(%1 : !t) outs(%x : !t) -> !t
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %user = transform.structured.match ops{["linalg.log"]} in %root : (!op) -> !op
    // expected-error@+1 {{must be a loop with one result}}
    %fused = transform.glow.fuse_consumer %user into %loop : (!op, !op) -> !op
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

func.func @two_results(%x: !t) -> tensor<8xf32> {
  %1:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%x, %x : !t, !t) {
  ^bb0(%old: f32, %old2: f32):
    linalg.yield %old2, %old : f32, f32
  } -> (!t, !t)
  // expected-note@+1 {{this is the op}}
  %0 = linalg.log ins(%1#0 : !t) outs(%x : !t) -> !t
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %exp tile_sizes [4] : (!op) -> (!op, !op)
    %user = transform.structured.match ops{["linalg.log"]} in %root : (!op) -> !op
    // expected-error@+1 {{must be a loop with one result}}
    %fused = transform.glow.fuse_consumer %user into %loop : (!op, !op) -> !op
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

func.func @accumulates(%x: !t) -> tensor<8xf32> {
  %1 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%1 : !t) outs(%x : !t) {
  ^bb0(%e: f32, %old: f32):
    %s = arith.addf %e, %old : f32
    linalg.yield %s : f32
  } -> !t
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %exp tile_sizes [4] : (!op) -> (!op, !op)
    %user = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{it is not an elementwise op on tensors}}
    %fused = transform.glow.fuse_consumer %user into %loop : (!op, !op) -> !op
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

func.func @consumer_reads_memory(%x: !t, %m: memref<f32>) -> tensor<8xf32> {
  %1 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%1 : !t) outs(%x : !t) {
  ^bb0(%e: f32, %old: f32):
    %v = memref.load %m[] : memref<f32>
    linalg.yield %v : f32
  } -> !t
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %exp tile_sizes [4] : (!op) -> (!op, !op)
    %user = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{it is not an elementwise op on tensors}}
    %fused = transform.glow.fuse_consumer %user into %loop : (!op, !op) -> !op
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

func.func @second_user(%x: !t) -> (!t, !t) {
  %1 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  // expected-note@+1 {{this is the op}}
  %0 = linalg.log ins(%1 : !t) outs(%x : !t) -> !t
  return %0, %1 : !t, !t
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %exp tile_sizes [4] : (!op) -> (!op, !op)
    %user = transform.structured.match ops{["linalg.log"]} in %root : (!op) -> !op
    // expected-error@+1 {{it is not the one user}}
    %fused = transform.glow.fuse_consumer %user into %loop : (!op, !op) -> !op
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

func.func @conditional_user(%x: !t, %c: i1) -> tensor<8xf32> {
  %1 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  %0 = scf.if %c -> !t {
    // expected-note@+1 {{this is the op}}
    %2 = linalg.log ins(%1 : !t) outs(%x : !t) -> !t
    scf.yield %2 : !t
  } else {
    scf.yield %x : !t
  }
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %exp tile_sizes [4] : (!op) -> (!op, !op)
    %user = transform.structured.match ops{["linalg.log"]} in %root : (!op) -> !op
    // expected-error@+1 {{it is not the one user}}
    %fused = transform.glow.fuse_consumer %user into %loop : (!op, !op) -> !op
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

func.func @other_type(%x: !t, %y: tensor<8xi32>) -> tensor<8xi32> {
  %1 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%1 : !t) outs(%y : tensor<8xi32>) {
  ^bb0(%e: f32, %old: i32):
    %n = arith.fptosi %e : f32 to i32
    linalg.yield %n : i32
  } -> tensor<8xi32>
  return %0 : tensor<8xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %exp tile_sizes [4] : (!op) -> (!op, !op)
    %user = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{another type}}
    %fused = transform.glow.fuse_consumer %user into %loop : (!op, !op) -> !op
  }
}

// -----

!row = tensor<1x8xf32>
!op = !transform.any_op

// The loop walks an axis for which the consumer has no loop. The consumer's own loop keeps its length.
// CHECK-LABEL: @consumer_of_one_row
// CHECK: scf.for
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<1x8xf32>)
// CHECK: tensor.insert_slice
func.func @consumer_of_one_row(%x: !row, %y: !row) -> !row {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c0 to %c1 step %c1 iter_args(%rows = %y) -> (!row) {
    %with_row = tensor.insert_slice %x into %rows[%i, 0] [1, 8] [1, 1] : !row into !row
    scf.yield %with_row : !row
  }
  %1 = linalg.generic {indexing_maps = [affine_map<(j) -> (0, j)>, affine_map<(j) -> (0, j)>, affine_map<(j) -> (0, j)>],
      iterator_types = ["parallel"]} ins(%0, %y : !row, !row) outs(%y : !row) {
  ^bb0(%a: f32, %b: f32, %old: f32):
    %sum = arith.addf %a, %b : f32
    linalg.yield %sum : f32
  } -> !row
  return %1 : !row
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %user = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %fused = transform.glow.fuse_consumer %user into %loop : (!op, !op) -> !op
  }
}
