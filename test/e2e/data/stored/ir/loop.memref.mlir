builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [9 : i64]}, {name = "count", type = "int64", shape = []}], outputs = [{name = "y", type = "float32", shape = [9 : i64]}, {name = "steps", type = "float32", shape = ["T", 9 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.weights = {file = "loop.memref.mlir.weights", checksum = 1984715664 : i64}} {
  memref.global "private" constant @m : memref<1x9x12xf32> = dense_resource<m>
  func.func @main_graph(%0: memref<9xf32> {onnx.name = "x"}, %1: memref<i64> {onnx.name = "count"}, %2: memref<9xf32> {onnx.name = "y", glow.output = 0 : i64}) -> (memref<?x9xf32> {onnx.name = "steps"}) {
    %3 = memref.load %1[] : memref<i64>
    %4 = arith.index_cast %3 : i64 to index
    %5 = arith.constant -281474976710656 : index
    %6 = arith.maxsi %4, %5 : index
    %7 = arith.constant 281474976710656 : index
    %8 = arith.minsi %6, %7 : index
    %9 = memref.get_global @m : memref<1x9x12xf32>
    %10 = arith.constant 0 : index
    %11 = arith.maxsi %8, %10 : index
    %12 = arith.constant -281474976710656 : index
    %13 = arith.maxsi %4, %12 : index
    %14 = arith.constant 281474976710656 : index
    %15 = arith.minsi %13, %14 : index
    %16 = arith.constant 0 : index
    %17 = arith.maxsi %15, %16 : index
    %18 = memref.alloc(%17) : memref<?x9xf32>
    %19 = arith.constant 1 : index
    memref.copy %0, %2 : memref<9xf32> to memref<9xf32>
    scf.for %20 = %10 to %11 step %19 {
      %21 = memref.alloc() : memref<9xf32>
      func.call @contraction(%2, %9, %21) : (memref<9xf32>, memref<1x9x12xf32>, memref<9xf32>) -> ()
      %22 = memref.expand_shape %21 [[0 : i64, 1 : i64]] output_shape [1, 9] : memref<9xf32> into memref<1x9xf32>
      %23 = memref.subview %18[%20, 0] [1, 9] [1, 1] : memref<?x9xf32> to memref<1x9xf32, strided<[9, 1], offset: ?>>
      memref.copy %22, %23 : memref<1x9xf32> to memref<1x9xf32, strided<[9, 1], offset: ?>>
      memref.copy %21, %2 : memref<9xf32> to memref<9xf32>
    }
    func.return %18 : memref<?x9xf32>
  }
  func.func private @contraction(%0: memref<9xf32>, %1: memref<1x9x12xf32>, %2: memref<9xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %3 = arith.constant 0.000000e+00 : f32
    linalg.fill {glow.fused = "init"} ins(%3 : f32) outs(%2 : memref<9xf32>)
    linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> ((d0 floordiv 12), d1, (d0 mod 12))>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%0, %1 : memref<9xf32>, memref<1x9x12xf32>) outs(%2 : memref<9xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 12 : i64, task_rows = 1 : i64, task_columns = 1 : i64, columns_first = true}} {
    ^bb0(%4: f32, %5: f32, %6: f32):
      %7 = arith.mulf %4, %5 : f32
      %8 = arith.addf %6, %7 : f32
      linalg.yield %8 : f32
    }
    linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%2 : memref<9xf32>) outs(%2 : memref<9xf32>) attrs =  {glow.fused = "epilogue"} {
    ^bb0(%9: f32, %10: f32):
      %11 = math.tanh %9 : f32
      linalg.yield %11 : f32
    }
    func.return
  }
}
