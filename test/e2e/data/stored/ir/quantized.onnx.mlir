builtin.module attributes {onnx.opset = 29 : i64, glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [1 : i64, 3 : i64, 6 : i64, 6 : i64]}], outputs = [{name = "y", type = "float32", shape = [1 : i64, 5 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.weights = {file = "quantized.onnx.mlir.weights", checksum = 1867351897 : i64}} {
  func.func @main_graph(%0: tensor<1x3x6x6xf32> {onnx.name = "x"}) -> (tensor<1x5xf32> {onnx.name = "y"}) {
    %1 = onnx.Constant dense<0.00714334799> : tensor<f32>
    %2 = onnx.Constant dense<134> : tensor<ui8>
    %3 = "onnx.QuantizeLinear"(%0, %1, %2) : (tensor<1x3x6x6xf32>, tensor<f32>, tensor<ui8>) -> tensor<1x3x6x6xui8>
    %4 = "onnx.DequantizeLinear"(%3, %1, %2) : (tensor<1x3x6x6xui8>, tensor<f32>, tensor<ui8>) -> tensor<1x3x6x6xf32>
    %5 = onnx.Constant dense_resource<m> : tensor<64x5xi8>
    %6 = onnx.Constant dense_resource<w> : tensor<4x3x3x3xi8>
    %7 = onnx.Constant dense<[0.00549219875, 0.00463053118, 0.00520514138, 0.00399001734]> : tensor<4xf32>
    %8 = onnx.Constant dense<0> : tensor<4xi8>
    %9 = "onnx.DequantizeLinear"(%6, %7, %8) {axis = 0 : si64} : (tensor<4x3x3x3xi8>, tensor<4xf32>, tensor<4xi8>) -> tensor<4x3x3x3xf32>
    %10 = onnx.Constant dense<[-17199, 3500, -4686, 1148]> : tensor<4xi32>
    %11 = onnx.Constant dense<[3.92326874e-05, 3.30774965e-05, 3.7182137e-05, 2.85020815e-05]> : tensor<4xf32>
    %12 = "onnx.DequantizeLinear"(%10, %11) {axis = 0 : si64} : (tensor<4xi32>, tensor<4xf32>) -> tensor<4xf32>
    %13 = "onnx.Conv"(%4, %9, %12) : (tensor<1x3x6x6xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>) -> tensor<1x4x4x4xf32>
    %14 = "onnx.Relu"(%13) : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %15 = onnx.Constant dense<0.00536495866> : tensor<f32>
    %16 = onnx.Constant dense<0> : tensor<ui8>
    %17 = "onnx.QuantizeLinear"(%14, %15, %16) : (tensor<1x4x4x4xf32>, tensor<f32>, tensor<ui8>) -> tensor<1x4x4x4xui8>
    %18 = "onnx.DequantizeLinear"(%17, %15, %16) : (tensor<1x4x4x4xui8>, tensor<f32>, tensor<ui8>) -> tensor<1x4x4x4xf32>
    %19 = "onnx.Flatten"(%18) : (tensor<1x4x4x4xf32>) -> tensor<1x64xf32>
    %20 = "onnx.QuantizeLinear"(%19, %15, %16) : (tensor<1x64xf32>, tensor<f32>, tensor<ui8>) -> tensor<1x64xui8>
    %21 = "onnx.DequantizeLinear"(%20, %15, %16) : (tensor<1x64xui8>, tensor<f32>, tensor<ui8>) -> tensor<1x64xf32>
    %22 = onnx.Constant dense<[0.00602934835, 0.00891088601, 0.00724260649, 0.00650978182, 0.00545755168]> : tensor<5xf32>
    %23 = onnx.Constant dense<0> : tensor<5xi8>
    %24 = "onnx.DequantizeLinear"(%5, %22, %23) {axis = 1 : si64} : (tensor<64x5xi8>, tensor<5xf32>, tensor<5xi8>) -> tensor<64x5xf32>
    %25 = "onnx.MatMul"(%21, %24) : (tensor<1x64xf32>, tensor<64x5xf32>) -> tensor<1x5xf32>
    %26 = "onnx.Softmax"(%25) : (tensor<1x5xf32>) -> tensor<1x5xf32>
    func.return %26 : tensor<1x5xf32>
  }
}
