// RUN: glow-opt %s --load-pass-plugin=%S/merge_convolutions.py --merge-convolutions --verify-diagnostics \
// RUN:   --check-numerics | filecheck %s

!x = tensor<1x2x4x4xf32>
!y = tensor<1x1x4x4xf32>
!w = tensor<1x2x1x1xf32>

// The layer without a bias gets zeros.
// CHECK-LABEL: @main
// CHECK-DAG: %[[W:.*]] = onnx.Constant {{.*}} : tensor<2x2x1x1xf32>
// CHECK-DAG: %[[B:.*]] = onnx.Constant dense<[0.000000e+00, 5.000000e+00]>
// CHECK: %[[BOTH:.*]] = "onnx.Conv"(%x, %[[W]], %[[B]]) {strides = [1 : i64, 1 : i64]}
// CHECK-NOT: onnx.Conv
// CHECK: "onnx.Split"(%[[BOTH]], %{{.*}}) {axis = 1 : si64}
// CHECK-NOT: onnx.Conv
func.func @main(%x: !x) -> (!y, !y) {
  %wa = onnx.Constant dense<[[[[1.0]], [[2.0]]]]> : !w
  %a = "onnx.Conv"(%x, %wa) {strides = [1, 1]} : (!x, !w) -> !y
  %relu = "onnx.Relu"(%a) : (!y) -> !y
  %wb = onnx.Constant dense<[[[[3.0]], [[4.0]]]]> : !w
  %bias = onnx.Constant dense<5.0> : tensor<1xf32>
  %b = "onnx.Conv"(%x, %wb, %bias) {strides = [1, 1]} : (!x, !w, tensor<1xf32>) -> !y
  return %relu, %b : !y, !y
}

// CHECK-LABEL: @other_windows
// CHECK-NOT: onnx.Split
func.func private @other_windows(%x: !x) -> (!y, tensor<1x1x2x2xf32>, tensor<1x1x3x3xf32>) {
  %w = onnx.Constant dense<1.0> : !w
  %wide = onnx.Constant dense<1.0> : tensor<1x2x2x2xf32>
  // expected-remark @below {{have other windows}}
  %a = "onnx.Conv"(%x, %w) : (!x, !w) -> !y
  // expected-remark @below {{have other windows}}
  %b = "onnx.Conv"(%x, %w) {strides = [2, 2]} : (!x, !w) -> tensor<1x1x2x2xf32>
  %c = "onnx.Conv"(%x, %wide) : (!x, tensor<1x2x2x2xf32>) -> tensor<1x1x3x3xf32>
  return %a, %b, %c : !y, tensor<1x1x2x2xf32>, tensor<1x1x3x3xf32>
}

// CHECK-LABEL: @not_constant
// CHECK-NOT: onnx.Split
func.func private @not_constant(%x: !x, %given: !w, %bias: tensor<1xf32>) -> (!y, !y, !y) {
  %w = onnx.Constant dense<1.0> : !w
  %a = "onnx.Conv"(%x, %w) : (!x, !w) -> !y
  %b = "onnx.Conv"(%x, %given) : (!x, !w) -> !y
  %c = "onnx.Conv"(%x, %w, %bias) : (!x, !w, tensor<1xf32>) -> !y
  return %a, %b, %c : !y, !y, !y
}

// CHECK-LABEL: @groups
// CHECK-NOT: onnx.Split
func.func private @groups(%x: !x) -> (!x, !x) {
  %w = onnx.Constant dense<1.0> : tensor<2x1x1x1xf32>
  %a = "onnx.Conv"(%x, %w) {group = 2 : si64} : (!x, tensor<2x1x1x1xf32>) -> !x
  %b = "onnx.Conv"(%x, %w) {group = 2 : si64} : (!x, tensor<2x1x1x1xf32>) -> !x
  return %a, %b : !x, !x
}
