// RUN: glow-opt %s -p 'convert-onnx-to-linalg{keep=Softmax,Clip}' | filecheck %s
// RUN: glow-opt %s -p 'convert-onnx-to-linalg{keep=Softmax,Clip},convert-onnx-to-linalg' | filecheck %s --check-prefixes=LATER
// RUN: not glow-opt %s -p 'convert-onnx-to-linalg{keep=softmax}' 2>&1 | filecheck %s --check-prefixes=ERROR

// A backend's big ops stay whole among the linalg ops, with their unsigned types and their omitted operands.
// CHECK-LABEL: @kept
// CHECK: math.exp
// CHECK: "onnx.Softmax"
// CHECK-NOT: math.exp
// CHECK: "onnx.Clip"{{.*}} (tensor<2x4xui8>, none, tensor<ui8>) -> tensor<2x4xui8>
// CHECK: arith.uitofp
// LATER-NOT: "onnx.
// LATER-NOT: unrealized_conversion_cast
// ERROR: cannot keep 'softmax', which is not an ONNX operator
func.func @kept(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %none = "onnx.NoValue"() {value} : () -> none
  %high = onnx.Constant dense<200> : tensor<ui8>
  %0 = "onnx.Exp"(%x) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %1 = "onnx.Softmax"(%0) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %2 = "onnx.Cast"(%1) {to = 2 : si64} : (tensor<2x4xf32>) -> tensor<2x4xui8>
  %3 = "onnx.Clip"(%2, %none, %high) : (tensor<2x4xui8>, none, tensor<ui8>) -> tensor<2x4xui8>
  %4 = "onnx.Cast"(%3) {to = 1 : si64} : (tensor<2x4xui8>) -> tensor<2x4xf32>
  func.return %4 : tensor<2x4xf32>
}
