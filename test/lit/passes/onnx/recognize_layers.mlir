// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(recognize-layers))' | filecheck %s

!x = tensor<2x8xf32>
!column = tensor<2x1xf32>
!number = tensor<f32>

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
