// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(declare-gpu,expand-gpu-math)' | filecheck %s
// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(declare-gpu{arch=webgpu},expand-gpu-math)' | filecheck %s --check-prefix=WEB

// CHECK-LABEL: gpu.func @power
// CHECK-NOT: math.{{powf|exp|log}}
// CHECK: gpu.return
// WEB-LABEL: gpu.func @power
// WEB-NOT: math.{{powf|log}}
// WEB: math.exp
gpu.module @kernels {
  gpu.func @power(%x: memref<32xf32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %i = gpu.thread_id x
    %0 = memref.load %x[%i] : memref<32xf32>
    %1 = math.powf %0, %0 : f32
    memref.store %1, %x[%i] : memref<32xf32>
    gpu.return
  }

  // The polynomials have too few terms for doubles.
  // CHECK-LABEL: gpu.func @double
  // CHECK: math.sin {{.*}} : f64
  gpu.func @double(%x: memref<1xf64>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %i = gpu.thread_id x
    %0 = memref.load %x[%i] : memref<1xf64>
    %1 = math.sin %0 : f64
    memref.store %1, %x[%i] : memref<1xf64>
    gpu.return
  }
}

// CHECK-LABEL: func.func @host
// CHECK-NEXT: math.exp
func.func @host(%x: f32) -> f32 {
  %0 = math.exp %x : f32
  func.return %0 : f32
}
