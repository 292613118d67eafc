// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(fold-constants)' | filecheck %s

// A static size decides the condition.
// CHECK-LABEL: @known_condition
// CHECK-NOT: onnx.If
// CHECK: "onnx.Neg"
// CHECK-NOT: onnx.Abs
func.func @known_condition(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %size = "onnx.Shape"(%x) {start = 1 : si64} : (tensor<?x3xf32>) -> tensor<1xi64>
  %three = onnx.Constant dense<3> : tensor<1xi64>
  %c = "onnx.Equal"(%size, %three) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
  %y = "onnx.If"(%c) ({
    %0 = "onnx.Neg"(%x) : (tensor<?x3xf32>) -> tensor<*xf32>
    onnx.Yield %0 : tensor<*xf32>
  }, {
    %1 = "onnx.Abs"(%x) : (tensor<?x3xf32>) -> tensor<*xf32>
    onnx.Yield %1 : tensor<*xf32>
  }) : (tensor<1xi1>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// The If stays, and its result has the sizes that the branches share.
// CHECK-LABEL: @unknown_condition
// CHECK: "onnx.If"
// CHECK: (tensor<i1>) -> tensor<?x3xf32>
func.func @unknown_condition(%c: tensor<i1>, %x: tensor<2x3xf32>, %z: tensor<4x3xf32>) -> tensor<*xf32> {
  %y = "onnx.If"(%c) ({
    onnx.Yield %x : tensor<2x3xf32>
  }, {
    onnx.Yield %z : tensor<4x3xf32>
  }) : (tensor<i1>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// The state grows, so the body's Shape must not fold to that of the first iteration.
// CHECK-LABEL: @growing_state
// CHECK: %{{\w+}}: tensor<?x3xf32>):
// CHECK: "onnx.Shape"
// CHECK: -> (tensor<?x3xf32>, tensor<?x2xi64>)
func.func @growing_state(%n: tensor<i64>, %x: tensor<2x3xf32>) -> (tensor<*xf32>, tensor<*xi64>) {
  %none = "onnx.NoValue"() {value} : () -> none
  %y, %shapes = "onnx.Loop"(%n, %none, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %v: tensor<2x3xf32>):
    %0 = "onnx.Concat"(%v, %x) {axis = 0 : si64} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
    %1 = "onnx.Shape"(%v) : (tensor<2x3xf32>) -> tensor<2xi64>
    onnx.Yield %c, %0, %1 : tensor<i1>, tensor<*xf32>, tensor<2xi64>
  }) : (tensor<i64>, none, tensor<2x3xf32>) -> (tensor<*xf32>, tensor<*xi64>)
  return %y, %shapes : tensor<*xf32>, tensor<*xi64>
}
