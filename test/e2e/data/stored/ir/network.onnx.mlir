builtin.module attributes {onnx.opset = 29 : i64, glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [1 : i64, 3 : i64, 6 : i64, 6 : i64]}], outputs = [{name = "y", type = "float32", shape = [1 : i64, 5 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.weights = {file = "network.onnx.mlir.weights", checksum = 1067546932 : i64}} {
  func.func @main_graph(%0: tensor<1x3x6x6xf32> {onnx.name = "x"}) -> (tensor<1x5xf32> {onnx.name = "y"}) {
    %1 = onnx.Constant dense_resource<w> : tensor<4x3x3x3xf32>
    %2 = onnx.Constant dense<[-0.675042331, 0.11591088, -0.174492255, 0.0327839106]> : tensor<4xf32>
    %3 = onnx.Constant dense_resource<m> : tensor<64x5xf32>
    %4 = "onnx.Conv"(%0, %1, %2) : (tensor<1x3x6x6xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>) -> tensor<1x4x4x4xf32>
    %5 = "onnx.Relu"(%4) : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %6 = "onnx.Flatten"(%5) : (tensor<1x4x4x4xf32>) -> tensor<1x64xf32>
    %7 = "onnx.MatMul"(%6, %3) : (tensor<1x64xf32>, tensor<64x5xf32>) -> tensor<1x5xf32>
    %8 = "onnx.Softmax"(%7) : (tensor<1x5xf32>) -> tensor<1x5xf32>
    func.return %8 : tensor<1x5xf32>
  }
}
