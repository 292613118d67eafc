// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(recognize-layers))' | filecheck %s

!x = tensor<2x8xf32>
!column = tensor<2x1xf32>
!number = tensor<f32>
!row = tensor<8xf32>
!axes = tensor<1xi64>

// CHECK-LABEL: @gelu
// CHECK-NEXT: "onnx.Gelu"(%x)
// CHECK-NEXT: return
func.func @gelu(%x: !x) -> !x {
  %root = onnx.Constant dense<1.41421354> : !number
  %one = onnx.Constant dense<1.0> : !number
  %half = onnx.Constant dense<0.5> : !number
  %0 = "onnx.Div"(%x, %root) : (!x, !number) -> !x
  %1 = "onnx.Erf"(%0) : (!x) -> !x
  %2 = "onnx.Add"(%1, %one) : (!x, !number) -> !x
  %3 = "onnx.Mul"(%x, %half) : (!x, !number) -> !x
  %4 = "onnx.Mul"(%2, %3) : (!x, !x) -> !x
  func.return %4 : !x
}

// CHECK-LABEL: @another_constant
// CHECK-NOT: onnx.Gelu
func.func @another_constant(%x: !x) -> !x {
  %one = onnx.Constant dense<1.0> : !number
  %half = onnx.Constant dense<0.5> : !number
  %0 = "onnx.Mul"(%x, %half) : (!x, !number) -> !x
  %1 = "onnx.Erf"(%0) : (!x) -> !x
  %2 = "onnx.Add"(%1, %one) : (!x, !number) -> !x
  %3 = "onnx.Mul"(%2, %0) : (!x, !x) -> !x
  func.return %3 : !x
}

// CHECK-LABEL: @rms_norm
// CHECK-NEXT: "onnx.RMSNormalization"(%x, %scale) {axis = -1 : si64, epsilon = 2.500000e-01
// CHECK-NEXT: return
func.func @rms_norm(%x: !x, %scale: tensor<8xf32>) -> !x {
  %axes = onnx.Constant dense<1> : tensor<1xi64>
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, tensor<1xi64>) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%x, %3) : (!x, !column) -> !x
  %5 = "onnx.Mul"(%scale, %4) : (tensor<8xf32>, !x) -> !x
  func.return %5 : !x
}

// CHECK-LABEL: @gelu_with_tanh(
// CHECK-NEXT: "onnx.Gelu"(%x) {approximate = "tanh"}
func.func @gelu_with_tanh(%x: !x) -> !x {
  %power = onnx.Constant dense<3.0> : !number
  %a = onnx.Constant dense<0.044715> : !number
  %b = onnx.Constant dense<0.7978845608> : !number
  %one = onnx.Constant dense<1.0> : !number
  %half = onnx.Constant dense<0.5> : !number
  %0 = "onnx.Pow"(%x, %power) : (!x, !number) -> !x
  %1 = "onnx.Mul"(%0, %a) : (!x, !number) -> !x
  %2 = "onnx.Add"(%x, %1) : (!x, !x) -> !x
  %3 = "onnx.Mul"(%2, %b) : (!x, !number) -> !x
  %4 = "onnx.Tanh"(%3) : (!x) -> !x
  %5 = "onnx.Add"(%4, %one) : (!x, !number) -> !x
  %6 = "onnx.Mul"(%x, %half) : (!x, !number) -> !x
  %7 = "onnx.Mul"(%6, %5) : (!x, !x) -> !x
  func.return %7 : !x
}

// CHECK-LABEL: @another_power(
// CHECK-NOT: onnx.Gelu
func.func @another_power(%x: !x) -> !x {
  %power = onnx.Constant dense<4.0> : !number
  %a = onnx.Constant dense<0.044715> : !number
  %b = onnx.Constant dense<0.7978845608> : !number
  %one = onnx.Constant dense<1.0> : !number
  %half = onnx.Constant dense<0.5> : !number
  %0 = "onnx.Pow"(%x, %power) : (!x, !number) -> !x
  %1 = "onnx.Mul"(%0, %a) : (!x, !number) -> !x
  %2 = "onnx.Add"(%x, %1) : (!x, !x) -> !x
  %3 = "onnx.Mul"(%2, %b) : (!x, !number) -> !x
  %4 = "onnx.Tanh"(%3) : (!x) -> !x
  %5 = "onnx.Add"(%4, %one) : (!x, !number) -> !x
  %6 = "onnx.Mul"(%x, %half) : (!x, !number) -> !x
  %7 = "onnx.Mul"(%6, %5) : (!x, !x) -> !x
  func.return %7 : !x
}

// CHECK-LABEL: @divisor_is_an_input(
// CHECK-NOT: onnx.Gelu
func.func @divisor_is_an_input(%x: !x, %root: !number) -> !x {
  %one = onnx.Constant dense<1.0> : !number
  %half = onnx.Constant dense<0.5> : !number
  %0 = "onnx.Div"(%x, %root) : (!x, !number) -> !x
  %1 = "onnx.Erf"(%0) : (!x) -> !x
  %2 = "onnx.Add"(%1, %one) : (!x, !number) -> !x
  %3 = "onnx.Mul"(%2, %x) : (!x, !x) -> !x
  %4 = "onnx.Mul"(%3, %half) : (!x, !number) -> !x
  func.return %4 : !x
}

// CHECK-LABEL: @factor_is_an_input(
// CHECK-NOT: onnx.Gelu
func.func @factor_is_an_input(%x: !x, %factor: !number) -> !x {
  %one = onnx.Constant dense<1.0> : !number
  %half = onnx.Constant dense<0.5> : !number
  %0 = "onnx.Mul"(%x, %factor) : (!x, !number) -> !x
  %1 = "onnx.Erf"(%0) : (!x) -> !x
  %2 = "onnx.Add"(%1, %one) : (!x, !number) -> !x
  %3 = "onnx.Mul"(%2, %x) : (!x, !x) -> !x
  %4 = "onnx.Mul"(%3, %half) : (!x, !number) -> !x
  func.return %4 : !x
}

// CHECK-LABEL: @double_precision(
// CHECK-NOT: onnx.Gelu
func.func @double_precision(%x: tensor<8xf64>) -> tensor<8xf64> {
  %root = onnx.Constant dense<1.41421354> : tensor<f64>
  %one = onnx.Constant dense<1.0> : tensor<f64>
  %half = onnx.Constant dense<0.5> : tensor<f64>
  %0 = "onnx.Div"(%x, %root) : (tensor<8xf64>, tensor<f64>) -> tensor<8xf64>
  %1 = "onnx.Erf"(%0) : (tensor<8xf64>) -> tensor<8xf64>
  %2 = "onnx.Add"(%1, %one) : (tensor<8xf64>, tensor<f64>) -> tensor<8xf64>
  %3 = "onnx.Mul"(%2, %x) : (tensor<8xf64>, tensor<8xf64>) -> tensor<8xf64>
  %4 = "onnx.Mul"(%3, %half) : (tensor<8xf64>, tensor<f64>) -> tensor<8xf64>
  func.return %4 : tensor<8xf64>
}

// CHECK-LABEL: @broadcast_adds_an_axis(
// CHECK-NOT: onnx.Gelu
func.func @broadcast_adds_an_axis(%x: !x) -> tensor<1x2x8xf32> {
  %root = onnx.Constant dense<1.41421354> : !number
  %one = onnx.Constant dense<1.0> : !number
  %half = onnx.Constant dense<0.5> : tensor<1x1x1xf32>
  %0 = "onnx.Div"(%x, %root) : (!x, !number) -> !x
  %1 = "onnx.Erf"(%0) : (!x) -> !x
  %2 = "onnx.Add"(%1, %one) : (!x, !number) -> !x
  %3 = "onnx.Mul"(%2, %x) : (!x, !x) -> !x
  %4 = "onnx.Mul"(%3, %half) : (!x, tensor<1x1x1xf32>) -> tensor<1x2x8xf32>
  func.return %4 : tensor<1x2x8xf32>
}

// CHECK-LABEL: @product_has_another_user(
// CHECK-NOT: onnx.Gelu
func.func @product_has_another_user(%x: !x) -> (!x, !x) {
  %root = onnx.Constant dense<1.41421354> : !number
  %one = onnx.Constant dense<1.0> : !number
  %half = onnx.Constant dense<0.5> : !number
  %0 = "onnx.Div"(%x, %root) : (!x, !number) -> !x
  %1 = "onnx.Erf"(%0) : (!x) -> !x
  %2 = "onnx.Add"(%1, %one) : (!x, !number) -> !x
  %3 = "onnx.Mul"(%2, %x) : (!x, !x) -> !x
  %4 = "onnx.Mul"(%3, %half) : (!x, !number) -> !x
  func.return %3, %4 : !x, !x
}

// CHECK-LABEL: @ends_in_a_branch(
// CHECK-NOT: onnx.Gelu
func.func @ends_in_a_branch(%x: !x, %c: tensor<i1>) -> !x {
  %root = onnx.Constant dense<1.41421354> : !number
  %one = onnx.Constant dense<1.0> : !number
  %half = onnx.Constant dense<0.5> : !number
  %0 = "onnx.Div"(%x, %root) : (!x, !number) -> !x
  %1 = "onnx.Erf"(%0) : (!x) -> !x
  %2 = "onnx.Add"(%1, %one) : (!x, !number) -> !x
  %3 = "onnx.Mul"(%2, %x) : (!x, !x) -> !x
  %y = "onnx.If"(%c) ({
    %4 = "onnx.Mul"(%3, %half) : (!x, !number) -> !x
    onnx.Yield %4 : !x
  }, {
    onnx.Yield %x : !x
  }) : (tensor<i1>) -> !x
  func.return %y : !x
}

// CHECK-LABEL: @layer_norm(
// CHECK-NEXT: "onnx.LayerNormalization"(%y, %scale, %shift)
// CHECK-NEXT: return
func.func @layer_norm(%y: !x, %scale: !row, %shift: !row) -> !x {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %mean = "onnx.ReduceMean"(%y, %axes) : (!x, !axes) -> !column
  %x = "onnx.Sub"(%y, %mean) : (!x, !column) -> !x
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%x, %3) : (!x, !column) -> !x
  %5 = "onnx.Mul"(%4, %scale) : (!x, !row) -> !x
  %6 = "onnx.Add"(%5, %shift) : (!x, !row) -> !x
  func.return %6 : !x
}

// Without a scale, the norm gets ones.
// CHECK-LABEL: @times_a_reciprocal(
// CHECK-NEXT: onnx.Constant dense<1.000000e+00> : tensor<8xf32>
// CHECK-NEXT: "onnx.RMSNormalization"(%x,
func.func @times_a_reciprocal(%x: !x) -> !x {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Reciprocal"(%3) : (!column) -> !column
  %5 = "onnx.Mul"(%4, %x) : (!column, !x) -> !x
  func.return %5 : !x
}

// In the following cases, the last multiplication is no scale, and stays.

// CHECK-LABEL: @a_factor_for_each_row(
// CHECK: onnx.RMSNormalization
// CHECK-NEXT: onnx.Mul
func.func @a_factor_for_each_row(%x: !x, %factors: !column) -> !x {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%x, %3) : (!x, !column) -> !x
  %5 = "onnx.Mul"(%4, %factors) : (!x, !column) -> !x
  func.return %5 : !x
}

// CHECK-LABEL: @squared_norm(
// CHECK: onnx.RMSNormalization
// CHECK-NEXT: onnx.Mul
func.func @squared_norm(%x: !row) -> !row {
  %axes = onnx.Constant dense<0> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (!row, !row) -> !row
  %1 = "onnx.ReduceMean"(%0, %axes) : (!row, !axes) -> tensor<1xf32>
  %2 = "onnx.Add"(%1, %epsilon) : (tensor<1xf32>, !number) -> tensor<1xf32>
  %3 = "onnx.Sqrt"(%2) : (tensor<1xf32>) -> tensor<1xf32>
  %4 = "onnx.Div"(%x, %3) : (!row, tensor<1xf32>) -> !row
  %5 = "onnx.Mul"(%4, %4) : (!row, !row) -> !row
  func.return %5 : !row
}

// In the following cases, the subtraction centres nothing, and stays.

// CHECK-LABEL: @no_mean_is_subtracted(
// CHECK: "onnx.RMSNormalization"(%x,
func.func @no_mean_is_subtracted(%y: !x, %other: !column) -> !x {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %x = "onnx.Sub"(%y, %other) : (!x, !column) -> !x
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%x, %3) : (!x, !column) -> !x
  func.return %4 : !x
}

// CHECK-LABEL: @mean_of_another_tensor(
// CHECK: "onnx.RMSNormalization"(%x,
func.func @mean_of_another_tensor(%y: !x, %other: !x) -> !x {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %mean = "onnx.ReduceMean"(%other, %axes) : (!x, !axes) -> !column
  %x = "onnx.Sub"(%y, %mean) : (!x, !column) -> !x
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%x, %3) : (!x, !column) -> !x
  func.return %4 : !x
}

// CHECK-LABEL: @mean_over_other_axes(
// CHECK: "onnx.RMSNormalization"(%x,
func.func @mean_over_other_axes(%y: !x) -> !x {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %all = onnx.Constant dense<[0, 1]> : tensor<2xi64>
  %mean = "onnx.ReduceMean"(%y, %all) : (!x, tensor<2xi64>) -> tensor<1x1xf32>
  %x = "onnx.Sub"(%y, %mean) : (!x, tensor<1x1xf32>) -> !x
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%x, %3) : (!x, !column) -> !x
  func.return %4 : !x
}

// The following cases are no norms.

// CHECK-LABEL: @root_of_no_sum(
// CHECK: onnx.Sqrt
func.func @root_of_no_sum(%x: !x) -> !x {
  %0 = "onnx.Sqrt"(%x) : (!x) -> !x
  func.return %0 : !x
}

// CHECK-LABEL: @root_of_no_mean(
// CHECK: onnx.Sqrt
func.func @root_of_no_mean(%x: !x) -> !x {
  %0 = "onnx.Add"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.Sqrt"(%0) : (!x) -> !x
  func.return %1 : !x
}

// CHECK-LABEL: @mean_of_no_product(
// CHECK-NOT: Normalization
func.func @mean_of_no_product(%x: !x) -> !x {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Abs"(%x) : (!x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%x, %3) : (!x, !column) -> !x
  func.return %4 : !x
}

// CHECK-LABEL: @mean_of_no_square(
// CHECK-NOT: Normalization
func.func @mean_of_no_square(%x: !x, %y: !x) -> !x {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %y) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%x, %3) : (!x, !column) -> !x
  func.return %4 : !x
}

// CHECK-LABEL: @epsilon_is_an_input(
// CHECK-NOT: Normalization
func.func @epsilon_is_an_input(%x: !x, %epsilon: !number) -> !x {
  %axes = onnx.Constant dense<1> : !axes
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%x, %3) : (!x, !column) -> !x
  func.return %4 : !x
}

// CHECK-LABEL: @an_epsilon_for_each_row(
// CHECK-NOT: Normalization
func.func @an_epsilon_for_each_row(%x: !x) -> !x {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<[[0.25], [0.5]]> : !column
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !column) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%x, %3) : (!x, !column) -> !x
  func.return %4 : !x
}

// CHECK-LABEL: @axes_are_an_input(
// CHECK-NOT: Normalization
func.func @axes_are_an_input(%x: !x, %axes: !axes) -> !x {
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%x, %3) : (!x, !column) -> !x
  func.return %4 : !x
}

// CHECK-LABEL: @axes_are_omitted(
// CHECK-NOT: Normalization
func.func @axes_are_omitted(%x: !x) -> !x {
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0) : (!x) -> tensor<1x1xf32>
  %2 = "onnx.Add"(%1, %epsilon) : (tensor<1x1xf32>, !number) -> tensor<1x1xf32>
  %3 = "onnx.Sqrt"(%2) : (tensor<1x1xf32>) -> tensor<1x1xf32>
  %4 = "onnx.Div"(%x, %3) : (!x, tensor<1x1xf32>) -> !x
  func.return %4 : !x
}

// CHECK-LABEL: @no_axes(
// CHECK-NOT: Normalization
func.func @no_axes(%x: !x) -> !x {
  %axes = onnx.Constant dense<> : tensor<0xi64>
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) {noop_with_empty_axes = 1 : si64} : (!x, tensor<0xi64>) -> !x
  %2 = "onnx.Add"(%1, %epsilon) : (!x, !number) -> !x
  %3 = "onnx.Sqrt"(%2) : (!x) -> !x
  %4 = "onnx.Div"(%x, %3) : (!x, !x) -> !x
  func.return %4 : !x
}

// CHECK-LABEL: @over_the_first_axis(
// CHECK-NOT: Normalization
func.func @over_the_first_axis(%x: !x) -> !x {
  %axes = onnx.Constant dense<0> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> tensor<1x8xf32>
  %2 = "onnx.Add"(%1, %epsilon) : (tensor<1x8xf32>, !number) -> tensor<1x8xf32>
  %3 = "onnx.Sqrt"(%2) : (tensor<1x8xf32>) -> tensor<1x8xf32>
  %4 = "onnx.Div"(%x, %3) : (!x, tensor<1x8xf32>) -> !x
  func.return %4 : !x
}

// Each column is divided by the root of one row's mean.
// CHECK-LABEL: @axis_is_not_kept(
// CHECK-NOT: Normalization
func.func @axis_is_not_kept(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = "onnx.ReduceMean"(%0, %axes) {keepdims = 0 : si64} : (tensor<8x8xf32>, !axes) -> !row
  %2 = "onnx.Add"(%1, %epsilon) : (!row, !number) -> !row
  %3 = "onnx.Sqrt"(%2) : (!row) -> !row
  %4 = "onnx.Div"(%x, %3) : (tensor<8x8xf32>, !row) -> tensor<8x8xf32>
  func.return %4 : tensor<8x8xf32>
}

// CHECK-LABEL: @half_precision(
// CHECK-NOT: Normalization
func.func @half_precision(%x: tensor<2x8xf16>) -> tensor<2x8xf16> {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : tensor<f16>
  %0 = "onnx.Mul"(%x, %x) : (tensor<2x8xf16>, tensor<2x8xf16>) -> tensor<2x8xf16>
  %1 = "onnx.ReduceMean"(%0, %axes) : (tensor<2x8xf16>, !axes) -> tensor<2x1xf16>
  %2 = "onnx.Add"(%1, %epsilon) : (tensor<2x1xf16>, tensor<f16>) -> tensor<2x1xf16>
  %3 = "onnx.Sqrt"(%2) : (tensor<2x1xf16>) -> tensor<2x1xf16>
  %4 = "onnx.Div"(%x, %3) : (tensor<2x8xf16>, tensor<2x1xf16>) -> tensor<2x8xf16>
  func.return %4 : tensor<2x8xf16>
}

// CHECK-LABEL: @dynamic_length(
// CHECK-NOT: Normalization
func.func @dynamic_length(%x: tensor<2x?xf32>) -> tensor<2x?xf32> {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (tensor<2x?xf32>, tensor<2x?xf32>) -> tensor<2x?xf32>
  %1 = "onnx.ReduceMean"(%0, %axes) : (tensor<2x?xf32>, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%x, %3) : (tensor<2x?xf32>, !column) -> tensor<2x?xf32>
  func.return %4 : tensor<2x?xf32>
}

// CHECK-LABEL: @epsilon_adds_an_axis(
// CHECK-NOT: Normalization
func.func @epsilon_adds_an_axis(%x: !x) -> tensor<1x2x8xf32> {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : tensor<1x1x1xf32>
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, tensor<1x1x1xf32>) -> tensor<1x2x1xf32>
  %3 = "onnx.Sqrt"(%2) : (tensor<1x2x1xf32>) -> tensor<1x2x1xf32>
  %4 = "onnx.Div"(%x, %3) : (!x, tensor<1x2x1xf32>) -> tensor<1x2x8xf32>
  func.return %4 : tensor<1x2x8xf32>
}

// CHECK-LABEL: @root_has_another_user(
// CHECK-NOT: Normalization
func.func @root_has_another_user(%x: !x) -> (!column, !x) {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%x, %3) : (!x, !column) -> !x
  func.return %3, %4 : !column, !x
}

// CHECK-LABEL: @numerator_is_not_one(
// CHECK-NOT: Normalization
func.func @numerator_is_not_one(%x: !x) -> !x {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Div"(%epsilon, %3) : (!number, !column) -> !column
  %5 = "onnx.Mul"(%4, %x) : (!column, !x) -> !x
  func.return %5 : !x
}

// CHECK-LABEL: @reciprocal_alone(
// CHECK-NOT: Normalization
func.func @reciprocal_alone(%x: !x) -> !column {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Reciprocal"(%3) : (!column) -> !column
  func.return %4 : !column
}

// CHECK-LABEL: @reciprocal_times_another_tensor(
// CHECK-NOT: Normalization
func.func @reciprocal_times_another_tensor(%x: !x, %y: !x) -> !x {
  %axes = onnx.Constant dense<1> : !axes
  %epsilon = onnx.Constant dense<0.25> : !number
  %0 = "onnx.Mul"(%x, %x) : (!x, !x) -> !x
  %1 = "onnx.ReduceMean"(%0, %axes) : (!x, !axes) -> !column
  %2 = "onnx.Add"(%1, %epsilon) : (!column, !number) -> !column
  %3 = "onnx.Sqrt"(%2) : (!column) -> !column
  %4 = "onnx.Reciprocal"(%3) : (!column) -> !column
  %5 = "onnx.Mul"(%4, %y) : (!column, !x) -> !x
  func.return %5 : !x
}
