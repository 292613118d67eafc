// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(merge-matmuls))' | filecheck %s

!x = tensor<2x1xf32>
!wide = tensor<2x2xf32>
!flat = tensor<4xf32>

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
