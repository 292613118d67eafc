// RUN: glow-opt %s --split-input-file -p 'func.func(fuse-qdq)' | filecheck %s

// Saturation at the zero point is the Relu, and the bias is counted in steps of the sums.
// CHECK-LABEL: @layer
// CHECK: %[[BIAS:.*]] = onnx.Constant dense<[4, -8]> : tensor<2xi32>
// CHECK-NEXT: %[[Y:.*]] = "onnx.QLinearConv"(%x, {{.*}}, %[[BIAS]]) {strides = [2 : i64]}
// CHECK-NEXT: func.return %[[Y]]
func.func @layer(%x: tensor<1x1x4xui8>) -> tensor<1x2x2xui8> {
  %scale = onnx.Constant dense<0.5> : tensor<f32>
  %w = onnx.Constant dense<3> : tensor<2x1x1xi8>
  %bias = onnx.Constant dense<[1.0, -2.0]> : tensor<2xf32>
  %0 = "onnx.DequantizeLinear"(%x, %scale) : (tensor<1x1x4xui8>, tensor<f32>) -> tensor<1x1x4xf32>
  %1 = "onnx.DequantizeLinear"(%w, %scale) : (tensor<2x1x1xi8>, tensor<f32>) -> tensor<2x1x1xf32>
  %2 = "onnx.Conv"(%0, %1, %bias) {strides = [2]} : (tensor<1x1x4xf32>, tensor<2x1x1xf32>, tensor<2xf32>) -> tensor<1x2x2xf32>
  %3 = "onnx.Relu"(%2) : (tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  %4 = "onnx.QuantizeLinear"(%3, %scale) : (tensor<1x2x2xf32>, tensor<f32>) -> tensor<1x2x2xui8>
  func.return %4 : tensor<1x2x2xui8>
}

// -----

// These codes reach below 0, so the Relu must stay, and the product gives its sums.
// CHECK-LABEL: @sums
// CHECK: "onnx.MatMulInteger"
// CHECK: "onnx.DequantizeLinear"{{.*}}(tensor<3x4xi32>, tensor<f32>)
// CHECK-NEXT: "onnx.Relu"
func.func @sums(%x: tensor<3x2xi8>) -> tensor<3x4xi8> {
  %scale = onnx.Constant dense<0.5> : tensor<f32>
  %zero = onnx.Constant dense<0> : tensor<i8>
  %w = onnx.Constant dense<3> : tensor<2x4xi8>
  %0 = "onnx.DequantizeLinear"(%x, %scale) : (tensor<3x2xi8>, tensor<f32>) -> tensor<3x2xf32>
  %1 = "onnx.DequantizeLinear"(%w, %scale) : (tensor<2x4xi8>, tensor<f32>) -> tensor<2x4xf32>
  %2 = "onnx.MatMul"(%0, %1) : (tensor<3x2xf32>, tensor<2x4xf32>) -> tensor<3x4xf32>
  %3 = "onnx.Relu"(%2) : (tensor<3x4xf32>) -> tensor<3x4xf32>
  %4 = "onnx.QuantizeLinear"(%3, %scale, %zero) : (tensor<3x4xf32>, tensor<f32>, tensor<i8>) -> tensor<3x4xi8>
  func.return %4 : tensor<3x4xi8>
}

// -----

// Scales along the sum cannot be applied after it.
// CHECK-LABEL: @scales_along_the_sum
// CHECK: "onnx.MatMul"
func.func @scales_along_the_sum(%x: tensor<3x2xi8>) -> tensor<3x4xf32> {
  %scale = onnx.Constant dense<0.5> : tensor<f32>
  %scales = onnx.Constant dense<[0.5, 2.0]> : tensor<2xf32>
  %w = onnx.Constant dense<3> : tensor<2x4xi8>
  %0 = "onnx.DequantizeLinear"(%x, %scale) : (tensor<3x2xi8>, tensor<f32>) -> tensor<3x2xf32>
  %1 = "onnx.DequantizeLinear"(%w, %scales) {axis = 0 : si64} : (tensor<2x4xi8>, tensor<2xf32>) -> tensor<2x4xf32>
  %2 = "onnx.MatMul"(%0, %1) : (tensor<3x2xf32>, tensor<2x4xf32>) -> tensor<3x4xf32>
  func.return %2 : tensor<3x4xf32>
}
