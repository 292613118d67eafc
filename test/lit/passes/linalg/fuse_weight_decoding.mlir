// RUN: glow-opt %s --pass-pipeline='builtin.module(convert-onnx-to-linalg,func.func(fuse-weight-decoding))' | filecheck %s

!values = tensor<2x2xf32>
!scales = tensor<2xf32>

// Two rows of 4-bit codes make one of bytes. The scale of each column is applied inside the sum.
// CHECK-LABEL: @main_graph
// CHECK: dense<{{\[\[}}49, 66]]> : tensor<1x2xi8>
// CHECK: "reduction"{{.*}} ins(%x, %{{.*}} : tensor<2x2xf32>, tensor<1x2xi8>, tensor<2xf32>)
// CHECK: arith.shrui
// CHECK-NOT: linalg.generic
func.func @main_graph(%x: !values) -> !values {
  %w = onnx.Constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi4>
  %s = onnx.Constant dense<[0.5, 0.25]> : !scales
  %0 = "onnx.DequantizeLinear"(%w, %s) : (tensor<2x2xi4>, !scales) -> !values
  %y = "onnx.MatMul"(%x, %0) : (!values, !values) -> !values
  func.return %y : !values
}

// CHECK-LABEL: @not_constant
// CHECK: "reduction"{{.*}} ins(%x, %{{.*}} : tensor<2x2xf32>, tensor<2x2xf32>)
func.func private @not_constant(%x: !values, %w: tensor<2x2xi8>, %s: !scales) -> !values {
  %0 = "onnx.DequantizeLinear"(%w, %s) : (tensor<2x2xi8>, !scales) -> !values
  %y = "onnx.MatMul"(%x, %0) : (!values, !values) -> !values
  func.return %y : !values
}
