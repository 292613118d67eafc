builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [], outputs = [{name = "seeded", type = "float32", shape = [2000 : i64]}, {name = "unseeded", type = "float32", shape = [2000 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}} {
  memref.global "private" @random_counter_1 : memref<i64> = dense<2>
  memref.global "private" @random_counter : memref<i64> = dense<4619567317775286272>
  func.func @main_graph() -> (tensor<2000xf32> {onnx.name = "seeded"}, tensor<2000xf32> {onnx.name = "unseeded"}) {
    %0 = memref.get_global @random_counter : memref<i64>
    %1 = memref.load %0[] : memref<i64>
    %2 = arith.constant -7046029254386353131 : i64
    %3 = arith.addi %1, %2 : i64
    memref.store %3, %0[] : memref<i64>
    %4 = arith.constant 30 : i64
    %5 = arith.shrui %3, %4 : i64
    %6 = arith.xori %3, %5 : i64
    %7 = arith.constant -4658895280553007687 : i64
    %8 = arith.muli %6, %7 : i64
    %9 = arith.constant 27 : i64
    %10 = arith.shrui %8, %9 : i64
    %11 = arith.xori %8, %10 : i64
    %12 = arith.constant -7723592293110705685 : i64
    %13 = arith.muli %11, %12 : i64
    %14 = arith.constant 31 : i64
    %15 = arith.shrui %13, %14 : i64
    %16 = arith.xori %13, %15 : i64
    %17 = func.call @elementwise(%16) : (i64) -> tensor<2000xf32>
    %18 = memref.get_global @random_counter_1 : memref<i64>
    %19 = memref.load %18[] : memref<i64>
    %20 = arith.addi %19, %2 : i64
    memref.store %20, %18[] : memref<i64>
    %21 = arith.shrui %20, %4 : i64
    %22 = arith.xori %20, %21 : i64
    %23 = arith.muli %22, %7 : i64
    %24 = arith.shrui %23, %9 : i64
    %25 = arith.xori %23, %24 : i64
    %26 = arith.muli %25, %12 : i64
    %27 = arith.shrui %26, %14 : i64
    %28 = arith.xori %26, %27 : i64
    %29 = func.call @elementwise_1(%28) : (i64) -> tensor<2000xf32>
    func.return %17, %29 : tensor<2000xf32>, tensor<2000xf32>
  }
  func.func private @elementwise(%0: i64) -> tensor<2000xf32> attributes {glow.kernel} {
    %1 = tensor.empty() : tensor<2000xf32>
    %2 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%1 : tensor<2000xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 8 : i64, task_columns = 512 : i64}} {
    ^bb0(%3: f32):
      %4 = linalg.index 0 : index
      %5 = arith.index_cast %4 : index to i64
      %6 = arith.constant -7046029254386353131 : i64
      %7 = arith.muli %5, %6 : i64
      %8 = arith.addi %0, %7 : i64
      %9 = arith.constant 30 : i64
      %10 = arith.shrui %8, %9 : i64
      %11 = arith.xori %8, %10 : i64
      %12 = arith.constant -4658895280553007687 : i64
      %13 = arith.muli %11, %12 : i64
      %14 = arith.constant 27 : i64
      %15 = arith.shrui %13, %14 : i64
      %16 = arith.xori %13, %15 : i64
      %17 = arith.constant -7723592293110705685 : i64
      %18 = arith.muli %16, %17 : i64
      %19 = arith.constant 31 : i64
      %20 = arith.shrui %18, %19 : i64
      %21 = arith.xori %18, %20 : i64
      %22 = arith.constant 41 : i64
      %23 = arith.shrui %21, %22 : i64
      %24 = arith.trunci %23 : i64 to i32
      %25 = arith.sitofp %24 : i32 to f32
      %26 = arith.constant 5.000000e-01 : f32
      %27 = arith.addf %25, %26 : f32
      %28 = arith.constant 1.1920929e-07 : f32
      %29 = arith.mulf %27, %28 : f32
      %30 = arith.constant 4.000000e+00 : f32
      %31 = arith.mulf %30, %29 : f32
      %32 = arith.constant 2.000000e+00 : f32
      %33 = arith.addf %32, %31 : f32
      linalg.yield %33 : f32
    } -> tensor<2000xf32>
    func.return %2 : tensor<2000xf32>
  }
  func.func private @elementwise_1(%0: i64) -> tensor<2000xf32> attributes {glow.kernel} {
    %1 = tensor.empty() : tensor<2000xf32>
    %2 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%1 : tensor<2000xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 16 : i64, task_columns = 256 : i64}} {
    ^bb0(%3: f32):
      %4 = linalg.index 0 : index
      %5 = arith.index_cast %4 : index to i64
      %6 = arith.constant -7046029254386353131 : i64
      %7 = arith.muli %5, %6 : i64
      %8 = arith.addi %0, %7 : i64
      %9 = arith.constant 30 : i64
      %10 = arith.shrui %8, %9 : i64
      %11 = arith.xori %8, %10 : i64
      %12 = arith.constant -4658895280553007687 : i64
      %13 = arith.muli %11, %12 : i64
      %14 = arith.constant 27 : i64
      %15 = arith.shrui %13, %14 : i64
      %16 = arith.xori %13, %15 : i64
      %17 = arith.constant -7723592293110705685 : i64
      %18 = arith.muli %16, %17 : i64
      %19 = arith.constant 31 : i64
      %20 = arith.shrui %18, %19 : i64
      %21 = arith.xori %18, %20 : i64
      %22 = arith.constant 41 : i64
      %23 = arith.shrui %21, %22 : i64
      %24 = arith.trunci %23 : i64 to i32
      %25 = arith.sitofp %24 : i32 to f32
      %26 = arith.constant 5.000000e-01 : f32
      %27 = arith.addf %25, %26 : f32
      %28 = arith.constant 1.1920929e-07 : f32
      %29 = arith.mulf %27, %28 : f32
      %30 = math.log %29 : f32
      %31 = arith.constant -2.000000e+00 : f32
      %32 = arith.mulf %31, %30 : f32
      %33 = math.sqrt %32 : f32
      %34 = arith.constant 3.000000e+00 : f32
      %35 = arith.mulf %34, %33 : f32
      %36 = arith.constant 2000 : index
      %37 = arith.addi %4, %36 : index
      %38 = arith.index_cast %37 : index to i64
      %39 = arith.muli %38, %6 : i64
      %40 = arith.addi %0, %39 : i64
      %41 = arith.shrui %40, %9 : i64
      %42 = arith.xori %40, %41 : i64
      %43 = arith.muli %42, %12 : i64
      %44 = arith.shrui %43, %14 : i64
      %45 = arith.xori %43, %44 : i64
      %46 = arith.muli %45, %17 : i64
      %47 = arith.shrui %46, %19 : i64
      %48 = arith.xori %46, %47 : i64
      %49 = arith.shrui %48, %22 : i64
      %50 = arith.trunci %49 : i64 to i32
      %51 = arith.sitofp %50 : i32 to f32
      %52 = arith.addf %51, %26 : f32
      %53 = arith.mulf %52, %28 : f32
      %54 = arith.constant 6.28318548 : f32
      %55 = arith.mulf %54, %53 : f32
      %56 = math.cos %55 : f32
      %57 = arith.mulf %35, %56 : f32
      %58 = arith.constant 1.000000e+00 : f32
      %59 = arith.addf %58, %57 : f32
      linalg.yield %59 : f32
    } -> tensor<2000xf32>
    func.return %2 : tensor<2000xf32>
  }
}
