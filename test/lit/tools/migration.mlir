// RUN: glow-opt %s  | filecheck %s

// In version 1, attributes marked fused ops and parallel loops.
// CHECK: glow.version = 2
module attributes {glow.version = 1} {
  // CHECK-LABEL: @marked
  // CHECK-NOT: glow.fused
  // CHECK: scf.forall (%{{.*}}) in (8) shared_outs
  // CHECK: tensor.parallel_insert_slice
  func.func @marked(%x: tensor<1xf32>, %y: tensor<8xf32>, %zero: f32) -> tensor<8xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %0 = linalg.fill {glow.fused = "init"} ins(%zero : f32) outs(%y : tensor<8xf32>) -> tensor<8xf32>
    %1 = scf.for %i = %c0 to %c8 step %c1 iter_args(%t = %0) -> tensor<8xf32> {
      %new = tensor.insert_slice %x into %t[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
      scf.yield %new : tensor<8xf32>
    } {glow.parallel}
    return %1 : tensor<8xf32>
  }

  // CHECK-LABEL: @carries_a_sum
  // CHECK: scf.for %i
  // CHECK-NOT: glow.parallel
  func.func @carries_a_sum(%x: f32) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %0 = scf.for %i = %c0 to %c8 step %c1 iter_args(%sum = %x) -> f32 {
      %next = arith.addf %sum, %x : f32
      scf.yield %next : f32
    } {glow.parallel}
    return %0 : f32
  }
}
