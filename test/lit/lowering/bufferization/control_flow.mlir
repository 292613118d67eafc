// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(bufferize)' | filecheck %s

// The input is copied once, and the loop then works in that copy.
// CHECK-LABEL: @updated_in_place
// CHECK: memref.copy
// CHECK: scf.for %{{\w+}} = %{{\w+}} to %{{\w+}} step %{{\w+}} {
// CHECK-NEXT: memref.store
// CHECK-NEXT: }
func.func @updated_in_place(%x: tensor<?xf32>, %e: f32, %n: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> (tensor<?xf32>) {
    %u = tensor.insert %e into %t[%i] : tensor<?xf32>
    scf.yield %u : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// -----

// The old tensor is read after the insertion, so that needs a copy.
// CHECK-LABEL: @still_needed
// CHECK: memref.copy
// CHECK: memref.store
// CHECK: memref.copy
// CHECK: memref.store
func.func @still_needed(%x: tensor<4xf32>, %e: f32, %i: index, %j: index) -> (tensor<4xf32>, f32) {
  %t = tensor.insert %e into %x[%i] : tensor<4xf32>
  %u = tensor.insert %e into %t[%j] : tensor<4xf32>
  %old = tensor.extract %t[%j] : tensor<4xf32>
  return %u, %old : tensor<4xf32>, f32
}

// -----

// Each iteration frees the buffer of the one before.
// CHECK-LABEL: @growing
// CHECK: scf.for {{.*}} iter_args(%[[OLD:\w+]] =
// CHECK: %[[NEW:\w+]] = memref.alloc
// CHECK: memref.dealloc %[[OLD]]
// CHECK: scf.yield %[[NEW]]
func.func @growing(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> (tensor<?xf32>) {
    %u = tensor.concat dim(0) %t, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    scf.yield %u : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
