// RUN: glow-opt %s --split-input-file --verify-diagnostics --declare-interface=cpu=haswell --lower-vector-tiles | filecheck %s

!m = memref<16x16xf32>

// Each row of weights is loaded once, and no read of whole rows is a gather.
// CHECK-LABEL: @contraction
// CHECK-NOT: vector.gather
// CHECK: vector.load %b{{.*}} vector<8xf32>
// CHECK-NOT: vector.load %b
// CHECK-COUNT-2: arith.addf {{.*}} fastmath<contract> : vector<8xf32>
// CHECK-COUNT-2: vector.store
func.func @contraction(%a: !m, %b: !m, %c: !m, %i: index, %pad: f32) {
  %sums = arith.constant dense<0.0> : vector<2x8xf32>
  %0 = vector.transfer_read %a[%i, %i], %pad {in_bounds = [true, true]} : !m, vector<2x1xf32>
  %1 = vector.transfer_read %b[%i, %i], %pad {in_bounds = [true, true]} : !m, vector<1x8xf32>
  %2 = vector.contract {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
      affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]}
      %0, %1, %sums : vector<2x1xf32>, vector<1x8xf32> into vector<2x8xf32>
  vector.transfer_write %2, %c[%i, %i] {in_bounds = [true, true]} : vector<2x8xf32>, !m
  return
}

// CHECK-LABEL: @column
// CHECK: vector.gather
func.func @column(%a: !m, %i: index, %pad: f32) -> vector<8xf32> {
  %0 = vector.transfer_read %a[%i, %i], %pad {in_bounds = [true], permutation_map = affine_map<(y, x) -> (y)>} : !m, vector<8xf32>
  return %0 : vector<8xf32>
}

// CHECK-LABEL: @past_the_end
// CHECK: vector.maskedload
// CHECK: vector.maskedstore
func.func @past_the_end(%a: memref<?xf32>, %i: index, %pad: f32) {
  %0 = vector.transfer_read %a[%i], %pad : memref<?xf32>, vector<8xf32>
  vector.transfer_write %0, %a[%i] : vector<8xf32>, memref<?xf32>
  return
}

// The load must not move past the store.
// CHECK-LABEL: @read_before_a_store
// CHECK: vector.load
// CHECK: memref.store
// CHECK: vector.store
func.func @read_before_a_store(%a: memref<8xf32>, %i: index, %x: f32) {
  %0 = vector.transfer_read %a[%i], %x {in_bounds = [true]} : memref<8xf32>, vector<8xf32>
  memref.store %x, %a[%i] : memref<8xf32>
  vector.transfer_write %0, %a[%i] {in_bounds = [true]} : vector<8xf32>, memref<8xf32>
  return
}

// A loop carries the rows of a tile. A product that has another user is not fused with its sum.
// CHECK-LABEL: @carried
// CHECK: scf.for {{.*}} -> (vector<8xf32>, vector<8xf32>)
// CHECK-NOT: contract
// CHECK: return
func.func @carried(%a: !m, %n: index, %pad: f32) {
  %0 = vector.transfer_read %a[%n, %n], %pad {in_bounds = [true, true]} : !m, vector<2x8xf32>
  %1 = scf.for %i = %n to %n step %n iter_args(%tile = %0) -> vector<2x8xf32> {
    %squares = arith.mulf %tile, %tile : vector<2x8xf32>
    %start = vector.broadcast %pad : f32 to vector<8xf32>
    %sums = vector.multi_reduction <add>, %squares, %start [0] : vector<2x8xf32> to vector<8xf32>
    vector.transfer_write %sums, %a[%i, %n] {in_bounds = [true]} : vector<8xf32>, !m
    scf.yield %squares : vector<2x8xf32>
  }
  return
}

// -----

func.func @on_tensors(%x: tensor<8xf32>, %i: index, %pad: f32) -> vector<8xf32> {
  // expected-error@+1 {{works on tensors, and needs memrefs}}
  %0 = vector.transfer_read %x[%i], %pad : tensor<8xf32>, vector<8xf32>
  return %0 : vector<8xf32>
}
