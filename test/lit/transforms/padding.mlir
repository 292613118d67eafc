// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s

!op = !transform.any_op

// The rows are padded to their bound, and the weights stay as they are.
// CHECK-LABEL: @last_tile
// CHECK: tensor.pad
// CHECK: tensor<?x7xf32> to tensor<4x7xf32>
// CHECK: tensor.pad
// CHECK: %[[SUMS:.*]] = linalg.matmul ins(%{{.*}}, %b : tensor<4x7xf32>
// CHECK: tensor.extract_slice %[[SUMS]]
// CHECK: linalg.generic {{.*}} {copy}
func.func @last_tile(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [4] : (!op) -> (!op, !op)
    %new, %pads, %copy = transform.structured.pad %tile {padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32], padding_dimensions = [0], copy_back_op = "linalg.copy"} : (!op) -> (!op, !op, !op)
    transform.annotate %copy "copy" : !op
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @multiple
// CHECK: tensor.pad %c low[0, 0] high[0, 0]
// CHECK: linalg.matmul ins({{.*}} : tensor<10x8xf32>, tensor<8x12xf32>)
// CHECK-NOT: tensor.insert_slice
// CHECK: return
func.func @multiple(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %new:3 = transform.structured.pad %m pad_to_multiple_of [4] {padding_dimensions = [2], nofold_flags = [0, 0, 1], copy_back_op = "none"} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @scalar_operand
// CHECK: linalg.fill ins(%x : f32) {{.*}} -> tensor<4xf32>
func.func @scalar_operand(%x: f32, %y: tensor<3xf32>) -> tensor<3xf32> {
  %0 = linalg.fill ins(%x : f32) outs(%y : tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %new:3 = transform.structured.pad %fill pad_to_multiple_of [4] {padding_dimensions = [0], nofold_flags = [1, 1]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @ones(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{the padding of loop 2 would change the reduction}}
    %new:3 = transform.structured.pad %m pad_to_multiple_of [4] {padding_values = [0.0 : f32, 1.0 : f32, 0.0 : f32], padding_dimensions = [2]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

// The added tap would multiply a pixel, which may be infinite, by 0.
func.func @window(%x: tensor<8xf32>, %w: tensor<3xf32>, %y: tensor<6xf32>) -> tensor<6xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.conv_1d ins(%x, %w : tensor<8xf32>, tensor<3xf32>) outs(%y : tensor<6xf32>) -> tensor<6xf32>
  return %0 : tensor<6xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %conv = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!op) -> !op
    // expected-error@+1 {{the padding of loop 1 would change the reduction}}
    %new:3 = transform.structured.pad %conv pad_to_multiple_of [4] {padding_dimensions = [1]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @ordered(%x: tensor<3xf32>, %y: tensor<f32>) -> tensor<f32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]} ins(%x : tensor<3xf32>) outs(%y : tensor<f32>) {
  ^bb0(%e: f32, %old: f32):
    %d = arith.subf %e, %old : f32
    linalg.yield %d : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{the padding of loop 0 would change the reduction}}
    %new:3 = transform.structured.pad %g pad_to_multiple_of [4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @largest_product(%x: tensor<3xf32>, %y: tensor<f32>) -> tensor<f32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]} ins(%x : tensor<3xf32>) outs(%y : tensor<f32>) {
  ^bb0(%e: f32, %old: f32):
    %p = arith.mulf %e, %e : f32
    %m = arith.maximumf %p, %old : f32
    linalg.yield %m : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{the padding of loop 0 would change the reduction}}
    %new:3 = transform.structured.pad %g pad_to_multiple_of [4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @division(%x: tensor<3xi32>) -> tensor<3xi32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%x : tensor<3xi32>) {
  ^bb0(%old: i32):
    %q = arith.divsi %old, %old : i32
    linalg.yield %q : i32
  } -> tensor<3xi32>
  return %0 : tensor<3xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{may fail on the padding}}
    %new:3 = transform.structured.pad %g pad_to_multiple_of [4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @unbounded(%a: tensor<?x7xf32>, %b: tensor<7x12xf32>, %c: tensor<?x12xf32>) -> tensor<?x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<?x7xf32>, tensor<7x12xf32>) outs(%c : tensor<?x12xf32>) -> tensor<?x12xf32>
  return %0 : tensor<?x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{its loop 0 has no static bound; tile it first}}
    %new:3 = transform.structured.pad %m {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @transposed(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{transposed paddings are not supported}}
    %new:3 = transform.structured.pad %m {transpose_paddings = [[1, 0]]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @unknown_copy(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{copy_back_op must be one of}}
    %new:3 = transform.structured.pad %m {copy_back_op = "memcpy"} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @two_multiples(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{a multiple for each padded loop}}
    %new:3 = transform.structured.pad %m pad_to_multiple_of [4, 4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @one_value(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it has 3 operands, and 1 padding values}}
    %new:3 = transform.structured.pad %m {padding_values = [0.0 : f32]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @multiple_of_zero(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{a multiple must be 1 or more}}
    %new:3 = transform.structured.pad %m pad_to_multiple_of [0] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @on_buffers(%a: memref<10x7xf32>, %b: memref<7x12xf32>, %c: memref<10x12xf32>) {
  // expected-note@+1 {{this is the op}}
  linalg.matmul ins(%a, %b : memref<10x7xf32>, memref<7x12xf32>) outs(%c : memref<10x12xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it works on buffers}}
    %new:3 = transform.structured.pad %m {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @integers(%y: tensor<3xi32>) -> tensor<3xi32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%y : tensor<3xi32>) {
  ^bb0(%old: i32):
    linalg.yield %old : i32
  } -> tensor<3xi32>
  return %0 : tensor<3xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{0.5 cannot pad an operand of type i32}}
    %new:3 = transform.structured.pad %g {padding_values = [0.5 : f32]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @reversed(%x: tensor<3xf32>) -> tensor<3xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (2 - i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<3xf32>) outs(%x : tensor<3xf32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  } -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error@+1 {{a subscript divides or reverses a padded loop}}
    %new:3 = transform.structured.pad %g pad_to_multiple_of [4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
  }
}
