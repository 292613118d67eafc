builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [1 : i64, 3 : i64, 6 : i64, 6 : i64]}], outputs = [{name = "y", type = "float32", shape = [1 : i64, 5 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.weights = {file = "network.vector.mlir.weights", checksum = 2464648474 : i64}} {
  memref.global "private" constant @w : memref<1x3x3x3x4xf32> = dense_resource<w>
  memref.global "private" constant @constant : memref<4xf32> = dense<[-0.675042331, 0.11591088, -0.174492255, 0.0327839106]>
  memref.global "private" constant @m : memref<1x64x8xf32> = dense_resource<m>
  memref.global "private" @arena : memref<512xi8> = uninitialized {alignment = 64 : i64, glow.scratch}
  func.func @main_graph(%0: memref<1x3x6x6xf32> {onnx.name = "x"}, %1: memref<1x5xf32> {onnx.name = "y", glow.output = 0 : i64}) {
    %2 = memref.get_global @arena : memref<512xi8>
    %3 = memref.get_global @w : memref<1x3x3x3x4xf32>
    %4 = memref.get_global @constant : memref<4xf32>
    %5 = arith.constant 0 : index
    %6 = memref.view %2[%5][] : memref<512xi8> to memref<1x4x4x4xf32>
    func.call @contraction(%4, %0, %3, %6) : (memref<4xf32>, memref<1x3x6x6xf32>, memref<1x3x3x3x4xf32>, memref<1x4x4x4xf32>) -> ()
    %7 = arith.constant 256 : index
    %8 = memref.view %2[%7][] : memref<512xi8> to memref<1x4x4x4xf32>
    func.call @copy(%6, %8) : (memref<1x4x4x4xf32>, memref<1x4x4x4xf32>) -> ()
    %9 = memref.collapse_shape %8 [[0 : i64], [1 : i64, 2 : i64, 3 : i64]] : memref<1x4x4x4xf32> into memref<1x64xf32>
    %10 = memref.get_global @m : memref<1x64x8xf32>
    %11 = arith.constant 0 : index
    %12 = memref.view %2[%11][] : memref<512xi8> to memref<1x5xf32>
    func.call @contraction_1(%9, %10, %12) : (memref<1x64xf32>, memref<1x64x8xf32>, memref<1x5xf32>) -> ()
    %13 = arith.constant 64 : index
    %14 = memref.view %2[%13][] : memref<512xi8> to memref<1x1xf32>
    func.call @reduction(%12, %14) : (memref<1x5xf32>, memref<1x1xf32>) -> ()
    %15 = arith.constant 128 : index
    %16 = memref.view %2[%15][] : memref<512xi8> to memref<1x5xf32>
    func.call @elementwise(%12, %14, %16) : (memref<1x5xf32>, memref<1x1xf32>, memref<1x5xf32>) -> ()
    %17 = arith.constant 0 : index
    %18 = memref.view %2[%17][] : memref<512xi8> to memref<1x1xf32>
    func.call @reduction_1(%16, %18) : (memref<1x5xf32>, memref<1x1xf32>) -> ()
    func.call @elementwise_1(%16, %18, %1) : (memref<1x5xf32>, memref<1x1xf32>, memref<1x5xf32>) -> ()
    func.return
  }
  func.func private @contraction(%0: memref<4xf32>, %1: memref<1x3x6x6xf32>, %2: memref<1x3x3x3x4xf32>, %3: memref<1x4x4x4xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %4 = arith.constant 0 : index
    %5 = arith.constant 2 : index
    %6 = arith.constant 1 : index
    %7 = arith.constant 3 : index
    %8 = arith.constant 0.000000e+00 : f32
    %9 = vector.broadcast %8 : f32 to vector<4xf32>
    scf.for %10 = %4 to %5 step %6 {
      %11 = vector.load %0[%4] : memref<4xf32>, vector<4xf32>
      %12 = arith.muli %10, %5 : index
      %13, %14, %15, %16, %17, %18, %19, %20 = scf.for %21 = %4 to %7 step %6 iter_args(%22 = %11, %23 = %11, %24 = %11, %25 = %11, %26 = %11, %27 = %11, %28 = %11, %29 = %11) -> (vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>) {
        %30 = arith.addi %12, %21 : index
        %31 = arith.addi %30, %6 : index
        %32, %33, %34, %35, %36, %37, %38, %39 = scf.for %40 = %4 to %7 step %6 iter_args(%41 = %22, %42 = %23, %43 = %24, %44 = %25, %45 = %26, %46 = %27, %47 = %28, %48 = %29) -> (vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>) {
          %49 = memref.load %1[%4, %4, %30, %40] : memref<1x3x6x6xf32>
          %50 = vector.load %2[%4, %21, %40, %4, %4] : memref<1x3x3x3x4xf32>, vector<4xf32>
          %51 = vector.broadcast %49 : f32 to vector<4xf32>
          %52 = arith.mulf %51, %50 fastmath<contract> : vector<4xf32>
          %53 = arith.addf %41, %52 fastmath<contract> : vector<4xf32>
          %54 = arith.addi %40, %6 : index
          %55 = memref.load %1[%4, %4, %30, %54] : memref<1x3x6x6xf32>
          %56 = vector.broadcast %55 : f32 to vector<4xf32>
          %57 = arith.mulf %56, %50 fastmath<contract> : vector<4xf32>
          %58 = arith.addf %42, %57 fastmath<contract> : vector<4xf32>
          %59 = arith.addi %40, %5 : index
          %60 = memref.load %1[%4, %4, %30, %59] : memref<1x3x6x6xf32>
          %61 = vector.broadcast %60 : f32 to vector<4xf32>
          %62 = arith.mulf %61, %50 fastmath<contract> : vector<4xf32>
          %63 = arith.addf %43, %62 fastmath<contract> : vector<4xf32>
          %64 = arith.addi %40, %7 : index
          %65 = memref.load %1[%4, %4, %30, %64] : memref<1x3x6x6xf32>
          %66 = vector.broadcast %65 : f32 to vector<4xf32>
          %67 = arith.mulf %66, %50 fastmath<contract> : vector<4xf32>
          %68 = arith.addf %44, %67 fastmath<contract> : vector<4xf32>
          %69 = memref.load %1[%4, %4, %31, %40] : memref<1x3x6x6xf32>
          %70 = vector.broadcast %69 : f32 to vector<4xf32>
          %71 = arith.mulf %70, %50 fastmath<contract> : vector<4xf32>
          %72 = arith.addf %45, %71 fastmath<contract> : vector<4xf32>
          %73 = memref.load %1[%4, %4, %31, %54] : memref<1x3x6x6xf32>
          %74 = vector.broadcast %73 : f32 to vector<4xf32>
          %75 = arith.mulf %74, %50 fastmath<contract> : vector<4xf32>
          %76 = arith.addf %46, %75 fastmath<contract> : vector<4xf32>
          %77 = memref.load %1[%4, %4, %31, %59] : memref<1x3x6x6xf32>
          %78 = vector.broadcast %77 : f32 to vector<4xf32>
          %79 = arith.mulf %78, %50 fastmath<contract> : vector<4xf32>
          %80 = arith.addf %47, %79 fastmath<contract> : vector<4xf32>
          %81 = memref.load %1[%4, %4, %31, %64] : memref<1x3x6x6xf32>
          %82 = vector.broadcast %81 : f32 to vector<4xf32>
          %83 = arith.mulf %82, %50 fastmath<contract> : vector<4xf32>
          %84 = arith.addf %48, %83 fastmath<contract> : vector<4xf32>
          %85 = memref.load %1[%4, %6, %30, %40] : memref<1x3x6x6xf32>
          %86 = vector.load %2[%4, %21, %40, %6, %4] : memref<1x3x3x3x4xf32>, vector<4xf32>
          %87 = vector.broadcast %85 : f32 to vector<4xf32>
          %88 = arith.mulf %87, %86 fastmath<contract> : vector<4xf32>
          %89 = arith.addf %53, %88 fastmath<contract> : vector<4xf32>
          %90 = memref.load %1[%4, %6, %30, %54] : memref<1x3x6x6xf32>
          %91 = vector.broadcast %90 : f32 to vector<4xf32>
          %92 = arith.mulf %91, %86 fastmath<contract> : vector<4xf32>
          %93 = arith.addf %58, %92 fastmath<contract> : vector<4xf32>
          %94 = memref.load %1[%4, %6, %30, %59] : memref<1x3x6x6xf32>
          %95 = vector.broadcast %94 : f32 to vector<4xf32>
          %96 = arith.mulf %95, %86 fastmath<contract> : vector<4xf32>
          %97 = arith.addf %63, %96 fastmath<contract> : vector<4xf32>
          %98 = memref.load %1[%4, %6, %30, %64] : memref<1x3x6x6xf32>
          %99 = vector.broadcast %98 : f32 to vector<4xf32>
          %100 = arith.mulf %99, %86 fastmath<contract> : vector<4xf32>
          %101 = arith.addf %68, %100 fastmath<contract> : vector<4xf32>
          %102 = memref.load %1[%4, %6, %31, %40] : memref<1x3x6x6xf32>
          %103 = vector.broadcast %102 : f32 to vector<4xf32>
          %104 = arith.mulf %103, %86 fastmath<contract> : vector<4xf32>
          %105 = arith.addf %72, %104 fastmath<contract> : vector<4xf32>
          %106 = memref.load %1[%4, %6, %31, %54] : memref<1x3x6x6xf32>
          %107 = vector.broadcast %106 : f32 to vector<4xf32>
          %108 = arith.mulf %107, %86 fastmath<contract> : vector<4xf32>
          %109 = arith.addf %76, %108 fastmath<contract> : vector<4xf32>
          %110 = memref.load %1[%4, %6, %31, %59] : memref<1x3x6x6xf32>
          %111 = vector.broadcast %110 : f32 to vector<4xf32>
          %112 = arith.mulf %111, %86 fastmath<contract> : vector<4xf32>
          %113 = arith.addf %80, %112 fastmath<contract> : vector<4xf32>
          %114 = memref.load %1[%4, %6, %31, %64] : memref<1x3x6x6xf32>
          %115 = vector.broadcast %114 : f32 to vector<4xf32>
          %116 = arith.mulf %115, %86 fastmath<contract> : vector<4xf32>
          %117 = arith.addf %84, %116 fastmath<contract> : vector<4xf32>
          %118 = memref.load %1[%4, %5, %30, %40] : memref<1x3x6x6xf32>
          %119 = vector.load %2[%4, %21, %40, %5, %4] : memref<1x3x3x3x4xf32>, vector<4xf32>
          %120 = vector.broadcast %118 : f32 to vector<4xf32>
          %121 = arith.mulf %120, %119 fastmath<contract> : vector<4xf32>
          %122 = arith.addf %89, %121 fastmath<contract> : vector<4xf32>
          %123 = memref.load %1[%4, %5, %30, %54] : memref<1x3x6x6xf32>
          %124 = vector.broadcast %123 : f32 to vector<4xf32>
          %125 = arith.mulf %124, %119 fastmath<contract> : vector<4xf32>
          %126 = arith.addf %93, %125 fastmath<contract> : vector<4xf32>
          %127 = memref.load %1[%4, %5, %30, %59] : memref<1x3x6x6xf32>
          %128 = vector.broadcast %127 : f32 to vector<4xf32>
          %129 = arith.mulf %128, %119 fastmath<contract> : vector<4xf32>
          %130 = arith.addf %97, %129 fastmath<contract> : vector<4xf32>
          %131 = memref.load %1[%4, %5, %30, %64] : memref<1x3x6x6xf32>
          %132 = vector.broadcast %131 : f32 to vector<4xf32>
          %133 = arith.mulf %132, %119 fastmath<contract> : vector<4xf32>
          %134 = arith.addf %101, %133 fastmath<contract> : vector<4xf32>
          %135 = memref.load %1[%4, %5, %31, %40] : memref<1x3x6x6xf32>
          %136 = vector.broadcast %135 : f32 to vector<4xf32>
          %137 = arith.mulf %136, %119 fastmath<contract> : vector<4xf32>
          %138 = arith.addf %105, %137 fastmath<contract> : vector<4xf32>
          %139 = memref.load %1[%4, %5, %31, %54] : memref<1x3x6x6xf32>
          %140 = vector.broadcast %139 : f32 to vector<4xf32>
          %141 = arith.mulf %140, %119 fastmath<contract> : vector<4xf32>
          %142 = arith.addf %109, %141 fastmath<contract> : vector<4xf32>
          %143 = memref.load %1[%4, %5, %31, %59] : memref<1x3x6x6xf32>
          %144 = vector.broadcast %143 : f32 to vector<4xf32>
          %145 = arith.mulf %144, %119 fastmath<contract> : vector<4xf32>
          %146 = arith.addf %113, %145 fastmath<contract> : vector<4xf32>
          %147 = memref.load %1[%4, %5, %31, %64] : memref<1x3x6x6xf32>
          %148 = vector.broadcast %147 : f32 to vector<4xf32>
          %149 = arith.mulf %148, %119 fastmath<contract> : vector<4xf32>
          %150 = arith.addf %117, %149 fastmath<contract> : vector<4xf32>
          scf.yield %122, %126, %130, %134, %138, %142, %146, %150 : vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>
        }
        scf.yield %32, %33, %34, %35, %36, %37, %38, %39 : vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>
      }
      %151 = arith.cmpf olt, %13, %9 : vector<4xf32>
      %152 = arith.select %151, %9, %13 : vector<4xi1>, vector<4xf32>
      %153 = arith.cmpf olt, %14, %9 : vector<4xf32>
      %154 = arith.select %153, %9, %14 : vector<4xi1>, vector<4xf32>
      %155 = arith.cmpf olt, %15, %9 : vector<4xf32>
      %156 = arith.select %155, %9, %15 : vector<4xi1>, vector<4xf32>
      %157 = arith.cmpf olt, %16, %9 : vector<4xf32>
      %158 = arith.select %157, %9, %16 : vector<4xi1>, vector<4xf32>
      %159 = arith.cmpf olt, %17, %9 : vector<4xf32>
      %160 = arith.select %159, %9, %17 : vector<4xi1>, vector<4xf32>
      %161 = arith.cmpf olt, %18, %9 : vector<4xf32>
      %162 = arith.select %161, %9, %18 : vector<4xi1>, vector<4xf32>
      %163 = arith.cmpf olt, %19, %9 : vector<4xf32>
      %164 = arith.select %163, %9, %19 : vector<4xi1>, vector<4xf32>
      %165 = arith.cmpf olt, %20, %9 : vector<4xf32>
      %166 = arith.select %165, %9, %20 : vector<4xi1>, vector<4xf32>
      vector.store %152, %3[%4, %12, %4, %4] : memref<1x4x4x4xf32>, vector<4xf32>
      vector.store %154, %3[%4, %12, %6, %4] : memref<1x4x4x4xf32>, vector<4xf32>
      vector.store %156, %3[%4, %12, %5, %4] : memref<1x4x4x4xf32>, vector<4xf32>
      vector.store %158, %3[%4, %12, %7, %4] : memref<1x4x4x4xf32>, vector<4xf32>
      %167 = arith.addi %12, %6 : index
      vector.store %160, %3[%4, %167, %4, %4] : memref<1x4x4x4xf32>, vector<4xf32>
      vector.store %162, %3[%4, %167, %6, %4] : memref<1x4x4x4xf32>, vector<4xf32>
      vector.store %164, %3[%4, %167, %5, %4] : memref<1x4x4x4xf32>, vector<4xf32>
      vector.store %166, %3[%4, %167, %7, %4] : memref<1x4x4x4xf32>, vector<4xf32>
    }
    func.return
  }
  func.func private @copy(%0: memref<1x4x4x4xf32>, %1: memref<1x4x4x4xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %2 = arith.constant 0 : index
    %3 = arith.constant 4 : index
    %4 = arith.constant 1 : index
    %5 = arith.constant 2 : index
    %6 = arith.constant 3 : index
    scf.for %7 = %2 to %3 step %4 {
      %8 = vector.load %0[%2, %7, %2, %2] : memref<1x4x4x4xf32>, vector<4xf32>
      %9 = vector.load %0[%2, %7, %4, %2] : memref<1x4x4x4xf32>, vector<4xf32>
      %10 = vector.load %0[%2, %7, %5, %2] : memref<1x4x4x4xf32>, vector<4xf32>
      %11 = vector.load %0[%2, %7, %6, %2] : memref<1x4x4x4xf32>, vector<4xf32>
      %12 = vector.shuffle %8, %9 [0, 4, 2, 6] : vector<4xf32>, vector<4xf32>
      %13 = vector.shuffle %8, %9 [1, 5, 3, 7] : vector<4xf32>, vector<4xf32>
      %14 = vector.shuffle %10, %11 [0, 4, 2, 6] : vector<4xf32>, vector<4xf32>
      %15 = vector.shuffle %10, %11 [1, 5, 3, 7] : vector<4xf32>, vector<4xf32>
      %16 = vector.shuffle %12, %14 [0, 1, 4, 5] : vector<4xf32>, vector<4xf32>
      %17 = vector.shuffle %13, %15 [0, 1, 4, 5] : vector<4xf32>, vector<4xf32>
      %18 = vector.shuffle %12, %14 [2, 3, 6, 7] : vector<4xf32>, vector<4xf32>
      %19 = vector.shuffle %13, %15 [2, 3, 6, 7] : vector<4xf32>, vector<4xf32>
      vector.store %16, %1[%2, %2, %7, %2] : memref<1x4x4x4xf32>, vector<4xf32>
      vector.store %17, %1[%2, %4, %7, %2] : memref<1x4x4x4xf32>, vector<4xf32>
      vector.store %18, %1[%2, %5, %7, %2] : memref<1x4x4x4xf32>, vector<4xf32>
      vector.store %19, %1[%2, %6, %7, %2] : memref<1x4x4x4xf32>, vector<4xf32>
    }
    func.return
  }
  func.func private @contraction_1(%0: memref<1x64xf32>, %1: memref<1x64x8xf32>, %2: memref<1x5xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %3 = arith.constant 0.000000e+00 : f32
    %4 = vector.broadcast %3 : f32 to vector<4xf32>
    %5 = arith.constant 0 : index
    %6 = arith.constant 64 : index
    %7 = arith.constant 1 : index
    %8 = arith.constant 4 : index
    %9, %10 = scf.for %11 = %5 to %6 step %7 iter_args(%12 = %4, %13 = %3) -> (vector<4xf32>, f32) {
      %14 = memref.load %0[%5, %11] : memref<1x64xf32>
      %15 = vector.load %1[%5, %11, %5] : memref<1x64x8xf32>, vector<4xf32>
      %16 = vector.broadcast %14 : f32 to vector<4xf32>
      %17 = arith.mulf %16, %15 fastmath<contract> : vector<4xf32>
      %18 = arith.addf %12, %17 fastmath<contract> : vector<4xf32>
      %19 = memref.load %1[%5, %11, %8] : memref<1x64x8xf32>
      %20 = arith.mulf %14, %19 fastmath<contract> : f32
      %21 = arith.addf %13, %20 fastmath<contract> : f32
      scf.yield %18, %21 : vector<4xf32>, f32
    }
    vector.store %9, %2[%5, %5] : memref<1x5xf32>, vector<4xf32>
    memref.store %10, %2[%5, %8] : memref<1x5xf32>
    func.return
  }
  func.func private @reduction(%0: memref<1x5xf32>, %1: memref<1x1xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %2 = arith.constant 0xff800000 : f32
    %3 = arith.constant 0 : index
    %4 = arith.constant 5 : index
    %5 = arith.constant 1 : index
    %6 = scf.for %7 = %3 to %4 step %5 iter_args(%8 = %2) -> (f32) {
      %9 = memref.load %0[%3, %7] : memref<1x5xf32>
      %10 = arith.maximumf %8, %9 fastmath<nsz> : f32
      scf.yield %10 : f32
    }
    memref.store %6, %1[%3, %3] : memref<1x1xf32>
    func.return
  }
  func.func private @elementwise(%0: memref<1x5xf32>, %1: memref<1x1xf32>, %2: memref<1x5xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %3 = arith.constant 0 : index
    %4 = vector.load %0[%3, %3] : memref<1x5xf32>, vector<4xf32>
    %5 = memref.load %1[%3, %3] : memref<1x1xf32>
    %6 = vector.broadcast %5 : f32 to vector<4xf32>
    %7 = arith.subf %4, %6 fastmath<contract> : vector<4xf32>
    %8 = arith.constant dense<8.900000e+01> : vector<4xf32>
    %9 = arith.cmpf ogt, %7, %8 : vector<4xf32>
    %10 = arith.select %9, %8, %7 : vector<4xi1>, vector<4xf32>
    %11 = arith.constant dense<-8.730000e+01> : vector<4xf32>
    %12 = arith.cmpf olt, %7, %11 : vector<4xf32>
    %13 = arith.select %12, %11, %10 : vector<4xi1>, vector<4xf32>
    %14 = arith.constant dense<1.44269502> : vector<4xf32>
    %15 = arith.mulf %13, %14 fastmath<contract> : vector<4xf32>
    %16 = arith.constant dense<0x4B40007E> : vector<4xf32>
    %17 = arith.addf %15, %16 fastmath<contract> : vector<4xf32>
    %18 = arith.subf %17, %16 fastmath<contract> : vector<4xf32>
    %19 = arith.constant dense<0.000212194442> : vector<4xf32>
    %20 = arith.mulf %18, %19 fastmath<contract> : vector<4xf32>
    %21 = arith.constant dense<-0.693359375> : vector<4xf32>
    %22 = arith.mulf %18, %21 fastmath<contract> : vector<4xf32>
    %23 = arith.addf %22, %13 fastmath<contract> : vector<4xf32>
    %24 = arith.addf %20, %23 fastmath<contract> : vector<4xf32>
    %25 = arith.bitcast %17 : vector<4xf32> to vector<4xi32>
    %26 = arith.constant dense<23> : vector<4xi32>
    %27 = arith.shli %25, %26 : vector<4xi32>
    %28 = arith.constant dense<0.0027628867> : vector<4xf32>
    %29 = arith.mulf %28, %24 fastmath<contract> : vector<4xf32>
    %30 = arith.constant dense<0.0167375933> : vector<4xf32>
    %31 = arith.addf %29, %30 fastmath<contract> : vector<4xf32>
    %32 = arith.mulf %31, %24 fastmath<contract> : vector<4xf32>
    %33 = arith.constant dense<0.0833367929> : vector<4xf32>
    %34 = arith.addf %32, %33 fastmath<contract> : vector<4xf32>
    %35 = arith.mulf %34, %24 fastmath<contract> : vector<4xf32>
    %36 = arith.constant dense<0.333330393> : vector<4xf32>
    %37 = arith.addf %35, %36 fastmath<contract> : vector<4xf32>
    %38 = arith.mulf %37, %24 fastmath<contract> : vector<4xf32>
    %39 = arith.constant dense<0.999999881> : vector<4xf32>
    %40 = arith.addf %38, %39 fastmath<contract> : vector<4xf32>
    %41 = arith.mulf %40, %24 fastmath<contract> : vector<4xf32>
    %42 = arith.constant dense<2.000000e+00> : vector<4xf32>
    %43 = arith.addf %41, %42 fastmath<contract> : vector<4xf32>
    %44 = arith.mulf %43, %24 fastmath<contract> : vector<4xf32>
    %45 = arith.addf %44, %42 fastmath<contract> : vector<4xf32>
    %46 = arith.bitcast %27 : vector<4xi32> to vector<4xf32>
    %47 = arith.mulf %45, %46 fastmath<contract> : vector<4xf32>
    %48 = arith.constant 4 : index
    %49 = memref.load %0[%3, %48] : memref<1x5xf32>
    %50 = arith.subf %49, %5 fastmath<contract> : f32
    %51 = arith.constant 8.900000e+01 : f32
    %52 = arith.cmpf ogt, %50, %51 : f32
    %53 = arith.select %52, %51, %50 : f32
    %54 = arith.constant -8.730000e+01 : f32
    %55 = arith.cmpf olt, %50, %54 : f32
    %56 = arith.select %55, %54, %53 : f32
    %57 = arith.constant 1.44269502 : f32
    %58 = arith.mulf %56, %57 fastmath<contract> : f32
    %59 = arith.constant 0x4B40007E : f32
    %60 = arith.addf %58, %59 fastmath<contract> : f32
    %61 = arith.subf %60, %59 fastmath<contract> : f32
    %62 = arith.constant 0.000212194442 : f32
    %63 = arith.mulf %61, %62 fastmath<contract> : f32
    %64 = arith.constant -0.693359375 : f32
    %65 = arith.mulf %61, %64 fastmath<contract> : f32
    %66 = arith.addf %65, %56 fastmath<contract> : f32
    %67 = arith.addf %63, %66 fastmath<contract> : f32
    %68 = arith.bitcast %60 : f32 to i32
    %69 = arith.constant 23 : i32
    %70 = arith.shli %68, %69 : i32
    %71 = arith.constant 0.0027628867 : f32
    %72 = arith.mulf %71, %67 fastmath<contract> : f32
    %73 = arith.constant 0.0167375933 : f32
    %74 = arith.addf %72, %73 fastmath<contract> : f32
    %75 = arith.mulf %74, %67 fastmath<contract> : f32
    %76 = arith.constant 0.0833367929 : f32
    %77 = arith.addf %75, %76 fastmath<contract> : f32
    %78 = arith.mulf %77, %67 fastmath<contract> : f32
    %79 = arith.constant 0.333330393 : f32
    %80 = arith.addf %78, %79 fastmath<contract> : f32
    %81 = arith.mulf %80, %67 fastmath<contract> : f32
    %82 = arith.constant 0.999999881 : f32
    %83 = arith.addf %81, %82 fastmath<contract> : f32
    %84 = arith.mulf %83, %67 fastmath<contract> : f32
    %85 = arith.constant 2.000000e+00 : f32
    %86 = arith.addf %84, %85 fastmath<contract> : f32
    %87 = arith.mulf %86, %67 fastmath<contract> : f32
    %88 = arith.addf %87, %85 fastmath<contract> : f32
    %89 = arith.bitcast %70 : i32 to f32
    %90 = arith.mulf %88, %89 fastmath<contract> : f32
    vector.store %47, %2[%3, %3] : memref<1x5xf32>, vector<4xf32>
    memref.store %90, %2[%3, %48] : memref<1x5xf32>
    func.return
  }
  func.func private @reduction_1(%0: memref<1x5xf32>, %1: memref<1x1xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %2 = arith.constant 0.000000e+00 : f32
    %3 = arith.constant 0 : index
    %4 = arith.constant 5 : index
    %5 = arith.constant 1 : index
    %6 = scf.for %7 = %3 to %4 step %5 iter_args(%8 = %2) -> (f32) {
      %9 = memref.load %0[%3, %7] : memref<1x5xf32>
      %10 = arith.addf %8, %9 fastmath<contract> : f32
      scf.yield %10 : f32
    }
    %11 = arith.constant 1.000000e+00 : f32
    %12 = arith.divf %11, %6 : f32
    memref.store %12, %1[%3, %3] : memref<1x1xf32>
    func.return
  }
  func.func private @elementwise_1(%0: memref<1x5xf32>, %1: memref<1x1xf32>, %2: memref<1x5xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %3 = arith.constant 0 : index
    %4 = vector.load %0[%3, %3] : memref<1x5xf32>, vector<4xf32>
    %5 = memref.load %1[%3, %3] : memref<1x1xf32>
    %6 = vector.broadcast %5 : f32 to vector<4xf32>
    %7 = arith.mulf %4, %6 fastmath<contract> : vector<4xf32>
    %8 = arith.constant 4 : index
    %9 = memref.load %0[%3, %8] : memref<1x5xf32>
    %10 = arith.mulf %9, %5 fastmath<contract> : f32
    vector.store %7, %2[%3, %3] : memref<1x5xf32>, vector<4xf32>
    memref.store %10, %2[%3, %8] : memref<1x5xf32>
    func.return
  }
}
