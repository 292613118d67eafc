// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(func.func(fold-constants))' | filecheck %s

// CHECK-LABEL: @arithmetic
// CHECK-NEXT: onnx.Constant dense<{{\[\[}}7, 10], [15, 22]]> : tensor<2x2xi64>
// CHECK-NEXT: return
func.func @arithmetic() -> tensor<*xi64> {
  %a = onnx.Constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi64>
  %0 = "onnx.MatMul"(%a, %a) : (tensor<2x2xi64>, tensor<2x2xi64>) -> tensor<*xi64>
  func.return %0 : tensor<*xi64>
}

// -----

// The second size is static, though the first is not.
// CHECK-LABEL: @shape
// CHECK-NEXT: onnx.Constant dense<3> : tensor<i64>
// CHECK-NEXT: return
func.func @shape(%x: tensor<?x3xf32>) -> tensor<i64> {
  %shape = "onnx.Shape"(%x) : (tensor<?x3xf32>) -> tensor<2xi64>
  %one = onnx.Constant dense<1> : tensor<i64>
  %0 = "onnx.Gather"(%shape, %one) : (tensor<2xi64>, tensor<i64>) -> tensor<i64>
  func.return %0 : tensor<i64>
}

// -----

// Folding would turn two numbers into a million.
// CHECK-LABEL: @too_large
// CHECK: onnx.ConstantOfShape
func.func @too_large() -> tensor<*xf32> {
  %shape = onnx.Constant dense<1000> : tensor<2xi64>
  %0 = "onnx.ConstantOfShape"(%shape) : (tensor<2xi64>) -> tensor<*xf32>
  func.return %0 : tensor<*xf32>
}

// -----

// The error is left for the run to report.
// CHECK-LABEL: @division_by_zero
// CHECK: onnx.Div
func.func @division_by_zero() -> tensor<2xi32> {
  %a = onnx.Constant dense<[1, 0]> : tensor<2xi32>
  %0 = "onnx.Div"(%a, %a) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  func.return %0 : tensor<2xi32>
}

// CHECK-LABEL: @compressed_weights
// CHECK: onnx.DequantizeLinear
func.func @compressed_weights(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = onnx.Constant dense<3> : tensor<2x2xi8>
  %s = onnx.Constant dense<0.5> : tensor<f32>
  %0 = "onnx.DequantizeLinear"(%w, %s) : (tensor<2x2xi8>, tensor<f32>) -> tensor<2x2xf32>
  %y = "onnx.MatMul"(%x, %0) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  func.return %y : tensor<2x2xf32>
}

// -----

// CHECK-LABEL: @half_weights(
// CHECK: onnx.Cast
func.func @half_weights(%x: tensor<9x9xf32>) -> tensor<9x9xf32> {
  %w = onnx.Constant dense<1.0> : tensor<9x9xf16>
  %0 = "onnx.Cast"(%w) {to = 1 : si64} : (tensor<9x9xf16>) -> tensor<9x9xf32>
  %y = "onnx.MatMul"(%x, %0) : (tensor<9x9xf32>, tensor<9x9xf32>) -> tensor<9x9xf32>
  func.return %y : tensor<9x9xf32>
}

// CHECK-LABEL: @few_half_weights(
// CHECK-NOT: onnx.Cast
func.func @few_half_weights(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = onnx.Constant dense<1.0> : tensor<2x2xf16>
  %0 = "onnx.Cast"(%w) {to = 1 : si64} : (tensor<2x2xf16>) -> tensor<2x2xf32>
  %y = "onnx.MatMul"(%x, %0) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  func.return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @integer_weights(
// CHECK-NOT: onnx.Cast
func.func @integer_weights(%x: tensor<9x9xf32>) -> tensor<9x9xf32> {
  %w = onnx.Constant dense<1> : tensor<9x9xi32>
  %0 = "onnx.Cast"(%w) {to = 1 : si64} : (tensor<9x9xi32>) -> tensor<9x9xf32>
  %y = "onnx.MatMul"(%x, %0) : (tensor<9x9xf32>, tensor<9x9xf32>) -> tensor<9x9xf32>
  func.return %y : tensor<9x9xf32>
}

// CHECK-LABEL: @half_weights_to_doubles(
// CHECK-NOT: onnx.Cast
func.func @half_weights_to_doubles(%x: tensor<9x9xf64>) -> tensor<9x9xf64> {
  %w = onnx.Constant dense<1.0> : tensor<9x9xf16>
  %0 = "onnx.Cast"(%w) {to = 11 : si64} : (tensor<9x9xf16>) -> tensor<9x9xf64>
  %y = "onnx.MatMul"(%x, %0) : (tensor<9x9xf64>, tensor<9x9xf64>) -> tensor<9x9xf64>
  func.return %y : tensor<9x9xf64>
}

// CHECK-LABEL: @half_constants_that_are_no_weights(
// CHECK-NOT: onnx.Cast
func.func @half_constants_that_are_no_weights(%x: tensor<9x9xf32>) -> tensor<9x9xf32> {
  %w = onnx.Constant dense<1.0> : tensor<9x9xf16>
  %0 = "onnx.Cast"(%w) {to = 1 : si64} : (tensor<9x9xf16>) -> tensor<9x9xf32>
  %y = "onnx.Add"(%x, %0) : (tensor<9x9xf32>, tensor<9x9xf32>) -> tensor<9x9xf32>
  func.return %y : tensor<9x9xf32>
}

// CHECK-LABEL: @computed_weights(
// CHECK-NOT: onnx.Neg
func.func @computed_weights(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = onnx.Constant dense<1.0> : tensor<2x2xf32>
  %0 = "onnx.Neg"(%w) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %y = "onnx.MatMul"(%x, %0) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  func.return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @cast_of_an_input(
// CHECK: onnx.Cast
func.func @cast_of_an_input(%x: tensor<2xf16>) -> tensor<2xf32> {
  %y = "onnx.Cast"(%x) {to = 1 : si64} : (tensor<2xf16>) -> tensor<2xf32>
  func.return %y : tensor<2xf32>
}

// CHECK-LABEL: @random_numbers(
// CHECK: onnx.RandomUniform
func.func @random_numbers() -> tensor<2xf32> {
  %y = "onnx.RandomUniform"() {shape = [2], seed = 1.0 : f32} : () -> tensor<2xf32>
  func.return %y : tensor<2xf32>
}

// CHECK-LABEL: @dynamic_size(
// CHECK: onnx.Neg
func.func @dynamic_size(%x: tensor<?xi64>) -> tensor<?xi64> {
  %y = "onnx.Neg"(%x) : (tensor<?xi64>) -> tensor<?xi64>
  func.return %y : tensor<?xi64>
}

// CHECK-LABEL: @one_of_two_results_is_static(
// CHECK: onnx.Split
func.func @one_of_two_results_is_static(%x: tensor<3x?xf32>) -> (tensor<1xi64>, tensor<1xi64>) {
  %shape = "onnx.Shape"(%x) : (tensor<3x?xf32>) -> tensor<2xi64>
  %rows, %columns = "onnx.Split"(%shape) {num_outputs = 2 : si64} : (tensor<2xi64>) -> (tensor<1xi64>, tensor<1xi64>)
  func.return %rows, %columns : tensor<1xi64>, tensor<1xi64>
}

// Only what can be a shape is read off the sizes.
// CHECK-LABEL: @comparison_of_sizes(
// CHECK: onnx.Equal
func.func @comparison_of_sizes(%x: tensor<?xf32>) -> tensor<1xi1> {
  %shape = "onnx.Shape"(%x) : (tensor<?xf32>) -> tensor<1xi64>
  %y = "onnx.Equal"(%shape, %shape) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
  func.return %y : tensor<1xi1>
}

// CHECK-LABEL: @no_elements(
// CHECK: onnx.Expand
func.func @no_elements(%x: tensor<1xi64>) -> tensor<0xi64> {
  %shape = onnx.Constant dense<0> : tensor<1xi64>
  %y = "onnx.Expand"(%x, %shape) : (tensor<1xi64>, tensor<1xi64>) -> tensor<0xi64>
  func.return %y : tensor<0xi64>
}

// The result is known, but the op must still check that the size is 1 or 2.
// CHECK-LABEL: @needs_a_check(
// CHECK: onnx.Expand
func.func @needs_a_check(%x: tensor<?xf32>) -> tensor<2xi64> {
  %pair = onnx.Constant dense<[5, 6]> : tensor<2xi64>
  %shape = "onnx.Shape"(%x) : (tensor<?xf32>) -> tensor<1xi64>
  %y = "onnx.Expand"(%pair, %shape) : (tensor<2xi64>, tensor<1xi64>) -> tensor<2xi64>
  func.return %y : tensor<2xi64>
}
