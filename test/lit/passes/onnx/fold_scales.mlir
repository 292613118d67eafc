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
