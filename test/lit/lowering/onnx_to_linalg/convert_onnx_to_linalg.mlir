// RUN: glow-opt --mlir-print-local-scope %s --pass-pipeline='builtin.module(convert-onnx-to-linalg)' | filecheck %s

// CHECK-LABEL: @broadcast
// CHECK: %[[ROWS:.*]] = tensor.dim %a
// CHECK: tensor.empty(%[[ROWS]]) : tensor<?x4xf32>
// CHECK: affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>
// CHECK: arith.addf
func.func @broadcast(%a: tensor<?x4xf32>, %b: tensor<4xf32>) -> tensor<?x4xf32> {
  %0 = "onnx.Add"(%a, %b) : (tensor<?x4xf32>, tensor<4xf32>) -> tensor<?x4xf32>
  func.return %0 : tensor<?x4xf32>
}

// The sign moves from the type to the op.
// CHECK-LABEL: @unsigned(%a: tensor<4xi8>
// CHECK: arith.cmpi ult
func.func @unsigned(%a: tensor<4xui8>, %b: tensor<4xui8>) -> tensor<4xi1> {
  %0 = "onnx.Less"(%a, %b) : (tensor<4xui8>, tensor<4xui8>) -> tensor<4xi1>
  func.return %0 : tensor<4xi1>
}

// CHECK-LABEL: @already_linalg
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: return
func.func @already_linalg(%zero: f32, %x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.fill ins(%zero : f32) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  func.return %0 : tensor<4xf32>
}
