builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = ["N", 16 : i64]}], outputs = [{name = "y", type = "float32", shape = ["N", 5 : i64]}, {name = "total", type = "float32", shape = [5 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.weights = {file = "dynamic.linalg.mlir.weights", checksum = 4076135129 : i64}} {
  func.func @main_graph(%0: tensor<?x16xf32> {onnx.name = "x"}) -> (tensor<?x5xf32> {onnx.name = "y"}, tensor<5xf32> {onnx.name = "total"}) {
    %1 = arith.constant dense_resource<m> : tensor<1x16x8xf32>
    %2 = arith.constant 0 : index
    %3 = tensor.dim %0, %2 : tensor<?x16xf32>
    %4 = func.call @contraction(%3, %0, %1) : (index, tensor<?x16xf32>, tensor<1x16x8xf32>) -> tensor<?x5xf32>
    %5 = func.call @reduction(%4) : (tensor<?x5xf32>) -> tensor<1x5xf32>
    %6 = tensor.collapse_shape %5 [[0 : i64, 1 : i64]] : tensor<1x5xf32> into tensor<5xf32>
    func.return %4, %6 : tensor<?x5xf32>, tensor<5xf32>
  }
  func.func private @contraction(%0: index, %1: tensor<?x16xf32>, %2: tensor<1x16x8xf32>) -> tensor<?x5xf32> attributes {glow.kernel} {
    %3 = arith.constant 0.000000e+00 : f32
    %4 = tensor.empty(%0) : tensor<?x5xf32>
    %5 = linalg.fill {glow.fused = "init"} ins(%3 : f32) outs(%4 : tensor<?x5xf32>) -> tensor<?x5xf32>
    %6 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> ((d1 floordiv 8), d2, (d1 mod 8))>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%1, %2 : tensor<?x16xf32>, tensor<1x16x8xf32>) outs(%5 : tensor<?x5xf32>) attrs =  {glow.schedule = {column_loop = 1 : i64, columns = 8 : i64, row_loops = [0 : i64], rows = 6 : i64, task_rows = 16 : i64, task_columns = 1 : i64}} {
    ^bb0(%7: f32, %8: f32, %9: f32):
      %10 = arith.mulf %7, %8 : f32
      %11 = arith.addf %9, %10 : f32
      linalg.yield %11 : f32
    } -> tensor<?x5xf32>
    %12 = tensor.empty(%0) : tensor<?x5xf32>
    %13 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%6 : tensor<?x5xf32>) outs(%12 : tensor<?x5xf32>) attrs =  {glow.fused = "epilogue"} {
    ^bb0(%14: f32, %15: f32):
      %16 = math.tanh %14 : f32
      linalg.yield %16 : f32
    } -> tensor<?x5xf32>
    func.return %13 : tensor<?x5xf32>
  }
  func.func private @reduction(%0: tensor<?x5xf32>) -> tensor<1x5xf32> attributes {glow.kernel} {
    %1 = arith.constant 0.000000e+00 : f32
    %2 = tensor.empty() : tensor<1x5xf32>
    %3 = linalg.fill {glow.fused = "init"} ins(%1 : f32) outs(%2 : tensor<1x5xf32>) -> tensor<1x5xf32>
    %4 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (0, d0)>], iterator_types = ["parallel", "reduction"]} ins(%0 : tensor<?x5xf32>) outs(%3 : tensor<1x5xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 8 : i64, task_rows = 16 : i64, task_columns = 1 : i64}} {
    ^bb0(%5: f32, %6: f32):
      %7 = arith.addf %6, %5 : f32
      linalg.yield %7 : f32
    } -> tensor<1x5xf32>
    func.return %4 : tensor<1x5xf32>
  }
}
