// For fuse_tiles.mlir, which forces tiles of 2 for the nodes whose names start with "in".

// Three ops make one chain.
// CHECK-LABEL: @forced
// CHECK-NEXT: call
// CHECK-NEXT: return
// CHECK: scf.forall {{.*}} in (4)
// CHECK-NOT: call
func.func @forced(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%2 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  return %0 : tensor<8x8xf32>
}

// -----

// The consumer is another node.
// CHECK-LABEL: @last_is_not_admitted
// CHECK-NOT: call
// CHECK: return
func.func @last_is_not_admitted(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("out")
  return %0 : tensor<8x8xf32>
}

// -----

// The producer is another node.
// CHECK-LABEL: @first_is_not_admitted
// CHECK-NOT: call
// CHECK: return
func.func @first_is_not_admitted(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("out")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  return %0 : tensor<8x8xf32>
}

// -----

// The first result is needed whole.
// CHECK-LABEL: @second_user
// CHECK-NOT: call
// CHECK: return
func.func @second_user(%x: tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<8x8xf32>) {
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  return %0, %1 : tensor<8x8xf32>, tensor<8x8xf32>
}

// -----

// A tile of rows would cut the vectors of the producer.
// CHECK-LABEL: @columns
// CHECK-NOT: call
// CHECK: return
func.func @columns(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  return %0 : tensor<8x8xf32>
}

// -----

// Each tile needs all of the first result.
// CHECK-LABEL: @one_row_for_all
// CHECK-NOT: call
// CHECK: return
func.func @one_row_for_all(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (0, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  return %0 : tensor<8x8xf32>
}

// -----

// The consumer reads rows in two places.
// CHECK-LABEL: @two_places
// CHECK-NOT: call
// CHECK: return
func.func @two_places(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (7 - i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1, %1 : tensor<8x8xf32>, tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    linalg.yield %s : f32
  } -> tensor<8x8xf32> loc("in")
  return %0 : tensor<8x8xf32>
}

// -----

// Two members need different rows of the first result, which therefore stays outside.
// CHECK-LABEL: @users_disagree
// CHECK-NEXT: linalg.generic
// CHECK: call
func.func @users_disagree(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (7 - i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%2 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1, %2 : tensor<8x8xf32>, tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    linalg.yield %s : f32
  } -> tensor<8x8xf32> loc("in")
  return %0 : tensor<8x8xf32>
}

// -----

// The producer must not move past the store.
// CHECK-LABEL: @reads_memory
// CHECK-NOT: call
// CHECK: return
func.func @reads_memory(%x: tensor<8x8xf32>, %m: memref<f32>, %new: f32) -> tensor<8x8xf32> {
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = memref.load %m[] : memref<f32>
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  memref.store %new, %m[] : memref<f32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  return %0 : tensor<8x8xf32>
}

// -----

// The producer has two results.
// CHECK-LABEL: @two_results
// CHECK-NOT: call
// CHECK: return
func.func @two_results(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %1:2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} outs(%x, %x : tensor<8x8xf32>, tensor<8x8xf32>) {
  ^bb0(%old: f32, %old2: f32):
    linalg.yield %old2, %old : f32, f32
  } -> (tensor<8x8xf32>, tensor<8x8xf32>) loc("in")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1#0 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  return %0 : tensor<8x8xf32>
}

// -----

// The tiles would have no static bound.
// CHECK-LABEL: @unbounded
// CHECK-NOT: call
// CHECK: return
func.func @unbounded(%x: tensor<8x?xf32>) -> tensor<8x?xf32> {
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x?xf32>) outs(%x : tensor<8x?xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x?xf32> loc("in")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<8x?xf32>) outs(%x : tensor<8x?xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x?xf32> loc("in")
  return %0 : tensor<8x?xf32>
}

// -----

// The middle op needs no one slice of the first result, so both stay outside.
// CHECK-LABEL: @producer_reads_two_places
// CHECK-NOT: call
// CHECK: return
func.func @producer_reads_two_places(%x: tensor<8x8xf32>, %zero: f32) -> tensor<8x8xf32> {
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (7 - i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%2, %2 : tensor<8x8xf32>, tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    linalg.yield %s : f32
  } -> tensor<8x8xf32> loc("in")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1, %2 : tensor<8x8xf32>, tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    linalg.yield %s : f32
  } -> tensor<8x8xf32> loc("in")
  return %0 : tensor<8x8xf32>
}

// -----

// A third user does not settle that.
// CHECK-LABEL: @third_user
// CHECK-NEXT: linalg.generic
// CHECK: call
func.func @third_user(%x: tensor<8x8xf32>, %zero: f32) -> tensor<8x8xf32> {
  %3 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%3 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (7 - i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%2, %3 : tensor<8x8xf32>, tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    linalg.yield %s : f32
  } -> tensor<8x8xf32> loc("in")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1, %3 : tensor<8x8xf32>, tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    linalg.yield %s : f32
  } -> tensor<8x8xf32> loc("in")
  return %0 : tensor<8x8xf32>
}

// -----

// A pad joins the chain with its producer.
// CHECK-LABEL: @pad
// CHECK-NOT: tensor.pad
// CHECK: call
func.func @pad(%x: tensor<8x8xf32>, %zero: f32) -> tensor<8x8xf32> {
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  %1 = tensor.pad %2 low[0, 0] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<8x8xf32> to tensor<8x8xf32> loc("in")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  return %0 : tensor<8x8xf32>
}

// -----

// The tiles are cut off at the pad's size, which comes from its source's.
// CHECK-LABEL: @pad_read_backwards
// CHECK-NOT: tensor.pad
// CHECK: call
func.func @pad_read_backwards(%x: tensor<?x8xf32>, %y: tensor<8x8xf32>, %taps: tensor<2xf32>, %zero: f32) -> tensor<8x8xf32> {
  %1 = tensor.pad %x low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<?x8xf32> to tensor<?x8xf32> loc("in")
  %0 = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i - k + 1, j)>, affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%1, %taps : tensor<?x8xf32>, tensor<2xf32>) outs(%y : tensor<8x8xf32>) {
  ^bb0(%e: f32, %tap: f32, %old: f32):
    %v = math.fma %e, %tap, %old : f32
    linalg.yield %v : f32
  } -> tensor<8x8xf32> loc("in")
  return %0 : tensor<8x8xf32>
}

// -----

// The init stays outside the chain, since its size is returned.
// CHECK-LABEL: @measured_init
// CHECK: math.sqrt
// CHECK: call
func.func @measured_init(%x: tensor<?x8x8xf32>, %y: tensor<?x8xf32>) -> (tensor<?x8xf32>, index) {
  %c0 = arith.constant 0 : index
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>], iterator_types = ["parallel", "parallel", "parallel"]}
      outs(%x : tensor<?x8x8xf32>) {
  ^bb0(%e: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<?x8x8xf32> loc("in")
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%y : tensor<?x8xf32>) outs(%y : tensor<?x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.sqrt %e : f32
    linalg.yield %v : f32
  } -> tensor<?x8xf32> loc("in")
  %rows = tensor.dim %1, %c0 : tensor<?x8xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%2 : tensor<?x8x8xf32>) outs(%1 : tensor<?x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = arith.addf %e, %old : f32
    linalg.yield %v : f32
  } -> tensor<?x8xf32> loc("in")
  return %0, %rows : tensor<?x8xf32>, index
}

// -----

// The second tile is all padding, and the first op has no loop over its one row that could be left out.
// CHECK-LABEL: @padded_row
// CHECK-NOT: call
func.func @padded_row(%x: tensor<1x8xf32>, %y: tensor<4x8xf32>, %zero: f32) -> tensor<4x8xf32> {
  %2 = linalg.generic {indexing_maps = [affine_map<(j) -> (0, j)>, affine_map<(j) -> (0, j)>],
      iterator_types = ["parallel"]} ins(%x : tensor<1x8xf32>) outs(%x : tensor<1x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.sqrt %e : f32
    linalg.yield %v : f32
  } -> tensor<1x8xf32> loc("in")
  %1 = tensor.pad %2 low[1, 0] high[2, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<1x8xf32> to tensor<4x8xf32> loc("in")
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<4x8xf32>) outs(%y : tensor<4x8xf32>) {
  ^bb0(%e: f32, %old: f32):
    %v = math.exp %e : f32
    linalg.yield %v : f32
  } -> tensor<4x8xf32> loc("in")
  return %0 : tensor<4x8xf32>
}
