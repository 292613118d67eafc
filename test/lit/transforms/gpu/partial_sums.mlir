// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @maximum
// CHECK: %[[PARTS:.*]] = scf.for {{.*}} -> (vector<4x32xf32>)
// CHECK: arith.maximumf
// CHECK: vector.multi_reduction <maximumf>, %[[PARTS]], %start [1]
func.func @maximum(%x: memref<4x96xf32>, %start: vector<4xf32>) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  %0 = scf.for %j = %c0 to %c96 step %c32 iter_args(%most = %start) -> (vector<4xf32>) {
    %1 = vector.transfer_read %x[%c0, %j], %pad {in_bounds = [true, true]} : memref<4x96xf32>, vector<4x32xf32>
    %2 = vector.multi_reduction <maximumf>, %1, %most [1] : vector<4x32xf32> to vector<4xf32>
    scf.yield %2 : vector<4xf32>
  }
  func.return %0 : vector<4xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  transform.glow.reduce_after_loop %0 : !op
}

// -----

!op = !transform.any_op

// Each step stores the maximum so far.
// CHECK-LABEL: @running
// CHECK: scf.for {{.*}} -> (vector<4xf32>)
func.func @running(%x: memref<4x96xf32>, %start: vector<4xf32>) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %pad = ub.poison : f32
  %0 = scf.for %j = %c0 to %c96 step %c32 iter_args(%most = %start) -> (vector<4xf32>) {
    %1 = vector.transfer_read %x[%c0, %j], %pad {in_bounds = [true, true]} : memref<4x96xf32>, vector<4x32xf32>
    %2 = vector.multi_reduction <maximumf>, %1, %most [1] : vector<4x32xf32> to vector<4xf32>
    vector.transfer_write %2, %x[%c0, %j] {in_bounds = [true]} : vector<4xf32>, memref<4x96xf32>
    scf.yield %2 : vector<4xf32>
  }
  func.return %0 : vector<4xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  transform.glow.reduce_after_loop %0 : !op
}

// -----

!op = !transform.any_op
#matmul = {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>, affine_map<(m, k, n) -> (m, n)>],
           iterator_types = ["parallel", "reduction", "parallel"]}

// CHECK-LABEL: @integers(
// CHECK: scf.for {{.*}} -> (vector<4x4x8xi32>)
// CHECK-NOT: fastmath
func.func @integers(%a: vector<4x8xi32>, %b: vector<8x4xi32>, %start: vector<4x4xi32>, %n: index) -> vector<4x4xi32> {
  %0 = scf.for %j = %n to %n step %n iter_args(%sums = %start) -> (vector<4x4xi32>) {
    %1 = vector.contract #matmul %a, %b, %sums : vector<4x8xi32>, vector<8x4xi32> into vector<4x4xi32>
    scf.yield %1 : vector<4x4xi32>
  }
  func.return %0 : vector<4x4xi32>
}

// CHECK-LABEL: @changed_after_the_reduction(
// CHECK: scf.for {{.*}} -> (vector<4xf32>)
// CHECK: scf.yield
// CHECK-NOT: vector.multi_reduction
func.func @changed_after_the_reduction(%x: vector<4x8xf32>, %start: vector<4xf32>, %n: index) -> vector<4xf32> {
  %0 = scf.for %j = %n to %n step %n iter_args(%sums = %start) -> (vector<4xf32>) {
    %2 = vector.multi_reduction <add>, %x, %sums [1] : vector<4x8xf32> to vector<4xf32>
    %1 = arith.negf %2 : vector<4xf32>
    scf.yield %1 : vector<4xf32>
  }
  func.return %0 : vector<4xf32>
}

// CHECK-LABEL: @no_reduction(
// CHECK: scf.for {{.*}} -> (vector<4xf32>)
// CHECK: scf.yield
// CHECK-NOT: vector.multi_reduction
func.func @no_reduction(%x: vector<4xf32>, %start: vector<4xf32>, %n: index) -> vector<4xf32> {
  %0 = scf.for %j = %n to %n step %n iter_args(%sums = %start) -> (vector<4xf32>) {
    %1 = arith.subf %x, %sums : vector<4xf32>
    scf.yield %1 : vector<4xf32>
  }
  func.return %0 : vector<4xf32>
}

// CHECK-LABEL: @carried_as_terms(
// CHECK: scf.for {{.*}} -> (vector<4xf32>)
// CHECK: scf.yield
// CHECK-NOT: vector.multi_reduction
func.func @carried_as_terms(%x: vector<4xf32>, %start: vector<4xf32>, %n: index) -> vector<4xf32> {
  %0 = scf.for %j = %n to %n step %n iter_args(%sums = %start) -> (vector<4xf32>) {
    %1 = vector.multi_reduction <add>, %sums, %x [] : vector<4xf32> to vector<4xf32>
    scf.yield %1 : vector<4xf32>
  }
  func.return %0 : vector<4xf32>
}

// CHECK-LABEL: @carried_as_a_factor(
// CHECK: scf.for {{.*}} -> (vector<4x4xf32>)
// CHECK: scf.yield
// CHECK-NOT: vector.multi_reduction
func.func @carried_as_a_factor(%x: vector<4x4xf32>, %start: vector<4x4xf32>, %n: index) -> vector<4x4xf32> {
  %0 = scf.for %j = %n to %n step %n iter_args(%sums = %start) -> (vector<4x4xf32>) {
    %1 = vector.contract #matmul %sums, %x, %x : vector<4x4xf32>, vector<4x4xf32> into vector<4x4xf32>
    scf.yield %1 : vector<4x4xf32>
  }
  func.return %0 : vector<4x4xf32>
}

// CHECK-LABEL: @narrow_factors(
// CHECK: scf.for {{.*}} -> (vector<4x4xf32>)
// CHECK: scf.yield
// CHECK-NOT: vector.multi_reduction
func.func @narrow_factors(%x: vector<4x4xf16>, %start: vector<4x4xf32>, %n: index) -> vector<4x4xf32> {
  %0 = scf.for %j = %n to %n step %n iter_args(%sums = %start) -> (vector<4x4xf32>) {
    %1 = vector.contract #matmul %x, %x, %sums : vector<4x4xf16>, vector<4x4xf16> into vector<4x4xf32>
    scf.yield %1 : vector<4x4xf32>
  }
  func.return %0 : vector<4x4xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  transform.glow.reduce_after_loop %0 : !op
}
