builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [], outputs = [{name = "seeded", type = "float32", shape = [2000 : i64]}, {name = "unseeded", type = "float32", shape = [2000 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}} {
  memref.global "private" @random_counter_1 : memref<i64> = dense<2>
  memref.global "private" @random_counter : memref<i64> = dense<4619567317775286272>
  func.func @main_graph(%0: memref<2000xf32> {onnx.name = "seeded", glow.output = 0 : i64}, %1: memref<2000xf32> {onnx.name = "unseeded", glow.output = 1 : i64}) {
    %2 = memref.get_global @random_counter : memref<i64>
    %3 = memref.load %2[] : memref<i64>
    %4 = arith.constant -7046029254386353131 : i64
    %5 = arith.addi %3, %4 : i64
    memref.store %5, %2[] : memref<i64>
    %6 = arith.constant 30 : i64
    %7 = arith.shrui %5, %6 : i64
    %8 = arith.xori %5, %7 : i64
    %9 = arith.constant -4658895280553007687 : i64
    %10 = arith.muli %8, %9 : i64
    %11 = arith.constant 27 : i64
    %12 = arith.shrui %10, %11 : i64
    %13 = arith.xori %10, %12 : i64
    %14 = arith.constant -7723592293110705685 : i64
    %15 = arith.muli %13, %14 : i64
    %16 = arith.constant 31 : i64
    %17 = arith.shrui %15, %16 : i64
    %18 = arith.xori %15, %17 : i64
    func.call @elementwise(%18, %0) : (i64, memref<2000xf32>) -> ()
    %19 = memref.get_global @random_counter_1 : memref<i64>
    %20 = memref.load %19[] : memref<i64>
    %21 = arith.addi %20, %4 : i64
    memref.store %21, %19[] : memref<i64>
    %22 = arith.shrui %21, %6 : i64
    %23 = arith.xori %21, %22 : i64
    %24 = arith.muli %23, %9 : i64
    %25 = arith.shrui %24, %11 : i64
    %26 = arith.xori %24, %25 : i64
    %27 = arith.muli %26, %14 : i64
    %28 = arith.shrui %27, %16 : i64
    %29 = arith.xori %27, %28 : i64
    func.call @elementwise_1(%29, %1) : (i64, memref<2000xf32>) -> ()
    func.return
  }
  func.func private @elementwise(%0: i64, %1: memref<2000xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%1 : memref<2000xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 8 : i64, task_columns = 512 : i64}} {
    ^bb0(%2: f32):
      %3 = linalg.index 0 : index
      %4 = arith.index_cast %3 : index to i64
      %5 = arith.constant -7046029254386353131 : i64
      %6 = arith.muli %4, %5 : i64
      %7 = arith.addi %0, %6 : i64
      %8 = arith.constant 30 : i64
      %9 = arith.shrui %7, %8 : i64
      %10 = arith.xori %7, %9 : i64
      %11 = arith.constant -4658895280553007687 : i64
      %12 = arith.muli %10, %11 : i64
      %13 = arith.constant 27 : i64
      %14 = arith.shrui %12, %13 : i64
      %15 = arith.xori %12, %14 : i64
      %16 = arith.constant -7723592293110705685 : i64
      %17 = arith.muli %15, %16 : i64
      %18 = arith.constant 31 : i64
      %19 = arith.shrui %17, %18 : i64
      %20 = arith.xori %17, %19 : i64
      %21 = arith.constant 41 : i64
      %22 = arith.shrui %20, %21 : i64
      %23 = arith.trunci %22 : i64 to i32
      %24 = arith.sitofp %23 : i32 to f32
      %25 = arith.constant 5.000000e-01 : f32
      %26 = arith.addf %24, %25 : f32
      %27 = arith.constant 1.1920929e-07 : f32
      %28 = arith.mulf %26, %27 : f32
      %29 = arith.constant 4.000000e+00 : f32
      %30 = arith.mulf %29, %28 : f32
      %31 = arith.constant 2.000000e+00 : f32
      %32 = arith.addf %31, %30 : f32
      linalg.yield %32 : f32
    }
    func.return
  }
  func.func private @elementwise_1(%0: i64, %1: memref<2000xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%1 : memref<2000xf32>) attrs =  {glow.schedule = {column_loop = 0 : i64, columns = 16 : i64, task_columns = 256 : i64}} {
    ^bb0(%2: f32):
      %3 = linalg.index 0 : index
      %4 = arith.index_cast %3 : index to i64
      %5 = arith.constant -7046029254386353131 : i64
      %6 = arith.muli %4, %5 : i64
      %7 = arith.addi %0, %6 : i64
      %8 = arith.constant 30 : i64
      %9 = arith.shrui %7, %8 : i64
      %10 = arith.xori %7, %9 : i64
      %11 = arith.constant -4658895280553007687 : i64
      %12 = arith.muli %10, %11 : i64
      %13 = arith.constant 27 : i64
      %14 = arith.shrui %12, %13 : i64
      %15 = arith.xori %12, %14 : i64
      %16 = arith.constant -7723592293110705685 : i64
      %17 = arith.muli %15, %16 : i64
      %18 = arith.constant 31 : i64
      %19 = arith.shrui %17, %18 : i64
      %20 = arith.xori %17, %19 : i64
      %21 = arith.constant 41 : i64
      %22 = arith.shrui %20, %21 : i64
      %23 = arith.trunci %22 : i64 to i32
      %24 = arith.sitofp %23 : i32 to f32
      %25 = arith.constant 5.000000e-01 : f32
      %26 = arith.addf %24, %25 : f32
      %27 = arith.constant 1.1920929e-07 : f32
      %28 = arith.mulf %26, %27 : f32
      %29 = math.log %28 : f32
      %30 = arith.constant -2.000000e+00 : f32
      %31 = arith.mulf %30, %29 : f32
      %32 = math.sqrt %31 : f32
      %33 = arith.constant 3.000000e+00 : f32
      %34 = arith.mulf %33, %32 : f32
      %35 = arith.constant 2000 : index
      %36 = arith.addi %3, %35 : index
      %37 = arith.index_cast %36 : index to i64
      %38 = arith.muli %37, %5 : i64
      %39 = arith.addi %0, %38 : i64
      %40 = arith.shrui %39, %8 : i64
      %41 = arith.xori %39, %40 : i64
      %42 = arith.muli %41, %11 : i64
      %43 = arith.shrui %42, %13 : i64
      %44 = arith.xori %42, %43 : i64
      %45 = arith.muli %44, %16 : i64
      %46 = arith.shrui %45, %18 : i64
      %47 = arith.xori %45, %46 : i64
      %48 = arith.shrui %47, %21 : i64
      %49 = arith.trunci %48 : i64 to i32
      %50 = arith.sitofp %49 : i32 to f32
      %51 = arith.addf %50, %25 : f32
      %52 = arith.mulf %51, %27 : f32
      %53 = arith.constant 6.28318548 : f32
      %54 = arith.mulf %53, %52 : f32
      %55 = math.cos %54 : f32
      %56 = arith.mulf %34, %55 : f32
      %57 = arith.constant 1.000000e+00 : f32
      %58 = arith.addf %57, %56 : f32
      linalg.yield %58 : f32
    }
    func.return
  }
}
