// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(instrument-tensors)' | filecheck %s

!row = tensor<1x2xf32>

// Neither the product before its Relu nor the softmax is ever quantized.
// CHECK-LABEL: @layer
// CHECK-SAME: onnx.name = "profile/arg0"
// CHECK-SAME: onnx.name = "profile/relu"
// CHECK-NOT: onnx.Softmax
// CHECK: return %x, %relu :
func.func @layer(%x: !row) -> !row {
  %w = onnx.Constant dense<1.0> : tensor<2x2xf32>
  %0 = "onnx.MatMul"(%x, %w) : (!row, tensor<2x2xf32>) -> !row
  %relu = "onnx.Relu"(%0) : (!row) -> !row
  %1 = "onnx.Softmax"(%relu) : (!row) -> !row
  func.return %1 : !row
}

// -----

// CHECK-LABEL: @no_layer
// CHECK-NEXT: %[[Y:.*]] = "onnx.Relu"
// CHECK-NEXT: return %[[Y]] :
func.func @no_layer(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "onnx.Relu"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  func.return %0 : tensor<2xf32>
}
