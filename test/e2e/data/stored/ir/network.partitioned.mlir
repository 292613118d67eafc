builtin.module attributes {onnx.opset = 29 : i64, glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [1 : i64, 3 : i64, 6 : i64, 6 : i64]}], outputs = [{name = "y", type = "float32", shape = [1 : i64, 5 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.weights = {file = "network.partitioned.mlir.weights", checksum = 1067546932 : i64}} {
  func.func @main_graph(%0: tensor<1x3x6x6xf32> {onnx.name = "x"}) -> (tensor<1x5xf32> {onnx.name = "y"}) {
    %1 = glow.launch @piece0(%0) : (tensor<1x3x6x6xf32>) -> tensor<1x4x4x4xf32>
    %2 = glow.transfer %1 from "cpu" to "interpreter" : tensor<1x4x4x4xf32> -> tensor<1x4x4x4xf32>
    %3 = glow.launch @piece1(%2) : (tensor<1x4x4x4xf32>) -> tensor<1x5xf32>
    %4 = glow.transfer %3 from "interpreter" to "cpu" : tensor<1x5xf32> -> tensor<1x5xf32>
    %5 = glow.launch @piece2(%4) : (tensor<1x5xf32>) -> tensor<1x5xf32>
    func.return %5 : tensor<1x5xf32>
  }
  builtin.module @piece0 attributes {glow.backend = "cpu", glow.nodes = [["conv", "Conv", "pinned"]], onnx.opset = 29 : i64, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [1 : i64, 3 : i64, 6 : i64, 6 : i64]}], outputs = [{name = "result0", type = "float32", shape = [1 : i64, 4 : i64, 4 : i64, 4 : i64]}]}} {
    func.func @main_graph(%0: tensor<1x3x6x6xf32>) -> tensor<1x4x4x4xf32> {
      %1 = onnx.Constant dense_resource<w> : tensor<4x3x3x3xf32>
      %2 = onnx.Constant dense<[-0.675042331, 0.11591088, -0.174492255, 0.0327839106]> : tensor<4xf32>
      %3 = "onnx.Conv"(%0, %1, %2) : (tensor<1x3x6x6xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>) -> tensor<1x4x4x4xf32>
      func.return %3 : tensor<1x4x4x4xf32>
    }
  }
  builtin.module @piece1 attributes {glow.backend = "interpreter", glow.nodes = [["relu", "Relu", ""], ["flatten", "Flatten", ""], ["dense", "MatMul", ""]], onnx.opset = 29 : i64, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.version = 1 : i64, glow.interface = {inputs = [{name = "arg0", type = "float32", shape = [1 : i64, 4 : i64, 4 : i64, 4 : i64]}], outputs = [{name = "result0", type = "float32", shape = [1 : i64, 5 : i64]}]}} {
    func.func @main_graph(%0: tensor<1x4x4x4xf32>) -> tensor<1x5xf32> {
      %1 = onnx.Constant dense_resource<m> : tensor<64x5xf32>
      %2 = "onnx.Relu"(%0) : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
      %3 = "onnx.Flatten"(%2) : (tensor<1x4x4x4xf32>) -> tensor<1x64xf32>
      %4 = "onnx.MatMul"(%3, %1) : (tensor<1x64xf32>, tensor<64x5xf32>) -> tensor<1x5xf32>
      func.return %4 : tensor<1x5xf32>
    }
  }
  builtin.module @piece2 attributes {glow.backend = "cpu", glow.nodes = [["softmax", "Softmax", "pinned"]], onnx.opset = 29 : i64, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.version = 1 : i64, glow.interface = {inputs = [{name = "arg0", type = "float32", shape = [1 : i64, 5 : i64]}], outputs = [{name = "result0", type = "float32", shape = [1 : i64, 5 : i64]}]}} {
    func.func @main_graph(%0: tensor<1x5xf32>) -> tensor<1x5xf32> {
      %1 = "onnx.Softmax"(%0) : (tensor<1x5xf32>) -> tensor<1x5xf32>
      func.return %1 : tensor<1x5xf32>
    }
  }
}
