// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s

!op = !transform.any_op

// The op gets an init that copies what it starts from, and its body fetches the window.
// CHECK-LABEL: @convolution
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<1x6x4xf32>)
// CHECK: iterator_types = ["parallel", "parallel", "parallel", "reduction"]
// CHECK: tensor.extract %x
// CHECK: tensor.expand_shape {{.*}} into tensor<2x3x4xf32>
func.func @convolution(%x: tensor<2x5x8xf32>, %w: tensor<3x8x4xf32>, %y: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(y, x, f, t, c) -> (y, x + t, c)>, affine_map<(y, x, f, t, c) -> (t, c, f)>,
                                        affine_map<(y, x, f, t, c) -> (y, x, f)>],
                       iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %w : tensor<2x5x8xf32>, tensor<3x8x4xf32>) outs(%y : tensor<2x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %1 = arith.mulf %a, %b : f32
    %2 = arith.addf %sum, %1 : f32
    linalg.yield %2 : f32
  } -> tensor<2x3x4xf32>
  func.return %0 : tensor<2x3x4xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
  %1, %2, %3 = transform.glow.group_loops %0 {rows = [0, 1], columns = [2], depth = [3, 4]} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

// The filters come first in the result, so that is transposed.
// CHECK-LABEL: @filters_first
// CHECK: "reduction"]{{.*}} outs(%{{.*}} : tensor<2x3x4xf32>)
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<4x2x3xf32>)
func.func @filters_first(%x: tensor<2x5x8xf32>, %w: tensor<3x8x4xf32>, %y: tensor<4x2x3xf32>) -> tensor<4x2x3xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(y, x, f, t, c) -> (y, x + t, c)>, affine_map<(y, x, f, t, c) -> (t, c, f)>,
                                        affine_map<(y, x, f, t, c) -> (f, y, x)>],
                       iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %w : tensor<2x5x8xf32>, tensor<3x8x4xf32>) outs(%y : tensor<4x2x3xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %1 = arith.mulf %a, %b : f32
    %2 = arith.addf %sum, %1 : f32
    linalg.yield %2 : f32
  } -> tensor<4x2x3xf32>
  func.return %0 : tensor<4x2x3xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
  %1, %2, %3 = transform.glow.group_loops %0 {rows = [0, 1], columns = [2], depth = [3, 4], batches = 2} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

// A loop is left out.
func.func @f(%x: tensor<2x5x8xf32>, %w: tensor<3x8x4xf32>, %y: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  // expected-note @below {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(y, x, f, t, c) -> (y, x + t, c)>, affine_map<(y, x, f, t, c) -> (t, c, f)>,
                                        affine_map<(y, x, f, t, c) -> (y, x, f)>],
                       iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %w : tensor<2x5x8xf32>, tensor<3x8x4xf32>) outs(%y : tensor<2x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %1 = arith.mulf %a, %b : f32
    %2 = arith.addf %sum, %1 : f32
    linalg.yield %2 : f32
  } -> tensor<2x3x4xf32>
  func.return %0 : tensor<2x3x4xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
  // expected-error @below {{rows and columns must be its parallel loops}}
  %1, %2, %3 = transform.glow.group_loops %0 {rows = [0, 1], depth = [3, 4]} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

// So is a reduction.
func.func @f(%x: tensor<2x5x8xf32>, %w: tensor<3x8x4xf32>, %y: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  // expected-note @below {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(y, x, f, t, c) -> (y, x + t, c)>, affine_map<(y, x, f, t, c) -> (t, c, f)>,
                                        affine_map<(y, x, f, t, c) -> (y, x, f)>],
                       iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %w : tensor<2x5x8xf32>, tensor<3x8x4xf32>) outs(%y : tensor<2x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %1 = arith.mulf %a, %b : f32
    %2 = arith.addf %sum, %1 : f32
    linalg.yield %2 : f32
  } -> tensor<2x3x4xf32>
  func.return %0 : tensor<2x3x4xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
  // expected-error @below {{depth must be its reduction loops}}
  %1, %2, %3 = transform.glow.group_loops %0 {rows = [0, 1, 2], depth = [3]} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

// Six rows are not four batches.
func.func @f(%x: tensor<2x5x8xf32>, %w: tensor<3x8x4xf32>, %y: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  // expected-note @below {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(y, x, f, t, c) -> (y, x + t, c)>, affine_map<(y, x, f, t, c) -> (t, c, f)>,
                                        affine_map<(y, x, f, t, c) -> (y, x, f)>],
                       iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %w : tensor<2x5x8xf32>, tensor<3x8x4xf32>) outs(%y : tensor<2x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %1 = arith.mulf %a, %b : f32
    %2 = arith.addf %sum, %1 : f32
    linalg.yield %2 : f32
  } -> tensor<2x3x4xf32>
  func.return %0 : tensor<2x3x4xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
  // expected-error @below {{the batches do not divide its rows}}
  %1, %2, %3 = transform.glow.group_loops %0 {rows = [0, 1], columns = [2], depth = [3, 4], batches = 4} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

// A buffer cannot be transposed.
func.func @f(%x: memref<4x6xf32>, %one: f32) {
  // expected-note @below {{this is the op}}
  linalg.fill ins(%one : f32) outs(%x : memref<4x6xf32>)
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
  // expected-error @below {{does not have these loops side by side}}
  %1, %2, %3 = transform.glow.group_loops %0 {rows = [1], columns = [0]} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

// Its rows have gaps between them.
func.func @f(%x: memref<4x6xf32, strided<[8, 1]>>, %one: f32) {
  // expected-note @below {{this is the op}}
  linalg.fill ins(%one : f32) outs(%x : memref<4x6xf32, strided<[8, 1]>>)
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
  // expected-error @below {{does not have these loops side by side}}
  %1, %2, %3 = transform.glow.group_loops %0 {rows = [0, 1]} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<0x6xf32>, %one: f32) {
  // expected-note @below {{this is the op}}
  linalg.fill ins(%one : f32) outs(%x : memref<0x6xf32>)
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
  // expected-error @below {{it is empty}}
  %1, %2, %3 = transform.glow.group_loops %0 {rows = [0, 1]} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<4x6xf32>, %one: f32) {
  // expected-note @below {{this is the op}}
  linalg.fill ins(%one : f32) outs(%x : memref<4x6xf32>)
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
  // expected-error @below {{the batches do not divide its rows}}
  %1, %2, %3 = transform.glow.group_loops %0 {rows = [0, 1], batches = -2} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<4x6xf32>, %one: f32) {
  // expected-note @below {{this is the op}}
  linalg.fill ins(%one : f32) outs(%x : memref<4x6xf32>)
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
  // expected-error @below {{it needs batches or batch_loops}}
  %1, %2, %3 = transform.glow.group_loops %0 {rows = [0, 1], batch_loops = -1} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<4x6xf32>, %one: f32) {
  // expected-note @below {{this is the op}}
  linalg.fill ins(%one : f32) outs(%x : memref<4x6xf32>)
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
  // expected-error @below {{it needs batches or batch_loops, and not both}}
  %1, %2, %3 = transform.glow.group_loops %0 {rows = [0, 1], batches = 2, batch_loops = 1} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

// With no columns and no depth there are two loops, and the source is read by rows.
// CHECK-LABEL: @same_row(
// CHECK: linalg.generic {{.*}} ["parallel", "parallel"]} ins(%{{.*}} : tensor<1x6x1xf32>) outs(%{{.*}} : tensor<1x6xf32>)
func.func @same_row(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<2x3xf32>) outs(%y : tensor<2x3xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<2x3xf32>
  func.return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @other_row(
// CHECK: tensor.extract %x
func.func @other_row(%x: tensor<3x2xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<3x2xf32>) outs(%y : tensor<2x3xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<2x3xf32>
  func.return %0 : tensor<2x3xf32>
}

// Nine elements are not six rows.
// CHECK-LABEL: @longer_source(
// CHECK: tensor.extract %x
func.func @longer_source(%x: tensor<3x3xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i + 1, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<3x3xf32>) outs(%y : tensor<2x3xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<2x3xf32>
  func.return %0 : tensor<2x3xf32>
}

// To reshape a slice would copy it.
// CHECK-LABEL: @slice(
// CHECK: tensor.extract %x
func.func @slice(%whole: tensor<2x8xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %x = tensor.extract_slice %whole[0, 0] [2, 3] [1, 1] : tensor<2x8xf32> to tensor<2x3xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<2x3xf32>) outs(%y : tensor<2x3xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<2x3xf32>
  func.return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @buffers(
// CHECK: outs(%{{.*}} : memref<1x6xf32>)
// CHECK: memref.load %x
func.func @buffers(%x: memref<2x3xf32>, %y: memref<2x3xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : memref<2x3xf32>) outs(%y : memref<2x3xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
  %1, %2, %3 = transform.glow.group_loops %0 {rows = [0, 1]} : (!op) -> (!op, !op, !op)
}
