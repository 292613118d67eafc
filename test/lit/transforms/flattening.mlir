// RUN: glow-opt %s --split-input-file --verify-diagnostics --mlir-print-local-scope --transform-interpreter | filecheck %s

!t = tensor<3x5xf32>
!op = !transform.any_op

// The init and the epilogue come along, and the input's axes are collapsed too.
// CHECK-LABEL: @nest
// CHECK: tensor<15xf32>
// CHECK: tensor.collapse_shape %x {{.*}} into tensor<15x8xf32>
// CHECK: iterator_types = ["parallel", "reduction"]
// CHECK: math.exp
// CHECK: tensor.expand_shape {{.*}} into tensor<3x5xf32>
func.func @nest(%x: tensor<3x5x8xf32>, %y: !t, %zero: f32) -> !t {
  %0 = linalg.fill ins(%zero : f32) outs(%y : !t) -> !t
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%x : tensor<3x5x8xf32>) outs(%0 : !t) attrs = {flat} {
  ^bb0(%e: f32, %old: f32):
    %s = arith.addf %e, %old : f32
    linalg.yield %s : f32
  } -> !t
  %2 = linalg.exp ins(%1 : !t) outs(%y : !t) -> !t
  return %2 : !t
}

// Axes in another order, or those of a slice, are reached by dividing the row's number.
// CHECK-LABEL: @transposed
// CHECK-NOT: tensor.collapse_shape
// CHECK: floordiv 5
func.func @transposed(%x: tensor<5x3xf32>, %wide: tensor<3x9xf32>, %row: tensor<1xf32>, %y: !t) -> !t {
  %part = tensor.extract_slice %wide[0, 0] [3, 5] [1, 1] : tensor<3x9xf32> to !t
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (0)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %part, %row : tensor<5x3xf32>, !t, tensor<1xf32>) outs(%y : !t) attrs = {flat} {
  ^bb0(%e: f32, %f: f32, %g: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    %p = arith.mulf %s, %g : f32
    linalg.yield %p : f32
  } -> !t
  return %0 : !t
}

// CHECK-LABEL: @buffers
// CHECK: memref.collapse_shape %m
// CHECK: memref.collapse_shape %dense
func.func @buffers(%m: memref<?x?xf32>, %dense: memref<3x5xf32, strided<[5, 1], offset: 2>>, %x: f32) {
  linalg.fill {flat} ins(%x : f32) outs(%m : memref<?x?xf32>)
  linalg.fill {flat} ins(%x : f32) outs(%dense : memref<3x5xf32, strided<[5, 1], offset: 2>>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ops = transform.structured.match attributes {flat} in %root : (!op) -> !op
    %init, %root_op, %epilogue = transform.glow.flatten_loops %ops {loops = [0, 1]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @gaps(%m: memref<3x5xf32, strided<[9, 1]>>, %x: f32) {
  // expected-note@+1 {{this is the op}}
  linalg.fill ins(%x : f32) outs(%m : memref<3x5xf32, strided<[9, 1]>>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error@+1 {{these axes of its output are not contiguous in memory}}
    %new:3 = transform.glow.flatten_loops %fill {loops = [0, 1]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @reduction(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{the loops must be some of its parallel ones}}
    %new:3 = transform.glow.flatten_loops %m {loops = [1, 2]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!t = tensor<3x5xf32>
!op = !transform.any_op

// A tensor can get any layout.
// CHECK-LABEL: @slice_as_output
// CHECK: tensor<15xf32>
func.func @slice_as_output(%x: f32, %wide: tensor<3x9xf32>) -> !t {
  %part = tensor.extract_slice %wide[0, 0] [3, 5] [1, 1] : tensor<3x9xf32> to !t
  %0 = linalg.fill ins(%x : f32) outs(%part : !t) -> !t
  return %0 : !t
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %new:3 = transform.glow.flatten_loops %fill {loops = [1, 0]} : (!op) -> (!op, !op, !op)
  }
}
