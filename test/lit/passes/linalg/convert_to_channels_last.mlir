// RUN: glow-opt %s --pass-pipeline='builtin.module(convert-onnx-to-linalg,convert-to-channels-last)' | filecheck %s

!features = tensor<1x16x4x4xf32>

// The convolution, the activation and the pad are channels last. Only the result is copied back.
// CHECK-LABEL: @convolution
// CHECK: arith.mulf
// CHECK: } -> tensor<1x6x6x16xf32>
// CHECK: math.tanh
// CHECK: } -> tensor<1x6x6x16xf32>
// CHECK: tensor.pad {{.*}} low[0, 1, 1, 0]
// CHECK: arith.maximumf
// CHECK: } -> tensor<1x6x6x16xf32>
// CHECK: } -> tensor<1x16x6x6xf32>
// CHECK-NEXT: return
func.func @convolution(%x: tensor<1x3x8x8xf32>) -> tensor<*xf32> {
  %w = onnx.Constant dense<1.0> : tensor<16x3x3x3xf32>
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x3x8x8xf32>, tensor<16x3x3x3xf32>) -> tensor<*xf32>
  %1 = "onnx.Tanh"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  %2 = "onnx.MaxPool"(%1) {kernel_shape = [3, 3], pads = [1, 1, 1, 1]} : (tensor<*xf32>) -> tensor<*xf32>
  func.return %2 : tensor<*xf32>
}

// A matmul's columns come last already.
// CHECK-LABEL: @matmul
// CHECK: linalg.generic {{.*}} ins(%a, %b :
// CHECK-NOT: linalg.generic
func.func @matmul(%a: tensor<5x8xf32>, %b: tensor<8x4xf32>) -> tensor<*xf32> {
  %0 = "onnx.MatMul"(%a, %b) : (tensor<5x8xf32>, tensor<8x4xf32>) -> tensor<*xf32>
  func.return %0 : tensor<*xf32>
}

// The data is copied to channels last. The weights are left to `pack-weights`.
// CHECK-LABEL: @many_channels_and_filters(
// CHECK: "reduction"]} ins(%{{.*}} : tensor<1x8x8x16xf32>, tensor<64x16x1x1xf32>)
func.func @many_channels_and_filters(%x: tensor<1x16x8x8xf32>) -> tensor<*xf32> {
  %w = onnx.Constant dense<1.0> : tensor<64x16x1x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x16x8x8xf32>, tensor<64x16x1x1xf32>) -> tensor<*xf32>
  func.return %0 : tensor<*xf32>
}

// CHECK-LABEL: @few_channels(
// CHECK: "reduction"]} ins(%{{.*}} : tensor<1x3x8x8xf32>, tensor<64x3x1x1xf32>)
func.func @few_channels(%x: tensor<1x3x8x8xf32>) -> tensor<*xf32> {
  %w = onnx.Constant dense<1.0> : tensor<64x3x1x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x3x8x8xf32>, tensor<64x3x1x1xf32>) -> tensor<*xf32>
  func.return %0 : tensor<*xf32>
}

// CHECK-LABEL: @few_filters(
// CHECK: "reduction"]} ins(%{{.*}} : tensor<1x16x8x8xf32>, tensor<4x16x1x1xf32>)
func.func @few_filters(%x: tensor<1x16x8x8xf32>) -> tensor<*xf32> {
  %w = onnx.Constant dense<1.0> : tensor<4x16x1x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x16x8x8xf32>, tensor<4x16x1x1xf32>) -> tensor<*xf32>
  func.return %0 : tensor<*xf32>
}

// CHECK-LABEL: @dynamic_channels(
// CHECK: "reduction"]} ins(%{{.*}} : tensor<1x8x8x?xf32>,
func.func @dynamic_channels(%x: tensor<1x?x8x8xf32>, %w: tensor<64x?x1x1xf32>) -> tensor<*xf32> {
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x?x8x8xf32>, tensor<64x?x1x1xf32>) -> tensor<*xf32>
  func.return %0 : tensor<*xf32>
}

// A dot product loads neighbouring terms as one word, so even a short sum gets the last axis.
// CHECK-LABEL: @integers(
// CHECK: "reduction"]} ins(%{{.*}} : tensor<8x3xi8>, tensor<3x4xi8>)
func.func @integers(%x: tensor<3x8xi8>, %w: tensor<3x4xi8>, %start: tensor<8x4xi32>) -> tensor<8x4xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (k, m)>,
      affine_map<(m, n, k) -> (k, n)>,
      affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : tensor<3x8xi8>, tensor<3x4xi8>) outs(%start : tensor<8x4xi32>) {
  ^bb0(%a: i8, %b: i8, %old: i32):
    %wide_a = arith.extsi %a : i8 to i32
    %wide_b = arith.extsi %b : i8 to i32
    %product = arith.muli %wide_a, %wide_b : i32
    %sum = arith.addi %old, %product : i32
    linalg.yield %sum : i32
  } -> tensor<8x4xi32>
  func.return %0 : tensor<8x4xi32>
}

// CHECK-LABEL: @integers_under_a_window(
// CHECK: ins(%x, %w :
func.func @integers_under_a_window(%x: tensor<4x8xi8>, %w: tensor<3x4xi8>, %start: tensor<2x8x4xi32>)
    -> tensor<2x8x4xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, m, n, k) -> (i + k, m)>,
      affine_map<(i, m, n, k) -> (k, n)>,
      affine_map<(i, m, n, k) -> (i, m, n)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%x, %w : tensor<4x8xi8>, tensor<3x4xi8>) outs(%start : tensor<2x8x4xi32>) {
  ^bb0(%a: i8, %b: i8, %old: i32):
    %wide_a = arith.extsi %a : i8 to i32
    %wide_b = arith.extsi %b : i8 to i32
    %product = arith.muli %wide_a, %wide_b : i32
    %sum = arith.addi %old, %product : i32
    linalg.yield %sum : i32
  } -> tensor<2x8x4xi32>
  func.return %0 : tensor<2x8x4xi32>
}

// It becomes a plain copy, and the transposition moves down to the return.
// CHECK-LABEL: @transpose(
// CHECK: } -> tensor<4x16xf32>
// CHECK: } -> tensor<16x4xf32>
func.func @transpose(%x: tensor<4x16xf32>) -> tensor<16x4xf32> {
  %empty = tensor.empty() : tensor<16x4xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<4x16xf32>) outs(%empty : tensor<16x4xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<16x4xf32>
  func.return %0 : tensor<16x4xf32>
}

// CHECK-LABEL: @transpose_of_short_rows(
// CHECK: outs(%empty :
func.func @transpose_of_short_rows(%x: tensor<4x8xf32>) -> tensor<8x4xf32> {
  %empty = tensor.empty() : tensor<8x4xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<4x8xf32>) outs(%empty : tensor<8x4xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<8x4xf32>
  func.return %0 : tensor<8x4xf32>
}

// CHECK-LABEL: @transpose_with_arithmetic(
// CHECK: outs(%empty :
func.func @transpose_with_arithmetic(%x: tensor<4x16xf32>) -> tensor<16x4xf32> {
  %empty = tensor.empty() : tensor<16x4xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<4x16xf32>) outs(%empty : tensor<16x4xf32>) {
  ^bb0(%a: f32, %old: f32):
    %negated = arith.negf %a : f32
    linalg.yield %negated : f32
  } -> tensor<16x4xf32>
  func.return %0 : tensor<16x4xf32>
}

// CHECK-LABEL: @transpose_that_keeps_the_last_axis(
// CHECK: outs(%empty :
func.func @transpose_that_keeps_the_last_axis(%x: tensor<16x16x16xf32>) -> tensor<16x16x16xf32> {
  %empty = tensor.empty() : tensor<16x16x16xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (j, i, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x : tensor<16x16x16xf32>) outs(%empty : tensor<16x16x16xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<16x16x16xf32>
  func.return %0 : tensor<16x16x16xf32>
}

// CHECK-LABEL: @broadcast(
// CHECK: outs(%empty :
func.func @broadcast(%x: tensor<16xf32>) -> tensor<16x4xf32> {
  %empty = tensor.empty() : tensor<16x4xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<16xf32>) outs(%empty : tensor<16x4xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<16x4xf32>
  func.return %0 : tensor<16x4xf32>
}

// CHECK-LABEL: @gather_of_rows(
// CHECK: tensor.extract {{.*}} : tensor<1x4x4x16xf32>
// CHECK: } -> tensor<1x2x4x16xf32>
func.func @gather_of_rows(%x: tensor<1x3x4x4xf32>, %rows: tensor<2xi64>) -> tensor<1x16x2x4xf32> {
  %w = onnx.Constant dense<1.0> : tensor<16x3x1x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x3x4x4xf32>, tensor<16x3x1x1xf32>) -> !features
  %1 = "onnx.Gather"(%0, %rows) {axis = 2 : si64} : (!features, tensor<2xi64>) -> tensor<1x16x2x4xf32>
  func.return %1 : tensor<1x16x2x4xf32>
}

// CHECK-LABEL: @gather_of_channels(
// CHECK: tensor.extract {{.*}} : tensor<1x4x4x16xf32>
// CHECK: } -> tensor<1x2x4x4xf32>
func.func @gather_of_channels(%x: tensor<1x3x4x4xf32>, %channels: tensor<2xi64>) -> tensor<1x2x4x4xf32> {
  %w = onnx.Constant dense<1.0> : tensor<16x3x1x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x3x4x4xf32>, tensor<16x3x1x1xf32>) -> !features
  %1 = "onnx.Gather"(%0, %channels) {axis = 1 : si64} : (!features, tensor<2xi64>) -> tensor<1x2x4x4xf32>
  func.return %1 : tensor<1x2x4x4xf32>
}

// CHECK-LABEL: @gather_from_an_input(
// CHECK: tensor.extract %x[
func.func @gather_from_an_input(%x: !features, %rows: tensor<2xi64>) -> tensor<1x16x2x4xf32> {
  %0 = "onnx.Gather"(%x, %rows) {axis = 2 : si64} : (!features, tensor<2xi64>) -> tensor<1x16x2x4xf32>
  func.return %0 : tensor<1x16x2x4xf32>
}

// CHECK-LABEL: @slice_of_an_input(
// CHECK: tensor.extract_slice %x
func.func @slice_of_an_input(%x: tensor<8xf32>) -> tensor<4xf32> {
  %0 = tensor.extract_slice %x[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  func.return %0 : tensor<4xf32>
}

// CHECK-LABEL: @slice_drops_axes(
// CHECK: tensor<1x16x4x4xf32> to tensor<16x4xf32>
func.func @slice_drops_axes(%x: tensor<1x3x4x4xf32>) -> tensor<16x4xf32> {
  %w = onnx.Constant dense<1.0> : tensor<16x3x1x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x3x4x4xf32>, tensor<16x3x1x1xf32>) -> !features
  %1 = tensor.extract_slice %0[0, 0, 0, 0] [1, 16, 1, 4] [1, 1, 1, 1] : !features to tensor<16x4xf32>
  func.return %1 : tensor<16x4xf32>
}

// CHECK-LABEL: @padding_is_computed(
// CHECK: tensor.pad {{.*}} low[0, 0, 0, 1]
func.func @padding_is_computed(%x: tensor<1x3x4x4xf32>, %edge: tensor<16xf32>) -> tensor<1x16x4x5xf32> {
  %w = onnx.Constant dense<1.0> : tensor<16x3x1x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x3x4x4xf32>, tensor<16x3x1x1xf32>) -> !features
  %1 = tensor.pad %0 low[0, 0, 0, 1] high[0, 0, 0, 0] {
  ^bb0(%n: index, %channel: index, %row: index, %column: index):
    %value = tensor.extract %edge[%channel] : tensor<16xf32>
    tensor.yield %value : f32
  } : !features to tensor<1x16x4x5xf32>
  func.return %1 : tensor<1x16x4x5xf32>
}

// The body measures a tensor, and must still get the size of the axis that it names.
// CHECK-LABEL: @size_in_a_body(
// CHECK: tensor.dim %{{.*}} : tensor<1x16x4x4xf32>
func.func @size_in_a_body(%x: tensor<1x3x4x4xf32>, %axis: index) -> tensor<2xindex> {
  %w = onnx.Constant dense<1.0> : tensor<16x3x1x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x3x4x4xf32>, tensor<16x3x1x1xf32>) -> !features
  %empty = tensor.empty() : tensor<2xindex>
  %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%empty : tensor<2xindex>) {
  ^bb0(%old: index):
    %size = tensor.dim %0, %axis : !features
    linalg.yield %size : index
  } -> tensor<2xindex>
  func.return %1 : tensor<2xindex>
}
