builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [1 : i64, 3 : i64, 6 : i64, 6 : i64]}], outputs = [{name = "y", type = "float32", shape = [1 : i64, 5 : i64]}]}, glow.gpu = {arch = "sm_80", shared_bytes = 49152 : i64, max_threads = 1024 : i64, max_blocks = 2147483647 : i64, busy_blocks = 108 : i64, max_bindings = 0 : i64, binding_bytes = 0 : i64, shuffles = true, tensor_cores = true, tf32 = false}, gpu.container_module, glow.weights = {file = "network.gpu.mlir.weights", checksum = 1815764155 : i64}} {
  memref.global "private" constant @w : memref<3x3x3x4xf32> = dense_resource<w>
  memref.global "private" constant @constant : memref<4xf32> = dense<[-0.675042331, 0.11591088, -0.174492255, 0.0327839106]>
  memref.global "private" constant @m : memref<5x64xf32> = dense_resource<m>
  memref.global "private" @arena : memref<768xi8> = uninitialized {alignment = 256 : i64, glow.scratch}
  func.func @main_graph(%0: memref<1x3x6x6xf32> {onnx.name = "x"}, %1: memref<1x5xf32> {onnx.name = "y", glow.output = 0 : i64}) {
    %2 = memref.get_global @arena : memref<768xi8>
    %3 = memref.get_global @w : memref<3x3x3x4xf32>
    %4 = memref.get_global @constant : memref<4xf32>
    %5 = arith.constant 0 : index
    %6 = memref.view %2[%5][] : memref<768xi8> to memref<1x4x4x4xf32>
    func.call @contraction(%4, %0, %3, %6) : (memref<4xf32>, memref<1x3x6x6xf32>, memref<3x3x3x4xf32>, memref<1x4x4x4xf32>) -> ()
    %7 = arith.constant 256 : index
    %8 = memref.view %2[%7][] : memref<768xi8> to memref<1x4x4x4xf32>
    func.call @copy(%6, %8) : (memref<1x4x4x4xf32>, memref<1x4x4x4xf32>) -> ()
    %9 = memref.collapse_shape %8 [[0 : i64], [1 : i64, 2 : i64, 3 : i64]] : memref<1x4x4x4xf32> into memref<1x64xf32>
    %10 = memref.get_global @m : memref<5x64xf32>
    %11 = arith.constant 0 : index
    %12 = memref.view %2[%11][] : memref<768xi8> to memref<1x5xf32>
    func.call @contraction_1(%9, %10, %12) : (memref<1x64xf32>, memref<5x64xf32>, memref<1x5xf32>) -> ()
    %13 = arith.constant 256 : index
    %14 = memref.view %2[%13][] : memref<768xi8> to memref<1x1xf32>
    func.call @reduction(%12, %14) : (memref<1x5xf32>, memref<1x1xf32>) -> ()
    %15 = arith.constant 512 : index
    %16 = memref.view %2[%15][] : memref<768xi8> to memref<1x5xf32>
    func.call @elementwise(%12, %14, %16) : (memref<1x5xf32>, memref<1x1xf32>, memref<1x5xf32>) -> ()
    %17 = arith.constant 0 : index
    %18 = memref.view %2[%17][] : memref<768xi8> to memref<1x1xf32>
    func.call @reduction_1(%16, %18) : (memref<1x5xf32>, memref<1x1xf32>) -> ()
    func.call @elementwise_1(%16, %18, %1) : (memref<1x5xf32>, memref<1x1xf32>, memref<1x5xf32>) -> ()
    func.return
  }
  func.func private @contraction(%0: memref<4xf32>, %1: memref<1x3x6x6xf32>, %2: memref<3x3x3x4xf32>, %3: memref<1x4x4x4xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %4 = memref.reinterpret_cast %1 to offset: [0], sizes: [108], strides: [1] : memref<1x3x6x6xf32> to memref<108xf32>
    %5 = memref.reinterpret_cast %2 to offset: [0], sizes: [108], strides: [1] : memref<3x3x3x4xf32> to memref<108xf32>
    %6 = memref.reinterpret_cast %3 to offset: [0], sizes: [64], strides: [1] : memref<1x4x4x4xf32> to memref<64xf32>
    %7 = arith.constant 1 : index
    %8 = arith.constant 128 : index
    gpu.launch_func @kernels::@contraction blocks in (%7, %7, %7) threads in (%8, %7, %7) args(%0 : memref<4xf32>, %4 : memref<108xf32>, %5 : memref<108xf32>, %6 : memref<64xf32>) {glow.bytes_moved = 1136 : i64}
    func.return
  }
  func.func private @copy(%0: memref<1x4x4x4xf32>, %1: memref<1x4x4x4xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %2 = memref.reinterpret_cast %0 to offset: [0], sizes: [64], strides: [1] : memref<1x4x4x4xf32> to memref<64xf32>
    %3 = memref.reinterpret_cast %1 to offset: [0], sizes: [64], strides: [1] : memref<1x4x4x4xf32> to memref<64xf32>
    %4 = arith.constant 1 : index
    %5 = arith.constant 128 : index
    gpu.launch_func @kernels::@copy blocks in (%4, %4, %4) threads in (%5, %4, %4) args(%2 : memref<64xf32>, %3 : memref<64xf32>) {glow.bytes_moved = 512 : i64}
    func.return
  }
  func.func private @contraction_1(%0: memref<1x64xf32>, %1: memref<5x64xf32>, %2: memref<1x5xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %3 = memref.reinterpret_cast %0 to offset: [0], sizes: [64], strides: [1] : memref<1x64xf32> to memref<64xf32>
    %4 = memref.reinterpret_cast %1 to offset: [0], sizes: [320], strides: [1] : memref<5x64xf32> to memref<320xf32>
    %5 = memref.reinterpret_cast %2 to offset: [0], sizes: [5], strides: [1] : memref<1x5xf32> to memref<5xf32>
    %6 = arith.constant 3 : index
    %7 = arith.constant 1 : index
    %8 = arith.constant 32 : index
    gpu.launch_func @kernels::@contraction_1 blocks in (%6, %7, %7) threads in (%8, %7, %7) args(%3 : memref<64xf32>, %4 : memref<320xf32>, %5 : memref<5xf32>) {glow.bytes_moved = 1556 : i64}
    func.return
  }
  func.func private @reduction(%0: memref<1x5xf32>, %1: memref<1x1xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %2 = memref.reinterpret_cast %0 to offset: [0], sizes: [5], strides: [1] : memref<1x5xf32> to memref<5xf32>
    %3 = memref.reinterpret_cast %1 to offset: [0], sizes: [1], strides: [1] : memref<1x1xf32> to memref<1xf32>
    %4 = arith.constant 1 : index
    %5 = arith.constant 128 : index
    gpu.launch_func @kernels::@reduction blocks in (%4, %4, %4) threads in (%5, %4, %4) args(%2 : memref<5xf32>, %3 : memref<1xf32>) {glow.bytes_moved = 24 : i64}
    func.return
  }
  func.func private @elementwise(%0: memref<1x5xf32>, %1: memref<1x1xf32>, %2: memref<1x5xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %3 = memref.reinterpret_cast %0 to offset: [0], sizes: [5], strides: [1] : memref<1x5xf32> to memref<5xf32>
    %4 = memref.reinterpret_cast %1 to offset: [0], sizes: [1], strides: [1] : memref<1x1xf32> to memref<1xf32>
    %5 = memref.reinterpret_cast %2 to offset: [0], sizes: [5], strides: [1] : memref<1x5xf32> to memref<5xf32>
    %6 = arith.constant 1 : index
    %7 = arith.constant 128 : index
    gpu.launch_func @kernels::@elementwise blocks in (%6, %6, %6) threads in (%7, %6, %6) args(%3 : memref<5xf32>, %4 : memref<1xf32>, %5 : memref<5xf32>) {glow.bytes_moved = 44 : i64}
    func.return
  }
  func.func private @reduction_1(%0: memref<1x5xf32>, %1: memref<1x1xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %2 = memref.reinterpret_cast %0 to offset: [0], sizes: [5], strides: [1] : memref<1x5xf32> to memref<5xf32>
    %3 = memref.reinterpret_cast %1 to offset: [0], sizes: [1], strides: [1] : memref<1x1xf32> to memref<1xf32>
    %4 = arith.constant 1 : index
    %5 = arith.constant 128 : index
    gpu.launch_func @kernels::@reduction_1 blocks in (%4, %4, %4) threads in (%5, %4, %4) args(%2 : memref<5xf32>, %3 : memref<1xf32>) {glow.bytes_moved = 24 : i64}
    func.return
  }
  func.func private @elementwise_1(%0: memref<1x5xf32>, %1: memref<1x1xf32>, %2: memref<1x5xf32> {glow.output = 0 : i64}) attributes {glow.kernel} {
    %3 = memref.reinterpret_cast %0 to offset: [0], sizes: [5], strides: [1] : memref<1x5xf32> to memref<5xf32>
    %4 = memref.reinterpret_cast %1 to offset: [0], sizes: [1], strides: [1] : memref<1x1xf32> to memref<1xf32>
    %5 = memref.reinterpret_cast %2 to offset: [0], sizes: [5], strides: [1] : memref<1x5xf32> to memref<5xf32>
    %6 = arith.constant 1 : index
    %7 = arith.constant 128 : index
    gpu.launch_func @kernels::@elementwise_1 blocks in (%6, %6, %6) threads in (%7, %6, %6) args(%3 : memref<5xf32>, %4 : memref<1xf32>, %5 : memref<5xf32>) {glow.bytes_moved = 44 : i64}
    func.return
  }
  gpu.module @kernels {
    gpu.func @contraction(%0: memref<4xf32>, %1: memref<108xf32>, %2: memref<108xf32>, %3: memref<64xf32>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %4 = gpu.thread_id x
      %5 = gpu.block_id x
      %6 = arith.constant 128 : index
      %7 = arith.muli %5, %6 : index
      %8 = arith.addi %7, %4 : index
      %9 = arith.constant 64 : index
      %10 = arith.cmpi slt, %8, %9 : index
      %11 = arith.constant 4 : index
      %12 = arith.divui %4, %11 : index
      %13 = arith.constant -4 : index
      %14 = arith.muli %12, %13 : index
      %15 = arith.addi %4, %14 : index
      %16 = arith.constant 0 : index
      %17 = arith.constant 3 : index
      %18 = arith.constant 1 : index
      %19 = arith.divui %12, %11 : index
      %20 = arith.constant 48 : index
      %21 = arith.muli %5, %20 : index
      %22 = arith.constant 2 : index
      %23 = arith.muli %19, %22 : index
      %24 = arith.constant 6 : index
      %25 = arith.constant 36 : index
      %26 = arith.addi %21, %23 : index
      %27 = arith.addi %26, %12 : index
      %28 = arith.constant 12 : index
      %29 = arith.constant 0.000000e+00 : f32
      scf.if %10 {
        %30 = memref.load %0[%15] : memref<4xf32>
        %31 = scf.for %32 = %16 to %17 step %18 iter_args(%33 = %30) -> (f32) {
          %34 = arith.muli %32, %24 : index
          %35 = arith.addi %27, %34 : index
          %36 = arith.muli %32, %28 : index
          %37 = arith.addi %15, %36 : index
          %38 = scf.for %39 = %16 to %17 step %18 iter_args(%40 = %33) -> (f32) {
            %41 = arith.addi %35, %39 : index
            %42 = arith.muli %39, %11 : index
            %43 = arith.addi %37, %42 : index
            %44 = scf.for %45 = %16 to %17 step %18 iter_args(%46 = %40) -> (f32) {
              %47 = arith.muli %45, %25 : index
              %48 = arith.addi %41, %47 : index
              %49 = memref.load %1[%48] : memref<108xf32>
              %50 = arith.addi %43, %47 : index
              %51 = memref.load %2[%50] : memref<108xf32>
              %52 = arith.mulf %49, %51 : f32
              %53 = arith.addf %46, %52 : f32
              scf.yield %53 : f32
            }
            scf.yield %44 : f32
          }
          scf.yield %38 : f32
        }
        %54 = arith.cmpf olt, %31, %29 : f32
        %55 = arith.select %54, %29, %31 : f32
        memref.store %55, %3[%8] : memref<64xf32>
      } else {
      }
      gpu.return
    }
    gpu.func @copy(%0: memref<64xf32>, %1: memref<64xf32>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %2 = gpu.thread_id x
      %3 = gpu.block_id x
      %4 = arith.constant 128 : index
      %5 = arith.muli %3, %4 : index
      %6 = arith.addi %5, %2 : index
      %7 = arith.constant 64 : index
      %8 = arith.cmpi slt, %6, %7 : index
      %9 = arith.constant 4 : index
      %10 = arith.divui %2, %9 : index
      %11 = arith.divui %10, %9 : index
      %12 = arith.constant -63 : index
      %13 = arith.muli %11, %12 : index
      %14 = arith.muli %2, %9 : index
      %15 = arith.constant 8 : index
      %16 = arith.muli %3, %15 : index
      %17 = arith.addi %13, %14 : index
      %18 = arith.addi %17, %16 : index
      scf.if %8 {
        %19 = memref.load %0[%18] : memref<64xf32>
        memref.store %19, %1[%6] : memref<64xf32>
      } else {
      }
      gpu.return
    }
    gpu.func @contraction_1(%0: memref<64xf32>, %1: memref<320xf32>, %2: memref<5xf32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      %3 = gpu.thread_id x
      %4 = gpu.block_id x
      %5 = arith.constant -0.000000e+00 : f32
      %6 = arith.constant 0 : index
      %7 = arith.constant 4 : index
      %8 = arith.constant 1 : index
      %9 = arith.constant 3 : index
      %10 = arith.divui %4, %9 : index
      %11 = arith.constant 16 : index
      %12 = arith.divui %3, %11 : index
      %13 = arith.constant 2 : index
      %14 = arith.muli %4, %13 : index
      %15 = arith.constant -6 : index
      %16 = arith.muli %10, %15 : index
      %17 = arith.addi %14, %16 : index
      %18 = arith.addi %17, %12 : index
      %19 = arith.constant 5 : index
      %20 = arith.cmpi slt, %18, %19 : index
      %21 = arith.remui %3, %11 : index
      %22 = arith.minsi %18, %7 : index
      %23 = arith.constant 320 : index
      %24 = arith.muli %10, %23 : index
      %25 = arith.constant 64 : index
      %26 = arith.muli %22, %25 : index
      %27 = arith.addi %24, %26 : index
      %28 = arith.addi %27, %21 : index
      %29 = scf.for %30 = %6 to %7 step %8 iter_args(%31 = %5) -> (f32) {
        %32 = arith.muli %30, %11 : index
        %33 = arith.addi %21, %32 : index
        %34 = arith.addi %28, %32 : index
        %35 = scf.if %20 -> (f32) {
          %36 = memref.load %0[%33] : memref<64xf32>
          %37 = memref.load %1[%34] : memref<320xf32>
          %38 = arith.mulf %36, %37 : f32
          %39 = arith.addf %31, %38 : f32
          scf.yield %39 : f32
        } else {
          scf.yield %31 : f32
        }
        scf.yield %35 : f32
      }
      %40 = arith.constant 0.000000e+00 : f32
      %41 = arith.constant 1 : i32
      %42 = arith.constant 32 : i32
      %43, %44 = gpu.shuffle xor %29, %41, %42 : f32
      %45 = arith.addf %29, %43 : f32
      %46 = arith.constant 2 : i32
      %47, %48 = gpu.shuffle xor %45, %46, %42 : f32
      %49 = arith.addf %45, %47 : f32
      %50 = arith.constant 4 : i32
      %51, %52 = gpu.shuffle xor %49, %50, %42 : f32
      %53 = arith.addf %49, %51 : f32
      %54 = arith.constant 8 : i32
      %55, %56 = gpu.shuffle xor %53, %54, %42 : f32
      %57 = arith.addf %53, %55 : f32
      %58 = arith.addf %40, %57 : f32
      %59 = arith.cmpi slt, %21, %8 : index
      %60 = arith.andi %20, %59 : i1
      %61 = arith.muli %10, %19 : index
      %62 = arith.addi %61, %22 : index
      scf.if %60 {
        memref.store %58, %2[%62] : memref<5xf32>
      } else {
      }
      gpu.return
    }
    gpu.func @reduction(%0: memref<5xf32>, %1: memref<1xf32>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %2 = gpu.thread_id x
      %3 = gpu.block_id x
      %4 = arith.constant 128 : index
      %5 = arith.muli %3, %4 : index
      %6 = arith.addi %5, %2 : index
      %7 = arith.constant 1 : index
      %8 = arith.cmpi slt, %6, %7 : index
      %9 = arith.constant 0xff800000 : f32
      %10 = arith.constant 0 : index
      %11 = arith.constant 5 : index
      scf.if %8 {
        %12 = scf.for %13 = %10 to %11 step %7 iter_args(%14 = %9) -> (f32) {
          %15 = memref.load %0[%13] : memref<5xf32>
          %16 = arith.maximumf %14, %15 fastmath<nsz> : f32
          scf.yield %16 : f32
        }
        memref.store %12, %1[%10] : memref<1xf32>
      } else {
      }
      gpu.return
    }
    gpu.func @elementwise(%0: memref<5xf32>, %1: memref<1xf32>, %2: memref<5xf32>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %3 = gpu.thread_id x
      %4 = gpu.block_id x
      %5 = arith.constant 128 : index
      %6 = arith.muli %4, %5 : index
      %7 = arith.addi %6, %3 : index
      %8 = arith.constant 5 : index
      %9 = arith.cmpi slt, %7, %8 : index
      %10 = arith.constant 0 : index
      scf.if %9 {
        %11 = memref.load %0[%7] : memref<5xf32>
        %12 = memref.load %1[%10] : memref<1xf32>
        %13 = arith.subf %11, %12 : f32
        %14 = arith.constant 8.900000e+01 : f32
        %15 = arith.cmpf ogt, %13, %14 : f32
        %16 = arith.select %15, %14, %13 : f32
        %17 = arith.constant -8.730000e+01 : f32
        %18 = arith.cmpf olt, %13, %17 : f32
        %19 = arith.select %18, %17, %16 : f32
        %20 = arith.constant 1.44269502 : f32
        %21 = arith.mulf %19, %20 fastmath<contract> : f32
        %22 = arith.constant 0x4B40007E : f32
        %23 = arith.addf %21, %22 fastmath<contract> : f32
        %24 = arith.subf %23, %22 fastmath<contract> : f32
        %25 = arith.constant 0.000212194442 : f32
        %26 = arith.mulf %24, %25 fastmath<contract> : f32
        %27 = arith.constant -0.693359375 : f32
        %28 = arith.mulf %24, %27 fastmath<contract> : f32
        %29 = arith.addf %28, %19 fastmath<contract> : f32
        %30 = arith.addf %26, %29 fastmath<contract> : f32
        %31 = arith.bitcast %23 : f32 to i32
        %32 = arith.constant 23 : i32
        %33 = arith.shli %31, %32 : i32
        %34 = arith.constant 0.0027628867 : f32
        %35 = arith.mulf %34, %30 fastmath<contract> : f32
        %36 = arith.constant 0.0167375933 : f32
        %37 = arith.addf %35, %36 fastmath<contract> : f32
        %38 = arith.mulf %37, %30 fastmath<contract> : f32
        %39 = arith.constant 0.0833367929 : f32
        %40 = arith.addf %38, %39 fastmath<contract> : f32
        %41 = arith.mulf %40, %30 fastmath<contract> : f32
        %42 = arith.constant 0.333330393 : f32
        %43 = arith.addf %41, %42 fastmath<contract> : f32
        %44 = arith.mulf %43, %30 fastmath<contract> : f32
        %45 = arith.constant 0.999999881 : f32
        %46 = arith.addf %44, %45 fastmath<contract> : f32
        %47 = arith.mulf %46, %30 fastmath<contract> : f32
        %48 = arith.constant 2.000000e+00 : f32
        %49 = arith.addf %47, %48 fastmath<contract> : f32
        %50 = arith.mulf %49, %30 fastmath<contract> : f32
        %51 = arith.addf %50, %48 fastmath<contract> : f32
        %52 = arith.bitcast %33 : i32 to f32
        %53 = arith.mulf %51, %52 fastmath<contract> : f32
        memref.store %53, %2[%7] : memref<5xf32>
      } else {
      }
      gpu.return
    }
    gpu.func @reduction_1(%0: memref<5xf32>, %1: memref<1xf32>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %2 = gpu.thread_id x
      %3 = gpu.block_id x
      %4 = arith.constant 128 : index
      %5 = arith.muli %3, %4 : index
      %6 = arith.addi %5, %2 : index
      %7 = arith.constant 1 : index
      %8 = arith.cmpi slt, %6, %7 : index
      %9 = arith.constant 0.000000e+00 : f32
      %10 = arith.constant 0 : index
      %11 = arith.constant 5 : index
      %12 = arith.constant 1.000000e+00 : f32
      scf.if %8 {
        %13 = scf.for %14 = %10 to %11 step %7 iter_args(%15 = %9) -> (f32) {
          %16 = memref.load %0[%14] : memref<5xf32>
          %17 = arith.addf %15, %16 : f32
          scf.yield %17 : f32
        }
        %18 = arith.divf %12, %13 : f32
        memref.store %18, %1[%10] : memref<1xf32>
      } else {
      }
      gpu.return
    }
    gpu.func @elementwise_1(%0: memref<5xf32>, %1: memref<1xf32>, %2: memref<5xf32>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %3 = gpu.thread_id x
      %4 = gpu.block_id x
      %5 = arith.constant 128 : index
      %6 = arith.muli %4, %5 : index
      %7 = arith.addi %6, %3 : index
      %8 = arith.constant 5 : index
      %9 = arith.cmpi slt, %7, %8 : index
      %10 = arith.constant 0 : index
      scf.if %9 {
        %11 = memref.load %0[%7] : memref<5xf32>
        %12 = memref.load %1[%10] : memref<1xf32>
        %13 = arith.mulf %11, %12 : f32
        memref.store %13, %2[%7] : memref<5xf32>
      } else {
      }
      gpu.return
    }
  }
}
