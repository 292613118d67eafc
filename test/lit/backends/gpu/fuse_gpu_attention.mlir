// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(declare-gpu,convert-onnx-to-linalg,fold-reshapes,narrow-products,fuse-elementwise,fuse-gpu-attention)' | filecheck %s

// CHECK-LABEL: @long
// CHECK-NEXT: func.call
// CHECK-NEXT: func.return
// CHECK: scf.forall ({{.*}}) in (128)
// CHECK: scf.for
// CHECK: kind = "attention"{{.*}}columns = 64 : i64{{.*}}tensor_cores = true, stages = 2
// CHECK: mapping = [#gpu.block<x>]
func.func @long(%q: tensor<2x4096x32xf32>, %k: tensor<2x32x4096xf32>, %v: tensor<2x4096x32xf32>) -> tensor<2x4096x32xf32> {
  %0 = "onnx.MatMul"(%q, %k) : (tensor<2x4096x32xf32>, tensor<2x32x4096xf32>) -> tensor<2x4096x4096xf32>
  %1 = "onnx.Softmax"(%0) : (tensor<2x4096x4096xf32>) -> tensor<2x4096x4096xf32>
  %2 = "onnx.MatMul"(%1, %v) : (tensor<2x4096x4096xf32>, tensor<2x4096x32xf32>) -> tensor<2x4096x32xf32>
  func.return %2 : tensor<2x4096x32xf32>
}

// -----

// Small tiles give more blocks, and one block of keys needs no loop.
// CHECK-LABEL: @short
// CHECK: scf.forall ({{.*}}) in (8)
// CHECK-NOT: scf.for
// CHECK: kind = "attention"
func.func @short(%q: tensor<2x32x8xf32>, %k: tensor<2x8x24xf32>, %v: tensor<2x24x8xf32>) -> tensor<2x32x8xf32> {
  %0 = "onnx.MatMul"(%q, %k) : (tensor<2x32x8xf32>, tensor<2x8x24xf32>) -> tensor<2x32x24xf32>
  %1 = "onnx.Softmax"(%0) : (tensor<2x32x24xf32>) -> tensor<2x32x24xf32>
  %2 = "onnx.MatMul"(%1, %v) : (tensor<2x32x24xf32>, tensor<2x24x8xf32>) -> tensor<2x32x8xf32>
  func.return %2 : tensor<2x32x8xf32>
}

// -----

// CHECK-LABEL: @wide_heads
// CHECK-NOT: scf.forall
func.func @wide_heads(%q: tensor<2x32x2048xf32>, %k: tensor<2x2048x64xf32>, %v: tensor<2x64x2048xf32>) -> tensor<2x32x2048xf32> {
  %0 = "onnx.MatMul"(%q, %k) : (tensor<2x32x2048xf32>, tensor<2x2048x64xf32>) -> tensor<2x32x64xf32>
  %1 = "onnx.Softmax"(%0) : (tensor<2x32x64xf32>) -> tensor<2x32x64xf32>
  %2 = "onnx.MatMul"(%1, %v) : (tensor<2x32x64xf32>, tensor<2x64x2048xf32>) -> tensor<2x32x2048xf32>
  func.return %2 : tensor<2x32x2048xf32>
}

// CHECK-LABEL: @weights_returned
// CHECK-NOT: scf.forall
func.func @weights_returned(%q: tensor<2x32x8xf32>, %k: tensor<2x8x24xf32>, %v: tensor<2x24x8xf32>) -> (tensor<2x32x8xf32>, tensor<2x32x24xf32>) {
  %0 = "onnx.MatMul"(%q, %k) : (tensor<2x32x8xf32>, tensor<2x8x24xf32>) -> tensor<2x32x24xf32>
  %1 = "onnx.Softmax"(%0) : (tensor<2x32x24xf32>) -> tensor<2x32x24xf32>
  %2 = "onnx.MatMul"(%1, %v) : (tensor<2x32x24xf32>, tensor<2x24x8xf32>) -> tensor<2x32x8xf32>
  func.return %2, %1 : tensor<2x32x8xf32>, tensor<2x32x24xf32>
}

// CHECK-LABEL: @one_query
// CHECK-NOT: scf.forall
func.func @one_query(%q: tensor<2x1x8xf32>, %k: tensor<2x8x24xf32>, %v: tensor<2x24x8xf32>) -> tensor<2x1x8xf32> {
  %0 = "onnx.MatMul"(%q, %k) : (tensor<2x1x8xf32>, tensor<2x8x24xf32>) -> tensor<2x1x24xf32>
  %1 = "onnx.Softmax"(%0) : (tensor<2x1x24xf32>) -> tensor<2x1x24xf32>
  %2 = "onnx.MatMul"(%1, %v) : (tensor<2x1x24xf32>, tensor<2x24x8xf32>) -> tensor<2x1x8xf32>
  func.return %2 : tensor<2x1x8xf32>
}

// -----

!scores = tensor<2x32x24xf16>

// PyTorch tests the rounded weights for NaN.
// CHECK-LABEL: @halves
// CHECK: kind = "attention"
func.func @halves(%q: tensor<2x32x8xf32>, %k: tensor<2x8x24xf32>, %v: tensor<2x24x8xf16>) -> tensor<2x32x8xf32> {
  %0 = "onnx.MatMul"(%q, %k) : (tensor<2x32x8xf32>, tensor<2x8x24xf32>) -> tensor<2x32x24xf32>
  %1 = "onnx.Softmax"(%0) : (tensor<2x32x24xf32>) -> tensor<2x32x24xf32>
  %2 = "onnx.Cast"(%1) {to = 10 : si64} : (tensor<2x32x24xf32>) -> !scores
  %3 = "onnx.IsNaN"(%2) : (!scores) -> tensor<2x32x24xi1>
  %zero = onnx.Constant dense<0.0> : tensor<f16>
  %4 = "onnx.Where"(%3, %zero, %2) : (tensor<2x32x24xi1>, tensor<f16>, !scores) -> !scores
  %5 = "onnx.Cast"(%4) {to = 1 : si64} : (!scores) -> tensor<2x32x24xf32>
  %6 = "onnx.Cast"(%v) {to = 1 : si64} : (tensor<2x24x8xf16>) -> tensor<2x24x8xf32>
  %7 = "onnx.MatMul"(%5, %6) : (tensor<2x32x24xf32>, tensor<2x24x8xf32>) -> tensor<2x32x8xf32>
  func.return %7 : tensor<2x32x8xf32>
}
