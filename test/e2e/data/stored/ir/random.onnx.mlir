builtin.module attributes {onnx.opset = 29 : i64, glow.version = 1 : i64, glow.interface = {inputs = [], outputs = [{name = "seeded", type = "float32", shape = [2000 : i64]}, {name = "unseeded", type = "float32", shape = [2000 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}} {
  func.func @main_graph() -> (tensor<2000xf32> {onnx.name = "seeded"}, tensor<2000xf32> {onnx.name = "unseeded"}) {
    %0 = "onnx.RandomUniform"() {high = 6.000000e+00 : f32, low = 2.000000e+00 : f32, seed = 7.000000e+00 : f32, shape = [2000 : i64]} : () -> tensor<2000xf32>
    %1 = "onnx.RandomNormal"() {mean = 1.000000e+00 : f32, scale = 3.000000e+00 : f32, shape = [2000 : i64]} : () -> tensor<2000xf32>
    func.return %0, %1 : tensor<2000xf32>, tensor<2000xf32>
  }
}
