// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(hoist-scales))' | filecheck %s

!x = tensor<4x4xf32>
!half = tensor<4x2xf32>
!number = tensor<f32>

// CHECK-LABEL: @above_a_transpose(
// CHECK: onnx.Mul"
// CHECK-NEXT: onnx.Transpose
// CHECK-NEXT: func.return
func.func @above_a_transpose(%x: !x) -> !x {
  %s = onnx.Constant dense<0.5> : !number
  %0 = "onnx.MatMul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.Transpose"(%0) : (!x) -> !x
  %2 = "onnx.Mul"(%1, %s) : (!x, !number) -> !x
  func.return %2 : !x
}

// CHECK-LABEL: @above_a_split(
// CHECK: onnx.Constant dense<[1.000000e+00, 1.000000e+00, 5.000000e-01, 5.000000e-01]>
// CHECK-NEXT: onnx.Mul
// CHECK-NEXT: onnx.Split
// CHECK-NEXT: func.return
func.func @above_a_split(%x: !x) -> (!half, !half) {
  %s = onnx.Constant dense<0.5> : !number
  %0 = "onnx.MatMul"(%x, %x) : (!x, !x) -> !x
  %bias = onnx.Constant dense<3.0> : tensor<4xf32>
  %1 = "onnx.Add"(%bias, %0) : (tensor<4xf32>, !x) -> !x
  %a, %b = "onnx.Split"(%1) {axis = 1 : si64, num_outputs = 2 : si64} : (!x) -> (!half, !half)
  %2 = "onnx.Mul"(%b, %s) : (!half, !number) -> !half
  func.return %a, %2 : !half, !half
}

// CHECK-LABEL: @split_of_rows(
// CHECK: onnx.Split
// CHECK-NEXT: onnx.Mul
func.func @split_of_rows(%x: !x) -> (tensor<2x4xf32>, tensor<2x4xf32>) {
  %s = onnx.Constant dense<0.5> : !number
  %0 = "onnx.MatMul"(%x, %x) : (!x, !x) -> !x
  %a, %b = "onnx.Split"(%0) {axis = 0 : si64, num_outputs = 2 : si64} : (!x) -> (tensor<2x4xf32>, tensor<2x4xf32>)
  %2 = "onnx.Mul"(%b, %s) : (tensor<2x4xf32>, !number) -> tensor<2x4xf32>
  func.return %a, %2 : tensor<2x4xf32>, tensor<2x4xf32>
}

// CHECK-LABEL: @split_after_a_transpose(
// CHECK: onnx.Split
// CHECK-NEXT: onnx.Mul
func.func @split_after_a_transpose(%x: !x) -> (!half, !half) {
  %s = onnx.Constant dense<0.5> : !number
  %0 = "onnx.MatMul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.Transpose"(%0) : (!x) -> !x
  %a, %b = "onnx.Split"(%1) {axis = 1 : si64, num_outputs = 2 : si64} : (!x) -> (!half, !half)
  %2 = "onnx.Mul"(%b, %s) : (!half, !number) -> !half
  func.return %a, %2 : !half, !half
}

// CHECK-LABEL: @split_of_unknown_sizes(
// CHECK: onnx.Split
// CHECK-NEXT: onnx.Mul
func.func @split_of_unknown_sizes(%x: !x, %w: tensor<4x?xf32>) -> (tensor<4x?xf32>, tensor<4x?xf32>) {
  %s = onnx.Constant dense<0.5> : !number
  %0 = "onnx.MatMul"(%x, %w) : (!x, tensor<4x?xf32>) -> tensor<4x?xf32>
  %a, %b = "onnx.Split"(%0) {axis = 1 : si64, num_outputs = 2 : si64} : (tensor<4x?xf32>) -> (tensor<4x?xf32>, tensor<4x?xf32>)
  %2 = "onnx.Mul"(%b, %s) : (tensor<4x?xf32>, !number) -> tensor<4x?xf32>
  func.return %a, %2 : tensor<4x?xf32>, tensor<4x?xf32>
}

// CHECK-LABEL: @another_user(
// CHECK: onnx.Transpose
// CHECK-NEXT: onnx.Mul
func.func @another_user(%x: !x) -> (!x, !x) {
  %s = onnx.Constant dense<0.5> : !number
  %0 = "onnx.MatMul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.Transpose"(%0) : (!x) -> !x
  %2 = "onnx.Mul"(%1, %s) : (!x, !number) -> !x
  func.return %0, %2 : !x, !x
}

// CHECK-LABEL: @no_product(
// CHECK: onnx.Transpose
// CHECK-NEXT: onnx.Mul
func.func @no_product(%x: !x) -> !x {
  %s = onnx.Constant dense<0.5> : !number
  %1 = "onnx.Transpose"(%x) : (!x) -> !x
  %2 = "onnx.Mul"(%1, %s) : (!x, !number) -> !x
  func.return %2 : !x
}

// CHECK-LABEL: @several_factors(
// CHECK: onnx.Transpose
// CHECK-NEXT: onnx.Mul
func.func @several_factors(%x: !x) -> !x {
  %0 = "onnx.MatMul"(%x, %x) : (!x, !x) -> !x
  %v = onnx.Constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %1 = "onnx.Transpose"(%0) : (!x) -> !x
  %2 = "onnx.Mul"(%1, %v) : (!x, tensor<4xf32>) -> !x
  func.return %2 : !x
}

// CHECK-LABEL: @factor_with_more_axes(
// CHECK: onnx.Transpose
// CHECK-NEXT: onnx.Mul
func.func @factor_with_more_axes(%x: !x) -> tensor<1x4x4xf32> {
  %s = onnx.Constant dense<0.5> : tensor<1x1x1xf32>
  %0 = "onnx.MatMul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.Transpose"(%0) : (!x) -> !x
  %2 = "onnx.Mul"(%1, %s) : (!x, tensor<1x1x1xf32>) -> tensor<1x4x4xf32>
  func.return %2 : tensor<1x4x4xf32>
}

// CHECK-LABEL: @factor_from_an_input(
// CHECK: onnx.Transpose
// CHECK-NEXT: onnx.Mul
func.func @factor_from_an_input(%x: !x, %s: !number) -> !x {
  %0 = "onnx.MatMul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.Transpose"(%0) : (!x) -> !x
  %2 = "onnx.Mul"(%1, %s) : (!x, !number) -> !x
  func.return %2 : !x
}
