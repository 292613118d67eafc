// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(sink-dequantize))' | filecheck %s

!codes = tensor<1x2x4xui8>
!values = tensor<1x2x4xf32>
!scale = tensor<f32>

// CHECK-LABEL: @pooling
// CHECK-NEXT: %[[Y:.*]] = "onnx.MaxPool"(%x)
// CHECK-NEXT: return %[[Y]]
func.func @pooling(%x: !codes) -> tensor<1x2x3xui8> {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.MaxPool"(%0) {kernel_shape = [2]} : (!values) -> tensor<1x2x3xf32>
  %2 = "onnx.QuantizeLinear"(%1, %s) : (tensor<1x2x3xf32>, !scale) -> tensor<1x2x3xui8>
  func.return %2 : tensor<1x2x3xui8>
}

// CHECK-LABEL: @concatenation
// CHECK: %[[OTHER:.*]] = "onnx.QuantizeLinear"(%other, %s)
// CHECK-NEXT: "onnx.Concat"(%x, %[[OTHER]])
func.func @concatenation(%x: !codes, %other: !values) -> tensor<2x2x4xui8> {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.Concat"(%0, %other) {axis = 0 : si64} : (!values, !values) -> tensor<2x2x4xf32>
  %2 = "onnx.QuantizeLinear"(%1, %s) : (tensor<2x2x4xf32>, !scale) -> tensor<2x2x4xui8>
  func.return %2 : tensor<2x2x4xui8>
}

// The greatest code would be the least value.
// CHECK-LABEL: @negative_scale
// CHECK: onnx.DequantizeLinear
// CHECK-NEXT: onnx.MaxPool
func.func @negative_scale(%x: !codes) -> tensor<1x2x3xf32> {
  %s = onnx.Constant dense<-0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.MaxPool"(%0) {kernel_shape = [2]} : (!values) -> tensor<1x2x3xf32>
  func.return %1 : tensor<1x2x3xf32>
}
