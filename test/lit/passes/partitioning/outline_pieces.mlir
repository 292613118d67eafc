// RUN: glow-opt %s --split-input-file --verify-diagnostics -p outline-pieces | filecheck %s

// Each piece gets its own copy of a constant, and a function goes with its caller.
// CHECK-LABEL: @two_pieces
// CHECK-NEXT: %[[A:.*]] = glow.launch @piece0(%x)
// CHECK-NEXT: %[[B:.*]] = glow.launch @piece1(%[[A]])
// CHECK-NEXT: func.return %[[B]], %[[A]]
// CHECK-NOT: @helper
// CHECK: builtin.module @piece0 attributes {glow.backend = "npu", glow.nodes = {{..}}"first", "Add", ""]]
// CHECK: onnx.Constant
// CHECK-NEXT: "onnx.Add"
// CHECK: builtin.module @piece1 attributes {glow.backend = "cpu"
// CHECK: onnx.Constant
// CHECK-NEXT: "onnx.Mul"
// CHECK: func.func private @helper
func.func @two_pieces(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %c = onnx.Constant dense<2.0> : tensor<f32>
  %0 = "onnx.Add"(%x, %c) {glow.backend = "npu", glow.piece = 0, onnx_node_name = "first"} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %1 = "onnx.Mul"(%0, %c) {glow.piece = 1} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %2 = func.call @helper(%1) {glow.piece = 1} : (tensor<2xf32>) -> tensor<2xf32>
  func.return %2, %0 : tensor<2xf32>, tensor<2xf32>
}
func.func private @helper(%x: tensor<2xf32>) -> tensor<2xf32> {
  func.return %x : tensor<2xf32>
}

// -----

// CHECK-LABEL: @no_pieces
// CHECK-NEXT: "onnx.Relu"
func.func @no_pieces(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "onnx.Relu"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  func.return %0 : tensor<2xf32>
}

// -----

func.func @cycle(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "onnx.Relu"(%x) {glow.piece = 0} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "onnx.Erf"(%0) {glow.piece = 1} : (tensor<2xf32>) -> tensor<2xf32>
  // expected-error @below {{is in piece 0, and needs a result of a later one}}
  %2 = "onnx.Relu"(%1) {glow.piece = 0} : (tensor<2xf32>) -> tensor<2xf32>
  func.return %2 : tensor<2xf32>
}
