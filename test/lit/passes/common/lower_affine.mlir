// RUN: glow-opt %s --split-input-file --verify-diagnostics --lower-affine | filecheck %s

// CHECK-LABEL: @loop
// CHECK: %[[START:.*]] = arith.maxsi
// CHECK: %[[STOP:.*]] = arith.minsi
// CHECK: scf.for %[[I:.*]] = %[[START]] to %[[STOP]] step %c2 iter_args
// CHECK: %[[J:.*]] = arith.addi %[[I]], %c1
// CHECK: memref.load %x[%[[J]]]
// CHECK: scf.yield
func.func @loop(%x: memref<99xf32>, %n: index, %zero: f32) -> f32 {
  %0 = affine.for %i = max affine_map<()[n] -> (n, 0)>()[%n] to min affine_map<()[n] -> (n + 8, 98)>()[%n] step 2
      iter_args(%sum = %zero) -> f32 {
    %v = affine.load %x[%i + 1] : memref<99xf32>
    %next = arith.addf %sum, %v : f32
    affine.yield %next : f32
  }
  return %0 : f32
}

// -----

// CHECK-LABEL: @branch
// CHECK: arith.cmpi sge
// CHECK: arith.cmpi eq
// CHECK: %[[BOTH:.*]] = arith.andi
// CHECK: scf.if %[[BOTH]]
// CHECK: vector.load
// CHECK: vector.store
// CHECK: memref.prefetch {{.*}} write, locality<2>, data
// CHECK-NOT: else
func.func @branch(%x: memref<99xf32>, %i: index, %n: index) {
  affine.if affine_set<(i)[n] : (i - 4 >= 0, n - i == 0)>(%i)[%n] {
    %v = affine.vector_load %x[%i] : memref<99xf32>, vector<4xf32>
    affine.vector_store %v, %x[%i - symbol(%n)] : memref<99xf32>, vector<4xf32>
    affine.prefetch %x[%i + 8], write, locality<2>, data : memref<99xf32>
  }
  return
}

// -----

// CHECK-LABEL: @parallel
// CHECK: %[[LEAST:.*]] = arith.constant -2147483648 : i32
// CHECK: scf.parallel {{.*}} init (%[[LEAST]])
// CHECK: scf.reduce
// CHECK: arith.maxsi
func.func @parallel(%x: memref<8x8xi32>, %n: index) -> i32 {
  %0 = affine.parallel (%i, %j) = (0, 0) to (8, min(8, symbol(%n))) step (1, 2) reduce ("maxs") -> i32 {
    %v = affine.load %x[%i, %j] : memref<8x8xi32>
    affine.yield %v : i32
  }
  return %0 : i32
}

// -----

// The index may be negative, so the division rounds down.
// CHECK-LABEL: @indices
// CHECK: arith.floordivsi %i, %c4
// CHECK-NOT: affine.
func.func @indices(%i: index, %n: index) -> index {
  %0:2 = affine.delinearize_index %i into (4) : index, index
  %1 = affine.linearize_index disjoint [%0#1, %0#0] by (4, %n) : index
  %2 = affine.max affine_map<(i) -> (i, 0)>(%1)
  return %2 : index
}

// -----

// CHECK-LABEL: @dma
// CHECK: affine.dma_start %x[%i], %y[%i + 1], %tag[0], %i
// CHECK: affine.dma_wait %tag[0], %i
func.func @dma(%x: memref<8xf32>, %y: memref<8xf32, 1>, %tag: memref<1xi32>, %i: index) {
  affine.dma_start %x[%i], %y[%i + 1], %tag[0], %i : memref<8xf32>, memref<8xf32, 1>, memref<1xi32>
  affine.dma_wait %tag[0], %i : memref<1xi32>
  return
}

// -----

func.func @negative_divisor(%i: index) -> index {
  // expected-error @below {{divides by -2, and a divisor must be positive}}
  %0 = affine.apply affine_map<(i) -> (i mod -2)>(%i)
  return %0 : index
}

// -----

func.func @assign(%x: f32) -> f32 {
  // expected-error @below {{reduces by 'assign', which has no defined result}}
  %0 = affine.parallel (%i) = (0) to (8) reduce ("assign") -> f32 {
    affine.yield %x : f32
  }
  return %0 : f32
}
