// RUN: glow-opt %s --mlir-print-local-scope --decompose-ops | filecheck %s
// GUARDS: passes/common/decompositions/arith.py passes/common/decompositions/bufferization.py passes/common/decompositions/cf.py
// GUARDS: passes/common/decompositions/func.py passes/common/decompositions/memref.py passes/common/decompositions/scf.py
// GUARDS: passes/common/decompositions/tensor.py passes/common/decompositions/vector.py passes/common/decompositions/vector_masks.py

!op = !transform.any_op

// CHECK-LABEL: @packing
// CHECK: tensor.pad %x low[0] high[1]
// CHECK: (d0, d1) -> ({{.*}}d0 * 4{{.*}} + d1
// CHECK: d0 floordiv 4{{.*}}d0 mod 4
func.func @packing(%x: tensor<7xf32>, %tiles: tensor<2x4xf32>, %zero: f32) -> tensor<7xf32> {
  %0 = linalg.pack %x padding_value(%zero : f32) inner_dims_pos = [0] inner_tiles = [4] into %tiles : tensor<7xf32> -> tensor<2x4xf32>
  %1 = linalg.unpack %0 inner_dims_pos = [0] inner_tiles = [4] into %x : tensor<2x4xf32> -> tensor<7xf32>
  return %1 : tensor<7xf32>
}

// The mask becomes an operand. The rows that are masked off are not stored, so their sums need no select.
// CHECK-LABEL: @masks
// CHECK-NOT: arith.select
// CHECK: vector.multi_reduction
// CHECK-NEXT: vector.create_mask
// CHECK-NEXT: vector.transfer_write %{{.*}}, %m[%n], %{{.*}}
func.func @masks(%terms: vector<4x2xf32>, %start: vector<4xf32>, %m: memref<?xf32>, %n: index) {
  %c2 = arith.constant 2 : index
  %box = vector.create_mask %n, %c2 : vector<4x2xi1>
  %sums = vector.mask %box { vector.multi_reduction <add>, %terms, %start [1] : vector<4x2xf32> to vector<4xf32> }
      : vector<4x2xi1> -> vector<4xf32>
  %rows = vector.create_mask %n : vector<4xi1>
  vector.mask %rows { vector.transfer_write %sums, %m[%n] : vector<4xf32>, memref<?xf32> } : vector<4xi1>
  return
}

// CHECK-LABEL: @masked_rows_are_seen
// CHECK: arith.select
func.func @masked_rows_are_seen(%terms: vector<4x2xf32>, %start: vector<4xf32>, %m: memref<?xf32>, %n: index) {
  %c2 = arith.constant 2 : index
  %box = vector.create_mask %n, %c2 : vector<4x2xi1>
  %sums = vector.mask %box { vector.multi_reduction <add>, %terms, %start [1] : vector<4x2xf32> to vector<4xf32> }
      : vector<4x2xi1> -> vector<4xf32>
  vector.transfer_write %sums, %m[%n] : vector<4xf32>, memref<?xf32>
  return
}

// Dynamic sizes might not fit.
// CHECK-LABEL: @packed
// CHECK: cf.assert
// CHECK: linalg.generic
func.func @packed(%x: tensor<?xf32>, %tiles: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %0 = linalg.pack %x inner_dims_pos = [0] inner_tiles = [8] into %tiles : tensor<?xf32> -> tensor<?x8xf32>
  return %0 : tensor<?x8xf32>
}

// An op on tensors gets a body, in which it is decomposed.
// CHECK-LABEL: @in_a_body
// CHECK: linalg.generic
// CHECK: arith.cmpf uno
func.func @in_a_body(%x: tensor<4xf32>) -> tensor<4xi1> {
  %0 = math.isnan %x : tensor<4xf32>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: @hidden_rank
// CHECK-NEXT: arith.constant 2 : index
// CHECK-NEXT: return
func.func @hidden_rank(%x: tensor<4x8xf32>) -> index {
  %0 = tensor.cast %x : tensor<4x8xf32> to tensor<*xf32>
  %1 = tensor.rank %0 : tensor<*xf32>
  return %1 : index
}

// CHECK-LABEL: @stays
// CHECK-NEXT: tensor.rank
// CHECK-NEXT: tensor.cast
// CHECK-NEXT: tensor.cast
// CHECK-NEXT: func.call_indirect
// CHECK-NEXT: arith.truncf {{.*}} f16
// CHECK-NEXT: arith.truncf {{.*}} upward
// CHECK-NEXT: ub.poison
// CHECK-NEXT: scf.for %{{.*}} = %n to %n
func.func @stays(%t: tensor<*xf32>, %x: tensor<4xf32>, %f: () -> f32, %n: index) -> (index, tensor<5xf32>, f16, f8E5M2, f32) {
  %rank = tensor.rank %t : tensor<*xf32>
  %hidden = tensor.cast %x : tensor<4xf32> to tensor<*xf32>
  %unfit = tensor.cast %hidden : tensor<*xf32> to tensor<5xf32>
  %unknown = func.call_indirect %f() : () -> f32
  %nearest = arith.truncf %unknown : f32 to f16
  %narrow = arith.truncf %unknown upward : f32 to f8E5M2
  %scalar = ub.poison : f32
  %signed = scf.for %i = %n to %n step %n iter_args(%y = %scalar) -> f32 {
    scf.yield %y : f32
  }
  return %rank, %unfit, %nearest, %narrow, %signed : index, tensor<5xf32>, f16, f8E5M2, f32
}

// CHECK-LABEL: @unranked
// CHECK-NEXT: bufferization.clone
// CHECK-NEXT: memref.reshape
// CHECK-COUNT-2: tensor.bitcast
func.func @unranked(%m: memref<*xf32>, %shape: memref<?xindex>, %t: tensor<*xf32>, %x: tensor<4xf32>)
    -> (memref<*xf32>, memref<*xf32>, tensor<4xi32>, tensor<*xi32>) {
  %0 = bufferization.clone %m : memref<*xf32> to memref<*xf32>
  %1 = memref.reshape %m(%shape) : (memref<*xf32>, memref<?xindex>) -> memref<*xf32>
  %2 = tensor.bitcast %t : tensor<*xf32> to tensor<4xi32>
  %3 = tensor.bitcast %x : tensor<4xf32> to tensor<*xi32>
  return %0, %1, %2, %3 : memref<*xf32>, memref<*xf32>, tensor<4xi32>, tensor<*xi32>
}

// CHECK-LABEL: @scalable
// CHECK-NEXT: vector.interleave
// CHECK-NEXT: vector.mask
func.func @scalable(%v: vector<[4]xf32>, %mask: vector<[4]xi1>) -> (vector<[8]xf32>, f32) {
  %twice = vector.interleave %v, %v : vector<[4]xf32> -> vector<[8]xf32>
  %0 = vector.mask %mask { vector.reduction <add>, %v : vector<[4]xf32> into f32 } : vector<[4]xi1> -> f32
  return %twice, %0 : vector<[8]xf32>, f32
}

// CHECK-LABEL: @printed
// CHECK-NEXT: arith.extf %half
// CHECK-NEXT: vector.print
// CHECK-NEXT: vector.print %whole
func.func @printed(%half: f16, %whole: i32) {
  vector.print %half : f16
  vector.print %whole : i32
  return
}

// The rows that are masked off are returned, or stored under another mask.
// CHECK-LABEL: @masked_rows_go_on
// CHECK-COUNT-2: arith.select %box
func.func @masked_rows_go_on(%terms: vector<4x2xf32>, %start: vector<4xf32>, %m: memref<?xf32>, %n: index) -> vector<4xf32> {
  %c2 = arith.constant 2 : index
  %box = vector.create_mask %n, %c2 : vector<4x2xi1>
  %0 = vector.mask %box { vector.multi_reduction <add>, %terms, %start [1] : vector<4x2xf32> to vector<4xf32> }
      : vector<4x2xi1> -> vector<4xf32>
  %1 = vector.mask %box { vector.multi_reduction <add>, %terms, %start [1] : vector<4x2xf32> to vector<4xf32> }
      : vector<4x2xi1> -> vector<4xf32>
  %rows = vector.create_mask %c2 : vector<4xi1>
  vector.mask %rows { vector.transfer_write %1, %m[%n] : vector<4xf32>, memref<?xf32> } : vector<4xi1>
  return %0 : vector<4xf32>
}

// The rows are stored as columns, so the store's mask hides others.
// CHECK-LABEL: @stored_transposed
// CHECK: arith.select %box
func.func @stored_transposed(%terms: vector<2x2x2xf32>, %start: vector<2x2xf32>, %m: memref<?x?xf32>, %n: index) {
  %c2 = arith.constant 2 : index
  %box = vector.create_mask %n, %c2, %c2 : vector<2x2x2xi1>
  %sums = vector.mask %box { vector.multi_reduction <add>, %terms, %start [2] : vector<2x2x2xf32> to vector<2x2xf32> }
      : vector<2x2x2xi1> -> vector<2x2xf32>
  %rows = vector.create_mask %n, %c2 : vector<2x2xi1>
  vector.mask %rows {
    vector.transfer_write %sums, %m[%n, %n] {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<2x2xf32>, memref<?x?xf32>
  } : vector<2x2xi1>
  return
}

// CHECK-LABEL: @destinations
// CHECK: tensor.insert_slice %x into %t
// CHECK: memref.copy %{{.*}}, %m
func.func @destinations(%x: tensor<4xf32>, %t: tensor<4xf32>, %m: memref<4xf32>) -> tensor<4xf32> {
  %0 = bufferization.materialize_in_destination %x in %t : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  bufferization.materialize_in_destination %x in writable %m : (tensor<4xf32>, memref<4xf32>) -> ()
  return %0 : tensor<4xf32>
}

// Only the yields of the region itself become returns.
// CHECK-LABEL: @several_blocks
// CHECK: call @region
func.func @several_blocks(%c: i1, %flag: i32, %x: f32) -> f32 {
  %0 = scf.execute_region -> f32 {
    %chosen = scf.if %c -> f32 { scf.yield %x : f32 } else { scf.yield %x : f32 }
    cf.switch %flag : i32, [default: ^end]
  ^end:
    scf.yield %chosen : f32
  }
  return %0 : f32
}

// The script for the interpreter goes, and those for kernels stay.
// CHECK-NOT: @__transform_main
// CHECK: named_sequence @kernel
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
  }
}
module attributes {transform.with_named_sequence, glow.schedules} {
  transform.named_sequence @kernel(%kernel: !op) {
  }
}

// Neither is a script: the first is not marked as one, and the second holds a function.
// CHECK: module @unmarked
// CHECK: module @mixed
module @unmarked {}
module @mixed attributes {transform.with_named_sequence} {
  func.func private @declared()
}
