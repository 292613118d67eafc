// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(convert-onnx-to-linalg,narrow-products)' | filecheck %s

// CHECK-LABEL: @padded
// CHECK: tensor.pad
// CHECK: tensor<1x4x9xf16> to tensor<1x4x11xf16>
// CHECK: "reduction"]} ins({{.*}} : tensor<1x4x11xf16>, tensor<2x4x3xf16>) outs({{.*}} : tensor<1x2x9xf32>)
// CHECK-COUNT-2: arith.extf
// CHECK-NEXT: arith.mulf
func.func @padded(%x: tensor<1x4x9xf16>, %w: tensor<2x4x3xf16>) -> tensor<1x2x9xf16> {
  %0 = "onnx.Conv"(%x, %w) {pads = [1, 1]} : (tensor<1x4x9xf16>, tensor<2x4x3xf16>) -> tensor<1x2x9xf16>
  func.return %0 : tensor<1x2x9xf16>
}

// CHECK-LABEL: @one_operand
// CHECK: "reduction"]} ins({{.*}} : tensor<8x8xf32>, tensor<8x8xf32>)
func.func @one_operand(%x: tensor<8x8xf16>, %w: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = "onnx.Cast"(%x) {to = 1 : si64} : (tensor<8x8xf16>) -> tensor<8x8xf32>
  %1 = "onnx.MatMul"(%0, %w) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  func.return %1 : tensor<8x8xf32>
}
