// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(check-sizes))' | filecheck %s

// CHECK-LABEL: @dynamic_depth
// CHECK-DAG: tensor.dim %a
// CHECK-DAG: tensor.dim %b
// CHECK: arith.cmpi eq
// CHECK-NEXT: cf.assert {{.*}} the sizes of the operands of 'linalg.matmul' disagree
// CHECK-NEXT: linalg.matmul
func.func @dynamic_depth(%a: tensor<4x?xf32>, %b: tensor<?x4xf32>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<4x?xf32>, tensor<?x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  func.return %0 : tensor<4x4xf32>
}

// CHECK-LABEL: @one_tensor
// CHECK-NOT: cf.assert
func.func @one_tensor(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.add ins(%x, %x : tensor<?xf32>, tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  func.return %0 : tensor<?xf32>
}
