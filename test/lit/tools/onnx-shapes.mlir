// RUN: glow-opt %s --split-input-file --verify-diagnostics

func.func @impossible_product(%a: tensor<2x3xf32>, %b: tensor<4x5xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{'onnx.MatMul' cannot multiply}}
  %y = "onnx.MatMul"(%a, %b) : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @wrong_result(%a: tensor<4xf32>) -> tensor<5xf32> {
  // expected-error @+1 {{gives a tensor<4xf32>, not the declared tensor<5xf32>}}
  %y = "onnx.Relu"(%a) : (tensor<4xf32>) -> tensor<5xf32>
  return %y : tensor<5xf32>
}

// -----

// Two ops with the same types differ by their constants.
func.func @constants_count(%a: tensor<6xf32>) -> (tensor<2x3xf32>, tensor<2x3xf32>) {
  %right = onnx.Constant dense<[2, 3]> : tensor<2xi64>
  %wrong = onnx.Constant dense<[3, 2]> : tensor<2xi64>
  %x = "onnx.Reshape"(%a, %right) : (tensor<6xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  // expected-error @+1 {{gives a tensor<3x2xf32>}}
  %y = "onnx.Reshape"(%a, %wrong) : (tensor<6xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  return %x, %y : tensor<2x3xf32>, tensor<2x3xf32>
}

// -----

func.func @wrong_element(%a: tensor<4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{gives a tensor<4xi32>}}
  %y = "onnx.Cast"(%a) {to = 6 : si64} : (tensor<4xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @branch_gives_too_much(%c: tensor<i1>, %a: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{has 1 results, and its else_branch gives 2}}
  %y = "onnx.If"(%c) ({
    onnx.Yield %a : tensor<4xf32>
  }, {
    onnx.Yield %a, %a : tensor<4xf32>, tensor<4xf32>
  }) : (tensor<i1>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// Sizes that are dynamic, ranks that are unknown and constants without data may all turn out right.
func.func @not_static(%a: tensor<2x?xf32>, %b: tensor<4x5xf32>, %c: tensor<*xf32>) -> (tensor<?x5xf32>, tensor<9xf32>, tensor<7xf32>) {
  %shape = onnx.Constant dense_resource<__elided__> : tensor<1xi64>
  %x = "onnx.MatMul"(%a, %b) : (tensor<2x?xf32>, tensor<4x5xf32>) -> tensor<?x5xf32>
  %y = "onnx.MatMul"(%c, %b) : (tensor<*xf32>, tensor<4x5xf32>) -> tensor<9xf32>
  %z = "onnx.ConstantOfShape"(%shape) : (tensor<1xi64>) -> tensor<7xf32>
  return %x, %y, %z : tensor<?x5xf32>, tensor<9xf32>, tensor<7xf32>
}

// -----

// A model may never take the branch.
func.func @wrong_in_a_branch(%c: tensor<i1>, %a: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = "onnx.If"(%c) ({
    %p = "onnx.MatMul"(%a, %a) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    onnx.Yield %p : tensor<2x3xf32>
  }, {
    onnx.Yield %a : tensor<2x3xf32>
  }) : (tensor<i1>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// This is the type that ONNX's inference gives a valid model of opset 19. Its last window would start in no element.
func.func @rounded_otherwise(%a: tensor<1x1x2xf32>) -> tensor<1x1x2xf32> {
  %y = "onnx.MaxPool"(%a) {kernel_shape = [1], strides = [2], ceil_mode = 1 : si64} : (tensor<1x1x2xf32>) -> tensor<1x1x2xf32>
  return %y : tensor<1x1x2xf32>
}
