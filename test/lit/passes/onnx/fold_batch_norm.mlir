// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(func.func(fold-batch-norm))' | filecheck %s
// RUN: glow-opt %s --fold-batch-norm --remarks 2>&1 | filecheck %s --check-prefix=REMARK

!image = tensor<1x1x4xf32>
!one = tensor<1xf32>

// The factor is 4 / sqrt(4) = 2, so the weight is 3 * 2 and the bias (0 - 1) * 2 + 1.
// CHECK-LABEL: @folds
// CHECK-NEXT: %[[W:.*]] = onnx.Constant dense<6.000000e+00>
// CHECK-NEXT: %[[B:.*]] = onnx.Constant dense<-1.000000e+00>
// CHECK-NEXT: "onnx.Conv"(%x, %[[W]], %[[B]])
// CHECK-NEXT: return
func.func @folds(%x: !image) -> !image {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %one = onnx.Constant dense<1.0> : !one
  %four = onnx.Constant dense<4.0> : !one
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.BatchNormalization"(%0, %four, %one, %one, %four) {epsilon = 0.0 : f32} : (!image, !one, !one, !one, !one) -> !image
  func.return %1 : !image
}

// The convolution has a second user, so its weights must stay as they are.
// REMARK: remark: 'onnx.BatchNormalization' is not folded: the convolution before it has another user
// CHECK-LABEL: @shared_convolution
// CHECK: onnx.BatchNormalization
func.func @shared_convolution(%x: !image) -> (!image, !image) {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %one = onnx.Constant dense<1.0> : !one
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.BatchNormalization"(%0, %one, %one, %one, %one) : (!image, !one, !one, !one, !one) -> !image
  func.return %0, %1 : !image, !image
}

// CHECK-LABEL: @scale_is_an_input
// CHECK: onnx.BatchNormalization
func.func @scale_is_an_input(%x: !image, %scale: !one) -> !image {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %one = onnx.Constant dense<1.0> : !one
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.BatchNormalization"(%0, %scale, %one, %one, %one) : (!image, !one, !one, !one, !one) -> !image
  func.return %1 : !image
}

// CHECK-LABEL: @half_precision
// CHECK: onnx.BatchNormalization
func.func @half_precision(%x: tensor<1x1x4xf16>) -> tensor<*xf16> {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf16>
  %one = onnx.Constant dense<1.0> : !one
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x1x4xf16>, tensor<1x1x1xf16>) -> tensor<*xf16>
  %1 = "onnx.BatchNormalization"(%0, %one, %one, %one, %one) : (tensor<*xf16>, !one, !one, !one, !one) -> tensor<*xf16>
  func.return %1 : tensor<*xf16>
}

// CHECK-LABEL: @weights_would_overflow
// CHECK: onnx.BatchNormalization
func.func @weights_would_overflow(%x: !image) -> !image {
  %w = onnx.Constant dense<1.0e37> : tensor<1x1x1xf32>
  %one = onnx.Constant dense<1.0> : !one
  %zero = onnx.Constant dense<0.0> : !one
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.BatchNormalization"(%0, %one, %one, %one, %zero) : (!image, !one, !one, !one, !one) -> !image
  func.return %1 : !image
}

// CHECK-LABEL: @bias_would_overflow
// CHECK: onnx.BatchNormalization
func.func @bias_would_overflow(%x: !image) -> !image {
  %w = onnx.Constant dense<1.0> : tensor<1x1x1xf32>
  %one = onnx.Constant dense<1.0> : !one
  %huge = onnx.Constant dense<1.0e20> : !one
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.BatchNormalization"(%0, %huge, %one, %huge, %one) : (!image, !one, !one, !one, !one) -> !image
  func.return %1 : !image
}

// CHECK-LABEL: @no_convolution(
// CHECK: onnx.BatchNormalization
func.func @no_convolution(%x: !image) -> !image {
  %one = onnx.Constant dense<1.0> : !one
  %0 = "onnx.BatchNormalization"(%x, %one, %one, %one, %one) : (!image, !one, !one, !one, !one) -> !image
  func.return %0 : !image
}

// In training it normalizes by the statistics of its input.
// CHECK-LABEL: @training(
// CHECK: onnx.BatchNormalization
func.func @training(%x: !image) -> !image {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %one = onnx.Constant dense<1.0> : !one
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1 = "onnx.BatchNormalization"(%0, %one, %one, %one, %one) {training_mode = 1 : si64}
      : (!image, !one, !one, !one, !one) -> !image
  func.return %1 : !image
}

// CHECK-LABEL: @statistics_are_used(
// CHECK: onnx.BatchNormalization
func.func @statistics_are_used(%x: !image) -> (!image, !one) {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %one = onnx.Constant dense<1.0> : !one
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> !image
  %1, %mean, %variance = "onnx.BatchNormalization"(%0, %one, %one, %one, %one)
      : (!image, !one, !one, !one, !one) -> (!image, !one, !one)
  func.return %1, %mean : !image, !one
}

// There is one filter. Lowering reports the mistake.
// CHECK-LABEL: @too_many_shifts(
// CHECK: onnx.BatchNormalization
func.func @too_many_shifts(%x: !image) -> !image {
  %w = onnx.Constant dense<3.0> : tensor<1x1x1xf32>
  %one = onnx.Constant dense<1.0> : !one
  %shifts = onnx.Constant dense<1.0> : tensor<2xf32>
  %0 = "onnx.Conv"(%x, %w) : (!image, tensor<1x1x1xf32>) -> tensor<*xf32>
  %1 = "onnx.BatchNormalization"(%0, %one, %shifts, %one, %one) : (tensor<*xf32>, !one, tensor<2xf32>, !one, !one) -> !image
  func.return %1 : !image
}
