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

// CHECK-LABEL: @input_is_no_constant(
// CHECK: arith.addi
func.func private @input_is_no_constant(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = "onnx.Add"(%x, %x) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  func.return %0 : tensor<2xi32>
}

// CHECK-LABEL: @body_uses_an_argument(
// CHECK: arith.addf
func.func private @body_uses_an_argument(%shift: f32) -> tensor<2xf32> {
  %c = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %empty = tensor.empty() : tensor<2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%c : tensor<2xf32>) outs(%empty : tensor<2xf32>) {
  ^bb0(%a: f32, %old: f32):
    %sum = arith.addf %a, %shift : f32
    linalg.yield %sum : f32
  } -> tensor<2xf32>
  func.return %0 : tensor<2xf32>
}

// CHECK-LABEL: @output_is_an_argument(
// CHECK: arith.negf
func.func private @output_is_an_argument(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%c : tensor<2xf32>) outs(%x : tensor<2xf32>) {
  ^bb0(%a: f32, %old: f32):
    %negated = arith.negf %a : f32
    linalg.yield %negated : f32
  } -> tensor<2xf32>
  func.return %0 : tensor<2xf32>
}

// CHECK-LABEL: @dynamic_size(
// CHECK: arith.negf
func.func private @dynamic_size(%n: index) -> tensor<?x2xf32> {
  %c = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %empty = tensor.empty(%n) : tensor<?x2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%c : tensor<2xf32>) outs(%empty : tensor<?x2xf32>) {
  ^bb0(%a: f32, %old: f32):
    %negated = arith.negf %a : f32
    linalg.yield %negated : f32
  } -> tensor<?x2xf32>
  func.return %0 : tensor<?x2xf32>
}

// CHECK-LABEL: @reduction(
// CHECK: arith.addf
func.func private @reduction() -> tensor<f32> {
  %c = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %empty = tensor.empty() : tensor<f32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]} ins(%c : tensor<2xf32>) outs(%empty : tensor<f32>) {
  ^bb0(%a: f32, %old: f32):
    %sum = arith.addf %a, %old : f32
    linalg.yield %sum : f32
  } -> tensor<f32>
  func.return %0 : tensor<f32>
}

// CHECK-LABEL: @long_bias(
// CHECK-NEXT: arith.constant {{.*}} : tensor<4096xf32>
func.func private @long_bias() -> tensor<4096xf32> {
  %a = onnx.Constant dense<1.0> : tensor<4096xf16>
  %0 = "onnx.Cast"(%a) {to = 1 : si64} : (tensor<4096xf16>) -> tensor<4096xf32>
  func.return %0 : tensor<4096xf32>
}

// CHECK-LABEL: @long_broadcast(
// CHECK: linalg.generic
func.func private @long_broadcast() -> tensor<4096xf32> {
  %c = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %empty = tensor.empty() : tensor<4096xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (0)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%c : tensor<2xf32>) outs(%empty : tensor<4096xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<4096xf32>
  func.return %0 : tensor<4096xf32>
}
