builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [1 : i64, 3 : i64, 6 : i64, 6 : i64]}], outputs = [{name = "y", type = "float32", shape = [1 : i64, 5 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.weights = {file = "network.memref.mlir.weights", checksum = 2464648474 : i64}} {
  memref.global "private" constant @w : memref<1x3x3x3x4xf32> = dense_resource<w>
  memref.global "private" constant @constant : memref<4xf32> = dense<[-0.675042331, 0.11591088, -0.174492255, 0.0327839106]>
  memref.global "private" constant @m : memref<1x64x8xf32> = dense_resource<m>
  func.func @main_graph(%0: memref<1x3x6x6xf32> {onnx.name = "x"}, %1: memref<1x5xf32> {onnx.name = "y", glow.output = 0 : i64}) {
    %2 = memref.get_global @w : memref<1x3x3x3x4xf32>
    %3 = memref.get_global @constant : memref<4xf32>
    %4 = memref.alloc() : memref<1x4x4x4xf32>
    func.call @contraction(%3, %0, %2, %4) : (memref<4xf32>, memref<1x3x6x6xf32>, memref<1x3x3x3x4xf32>, memref<1x4x4x4xf32>) -> ()
    %5 = memref.alloc() : memref<1x4x4x4xf32>
    func.call @copy(%4, %5) : (memref<1x4x4x4xf32>, memref<1x4x4x4xf32>) -> ()
    %6 = memref.collapse_shape %5 [[0 : i64], [1 : i64, 2 : i64, 3 : i64]] : memref<1x4x4x4xf32> into memref<1x64xf32>
    %7 = memref.get_global @m : memref<1x64x8xf32>
    %8 = memref.alloc() : memref<1x5xf32>
    func.call @contraction_1(%6, %7, %8) : (memref<1x64xf32>, memref<1x64x8xf32>, memref<1x5xf32>) -> ()
    %9 = memref.alloc() : memref<1x1xf32>
    func.call @reduction(%8, %9) : (memref<1x5xf32>, memref<1x1xf32>) -> ()
    %10 = memref.alloc() : memref<1x5xf32>
    func.call @elementwise(%8, %9, %10) : (memref<1x5xf32>, memref<1x1xf32>, memref<1x5xf32>) -> ()
    %11 = memref.alloc() : memref<1x1xf32>
    func.call @reduction_1(%10, %11) : (memref<1x5xf32>, memref<1x1xf32>) -> ()
    func.call @elementwise_1(%10, %11, %1) : (memref<1x5xf32>, memref<1x1xf32>, memref<1x5xf32>) -> ()
    func.return
  }
  func.func private @contraction(%0: memref<4xf32>, %1: memref<1x3x6x6xf32>, %2: memref<1x3x3x3x4xf32>, %3: memref<1x4x4x4xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d2)>, affine_map<(d0, d1, d2) -> (0, d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%0 : memref<4xf32>) outs(%3 : memref<1x4x4x4xf32>) attrs =  {glow.fused = "init"} {
    ^bb0(%4: f32, %5: f32):
      linalg.yield %4 : f32
    }
    linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (0, d5, (d0 + d3), (d1 + d4))>, affine_map<(d0, d1, d2, d3, d4, d5) -> ((d2 floordiv 4), d3, d4, d5, (d2 mod 4))>, affine_map<(d0, d1, d2, d3, d4, d5) -> (0, d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%1, %2 : memref<1x3x6x6xf32>, memref<1x3x3x3x4xf32>) outs(%3 : memref<1x4x4x4xf32>) attrs =  {glow.schedule = {column_loop = 2 : i64, columns = 4 : i64, row_loops = [0 : i64, 1 : i64], rows = 8 : i64, task_rows = 2 : i64, task_columns = 1 : i64, unrolled_loops = [5 : i64]}} {
    ^bb0(%6: f32, %7: f32, %8: f32):
      %9 = arith.mulf %6, %7 : f32
      %10 = arith.addf %8, %9 : f32
      linalg.yield %10 : f32
    }
    linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (0, d0, d1, d2)>, affine_map<(d0, d1, d2) -> (0, d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%3 : memref<1x4x4x4xf32>) outs(%3 : memref<1x4x4x4xf32>) attrs =  {glow.fused = "epilogue"} {
    ^bb0(%11: f32, %12: f32):
      %13 = arith.constant 0.000000e+00 : f32
      %14 = arith.cmpf olt, %11, %13 : f32
      %15 = arith.select %14, %13, %11 : f32
      linalg.yield %15 : f32
    }
    func.return
  }
  func.func private @copy(%0: memref<1x4x4x4xf32>, %1: memref<1x4x4x4xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (0, d1, d2, d0)>, affine_map<(d0, d1, d2) -> (0, d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%0 : memref<1x4x4x4xf32>) outs(%1 : memref<1x4x4x4xf32>) attrs =  {glow.schedule = {column_loop = 2 : i64, columns = 4 : i64, row_loops = [0 : i64], rows = 4 : i64, task_rows = 16 : i64}} {
    ^bb0(%2: f32, %3: f32):
      linalg.yield %2 : f32
    }
    func.return
  }
  func.func private @contraction_1(%0: memref<1x64xf32>, %1: memref<1x64x8xf32>, %2: memref<1x5xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %3 = arith.constant 0.000000e+00 : f32
    linalg.fill {glow.fused = "init"} ins(%3 : f32) outs(%2 : memref<1x5xf32>)
    linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (0, d1)>, affine_map<(d0, d1) -> ((d0 floordiv 8), d1, (d0 mod 8))>, affine_map<(d0, d1) -> (0, d0)>], iterator_types = ["parallel", "reduction"]} ins(%0, %1 : memref<1x64xf32>, memref<1x64x8xf32>) outs(%2 : memref<1x5xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 8 : i64, task_rows = 1 : i64, task_columns = 1 : i64, columns_first = true}} {
    ^bb0(%4: f32, %5: f32, %6: f32):
      %7 = arith.mulf %4, %5 : f32
      %8 = arith.addf %6, %7 : f32
      linalg.yield %8 : f32
    }
    func.return
  }
  func.func private @reduction(%0: memref<1x5xf32>, %1: memref<1x1xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %2 = arith.constant 0xff800000 : f32
    linalg.fill {glow.fused = "init"} ins(%2 : f32) outs(%1 : memref<1x1xf32>)
    linalg.generic {indexing_maps = [affine_map<(d0) -> (0, d0)>, affine_map<(d0) -> (0, 0)>], iterator_types = ["reduction"]} ins(%0 : memref<1x5xf32>) outs(%1 : memref<1x1xf32>) attrs =  {glow.schedule = {}} {
    ^bb0(%3: f32, %4: f32):
      %5 = arith.maximumf %4, %3 fastmath<nsz> : f32
      linalg.yield %5 : f32
    }
    func.return
  }
  func.func private @elementwise(%0: memref<1x5xf32>, %1: memref<1x1xf32>, %2: memref<1x5xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    linalg.generic {indexing_maps = [affine_map<(d0) -> (0, d0)>, affine_map<(d0) -> (0, 0)>, affine_map<(d0) -> (0, d0)>], iterator_types = ["parallel"]} ins(%0, %1 : memref<1x5xf32>, memref<1x1xf32>) outs(%2 : memref<1x5xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 8 : i64, task_columns = 512 : i64}} {
    ^bb0(%3: f32, %4: f32, %5: f32):
      %6 = arith.subf %3, %4 : f32
      %7 = math.exp %6 : f32
      linalg.yield %7 : f32
    }
    func.return
  }
  func.func private @reduction_1(%0: memref<1x5xf32>, %1: memref<1x1xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %2 = arith.constant 0.000000e+00 : f32
    linalg.fill {glow.fused = "init"} ins(%2 : f32) outs(%1 : memref<1x1xf32>)
    linalg.generic {indexing_maps = [affine_map<(d0) -> (0, d0)>, affine_map<(d0) -> (0, 0)>], iterator_types = ["reduction"]} ins(%0 : memref<1x5xf32>) outs(%1 : memref<1x1xf32>) attrs =  {glow.schedule = {}} {
    ^bb0(%3: f32, %4: f32):
      %5 = arith.addf %4, %3 : f32
      linalg.yield %5 : f32
    }
    linalg.generic {indexing_maps = [affine_map<() -> (0, 0)>, affine_map<() -> (0, 0)>], iterator_types = []} ins(%1 : memref<1x1xf32>) outs(%1 : memref<1x1xf32>) attrs =  {glow.fused = "epilogue"} {
    ^bb0(%6: f32, %7: f32):
      %8 = arith.constant 1.000000e+00 : f32
      %9 = arith.divf %8, %6 : f32
      linalg.yield %9 : f32
    }
    func.return
  }
  func.func private @elementwise_1(%0: memref<1x5xf32>, %1: memref<1x1xf32>, %2: memref<1x5xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    linalg.generic {indexing_maps = [affine_map<(d0) -> (0, d0)>, affine_map<(d0) -> (0, 0)>, affine_map<(d0) -> (0, d0)>], iterator_types = ["parallel"]} ins(%0, %1 : memref<1x5xf32>, memref<1x1xf32>) outs(%2 : memref<1x5xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 8 : i64, task_columns = 512 : i64}} {
    ^bb0(%3: f32, %4: f32, %5: f32):
      %6 = arith.mulf %3, %4 : f32
      linalg.yield %6 : f32
    }
    func.return
  }
}
