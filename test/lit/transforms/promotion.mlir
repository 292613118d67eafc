// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @input
// CHECK: %[[NEAR:.*]] = memref.alloc() : memref<7x12xf32>
// CHECK-NEXT: memref.copy %b, %[[NEAR]]
// CHECK-NEXT: linalg.matmul ins(%a, %[[NEAR]] {{.*}} outs(%c
// CHECK-NEXT: return
func.func @input(%a: memref<10x7xf32>, %b: memref<7x12xf32>, %c: memref<10x12xf32>) {
  linalg.matmul ins(%a, %b : memref<10x7xf32>, memref<7x12xf32>) outs(%c : memref<10x12xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %new = transform.structured.promote %m {operands_to_promote = [1], use_alloca} : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

// An output is copied in unless the op overwrites all of it.
// CHECK-LABEL: @outputs
// CHECK: memref.copy %y, %[[SUMS:[^ ]*]]
// CHECK-NEXT: linalg.generic {{.*}} outs(%[[SUMS]]
// CHECK: memref.copy %[[SUMS]], %y
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: linalg.generic
// CHECK: memref.copy %{{.*}}, %y
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: memref.copy %y
// CHECK: memref.copy %{{.*}}, %y
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: memref.copy %z
func.func @outputs(%x: memref<4xf32>, %rows: memref<4x?xf32>, %y: memref<4xf32>, %z: memref<8xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : memref<4xf32>) outs(%y : memref<4xf32>) {
  ^bb0(%e: f32, %old: f32):
    %s = arith.addf %e, %old : f32
    linalg.yield %s : f32
  }
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : memref<4xf32>) outs(%y : memref<4xf32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  }
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%rows : memref<4x?xf32>) outs(%y : memref<4xf32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  }
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i * 2)>],
      iterator_types = ["parallel"]} ins(%x : memref<4xf32>) outs(%z : memref<8xf32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %new = transform.structured.promote %g {operands_to_promote = [1]} : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @on_tensors
// CHECK-COUNT-3: linalg.generic
// CHECK: linalg.matmul
// CHECK-NEXT: %[[BACK:.*]] = linalg.generic {{.*}} outs(%c
// CHECK: return %[[BACK]]
func.func @on_tensors(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %new = transform.structured.promote %m : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @no_such_operand(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{only its operands [0, 1, 2] are arrays}}
    %new = transform.structured.promote %m {operands_to_promote = [3]} : (!op) -> !op
  }
}
