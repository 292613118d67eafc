// RUN: glow-opt %s --pass-pipeline='builtin.module(declare-interface{cpu=haswell},apply-schedules)' | filecheck %s

!result = tensor<4x16xf32>
!weights = memref<8x16xf32>
!sums = memref<4x16xf32>

// The sums start in registers, and are stored once, after the epilogue.
// CHECK-LABEL: @tile
// CHECK: scf.forall {{.*}} in (2)
// CHECK-NOT: vector.transfer_write
// CHECK: scf.for {{.*}} -> (vector<2x16xf32>)
// CHECK: vector.contract
// CHECK-NEXT: scf.yield
// CHECK: math.exp {{.*}} : vector<2x16xf32>
// CHECK: vector.transfer_write
// CHECK-NOT: linalg
func.func @tile(%a: tensor<4x8xf32>, %b: tensor<8x16xf32>, %c: !result, %zero: f32) -> !result {
  %0 = linalg.fill ins(%zero : f32) outs(%c : !result) -> !result
  %1 = linalg.matmul {glow.schedule = {column_loop = 1, columns = 16, row_loops = [0], rows = 2, task_rows = 1, parallel = true}}
      ins(%a, %b : tensor<4x8xf32>, tensor<8x16xf32>) outs(%0 : !result) -> !result
  %2 = linalg.exp ins(%1 : !result) outs(%c : !result) -> !result
  func.return %2 : !result
}

// CHECK-LABEL: @ragged_end
// CHECK: vector.transfer_write {{.*}} vector<8xf32>
// CHECK: vector.transfer_write {{.*}} vector<3xf32>
func.func @ragged_end(%m: memref<11xf32>, %zero: f32) {
  linalg.fill {glow.schedule = {column_loop = 0, columns = 8}} ins(%zero : f32) outs(%m : memref<11xf32>)
  func.return
}

// Ops on buffers are not fused. This one overwrites the weights, which other tiles still need.
// CHECK-LABEL: @on_buffers
// CHECK: vector.transfer_write
// CHECK-NEXT: }
// CHECK-NEXT: linalg.exp
func.func @on_buffers(%b: memref<16x16xf32>, %c: memref<16x16xf32>) {
  linalg.matmul {glow.schedule = {column_loop = 1, columns = 16}}
      ins(%b, %b : memref<16x16xf32>, memref<16x16xf32>) outs(%c : memref<16x16xf32>)
  linalg.exp ins(%c : memref<16x16xf32>) outs(%b : memref<16x16xf32>)
  func.return
}

// CHECK-LABEL: @no_schedule
// CHECK-NEXT: linalg.fill
func.func @no_schedule(%m: memref<11xf32>, %zero: f32) {
  linalg.fill ins(%zero : f32) outs(%m : memref<11xf32>)
  func.return
}

#rows = [affine_map<(i, j, k) -> (i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]

// The flag is the same for a whole tile, whose loop is skipped where it is false.
// CHECK-LABEL: @masked_sum
// CHECK: %[[FLAG:.*]] = memref.load {{.*}} : memref<1xi1
// CHECK: scf.if %[[FLAG]]
// CHECK: scf.for
func.func @masked_sum(%flags: memref<4xi1>, %b: !weights, %c: !sums) {
  linalg.generic {indexing_maps = #rows, iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%flags, %b : memref<4xi1>, !weights) outs(%c : !sums) attrs = {glow.schedule = {column_loop = 1, columns = 16}} {
  ^bb0(%flag: i1, %x: f32, %sum: f32):
    %nothing = arith.constant -0.0 : f32
    %term = arith.select %flag, %x, %nothing : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  }
  func.return
}

// CHECK-LABEL: @a_flag_for_each_row
// CHECK-NOT: scf.if
func.func @a_flag_for_each_row(%flags: memref<4xi1>, %b: !weights, %c: !sums) {
  linalg.generic {indexing_maps = #rows, iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%flags, %b : memref<4xi1>, !weights) outs(%c : !sums)
      attrs = {glow.schedule = {column_loop = 1, columns = 16, row_loops = [0], rows = 2}} {
  ^bb0(%flag: i1, %x: f32, %sum: f32):
    %nothing = arith.constant -0.0 : f32
    %term = arith.select %flag, %x, %nothing : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  }
  func.return
}

// Only in a sum of products may a multiplication and an addition be fused.
// CHECK-LABEL: @elementwise_stays_unfused
// CHECK-NOT: contract
func.func @elementwise_stays_unfused(%m: memref<8xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%m : memref<8xf32>)
      attrs = {glow.schedule = {column_loop = 0, columns = 8}} {
  ^bb0(%x: f32):
    %square = arith.mulf %x, %x : f32
    %next = arith.subf %square, %x : f32
    linalg.yield %next : f32
  }
  func.return
}
