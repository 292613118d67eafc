builtin.module attributes {onnx.opset = 29 : i64, glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [9 : i64]}, {name = "count", type = "int64", shape = []}], outputs = [{name = "y", type = "float32", shape = [9 : i64]}, {name = "steps", type = "float32", shape = ["T", 9 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.weights = {file = "loop.onnx.mlir.weights", checksum = 4112945614 : i64}} {
  func.func @main_graph(%0: tensor<9xf32> {onnx.name = "x"}, %1: tensor<i64> {onnx.name = "count"}) -> (tensor<9xf32> {onnx.name = "y"}, tensor<?x9xf32> {onnx.name = "steps"}) {
    %2 = onnx.Constant dense_resource<m> : tensor<9x9xf32>
    %3 = "onnx.NoValue"() {value} : () -> none
    %4, %5 = "onnx.Loop"(%1, %3, %0) ({
    ^bb0(%6: tensor<i64>, %7: tensor<i1>, %8: tensor<9xf32>):
      %9 = "onnx.MatMul"(%8, %2) : (tensor<9xf32>, tensor<9x9xf32>) -> tensor<9xf32>
      %10 = "onnx.Tanh"(%9) : (tensor<9xf32>) -> tensor<9xf32>
      onnx.Yield %7, %10, %10 : tensor<i1>, tensor<9xf32>, tensor<9xf32>
    }) : (tensor<i64>, none, tensor<9xf32>) -> (tensor<9xf32>, tensor<?x9xf32>)
    func.return %4, %5 : tensor<9xf32>, tensor<?x9xf32>
  }
}
