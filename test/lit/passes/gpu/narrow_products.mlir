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

// CHECK-LABEL: @no_product
// CHECK: ins({{.*}} : tensor<8xf32>, tensor<8xf32>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.addf
func.func @no_product(%x: tensor<8xf16>, %y: tensor<8xf16>) -> tensor<8xf32> {
  %0 = "onnx.Cast"(%x) {to = 1 : si64} : (tensor<8xf16>) -> tensor<8xf32>
  %1 = "onnx.Cast"(%y) {to = 1 : si64} : (tensor<8xf16>) -> tensor<8xf32>
  %2 = "onnx.Add"(%0, %1) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  func.return %2 : tensor<8xf32>
}

// CHECK-LABEL: @never_narrow
// CHECK-NOT: arith.extf
// CHECK: func.return
func.func @never_narrow(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = "onnx.MatMul"(%x, %x) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  func.return %0 : tensor<8x8xf32>
}

// CHECK-LABEL: @doubles
// CHECK: "reduction"]} ins({{.*}} : tensor<8x8xf64>, tensor<8x8xf64>)
func.func @doubles(%x: tensor<8x8xf16>) -> tensor<8x8xf64> {
  %0 = "onnx.Cast"(%x) {to = 11 : si64} : (tensor<8x8xf16>) -> tensor<8x8xf64>
  %1 = "onnx.MatMul"(%0, %0) : (tensor<8x8xf64>, tensor<8x8xf64>) -> tensor<8x8xf64>
  func.return %1 : tensor<8x8xf64>
}

// The weights are decoded with a third input, their scales.
// CHECK-LABEL: @scaled_weights
// CHECK: ins({{.*}} : tensor<8xf32>, tensor<8xi8>, tensor<f32>)
func.func @scaled_weights(%x: tensor<8xf16>, %w: tensor<8xi8>, %scale: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %wide = "onnx.Cast"(%x) {to = 1 : si64} : (tensor<8xf16>) -> tensor<8xf32>
  %0 = linalg.generic {
      indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>, affine_map<(k) -> ()>],
      iterator_types = ["reduction"]}
      ins(%wide, %w, %scale : tensor<8xf32>, tensor<8xi8>, tensor<f32>) outs(%y : tensor<f32>) {
  ^bb0(%a: f32, %b: i8, %s: f32, %total: f32):
    %number = arith.sitofp %b : i8 to f32
    %weight = arith.mulf %number, %s : f32
    %product = arith.mulf %a, %weight : f32
    %sum = arith.addf %total, %product : f32
    linalg.yield %sum : f32
  } -> tensor<f32>
  func.return %0 : tensor<f32>
}
