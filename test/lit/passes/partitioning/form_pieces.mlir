// RUN: glow-opt %s --split-input-file --load-pass-plugin=%S/../../../mock_backends.py -p form-pieces | filecheck %s

// Ops of one backend share a piece although another's lies between them in the text.
// CHECK-LABEL: @branches
// CHECK: "onnx.Relu"{{.*}}glow.piece = 1
// CHECK: "onnx.Erf"{{.*}}glow.piece = 0
// CHECK: "onnx.Add"{{.*}}glow.piece = 1
func.func @branches(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "onnx.Relu"(%x) {glow.backend = "npu"} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "onnx.Erf"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = "onnx.Add"(%0, %1) {glow.backend = "npu"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  func.return %2 : tensor<2xf32>
}

// -----

// One piece for the Relu and the Add would both feed the Erf and wait for it.
// CHECK-LABEL: @cycle
// CHECK: "onnx.Relu"{{.*}}glow.piece = 0
// CHECK: "onnx.Erf"{{.*}}glow.piece = 1
// CHECK: "onnx.Add"{{.*}}glow.piece = 2
func.func @cycle(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "onnx.Relu"(%x) {glow.backend = "npu"} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "onnx.Erf"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = "onnx.Add"(%0, %1) {glow.backend = "npu"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  func.return %2 : tensor<2xf32>
}

// -----

// Two tensors are live at once, which leaves room for two of the constants.
// CHECK-LABEL: @memory
// CHECK: "onnx.Add"{{.*}}glow.piece = 0
// CHECK: "onnx.Add"{{.*}}glow.piece = 0
// CHECK: "onnx.Add"{{.*}}glow.piece = 1
func.func @memory(%x: tensor<2xf32>) -> tensor<2xf32> {
  %a = onnx.Constant dense<1.0> : tensor<2xf32>
  %b = onnx.Constant dense<2.0> : tensor<2xf32>
  %c = onnx.Constant dense<3.0> : tensor<2xf32>
  %0 = "onnx.Add"(%x, %a) {glow.backend = "npu{capacity=32}"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %1 = "onnx.Add"(%0, %b) {glow.backend = "npu{capacity=32}"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %2 = "onnx.Add"(%1, %c) {glow.backend = "npu{capacity=32}"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  func.return %2 : tensor<2xf32>
}

// -----

// Widening is left for the last moment, so that the narrow tensor is the one that crosses. Narrowing is not.
// CHECK-LABEL: @growth
// CHECK: "onnx.Cast"{{.*}}glow.piece = 2
// CHECK: "onnx.Cast"{{.*}}glow.piece = 0
func.func @growth(%x: tensor<2xf32>, %narrow: tensor<2xf16>, %wide: tensor<2xf64>) -> tensor<2xf32> {
  %a = "onnx.Cast"(%narrow) {to = 1 : si64} : (tensor<2xf16>) -> tensor<2xf32>
  %b = "onnx.Cast"(%wide) {to = 1 : si64} : (tensor<2xf64>) -> tensor<2xf32>
  %0 = "onnx.Erf"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "onnx.Relu"(%0) {glow.backend = "npu"} : (tensor<2xf32>) -> tensor<2xf32>
  %2 = "onnx.Sum"(%1, %a, %b) : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  func.return %2 : tensor<2xf32>
}
