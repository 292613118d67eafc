// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(fold-scales))' | filecheck %s

!image = tensor<1x1x4xf32>
!number = tensor<f32>

// CHECK-LABEL: @after_a_convolution
// CHECK-NEXT: %[[W:.*]] = onnx.Constant dense<6.000000e+00>
// CHECK-NEXT: %[[B:.*]] = onnx.Constant dense<-2.000000e+00>
// CHECK-NEXT: "onnx.Conv"(%x, %[[W]], %[[B]])
// CHECK-NEXT: return
func.func @after_a_convolution(%x: !image) -> !image {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %two = onnx.Constant dense<2.0> : !number
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.Mul"(%0, %two) : (!image, !number) -> !image
  %2 = "onnx.Sub"(%1, %two) : (!image, !number) -> !image
  func.return %2 : !image
}

// CHECK-LABEL: @one_factor_for_each_position
// CHECK: onnx.Mul
func.func @one_factor_for_each_position(%x: !image) -> !image {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %factors = onnx.Constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.Mul"(%0, %factors) : (!image, tensor<4xf32>) -> !image
  func.return %1 : !image
}

// CHECK-LABEL: @weights_would_overflow
// CHECK: onnx.Mul
func.func @weights_would_overflow(%x: !image) -> !image {
  %w = onnx.Constant dense<1.0e36> : tensor<1x1x1xf32>
  %factor = onnx.Constant dense<1000.0> : !number
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.Mul"(%0, %factor) : (!image, !number) -> !image
  func.return %1 : !image
}

// CHECK-LABEL: @weights_would_underflow
// CHECK: onnx.Div
func.func @weights_would_underflow(%x: !image) -> !image {
  %w = onnx.Constant dense<1.0e-36> : tensor<1x1x1xf32>
  %divisor = onnx.Constant dense<1000.0> : !number
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.Div"(%0, %divisor) : (!image, !number) -> !image
  func.return %1 : !image
}

// CHECK-LABEL: @bias_would_overflow
// CHECK: onnx.Add
func.func @bias_would_overflow(%x: !image) -> !image {
  %w = onnx.Constant dense<1.0> : tensor<1x1x1xf32>
  %b = onnx.Constant dense<3.0e38> : tensor<1xf32>
  %0 = "onnx.Conv"(%x, %w, %b) : (!image, tensor<1x1x1xf32>, tensor<1xf32>) -> !image
  %1 = "onnx.Add"(%0, %b) : (!image, tensor<1xf32>) -> !image
  func.return %1 : !image
}

// CHECK-LABEL: @one_factor_for_each_filter(
// CHECK-NEXT: onnx.Constant dense<{{.*}}3.000000e+00{{.*}}6.000000e+00
// CHECK-NOT: onnx.Mul
func.func @one_factor_for_each_filter(%x: !image) -> tensor<1x2x4xf32> {
  %w = onnx.Constant dense<3.0> : tensor<2x1x1xf32>
  %factors = onnx.Constant dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<2x1x1xf32>) -> tensor<1x2x4xf32>
  %1 = "onnx.Mul"(%factors, %0) : (tensor<2x1xf32>, tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  func.return %1 : tensor<1x2x4xf32>
}

// CHECK-LABEL: @no_convolution(
// CHECK: onnx.Mul
func.func @no_convolution(%x: !image) -> !image {
  %two = onnx.Constant dense<2.0> : !number
  %0 = "onnx.Mul"(%x, %two) : (!image, !number) -> !image
  func.return %0 : !image
}

// CHECK-LABEL: @shared_convolution(
// CHECK: onnx.Mul
func.func @shared_convolution(%x: !image) -> (!image, !image) {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %two = onnx.Constant dense<2.0> : !number
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.Mul"(%0, %two) : (!image, !number) -> !image
  func.return %0, %1 : !image, !image
}

// CHECK-LABEL: @subtracted_from_a_constant(
// CHECK: onnx.Sub
func.func @subtracted_from_a_constant(%x: !image) -> !image {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %two = onnx.Constant dense<2.0> : !number
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.Sub"(%two, %0) : (!number, !image) -> !image
  func.return %1 : !image
}

// CHECK-LABEL: @factor_is_an_input(
// CHECK: onnx.Mul
func.func @factor_is_an_input(%x: !image, %factor: !number) -> !image {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.Mul"(%0, %factor) : (!image, !number) -> !image
  func.return %1 : !image
}

// CHECK-LABEL: @weights_are_an_input(
// CHECK: onnx.Mul
func.func @weights_are_an_input(%x: !image, %w: tensor<1x1x1xf32>) -> !image {
  %two = onnx.Constant dense<2.0> : !number
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.Mul"(%0, %two) : (!image, !number) -> !image
  func.return %1 : !image
}

// CHECK-LABEL: @bias_is_an_input(
// CHECK: onnx.Mul
func.func @bias_is_an_input(%x: !image, %b: tensor<1xf32>) -> !image {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %two = onnx.Constant dense<2.0> : !number
  %0 = "onnx.Conv"(%x, %w, %b) : (!image, tensor<1x1x1xf32>, tensor<1xf32>) -> !image
  %1 = "onnx.Mul"(%0, %two) : (!image, !number) -> !image
  func.return %1 : !image
}

// There is one filter. Lowering reports the mistake.
// CHECK-LABEL: @bias_is_too_long(
// CHECK: onnx.Mul
func.func @bias_is_too_long(%x: tensor<*xf32>) -> !image {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %b = onnx.Constant dense<1.0> : tensor<2xf32>
  %two = onnx.Constant dense<2.0> : !number
  %0 = "onnx.Conv"(%x, %w, %b) : (tensor<*xf32>, tensor<1x1x1xf32>, tensor<2xf32>) -> !image
  %1 = "onnx.Mul"(%0, %two) : (!image, !number) -> !image
  func.return %1 : !image
}

// CHECK-LABEL: @half_precision(
// CHECK: onnx.Mul
func.func @half_precision(%x: tensor<1x1x4xf16>) -> tensor<1x1x4xf16> {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf16>
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x1x4xf16>, tensor<1x1x1xf16>) -> tensor<1x1x4xf16>
  %1 = "onnx.Mul"(%0, %w) : (tensor<1x1x4xf16>, tensor<1x1x1xf16>) -> tensor<1x1x4xf16>
  func.return %1 : tensor<1x1x4xf16>
}

// CHECK-LABEL: @broadcast_adds_an_axis(
// CHECK: onnx.Mul
func.func @broadcast_adds_an_axis(%x: !image) -> tensor<1x1x1x4xf32> {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %two = onnx.Constant dense<2.0> : tensor<1x1x1x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.Mul"(%0, %two) : (!image, tensor<1x1x1x1xf32>) -> tensor<1x1x1x4xf32>
  func.return %1 : tensor<1x1x1x4xf32>
}

// Equal types do not show that here.
// CHECK-LABEL: @broadcast_adds_an_axis_to_an_unknown_rank(
// CHECK: onnx.Mul
func.func @broadcast_adds_an_axis_to_an_unknown_rank(%x: !image) -> tensor<*xf32> {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %two = onnx.Constant dense<2.0> : tensor<1x1x1x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> tensor<*xf32>
  %1 = "onnx.Mul"(%0, %two) : (tensor<*xf32>, tensor<1x1x1x1xf32>) -> tensor<*xf32>
  func.return %1 : tensor<*xf32>
}

// CHECK-LABEL: @broadcast_adds_channels(
// CHECK: onnx.Add
func.func @broadcast_adds_channels(%x: !image) -> tensor<1x?x4xf32> {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %shifts = onnx.Constant dense<2.0> : tensor<2x1xf32>
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> tensor<1x?x4xf32>
  %1 = "onnx.Add"(%0, %shifts) : (tensor<1x?x4xf32>, tensor<2x1xf32>) -> tensor<1x?x4xf32>
  func.return %1 : tensor<1x?x4xf32>
}
