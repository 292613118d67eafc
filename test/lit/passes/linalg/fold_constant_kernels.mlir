// RUN: glow-opt %s --pass-pipeline='builtin.module(convert-onnx-to-linalg,func.func(fold-constant-kernels))' | filecheck %s

// CHECK-LABEL: @main_graph
// CHECK-NEXT: arith.constant dense<[2, 4]>
// CHECK-NEXT: return
func.func @main_graph() -> tensor<2xi32> {
  %a = onnx.Constant dense<[1, 2]> : tensor<2xi32>
  %0 = "onnx.Add"(%a, %a) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  func.return %0 : tensor<2xi32>
}

// CHECK-LABEL: @larger_than_its_inputs
// CHECK: arith.addi
func.func private @larger_than_its_inputs() -> tensor<64x64xi32> {
  %a = onnx.Constant dense<1> : tensor<64x1xi32>
  %b = onnx.Constant dense<2> : tensor<64xi32>
  %0 = "onnx.Add"(%a, %b) : (tensor<64x1xi32>, tensor<64xi32>) -> tensor<64x64xi32>
  func.return %0 : tensor<64x64xi32>
}
