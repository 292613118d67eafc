builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [1 : i64, 3 : i64, 6 : i64, 6 : i64]}], outputs = [{name = "y", type = "float32", shape = [1 : i64, 5 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.weights = {file = "network.linalg.mlir.weights", checksum = 2464648474 : i64}} {
  func.func @main_graph(%0: tensor<1x3x6x6xf32> {onnx.name = "x"}) -> (tensor<1x5xf32> {onnx.name = "y"}) {
    %1 = arith.constant dense_resource<w> : tensor<1x3x3x3x4xf32>
    %2 = arith.constant dense<[-0.675042331, 0.11591088, -0.174492255, 0.0327839106]> : tensor<4xf32>
    %3 = func.call @contraction(%2, %0, %1) : (tensor<4xf32>, tensor<1x3x6x6xf32>, tensor<1x3x3x3x4xf32>) -> tensor<1x4x4x4xf32>
    %4 = func.call @copy(%3) : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %5 = tensor.collapse_shape %4 [[0 : i64], [1 : i64, 2 : i64, 3 : i64]] : tensor<1x4x4x4xf32> into tensor<1x64xf32>
    %6 = arith.constant dense_resource<m> : tensor<1x64x8xf32>
    %7 = func.call @contraction_1(%5, %6) : (tensor<1x64xf32>, tensor<1x64x8xf32>) -> tensor<1x5xf32>
    %8 = func.call @reduction(%7) : (tensor<1x5xf32>) -> tensor<1x1xf32>
    %9 = func.call @elementwise(%7, %8) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xf32>
    %10 = func.call @reduction_1(%9) : (tensor<1x5xf32>) -> tensor<1x1xf32>
    %11 = func.call @elementwise_1(%9, %10) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xf32>
    func.return %11 : tensor<1x5xf32>
  }
  func.func private @contraction(%0: tensor<4xf32>, %1: tensor<1x3x6x6xf32>, %2: tensor<1x3x3x3x4xf32>) -> tensor<1x4x4x4xf32> attributes {glow.kernel} {
    %3 = tensor.empty() : tensor<1x4x4x4xf32>
    %4 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d2)>, affine_map<(d0, d1, d2) -> (0, d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%0 : tensor<4xf32>) outs(%3 : tensor<1x4x4x4xf32>) attrs =  {glow.fused = "init"} {
    ^bb0(%5: f32, %6: f32):
      linalg.yield %5 : f32
    } -> tensor<1x4x4x4xf32>
    %7 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (0, d5, (d0 + d3), (d1 + d4))>, affine_map<(d0, d1, d2, d3, d4, d5) -> ((d2 floordiv 4), d3, d4, d5, (d2 mod 4))>, affine_map<(d0, d1, d2, d3, d4, d5) -> (0, d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%1, %2 : tensor<1x3x6x6xf32>, tensor<1x3x3x3x4xf32>) outs(%4 : tensor<1x4x4x4xf32>) attrs =  {glow.schedule = {column_loop = 2 : i64, columns = 4 : i64, row_loops = [0 : i64, 1 : i64], rows = 8 : i64, task_rows = 2 : i64, task_columns = 1 : i64, unrolled_loops = [5 : i64]}} {
    ^bb0(%8: f32, %9: f32, %10: f32):
      %11 = arith.mulf %8, %9 : f32
      %12 = arith.addf %10, %11 : f32
      linalg.yield %12 : f32
    } -> tensor<1x4x4x4xf32>
    %13 = tensor.empty() : tensor<1x4x4x4xf32>
    %14 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (0, d0, d1, d2)>, affine_map<(d0, d1, d2) -> (0, d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%7 : tensor<1x4x4x4xf32>) outs(%13 : tensor<1x4x4x4xf32>) attrs =  {glow.fused = "epilogue"} {
    ^bb0(%15: f32, %16: f32):
      %17 = arith.constant 0.000000e+00 : f32
      %18 = arith.cmpf olt, %15, %17 : f32
      %19 = arith.select %18, %17, %15 : f32
      linalg.yield %19 : f32
    } -> tensor<1x4x4x4xf32>
    func.return %14 : tensor<1x4x4x4xf32>
  }
  func.func private @copy(%0: tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32> attributes {glow.kernel} {
    %1 = tensor.empty() : tensor<1x4x4x4xf32>
    %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (0, d1, d2, d0)>, affine_map<(d0, d1, d2) -> (0, d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%0 : tensor<1x4x4x4xf32>) outs(%1 : tensor<1x4x4x4xf32>) attrs =  {glow.schedule = {column_loop = 2 : i64, columns = 4 : i64, row_loops = [0 : i64], rows = 4 : i64, task_rows = 16 : i64}} {
    ^bb0(%3: f32, %4: f32):
      linalg.yield %3 : f32
    } -> tensor<1x4x4x4xf32>
    func.return %2 : tensor<1x4x4x4xf32>
  }
  func.func private @contraction_1(%0: tensor<1x64xf32>, %1: tensor<1x64x8xf32>) -> tensor<1x5xf32> attributes {glow.kernel} {
    %2 = arith.constant 0.000000e+00 : f32
    %3 = tensor.empty() : tensor<1x5xf32>
    %4 = linalg.fill {glow.fused = "init"} ins(%2 : f32) outs(%3 : tensor<1x5xf32>) -> tensor<1x5xf32>
    %5 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (0, d1)>, affine_map<(d0, d1) -> ((d0 floordiv 8), d1, (d0 mod 8))>, affine_map<(d0, d1) -> (0, d0)>], iterator_types = ["parallel", "reduction"]} ins(%0, %1 : tensor<1x64xf32>, tensor<1x64x8xf32>) outs(%4 : tensor<1x5xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 8 : i64, task_rows = 1 : i64, task_columns = 1 : i64, columns_first = true}} {
    ^bb0(%6: f32, %7: f32, %8: f32):
      %9 = arith.mulf %6, %7 : f32
      %10 = arith.addf %8, %9 : f32
      linalg.yield %10 : f32
    } -> tensor<1x5xf32>
    func.return %5 : tensor<1x5xf32>
  }
  func.func private @reduction(%0: tensor<1x5xf32>) -> tensor<1x1xf32> attributes {glow.kernel} {
    %1 = arith.constant 0xff800000 : f32
    %2 = tensor.empty() : tensor<1x1xf32>
    %3 = linalg.fill {glow.fused = "init"} ins(%1 : f32) outs(%2 : tensor<1x1xf32>) -> tensor<1x1xf32>
    %4 = linalg.generic {indexing_maps = [affine_map<(d0) -> (0, d0)>, affine_map<(d0) -> (0, 0)>], iterator_types = ["reduction"]} ins(%0 : tensor<1x5xf32>) outs(%3 : tensor<1x1xf32>) attrs =  {glow.schedule = {}} {
    ^bb0(%5: f32, %6: f32):
      %7 = arith.maximumf %6, %5 fastmath<nsz> : f32
      linalg.yield %7 : f32
    } -> tensor<1x1xf32>
    func.return %4 : tensor<1x1xf32>
  }
  func.func private @elementwise(%0: tensor<1x5xf32>, %1: tensor<1x1xf32>) -> tensor<1x5xf32> attributes {glow.kernel} {
    %2 = tensor.empty() : tensor<1x5xf32>
    %3 = linalg.generic {indexing_maps = [affine_map<(d0) -> (0, d0)>, affine_map<(d0) -> (0, 0)>, affine_map<(d0) -> (0, d0)>], iterator_types = ["parallel"]} ins(%0, %1 : tensor<1x5xf32>, tensor<1x1xf32>) outs(%2 : tensor<1x5xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 8 : i64, task_columns = 512 : i64}} {
    ^bb0(%4: f32, %5: f32, %6: f32):
      %7 = arith.subf %4, %5 : f32
      %8 = math.exp %7 : f32
      linalg.yield %8 : f32
    } -> tensor<1x5xf32>
    func.return %3 : tensor<1x5xf32>
  }
  func.func private @reduction_1(%0: tensor<1x5xf32>) -> tensor<1x1xf32> attributes {glow.kernel} {
    %1 = arith.constant 0.000000e+00 : f32
    %2 = tensor.empty() : tensor<1x1xf32>
    %3 = linalg.fill {glow.fused = "init"} ins(%1 : f32) outs(%2 : tensor<1x1xf32>) -> tensor<1x1xf32>
    %4 = linalg.generic {indexing_maps = [affine_map<(d0) -> (0, d0)>, affine_map<(d0) -> (0, 0)>], iterator_types = ["reduction"]} ins(%0 : tensor<1x5xf32>) outs(%3 : tensor<1x1xf32>) attrs =  {glow.schedule = {}} {
    ^bb0(%5: f32, %6: f32):
      %7 = arith.addf %6, %5 : f32
      linalg.yield %7 : f32
    } -> tensor<1x1xf32>
    %8 = tensor.empty() : tensor<1x1xf32>
    %9 = linalg.generic {indexing_maps = [affine_map<() -> (0, 0)>, affine_map<() -> (0, 0)>], iterator_types = []} ins(%4 : tensor<1x1xf32>) outs(%8 : tensor<1x1xf32>) attrs =  {glow.fused = "epilogue"} {
    ^bb0(%10: f32, %11: f32):
      %12 = arith.constant 1.000000e+00 : f32
      %13 = arith.divf %12, %10 : f32
      linalg.yield %13 : f32
    } -> tensor<1x1xf32>
    func.return %9 : tensor<1x1xf32>
  }
  func.func private @elementwise_1(%0: tensor<1x5xf32>, %1: tensor<1x1xf32>) -> tensor<1x5xf32> attributes {glow.kernel} {
    %2 = tensor.empty() : tensor<1x5xf32>
    %3 = linalg.generic {indexing_maps = [affine_map<(d0) -> (0, d0)>, affine_map<(d0) -> (0, 0)>, affine_map<(d0) -> (0, d0)>], iterator_types = ["parallel"]} ins(%0, %1 : tensor<1x5xf32>, tensor<1x1xf32>) outs(%2 : tensor<1x5xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 8 : i64, task_columns = 512 : i64}} {
    ^bb0(%4: f32, %5: f32, %6: f32):
      %7 = arith.mulf %4, %5 : f32
      linalg.yield %7 : f32
    } -> tensor<1x5xf32>
    func.return %3 : tensor<1x5xf32>
  }
}
