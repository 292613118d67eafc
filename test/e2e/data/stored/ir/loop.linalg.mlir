builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [9 : i64]}, {name = "count", type = "int64", shape = []}], outputs = [{name = "y", type = "float32", shape = [9 : i64]}, {name = "steps", type = "float32", shape = ["T", 9 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.weights = {file = "loop.linalg.mlir.weights", checksum = 1984715664 : i64}} {
  func.func @main_graph(%0: tensor<9xf32> {onnx.name = "x"}, %1: tensor<i64> {onnx.name = "count"}) -> (tensor<9xf32> {onnx.name = "y"}, tensor<?x9xf32> {onnx.name = "steps"}) {
    %2 = tensor.extract %1[] : tensor<i64>
    %3 = arith.index_cast %2 : i64 to index
    %4 = arith.constant -281474976710656 : index
    %5 = arith.maxsi %3, %4 : index
    %6 = arith.constant 281474976710656 : index
    %7 = arith.minsi %5, %6 : index
    %8 = arith.constant dense_resource<m> : tensor<1x9x12xf32>
    %9 = arith.constant 0 : index
    %10 = arith.maxsi %7, %9 : index
    %11 = tensor.empty(%10) : tensor<?x9xf32>
    %12 = arith.constant 1 : index
    %13, %14 = scf.for %15 = %9 to %10 step %12 iter_args(%16 = %0, %17 = %11) -> (tensor<9xf32>, tensor<?x9xf32>) {
      %18 = func.call @contraction(%16, %8) : (tensor<9xf32>, tensor<1x9x12xf32>) -> tensor<9xf32>
      %19 = tensor.expand_shape %18 [[0 : i64, 1 : i64]] output_shape [1, 9] : tensor<9xf32> into tensor<1x9xf32>
      %20 = tensor.insert_slice %19 into %17[%15, 0] [1, 9] [1, 1] : tensor<1x9xf32> into tensor<?x9xf32>
      scf.yield %18, %20 : tensor<9xf32>, tensor<?x9xf32>
    }
    func.return %13, %14 : tensor<9xf32>, tensor<?x9xf32>
  }
  func.func private @contraction(%0: tensor<9xf32>, %1: tensor<1x9x12xf32>) -> tensor<9xf32> attributes {glow.kernel} {
    %2 = arith.constant 0.000000e+00 : f32
    %3 = tensor.empty() : tensor<9xf32>
    %4 = linalg.fill {glow.fused = "init"} ins(%2 : f32) outs(%3 : tensor<9xf32>) -> tensor<9xf32>
    %5 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> ((d0 floordiv 12), d1, (d0 mod 12))>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%0, %1 : tensor<9xf32>, tensor<1x9x12xf32>) outs(%4 : tensor<9xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 12 : i64, task_rows = 1 : i64, task_columns = 1 : i64, columns_first = true}} {
    ^bb0(%6: f32, %7: f32, %8: f32):
      %9 = arith.mulf %6, %7 : f32
      %10 = arith.addf %8, %9 : f32
      linalg.yield %10 : f32
    } -> tensor<9xf32>
    %11 = tensor.empty() : tensor<9xf32>
    %12 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%5 : tensor<9xf32>) outs(%11 : tensor<9xf32>) attrs =  {glow.fused = "epilogue"} {
    ^bb0(%13: f32, %14: f32):
      %15 = math.tanh %13 : f32
      linalg.yield %15 : f32
    } -> tensor<9xf32>
    func.return %12 : tensor<9xf32>
  }
}
