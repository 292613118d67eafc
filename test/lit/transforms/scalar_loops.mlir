// RUN: glow-opt %s --transform-interpreter | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @on_tensors
// CHECK-COUNT-3: scf.for {{.*}} iter_args
// CHECK-COUNT-3: tensor.extract
// CHECK: tensor.insert
func.func @on_tensors(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}

// CHECK-LABEL: @on_buffers
// CHECK-COUNT-3: memref.load
// CHECK: memref.store
func.func @on_buffers(%a: memref<10x7xf32>, %b: memref<7x12xf32>, %c: memref<10x12xf32>) {
  linalg.matmul ins(%a, %b : memref<10x7xf32>, memref<7x12xf32>) outs(%c : memref<10x12xf32>)
  return
}

// CHECK-LABEL: @old_elements_are_not_read
// CHECK-NOT: memref.load
// CHECK: memref.store
func.func @old_elements_are_not_read(%x: f32, %m: memref<4xf32>) {
  linalg.fill ins(%x : f32) outs(%m : memref<4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ops = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    %loops = transform.structured.convert_to_loops %ops : (!op) -> !op
  }
}
