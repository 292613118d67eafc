// RUN: glow-opt --mlir-print-local-scope %s --pass-pipeline='builtin.module(convert-onnx-to-linalg,fold-reshapes)' | filecheck %s

// CHECK-LABEL: @expansion
// CHECK-NOT: tensor.expand_shape
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1) -> ({{.*}}d0 * 4{{.*}} + d1{{.*}} ins(%x :
func.func @expansion(%x: tensor<12xf32>) -> tensor<3x4xf32> {
  %0 = tensor.expand_shape %x [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %1 = "onnx.Exp"(%0) : (tensor<3x4xf32>) -> tensor<3x4xf32>
  func.return %1 : tensor<3x4xf32>
}

// CHECK-LABEL: @collapse_sinks
// CHECK: linalg.generic {{.*}} ins(%x :
// CHECK: tensor.collapse_shape
func.func @collapse_sinks(%x: tensor<3x4x8xf32>) -> tensor<12x8xf32> {
  %0 = tensor.collapse_shape %x [[0, 1], [2]] : tensor<3x4x8xf32> into tensor<12x8xf32>
  %1 = "onnx.Exp"(%0) : (tensor<12x8xf32>) -> tensor<12x8xf32>
  func.return %1 : tensor<12x8xf32>
}

// Splitting the loop would shorten its vectors.
// CHECK-LABEL: @collapse
// CHECK-NEXT: tensor.collapse_shape
func.func @collapse(%x: tensor<3x4xf32>) -> tensor<12xf32> {
  %0 = tensor.collapse_shape %x [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %1 = "onnx.Exp"(%0) : (tensor<12xf32>) -> tensor<12xf32>
  func.return %1 : tensor<12xf32>
}

// CHECK-LABEL: @one_element(
// CHECK: (d0) -> (1, 2)>{{.*}} ins(%x :
func.func @one_element(%x: tensor<3x4xf32>) -> tensor<8xf32> {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %empty = tensor.empty() : tensor<8xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (6)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%flat : tensor<12xf32>) outs(%empty : tensor<8xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}

// In the following cases, the op cannot read through the reshape.

// CHECK-LABEL: @backwards(
// CHECK: ins(%flat :
func.func @backwards(%x: tensor<3x4xf32>) -> tensor<8xf32> {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %empty = tensor.empty() : tensor<8xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (11 - i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%flat : tensor<12xf32>) outs(%empty : tensor<8xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}

// The last step reads element 1, but an earlier one crosses into the second row.
// CHECK-LABEL: @wraps_around(
// CHECK: ins(%flat :
func.func @wraps_around(%x: tensor<3x4xf32>) -> tensor<8xf32> {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %empty = tensor.empty() : tensor<8xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i mod 6)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%flat : tensor<12xf32>) outs(%empty : tensor<8xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}

// CHECK-LABEL: @crosses_an_inner_axis(
// CHECK: ins(%flat :
func.func @crosses_an_inner_axis(%x: tensor<2x3x4xf32>) -> tensor<8xf32> {
  %flat = tensor.collapse_shape %x [[0, 1, 2]] : tensor<2x3x4xf32> into tensor<24xf32>
  %empty = tensor.empty() : tensor<8xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i + 1)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%flat : tensor<24xf32>) outs(%empty : tensor<8xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}

// CHECK-LABEL: @empty_rows(
// CHECK: ins(%flat :
func.func @empty_rows(%x: tensor<3x0xf32>) -> tensor<0xf32> {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<3x0xf32> into tensor<0xf32>
  %empty = tensor.empty() : tensor<0xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%flat : tensor<0xf32>) outs(%empty : tensor<0xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<0xf32>
  func.return %0 : tensor<0xf32>
}

// CHECK-LABEL: @window_over_collapsed_rows(
// CHECK: ins(%flat : tensor<12x8xf32>) outs(%empty :
func.func @window_over_collapsed_rows(%x: tensor<3x4x8xf32>) -> tensor<8x8xf32> {
  %flat = tensor.collapse_shape %x [[0, 1], [2]] : tensor<3x4x8xf32> into tensor<12x8xf32>
  %empty = tensor.empty() : tensor<8x8xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i + 1, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%flat : tensor<12x8xf32>) outs(%empty : tensor<8x8xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<8x8xf32>
  func.return %0 : tensor<8x8xf32>
}

// CHECK-LABEL: @maximum_over_collapsed_rows(
// CHECK: ins(%flat :
// CHECK-NOT: tensor.collapse_shape
func.func @maximum_over_collapsed_rows(%x: tensor<3x4x8xf32>) -> tensor<1x8xf32> {
  %flat = tensor.collapse_shape %x [[0, 1], [2]] : tensor<3x4x8xf32> into tensor<12x8xf32>
  %axes = onnx.Constant dense<0> : tensor<1xi64>
  %0 = "onnx.ReduceMax"(%flat, %axes) : (tensor<12x8xf32>, tensor<1xi64>) -> tensor<1x8xf32>
  func.return %0 : tensor<1x8xf32>
}

// CHECK-LABEL: @collapse_of_a_dynamic_inner_size(
// CHECK: ins(%flat :
func.func @collapse_of_a_dynamic_inner_size(%x: tensor<3x?x8xf32>) -> tensor<?x8xf32> {
  %flat = tensor.collapse_shape %x [[0, 1], [2]] : tensor<3x?x8xf32> into tensor<?x8xf32>
  %0 = "onnx.Exp"(%flat) : (tensor<?x8xf32>) -> tensor<?x8xf32>
  func.return %0 : tensor<?x8xf32>
}

// CHECK-LABEL: @expansion_to_a_dynamic_inner_size(
// CHECK: ins(%wide :
func.func @expansion_to_a_dynamic_inner_size(%x: tensor<?xf32>, %n: index) -> tensor<3x?xf32> {
  %wide = tensor.expand_shape %x [[0, 1]] output_shape [3, %n] : tensor<?xf32> into tensor<3x?xf32>
  %0 = "onnx.Exp"(%wide) : (tensor<3x?xf32>) -> tensor<3x?xf32>
  func.return %0 : tensor<3x?xf32>
}

// CHECK-LABEL: @op_is_left_as_it_is(
// CHECK: linalg.add
func.func @op_is_left_as_it_is(%x: tensor<3x4xf32>, %y: tensor<12xf32>) -> tensor<12xf32> {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %0 = linalg.add ins(%flat, %y : tensor<12xf32>, tensor<12xf32>) outs(%y : tensor<12xf32>) -> tensor<12xf32>
  func.return %0 : tensor<12xf32>
}

// The product gets the loops of the expansion, so the exponential reads it element by element.
// CHECK-LABEL: @expanded_product(
// CHECK: linalg.generic {{.*}}"reduction"]} ins(%x, %w {{.*}} outs(%{{.*}} : tensor<3x4x8xf32>)
// CHECK-NOT: tensor.expand_shape
func.func @expanded_product(%x: tensor<12x8xf32>, %w: tensor<8x8xf32>) -> tensor<3x4x8xf32> {
  %0 = "onnx.MatMul"(%x, %w) : (tensor<12x8xf32>, tensor<8x8xf32>) -> tensor<12x8xf32>
  %1 = "onnx.Neg"(%0) : (tensor<12x8xf32>) -> tensor<12x8xf32>
  %wide = tensor.expand_shape %1 [[0, 1], [2]] output_shape [3, 4, 8] : tensor<12x8xf32> into tensor<3x4x8xf32>
  %2 = "onnx.Exp"(%wide) : (tensor<3x4x8xf32>) -> tensor<3x4x8xf32>
  func.return %2 : tensor<3x4x8xf32>
}

// CHECK-LABEL: @expanded_for_no_epilogue(
// CHECK: linalg.generic {{.*}}"reduction"]} ins(%x, %w {{.*}} outs(%{{.*}} : tensor<12x8xf32>)
func.func @expanded_for_no_epilogue(%x: tensor<12x8xf32>, %w: tensor<8x8xf32>) -> tensor<3x4x8xf32> {
  %0 = "onnx.MatMul"(%x, %w) : (tensor<12x8xf32>, tensor<8x8xf32>) -> tensor<12x8xf32>
  %wide = tensor.expand_shape %0 [[0, 1], [2]] output_shape [3, 4, 8] : tensor<12x8xf32> into tensor<3x4x8xf32>
  func.return %wide : tensor<3x4x8xf32>
}

// CHECK-LABEL: @expanded_after_a_transpose(
// CHECK: linalg.generic {{.*}}"reduction"]} ins(%x, %w {{.*}} outs(%{{.*}} : tensor<12x12xf32>)
func.func @expanded_after_a_transpose(%x: tensor<12x8xf32>, %w: tensor<8x12xf32>) -> tensor<3x4x12xf32> {
  %0 = "onnx.MatMul"(%x, %w) : (tensor<12x8xf32>, tensor<8x12xf32>) -> tensor<12x12xf32>
  %1 = "onnx.Transpose"(%0) : (tensor<12x12xf32>) -> tensor<12x12xf32>
  %wide = tensor.expand_shape %1 [[0, 1], [2]] output_shape [3, 4, 12] : tensor<12x12xf32> into tensor<3x4x12xf32>
  %2 = "onnx.Exp"(%wide) : (tensor<3x4x12xf32>) -> tensor<3x4x12xf32>
  func.return %2 : tensor<3x4x12xf32>
}

// CHECK-LABEL: @expanded_sum(
// CHECK: linalg.generic {{.*}} ins(%x : {{.*}} outs(%{{.*}} : tensor<12x8xf32>)
func.func @expanded_sum(%x: tensor<12x8xf32>, %y: tensor<3x4x8xf32>) -> tensor<3x4x8xf32> {
  %0 = "onnx.Neg"(%x) : (tensor<12x8xf32>) -> tensor<12x8xf32>
  %wide = tensor.expand_shape %0 [[0, 1], [2]] output_shape [3, 4, 8] : tensor<12x8xf32> into tensor<3x4x8xf32>
  %1 = "onnx.Add"(%wide, %y) : (tensor<3x4x8xf32>, tensor<3x4x8xf32>) -> tensor<3x4x8xf32>
  func.return %1 : tensor<3x4x8xf32>
}
