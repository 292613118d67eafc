// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(quantize-dynamic{exclude=kept}))' | filecheck %s

!row = tensor<1x2xf32>
!matrix = tensor<2x2xf32>

// Two products share the codes of their input. The excluded one, and that of two activations, stay as they are.
// CHECK-LABEL: @products
// CHECK: %[[X:.*]], %[[SCALE:.*]], %[[ZERO:.*]] = "onnx.DynamicQuantizeLinear"(%x)
// CHECK: %[[SUMS:.*]] = "onnx.MatMulInteger"(%[[X]], %{{.*}}, %[[ZERO]], %{{.*}})
// CHECK-NEXT: %[[FLOATS:.*]] = "onnx.Cast"(%[[SUMS]])
// CHECK: %[[FACTOR:.*]] = "onnx.Mul"(%[[SCALE]],
// CHECK-NEXT: "onnx.Mul"(%[[FLOATS]], %[[FACTOR]])
// CHECK-NOT: DynamicQuantizeLinear
// CHECK: "onnx.MatMulInteger"(%[[X]],
// CHECK: "onnx.Add"(%{{.*}}, %bias)
// CHECK-NEXT: "onnx.MatMul"(%x, %v)
// CHECK-NEXT: "onnx.MatMul"(%x, %y)
func.func @products(%x: !row, %y: !matrix) -> (!row, !row, !row, !row) {
  %w = onnx.Constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !matrix
  %v = onnx.Constant dense<5.0> : !matrix
  %bias = onnx.Constant dense<1.0> : tensor<2xf32>
  %0 = "onnx.MatMul"(%x, %w) : (!row, !matrix) -> !row
  %1 = "onnx.Gemm"(%x, %w, %bias) {transB = 1 : si64} : (!row, !matrix, tensor<2xf32>) -> !row
  %2 = "onnx.MatMul"(%x, %v) : (!row, !matrix) -> !row loc("kept")
  %3 = "onnx.MatMul"(%x, %y) : (!row, !matrix) -> !row
  func.return %0, %1, %2, %3 : !row, !row, !row, !row
}
