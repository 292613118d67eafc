// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s

!op = !transform.any_op

// A hundred terms are two blocks.
// CHECK-LABEL: @sums
// CHECK: scf.forall (%{{.*}}) in (8)
// CHECK-COUNT-2: scf.for {{.*}} iter_args
// CHECK: memref.store
// CHECK-NEXT: mapping = [#gpu.thread<linear_dim_0>]
func.func @sums(%x: memref<8x100xf32>, %y: memref<8xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
                  iterator_types = ["parallel", "reduction"]} ins(%x : memref<8x100xf32>) outs(%y : memref<8xf32>) {
  ^bb0(%a: f32, %sum: f32):
    %1 = arith.addf %sum, %a : f32
    linalg.yield %1 : f32
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
  %1 = transform.glow.convert_to_forall %0 : (!op) -> !op
}

// -----

!op = !transform.any_op

// It stores elements.
func.func @f(%x: tensor<8x100xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
  // expected-note @below {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
                  iterator_types = ["parallel", "reduction"]} ins(%x : tensor<8x100xf32>) outs(%y : tensor<8xf32>) {
  ^bb0(%a: f32, %sum: f32):
    %1 = arith.addf %sum, %a : f32
    linalg.yield %1 : f32
  } -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
  // expected-error @below {{bufferize it first}}
  %1 = transform.glow.convert_to_forall %0 : (!op) -> !op
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @no_terms
// CHECK-NOT: memref.store
func.func @no_terms(%x: memref<8x0xf32>, %y: memref<8xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
                  iterator_types = ["parallel", "reduction"]} ins(%x : memref<8x0xf32>) outs(%y : memref<8xf32>) {
  ^bb0(%a: f32, %sum: f32):
    %1 = arith.addf %sum, %a : f32
    linalg.yield %1 : f32
  }
  func.return
}

// Without an output, nothing shows that two steps write different elements.
// CHECK-LABEL: @no_output
// CHECK: scf.forall (%{{.*}}) in (1)
func.func @no_output(%x: memref<8xf32>, %y: memref<f32>) {
  "linalg.generic"(%x) <{indexing_maps = [affine_map<(i) -> (i)>], iterator_types = [#linalg.iterator_type<parallel>],
                        operandSegmentSizes = array<i32: 1, 0>}> ({
  ^bb0(%a: f32):
    memref.store %a, %y[] : memref<f32>
    linalg.yield
  }) : (memref<8xf32>) -> ()
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
  %1 = transform.glow.convert_to_forall %0 : (!op) -> !op
}
