// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(apply-gpu-schedules,fit-bindings)' | filecheck %s

#same = affine_map<(i) -> (i)>
!small = memref<8xf32>

module attributes {glow.gpu = {arch = "webgpu", shared_bytes = 1024, max_threads = 256, max_blocks = 65535,
                               busy_blocks = 1, max_bindings = 3, binding_bytes = 256}} {
  // CHECK-LABEL: func.func @large
  // CHECK: args({{.*}}memref<64xf32, strided<[1]>>, {{.*}}memref<64xf32, strided<[1], offset: 64>>, {{.*}}memref<22xf32,
  func.func @large(%x: memref<150xf32>) {
    %one = arith.constant 1.0 : f32
    linalg.fill ins(%one : f32) outs(%x : memref<150xf32>)
    func.return
  }

  // CHECK-LABEL: func.func @many
  // CHECK: %[[PACKED:.*]] = memref.alloc() : memref<16xf32>
  // CHECK-COUNT-2: gpu.launch_func @kernels::@many_part
  // CHECK: gpu.launch_func @kernels::@many {{.*}} args(%c : memref<8xf32>, %y : memref<8xf32>, %[[PACKED]] : memref<16xf32>)
  func.func @many(%a: !small, %b: !small, %c: !small, %y: !small) {
    linalg.generic {indexing_maps = [#same, #same, #same, #same], iterator_types = ["parallel"]}
        ins(%a, %b, %c : !small, !small, !small) outs(%y : !small) {
    ^bb0(%p: f32, %q: f32, %r: f32, %unused: f32):
      %0 = math.fma %p, %q, %r : f32
      linalg.yield %0 : f32
    }
    func.return
  }

  // CHECK-LABEL: func.func @fits
  // CHECK: args(%x : memref<8xf32>, %y : memref<8xf32>)
  func.func @fits(%x: !small, %y: !small) {
    memref.copy %x, %y : !small to !small
    func.return
  }
}

// -----

module attributes {glow.gpu = {arch = "webgpu", shared_bytes = 1024, max_threads = 256, max_blocks = 65535,
                               busy_blocks = 1, max_bindings = 2, binding_bytes = 256}} {
  func.func @too_large(%x: memref<150xf32>) {
    %one = arith.constant 1.0 : f32
    // expected-error @below {{has a tensor of 600 bytes, and all its tensors must fit in 2 buffers of 256 bytes}}
    linalg.fill ins(%one : f32) outs(%x : memref<150xf32>)
    func.return
  }
}

// -----

!full = memref<64xf32>

// Each input fills a binding, so no two can share one.
module attributes {glow.gpu = {arch = "webgpu", shared_bytes = 1024, max_threads = 256, max_blocks = 65535,
                               busy_blocks = 1, max_bindings = 2, binding_bytes = 256}} {
  func.func @full_inputs(%a: !full, %b: !full, %y: !full) {
    // expected-error @below {{has a tensor of 256 bytes, and all its tensors must fit in 2 buffers of 256 bytes}}
    linalg.add ins(%a, %b : !full, !full) outs(%y : !full)
    func.return
  }
}

// -----

// The output is the smallest buffer, but the kernel writes it, so the inputs are packed.
// CHECK-LABEL: func.func @small_output
// CHECK: gpu.launch_func @kernels::@small_output {{.*}} args(%y : memref<2xf32>, %{{.*}} : memref<16xf32>)
module attributes {glow.gpu = {arch = "webgpu", shared_bytes = 1024, max_threads = 256, max_blocks = 65535,
                               busy_blocks = 1, max_bindings = 2, binding_bytes = 256}} {
  func.func @small_output(%a: memref<8xf32>, %b: memref<8xf32>, %y: memref<2xf32>) {
    %p = memref.subview %a[0] [2] [1] : memref<8xf32> to memref<2xf32, strided<[1]>>
    %q = memref.subview %b[0] [2] [1] : memref<8xf32> to memref<2xf32, strided<[1]>>
    linalg.add ins(%p, %q : memref<2xf32, strided<[1]>>, memref<2xf32, strided<[1]>>) outs(%y : memref<2xf32>)
    func.return
  }
}

// -----

// CHECK-LABEL: func.func @no_limits
// CHECK: args(%x : memref<150xf32>)
module attributes {glow.gpu = {arch = "sm_80", shared_bytes = 1024, max_threads = 256, max_blocks = 65535,
                               busy_blocks = 1}} {
  func.func @no_limits(%x: memref<150xf32>) {
    %one = arith.constant 1.0 : f32
    linalg.fill ins(%one : f32) outs(%x : memref<150xf32>)
    func.return
  }
}
