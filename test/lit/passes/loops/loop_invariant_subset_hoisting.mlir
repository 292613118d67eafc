// RUN: glow-opt %s --loop-invariant-subset-hoisting | filecheck %s

// CHECK-LABEL: @invariant(
// CHECK-NEXT: tensor.extract_slice %t[%n]
// CHECK-NEXT: scf.for {{.*}} -> (tensor<2xf32>)
// CHECK: }
// CHECK-NEXT: tensor.insert_slice
func.func @invariant(%t: tensor<8xf32>, %n: index, %s: index) -> tensor<8xf32> {
  %0 = scf.for %i = %s to %n step %s iter_args(%a = %t) -> (tensor<8xf32>) {
    %part = tensor.extract_slice %a[%n] [2] [1] : tensor<8xf32> to tensor<2xf32>
    %new = arith.addf %part, %part : tensor<2xf32>
    %b = tensor.insert_slice %new into %a[%n] [2] [1] : tensor<2xf32> into tensor<8xf32>
    scf.yield %b : tensor<8xf32>
  }
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @moving(
// CHECK-NEXT: scf.for
// CHECK-NEXT: tensor.extract_slice
func.func @moving(%t: tensor<8xf32>, %n: index, %s: index) -> tensor<8xf32> {
  %0 = scf.for %i = %s to %n step %s iter_args(%a = %t) -> (tensor<8xf32>) {
    %part = tensor.extract_slice %a[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
    %new = arith.addf %part, %part : tensor<2xf32>
    %b = tensor.insert_slice %new into %a[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
    scf.yield %b : tensor<8xf32>
  }
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @another_user(
// CHECK-NEXT: scf.for
// CHECK-NEXT: tensor.extract_slice
func.func @another_user(%t: tensor<8xf32>, %n: index, %s: index) -> tensor<8xf32> {
  %0 = scf.for %i = %s to %n step %s iter_args(%a = %t) -> (tensor<8xf32>) {
    %part = tensor.extract_slice %a[%n] [2] [1] : tensor<8xf32> to tensor<2xf32>
    %other = tensor.extract_slice %a[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
    %new = arith.addf %part, %other : tensor<2xf32>
    %b = tensor.insert_slice %new into %a[%n] [2] [1] : tensor<2xf32> into tensor<8xf32>
    scf.yield %b : tensor<8xf32>
  }
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @buffer(
// CHECK-NEXT: scf.for
// CHECK-NEXT: vector.transfer_read
func.func @buffer(%m: memref<8xf32>, %f: f32, %n: index, %s: index) {
  scf.for %i = %s to %n step %s {
    %0 = vector.transfer_read %m[%n], %f {in_bounds = [true]} : memref<8xf32>, vector<2xf32>
    %1 = arith.addf %0, %0 : vector<2xf32>
    vector.transfer_write %1, %m[%n] {in_bounds = [true]} : vector<2xf32>, memref<8xf32>
  }
  return
}
