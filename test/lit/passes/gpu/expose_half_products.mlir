// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(declare-gpu,expose-half-products)' | filecheck %s
// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(declare-gpu{arch=sm_75},expose-half-products)' | filecheck %s --check-prefix=OLD

// OLD-NOT: onnx.Cast
// CHECK-LABEL: @half
// CHECK-COUNT-2: "onnx.Cast"{{.*}} -> tensor<8x8xf32>
// CHECK-NEXT: "onnx.MatMul"{{.*}} -> tensor<8x8xf32>
// CHECK-NEXT: "onnx.Cast"{{.*}} -> tensor<8x8xf16>
func.func @half(%x: tensor<8x8xf16>, %w: tensor<8x8xf16>) -> tensor<8x8xf16> {
  %0 = "onnx.MatMul"(%x, %w) : (tensor<8x8xf16>, tensor<8x8xf16>) -> tensor<8x8xf16>
  func.return %0 : tensor<8x8xf16>
}

// CHECK-LABEL: @single
// CHECK-NOT: onnx.Cast
func.func @single(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = "onnx.MatMul"(%x, %x) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  func.return %0 : tensor<8x8xf32>
}

// CHECK-LABEL: @unranked
// CHECK-NOT: onnx.Cast
func.func @unranked(%x: tensor<*xf16>) -> tensor<*xf16> {
  %0 = "onnx.MatMul"(%x, %x) : (tensor<*xf16>, tensor<*xf16>) -> tensor<*xf16>
  func.return %0 : tensor<*xf16>
}
