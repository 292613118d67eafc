// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(merge-matmuls))' | filecheck %s

!x = tensor<2x1xf32>
!wide = tensor<2x2xf32>
!flat = tensor<4xf32>
!weights = tensor<1x2xf32>
!shape = tensor<1xi64>

// CHECK-LABEL: @siblings
// CHECK: %[[W:.*]] = onnx.Constant dense<{{..}}1.000000e+00, 1.000000e+00, 2.000000e+00, 2.000000e+00]]>
// CHECK-NEXT: "onnx.MatMul"(%x, %[[W]])
// CHECK-NOT: onnx.MatMul
// CHECK: onnx.Split
// CHECK-NOT: onnx.MatMul
func.func @siblings(%x: !x) -> (!flat, !flat) {
  %shape = onnx.Constant dense<4> : tensor<1xi64>
  %wq = onnx.Constant dense<1.0> : tensor<1x2xf32>
  %wk = onnx.Constant dense<2.0> : tensor<1x2xf32>
  %q = "onnx.MatMul"(%x, %wq) : (!x, tensor<1x2xf32>) -> !wide
  %k = "onnx.MatMul"(%x, %wk) : (!x, tensor<1x2xf32>) -> !wide
  %0 = "onnx.Reshape"(%q, %shape) : (!wide, tensor<1xi64>) -> !flat
  %1 = "onnx.Reshape"(%k, %shape) : (!wide, tensor<1xi64>) -> !flat
  func.return %0, %1 : !flat, !flat
}

// CHECK-LABEL: @with_epilogues
// CHECK-NOT: onnx.Split
func.func @with_epilogues(%x: !x) -> !wide {
  %wq = onnx.Constant dense<1.0> : tensor<1x2xf32>
  %wk = onnx.Constant dense<2.0> : tensor<1x2xf32>
  %q = "onnx.MatMul"(%x, %wq) : (!x, tensor<1x2xf32>) -> !wide
  %k = "onnx.MatMul"(%x, %wk) : (!x, tensor<1x2xf32>) -> !wide
  %0 = "onnx.Mul"(%q, %k) : (!wide, !wide) -> !wide
  func.return %0 : !wide
}

// The keys are computed first but needed last. The queries have no bias, and get zeros.
// CHECK-LABEL: @in_the_order_of_need(
// CHECK: onnx.Constant dense<{{..}}1.000000e+00, 1.000000e+00, 2.000000e+00, 2.000000e+00]]>
// CHECK: onnx.Constant dense<[0.000000e+00, 0.000000e+00, 3.000000e+00, 3.000000e+00]>
// CHECK: onnx.Split
func.func @in_the_order_of_need(%x: !x, %shape: !shape) -> (!flat, !flat) {
  %wk = onnx.Constant dense<2.0> : !weights
  %b = onnx.Constant dense<3.0> : tensor<2xf32>
  %k = "onnx.MatMul"(%x, %wk) : (!x, !weights) -> !wide
  %sum = "onnx.Add"(%k, %b) : (!wide, tensor<2xf32>) -> !wide
  %1 = "onnx.Reshape"(%sum, %shape) : (!wide, !shape) -> !flat
  %wq = onnx.Constant dense<1.0> : !weights
  %q = "onnx.MatMul"(%x, %wq) : (!x, !weights) -> !wide
  %0 = "onnx.Reshape"(%q, %shape) : (!wide, !shape) -> !flat
  func.return %0, %1 : !flat, !flat
}

// CHECK-LABEL: @weights_are_an_input(
// CHECK-NOT: onnx.Split
func.func @weights_are_an_input(%x: !x, %shape: !shape, %wk: !weights) -> (!flat, !flat) {
  %wq = onnx.Constant dense<1.0> : !weights
  %q = "onnx.MatMul"(%x, %wq) : (!x, !weights) -> !wide
  %0 = "onnx.Reshape"(%q, %shape) : (!wide, !shape) -> !flat
  %k = "onnx.MatMul"(%x, %wk) : (!x, !weights) -> !wide
  %1 = "onnx.Reshape"(%k, %shape) : (!wide, !shape) -> !flat
  func.return %0, %1 : !flat, !flat
}

// CHECK-LABEL: @weights_have_another_user(
// CHECK-NOT: onnx.Split
func.func @weights_have_another_user(%x: !x, %shape: !shape) -> (!flat, !flat, !weights) {
  %wq = onnx.Constant dense<1.0> : !weights
  %q = "onnx.MatMul"(%x, %wq) : (!x, !weights) -> !wide
  %0 = "onnx.Reshape"(%q, %shape) : (!wide, !shape) -> !flat
  %wk = onnx.Constant dense<2.0> : !weights
  %k = "onnx.MatMul"(%x, %wk) : (!x, !weights) -> !wide
  %1 = "onnx.Reshape"(%k, %shape) : (!wide, !shape) -> !flat
  func.return %0, %1, %wk : !flat, !flat, !weights
}

// CHECK-LABEL: @a_batch_of_weights(
// CHECK-NOT: onnx.Split
func.func @a_batch_of_weights(%x: !x, %shape: !shape) -> (!flat, !flat) {
  %wq = onnx.Constant dense<1.0> : !weights
  %q = "onnx.MatMul"(%x, %wq) : (!x, !weights) -> !wide
  %0 = "onnx.Reshape"(%q, %shape) : (!wide, !shape) -> !flat
  %wk = onnx.Constant dense<2.0> : tensor<1x1x2xf32>
  %k = "onnx.MatMul"(%x, %wk) : (!x, tensor<1x1x2xf32>) -> tensor<1x2x2xf32>
  %1 = "onnx.Reshape"(%k, %shape) : (tensor<1x2x2xf32>, !shape) -> !flat
  func.return %0, %1 : !flat, !flat
}

// CHECK-LABEL: @no_columns(
// CHECK-NOT: onnx.Split
func.func @no_columns(%x: !x, %shape: !shape) -> (!flat, tensor<0xf32>) {
  %wq = onnx.Constant dense<1.0> : !weights
  %q = "onnx.MatMul"(%x, %wq) : (!x, !weights) -> !wide
  %0 = "onnx.Reshape"(%q, %shape) : (!wide, !shape) -> !flat
  %wk = onnx.Constant dense<> : tensor<1x0xf32>
  %k = "onnx.MatMul"(%x, %wk) : (!x, tensor<1x0xf32>) -> tensor<2x0xf32>
  %1 = "onnx.Reshape"(%k, %shape) : (tensor<2x0xf32>, !shape) -> tensor<0xf32>
  func.return %0, %1 : !flat, tensor<0xf32>
}

// CHECK-LABEL: @unknown_rank(
// CHECK-NOT: onnx.Split
func.func @unknown_rank(%x: !x, %shape: !shape) -> (!flat, !flat) {
  %wq = onnx.Constant dense<1.0> : !weights
  %q = "onnx.MatMul"(%x, %wq) : (!x, !weights) -> !wide
  %0 = "onnx.Reshape"(%q, %shape) : (!wide, !shape) -> !flat
  %wk = onnx.Constant dense<2.0> : !weights
  %k = "onnx.MatMul"(%x, %wk) : (!x, !weights) -> tensor<*xf32>
  %1 = "onnx.Reshape"(%k, %shape) : (tensor<*xf32>, !shape) -> !flat
  func.return %0, %1 : !flat, !flat
}

// CHECK-LABEL: @bias_is_an_input(
// CHECK-NOT: onnx.Split
func.func @bias_is_an_input(%x: !x, %shape: !shape, %b: tensor<2xf32>) -> (!flat, !flat) {
  %wq = onnx.Constant dense<1.0> : !weights
  %q = "onnx.MatMul"(%x, %wq) : (!x, !weights) -> !wide
  %0 = "onnx.Reshape"(%q, %shape) : (!wide, !shape) -> !flat
  %wk = onnx.Constant dense<2.0> : !weights
  %k = "onnx.MatMul"(%x, %wk) : (!x, !weights) -> !wide
  %sum = "onnx.Add"(%k, %b) : (!wide, tensor<2xf32>) -> !wide
  %1 = "onnx.Reshape"(%sum, %shape) : (!wide, !shape) -> !flat
  func.return %0, %1 : !flat, !flat
}

// CHECK-LABEL: @a_bias_for_each_row(
// CHECK-NOT: onnx.Split
func.func @a_bias_for_each_row(%x: !x, %shape: !shape) -> (!flat, !flat) {
  %wq = onnx.Constant dense<1.0> : !weights
  %q = "onnx.MatMul"(%x, %wq) : (!x, !weights) -> !wide
  %0 = "onnx.Reshape"(%q, %shape) : (!wide, !shape) -> !flat
  %wk = onnx.Constant dense<2.0> : !weights
  %b = onnx.Constant dense<3.0> : tensor<2x1xf32>
  %k = "onnx.MatMul"(%x, %wk) : (!x, !weights) -> !wide
  %sum = "onnx.Add"(%k, %b) : (!wide, tensor<2x1xf32>) -> !wide
  %1 = "onnx.Reshape"(%sum, %shape) : (!wide, !shape) -> !flat
  func.return %0, %1 : !flat, !flat
}

// CHECK-LABEL: @a_factor_and_no_bias(
// CHECK-NOT: onnx.Split
func.func @a_factor_and_no_bias(%x: !x, %shape: !shape) -> (!flat, !flat) {
  %wq = onnx.Constant dense<1.0> : !weights
  %q = "onnx.MatMul"(%x, %wq) : (!x, !weights) -> !wide
  %0 = "onnx.Reshape"(%q, %shape) : (!wide, !shape) -> !flat
  %wk = onnx.Constant dense<2.0> : !weights
  %b = onnx.Constant dense<3.0> : tensor<2xf32>
  %k = "onnx.MatMul"(%x, %wk) : (!x, !weights) -> !wide
  %product = "onnx.Mul"(%k, %b) : (!wide, tensor<2xf32>) -> !wide
  %1 = "onnx.Reshape"(%product, %shape) : (!wide, !shape) -> !flat
  func.return %0, %1 : !flat, !flat
}

// CHECK-LABEL: @sum_of_unknown_rank(
// CHECK-NOT: onnx.Split
func.func @sum_of_unknown_rank(%x: !x, %shape: !shape) -> (!flat, !flat) {
  %wq = onnx.Constant dense<1.0> : !weights
  %q = "onnx.MatMul"(%x, %wq) : (!x, !weights) -> !wide
  %0 = "onnx.Reshape"(%q, %shape) : (!wide, !shape) -> !flat
  %wk = onnx.Constant dense<2.0> : !weights
  %b = onnx.Constant dense<3.0> : tensor<2xf32>
  %k = "onnx.MatMul"(%x, %wk) : (!x, !weights) -> !wide
  %sum = "onnx.Add"(%k, %b) : (!wide, tensor<2xf32>) -> tensor<*xf32>
  %1 = "onnx.Reshape"(%sum, %shape) : (tensor<*xf32>, !shape) -> !flat
  func.return %0, %1 : !flat, !flat
}

// CHECK-LABEL: @halves(
// CHECK: "onnx.MatMul"{{.*}} -> tensor<2x4xf16>
func.func @halves(%x: tensor<2x1xf16>, %shape: !shape) -> (tensor<4xf16>, tensor<4xf16>) {
  %wq = onnx.Constant dense<1.0> : tensor<1x2xf16>
  %q = "onnx.MatMul"(%x, %wq) : (tensor<2x1xf16>, tensor<1x2xf16>) -> tensor<2x2xf16>
  %0 = "onnx.Reshape"(%q, %shape) : (tensor<2x2xf16>, !shape) -> tensor<4xf16>
  %wk = onnx.Constant dense<2.0> : tensor<1x2xf16>
  %k = "onnx.MatMul"(%x, %wk) : (tensor<2x1xf16>, tensor<1x2xf16>) -> tensor<2x2xf16>
  %1 = "onnx.Reshape"(%k, %shape) : (tensor<2x2xf16>, !shape) -> tensor<4xf16>
  func.return %0, %1 : tensor<4xf16>, tensor<4xf16>
}
