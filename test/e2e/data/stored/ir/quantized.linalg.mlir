builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [1 : i64, 3 : i64, 6 : i64, 6 : i64]}], outputs = [{name = "y", type = "float32", shape = [1 : i64, 5 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.weights = {file = "quantized.linalg.mlir.weights", checksum = 1729144847 : i64}} {
  func.func @main_graph(%0: tensor<1x3x6x6xf32> {onnx.name = "x"}) -> (tensor<1x5xf32> {onnx.name = "y"}) {
    %1 = arith.constant dense<[891, -72478, -32290, 20846]> : tensor<4xi32>
    %2 = func.call @elementwise(%0) : (tensor<1x3x6x6xf32>) -> tensor<1x6x19xi16>
    %3 = arith.constant dense_resource<weights> : tensor<1x3x5x4x2xi8>
    %4 = arith.constant dense<[0.00731276581, 0.00616547093, 0.00693055429, 0.00531263789]> : tensor<4xf32>
    %5 = func.call @contraction(%1, %2, %3, %4) : (tensor<4xi32>, tensor<1x6x19xi16>, tensor<1x3x5x4x2xi8>, tensor<4xf32>) -> tensor<1x4x4x4xf32>
    %6 = func.call @elementwise_1(%5) : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xi8>
    %7 = tensor.collapse_shape %6 [[0 : i64], [1 : i64, 2 : i64, 3 : i64]] : tensor<1x4x4x4xi8> into tensor<1x64xi8>
    %8 = func.call @elementwise_2(%7) : (tensor<1x64xi8>) -> tensor<1x64xi16>
    %9 = arith.constant dense_resource<m> : tensor<1x32x8x2xi8>
    %10 = arith.constant dense<[3.2347205e-05, 4.7806534e-05, 3.88562839e-05, 3.49247093e-05, 2.92795394e-05]> : tensor<5xf32>
    %11 = func.call @contraction_1(%8, %9, %10) : (tensor<1x64xi16>, tensor<1x32x8x2xi8>, tensor<5xf32>) -> tensor<1x5xf32>
    %12 = func.call @reduction(%11) : (tensor<1x5xf32>) -> tensor<1x1xf32>
    %13 = func.call @elementwise_3(%11, %12) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xf32>
    %14 = func.call @reduction_1(%13) : (tensor<1x5xf32>) -> tensor<1x1xf32>
    %15 = func.call @elementwise_4(%13, %14) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xf32>
    func.return %15 : tensor<1x5xf32>
  }
  func.func private @elementwise(%0: tensor<1x3x6x6xf32>) -> tensor<1x6x19xi16> attributes {glow.kernel} {
    %1 = tensor.empty() : tensor<1x6x6x3xi16>
    %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (0, d2, d0, d1)>, affine_map<(d0, d1, d2) -> (0, d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%0 : tensor<1x3x6x6xf32>) outs(%1 : tensor<1x6x6x3xi16>) attrs =  {glow.schedule = {column_loop = 1 : i64, columns = 4 : i64, row_loops = [2 : i64], rows = 3 : i64}} {
    ^bb0(%3: f32, %4: i16):
      %5 = arith.constant 0.00714334799 : f32
      %6 = arith.divf %3, %5 : f32
      %7 = arith.constant -1.340000e+02 : f32
      %8 = arith.cmpf ogt, %6, %7 : f32
      %9 = arith.select %8, %6, %7 : f32
      %10 = arith.constant 1.210000e+02 : f32
      %11 = arith.cmpf olt, %9, %10 : f32
      %12 = arith.select %11, %9, %10 : f32
      %13 = arith.constant 0x4B400086 : f32
      %14 = arith.addf %12, %13 : f32
      %15 = arith.bitcast %14 : f32 to i32
      %16 = arith.trunci %15 : i32 to i8
      %17 = arith.extui %16 : i8 to i16
      linalg.yield %17 : i16
    } -> tensor<1x6x6x3xi16>
    %18 = tensor.collapse_shape %2 [[0 : i64], [1 : i64], [2 : i64, 3 : i64]] : tensor<1x6x6x3xi16> into tensor<1x6x18xi16>
    %19 = arith.constant 134 : i16
    %20 = tensor.pad %18 low[0, 0, 0] high[0, 0, 1] {
    ^bb0(%21: index, %22: index, %23: index):
      tensor.yield %19 : i16
    } : tensor<1x6x18xi16> to tensor<1x6x19xi16>
    func.return %20 : tensor<1x6x19xi16>
  }
  func.func private @contraction(%0: tensor<4xi32>, %1: tensor<1x6x19xi16>, %2: tensor<1x3x5x4x2xi8>, %3: tensor<4xf32>) -> tensor<1x4x4x4xf32> attributes {glow.kernel} {
    %4 = tensor.empty() : tensor<1x4x4x4xi32>
    %5 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d2)>, affine_map<(d0, d1, d2) -> (0, d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%0 : tensor<4xi32>) outs(%4 : tensor<1x4x4x4xi32>) attrs =  {glow.fused = "init"} {
    ^bb0(%6: i32, %7: i32):
      linalg.yield %6 : i32
    } -> tensor<1x4x4x4xi32>
    %8 = tensor.empty() : tensor<10xi1>
    %9 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (0, (d0 + d3), ((d1 * 3) + d4))>, affine_map<(d0, d1, d2, d3, d4) -> ((d2 floordiv 4), d3, (d4 floordiv 2), (d2 mod 4), (d4 mod 2))>, affine_map<(d0, d1, d2, d3, d4) -> (d4)>, affine_map<(d0, d1, d2, d3, d4) -> (0, d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%1, %2, %8 : tensor<1x6x19xi16>, tensor<1x3x5x4x2xi8>, tensor<10xi1>) outs(%5 : tensor<1x4x4x4xi32>) attrs =  {glow.schedule = {column_loop = 2 : i64, columns = 4 : i64, row_loops = [0 : i64, 1 : i64], rows = 8 : i64, task_rows = 2 : i64, task_columns = 1 : i64, depth = 2 : i64}} {
    ^bb0(%10: i16, %11: i8, %12: i1, %13: i32):
      %14 = arith.extsi %10 : i16 to i32
      %15 = arith.extsi %11 : i8 to i32
      %16 = arith.muli %14, %15 : i32
      %17 = arith.addi %13, %16 : i32
      linalg.yield %17 : i32
    } -> tensor<1x4x4x4xi32>
    %18 = tensor.empty() : tensor<1x4x4x4xf32>
    %19 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (0, d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d2)>, affine_map<(d0, d1, d2) -> (0, d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%9, %3 : tensor<1x4x4x4xi32>, tensor<4xf32>) outs(%18 : tensor<1x4x4x4xf32>) attrs =  {glow.fused = "epilogue"} {
    ^bb0(%20: i32, %21: f32, %22: f32):
      %23 = arith.sitofp %20 : i32 to f32
      %24 = arith.mulf %23, %21 : f32
      linalg.yield %24 : f32
    } -> tensor<1x4x4x4xf32>
    func.return %19 : tensor<1x4x4x4xf32>
  }
  func.func private @elementwise_1(%0: tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xi8> attributes {glow.kernel} {
    %1 = tensor.empty() : tensor<1x4x4x4xi8>
    %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (0, d1, d2, d0)>, affine_map<(d0, d1, d2) -> (0, d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%0 : tensor<1x4x4x4xf32>) outs(%1 : tensor<1x4x4x4xi8>) attrs =  {glow.schedule = {column_loop = 2 : i64, columns = 4 : i64, row_loops = [0 : i64], rows = 4 : i64, task_rows = 16 : i64}} {
    ^bb0(%3: f32, %4: i8):
      %5 = arith.constant 0.000000e+00 : f32
      %6 = arith.cmpf ogt, %3, %5 : f32
      %7 = arith.select %6, %3, %5 : f32
      %8 = arith.constant 2.550000e+02 : f32
      %9 = arith.cmpf olt, %7, %8 : f32
      %10 = arith.select %9, %7, %8 : f32
      %11 = arith.constant 0x4B400000 : f32
      %12 = arith.addf %10, %11 : f32
      %13 = arith.bitcast %12 : f32 to i32
      %14 = arith.trunci %13 : i32 to i8
      linalg.yield %14 : i8
    } -> tensor<1x4x4x4xi8>
    func.return %2 : tensor<1x4x4x4xi8>
  }
  func.func private @elementwise_2(%0: tensor<1x64xi8>) -> tensor<1x64xi16> attributes {glow.kernel} {
    %1 = tensor.empty() : tensor<1x64xi16>
    %2 = linalg.generic {indexing_maps = [affine_map<(d0) -> (0, d0)>, affine_map<(d0) -> (0, d0)>], iterator_types = ["parallel"]} ins(%0 : tensor<1x64xi8>) outs(%1 : tensor<1x64xi16>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 8 : i64, task_columns = 512 : i64}} {
    ^bb0(%3: i8, %4: i16):
      %5 = arith.extui %3 : i8 to i16
      linalg.yield %5 : i16
    } -> tensor<1x64xi16>
    func.return %2 : tensor<1x64xi16>
  }
  func.func private @contraction_1(%0: tensor<1x64xi16>, %1: tensor<1x32x8x2xi8>, %2: tensor<5xf32>) -> tensor<1x5xf32> attributes {glow.kernel} {
    %3 = arith.constant 0 : i32
    %4 = tensor.empty() : tensor<1x5xi32>
    %5 = linalg.fill {glow.fused = "init"} ins(%3 : i32) outs(%4 : tensor<1x5xi32>) -> tensor<1x5xi32>
    %6 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (0, d1)>, affine_map<(d0, d1) -> ((d0 floordiv 8), (d1 floordiv 2), (d0 mod 8), (d1 mod 2))>, affine_map<(d0, d1) -> (0, d0)>], iterator_types = ["parallel", "reduction"]} ins(%0, %1 : tensor<1x64xi16>, tensor<1x32x8x2xi8>) outs(%5 : tensor<1x5xi32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 8 : i64, task_rows = 1 : i64, task_columns = 1 : i64, columns_first = true, depth = 2 : i64}} {
    ^bb0(%7: i16, %8: i8, %9: i32):
      %10 = arith.extsi %7 : i16 to i32
      %11 = arith.extsi %8 : i8 to i32
      %12 = arith.muli %10, %11 : i32
      %13 = arith.addi %9, %12 : i32
      linalg.yield %13 : i32
    } -> tensor<1x5xi32>
    %14 = tensor.empty() : tensor<1x5xf32>
    %15 = linalg.generic {indexing_maps = [affine_map<(d0) -> (0, d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (0, d0)>], iterator_types = ["parallel"]} ins(%6, %2 : tensor<1x5xi32>, tensor<5xf32>) outs(%14 : tensor<1x5xf32>) attrs =  {glow.fused = "epilogue"} {
    ^bb0(%16: i32, %17: f32, %18: f32):
      %19 = arith.sitofp %16 : i32 to f32
      %20 = arith.mulf %19, %17 : f32
      linalg.yield %20 : f32
    } -> tensor<1x5xf32>
    func.return %15 : tensor<1x5xf32>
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
  func.func private @elementwise_3(%0: tensor<1x5xf32>, %1: tensor<1x1xf32>) -> tensor<1x5xf32> attributes {glow.kernel} {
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
  func.func private @elementwise_4(%0: tensor<1x5xf32>, %1: tensor<1x1xf32>) -> tensor<1x5xf32> attributes {glow.kernel} {
    %2 = tensor.empty() : tensor<1x5xf32>
    %3 = linalg.generic {indexing_maps = [affine_map<(d0) -> (0, d0)>, affine_map<(d0) -> (0, 0)>, affine_map<(d0) -> (0, d0)>], iterator_types = ["parallel"]} ins(%0, %1 : tensor<1x5xf32>, tensor<1x1xf32>) outs(%2 : tensor<1x5xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 8 : i64, task_columns = 512 : i64}} {
    ^bb0(%4: f32, %5: f32, %6: f32):
      %7 = arith.mulf %4, %5 : f32
      linalg.yield %7 : f32
    } -> tensor<1x5xf32>
    func.return %3 : tensor<1x5xf32>
  }
}
