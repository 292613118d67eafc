// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(func.func(cse))' | filecheck %s

// CHECK-LABEL: @same_op_twice
// CHECK: %a = "onnx.Relu"(%x)
// CHECK-NEXT: "onnx.Add"(%a, %a)
func.func @same_op_twice(%x: tensor<4xf32>) -> tensor<4xf32> {
  %a = "onnx.Relu"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %b = "onnx.Relu"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %c = "onnx.Add"(%a, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  func.return %c : tensor<4xf32>
}

// -----

// 0.0 and -0.0 are different constants.
// CHECK-LABEL: @signed_zeros
// CHECK: return %a, %b
func.func @signed_zeros() -> (f32, f32) {
  %a = arith.constant 0.0 : f32
  %b = arith.constant -0.0 : f32
  func.return %a, %b : f32, f32
}

// -----

// The store comes between the loads.
// CHECK-LABEL: @loads
// CHECK: return %a, %b
func.func @loads(%m: memref<f32>, %v: f32) -> (f32, f32) {
  %a = memref.load %m[] : memref<f32>
  memref.store %v, %m[] : memref<f32>
  %b = memref.load %m[] : memref<f32>
  func.return %a, %b : f32, f32
}
