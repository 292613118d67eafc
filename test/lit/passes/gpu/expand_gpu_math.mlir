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
}

// CHECK-LABEL: func.func @host
// CHECK-NEXT: math.exp
func.func @host(%x: f32) -> f32 {
  %0 = math.exp %x : f32
  func.return %0 : f32
}
