// RUN: glow-opt %s --pass-pipeline='builtin.module(choose-schedules{cpu=icelake-server})' | filecheck %s --check-prefixes=CHECK,AVX512
// RUN: glow-opt %s --pass-pipeline='builtin.module(choose-schedules{cpu=haswell})' | filecheck %s --check-prefixes=CHECK,AVX2
// RUN: not glow-opt %s --pass-pipeline='builtin.module(choose-schedules{cpu=haswell},choose-schedules{cpu=znver4})' 2>&1 | filecheck %s --check-prefix=CONFLICT

// CONFLICT: cpu=znver4 conflicts with the module, which is already compiled for haswell

!big = tensor<192x64xf32>
!weights = tensor<64x64xf32>

// The tile fills the registers: 24 of 32, or 12 of 16.
// CHECK-LABEL: @matmul
// AVX512: column_loop = 1 : i64, columns = 64 : i64, row_loops = [0 : i64], rows = 6 : i64
// AVX512-NOT: depth
// AVX2: column_loop = 1 : i64, columns = 16 : i64, row_loops = [0 : i64], rows = 6 : i64
// AVX2-SAME: depth = 4
// CHECK-SAME: parallel = true
func.func @matmul(%a: !big, %b: !weights, %c: !big) -> !big {
  %0 = linalg.matmul ins(%a, %b : !big, !weights) outs(%c : !big) -> !big
  func.return %0 : !big
}

// These take one step at a time: a small product, a single row, and a sum that 4 does not divide.
// CHECK-LABEL: @single_steps
// CHECK-NOT: depth
func.func @single_steps(%small: tensor<16x16xf32>, %row: tensor<1x512xf32>, %square: tensor<512x512xf32>,
    %a: tensor<192x66xf32>, %b: tensor<66x64xf32>, %c: !big) -> (tensor<16x16xf32>, tensor<1x512xf32>, !big) {
  %0 = linalg.matmul ins(%small, %small : tensor<16x16xf32>, tensor<16x16xf32>) outs(%small : tensor<16x16xf32>) -> tensor<16x16xf32>
  %1 = linalg.matmul ins(%row, %square : tensor<1x512xf32>, tensor<512x512xf32>) outs(%row : tensor<1x512xf32>) -> tensor<1x512xf32>
  %2 = linalg.matmul ins(%a, %b : tensor<192x66xf32>, tensor<66x64xf32>) outs(%c : !big) -> !big
  func.return %0, %1, %2 : tensor<16x16xf32>, tensor<1x512xf32>, !big
}

// Each matrix of weights is small, but all of them together are worth fetching ahead.
// CHECK-LABEL: @batch_of_weights
// CHECK: prefetch = true
func.func @batch_of_weights(%a: tensor<36x49x32xf32>) -> tensor<36x49x32xf32> {
  %b = arith.constant dense<1.0> : tensor<36x32x32xf32>
  %0 = linalg.batch_matmul ins(%a, %b : tensor<36x49x32xf32>, tensor<36x32x32xf32>) outs(%a : tensor<36x49x32xf32>) -> tensor<36x49x32xf32>
  func.return %0 : tensor<36x49x32xf32>
}

// A depthwise convolution gives up a vector for rows that divide the line. Pooling takes whole pixels.
// CHECK-LABEL: @windows
// AVX512: columns = 32 : i64, row_loops = [2 : i64], rows = 7 : i64, {{.*}}unrolled_loops = [5 : i64]
// AVX2: columns = 8 : i64, row_loops = [2 : i64], rows = 7 : i64, {{.*}}unrolled_loops = [4 : i64, 5 : i64]
// AVX512: columns = 64 : i64, row_loops = [2 : i64], rows = 4 : i64
// AVX2: columns = 64 : i64, row_loops = [2 : i64], task_rows
!padded = tensor<1x16x16x64xf32>
!plane = tensor<1x14x14x64xf32>
func.func @windows(%x: !padded, %w: tensor<3x3x64xf32>, %window: tensor<3x3xf32>, %y: !plane) -> (!plane, !plane) {
  %0 = linalg.depthwise_conv_2d_nhwc_hwc {strides = dense<1> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%x, %w : !padded, tensor<3x3x64xf32>) outs(%y : !plane) -> !plane
  %1 = linalg.pooling_nhwc_max {strides = dense<1> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%x, %window : !padded, tensor<3x3xf32>) outs(%y : !plane) -> !plane
  func.return %0, %1 : !plane, !plane
}

// Many rows are transposed in squares, and the last one apart. A few are not worth the code.
// CHECK-LABEL: @uneven_transposes
// CHECK: rows = 4 : i64, peel_rows = true
// CHECK-NOT: rows = 4
func.func @uneven_transposes(%a: tensor<64x85xf32>, %b: tensor<85x64xf32>, %c: tensor<64x7xf32>, %d: tensor<7x64xf32>)
    -> (tensor<85x64xf32>, tensor<7x64xf32>) {
  %0 = linalg.transpose ins(%a : tensor<64x85xf32>) outs(%b : tensor<85x64xf32>) permutation = [1, 0]
  %1 = linalg.transpose ins(%c : tensor<64x7xf32>) outs(%d : tensor<7x64xf32>) permutation = [1, 0]
  func.return %0, %1 : tensor<85x64xf32>, tensor<7x64xf32>
}

// CHECK-LABEL: @has_a_schedule
// CHECK: glow.schedule = {column_loop = 0 : i64, columns = 4 : i64}}
func.func @has_a_schedule(%x: f32, %c: !big) -> !big {
  %0 = linalg.fill {glow.schedule = {column_loop = 0, columns = 4}} ins(%x : f32) outs(%c : !big) -> !big
  func.return %0 : !big
}

// Lines of a dynamic width are not flattened where that takes divisions, and a window's last tile is peeled.
// CHECK-LABEL: @dynamic_width
// CHECK: row_loops = [2 : i64]
// AVX512: row_loops = [2 : i64], rows = 8 : i64, peel_rows = true
// AVX2: row_loops = [2 : i64], rows = 4 : i64, task_rows
// CHECK: row_loops = [0 : i64, 1 : i64, 2 : i64]
!image = tensor<?x?x?x32xf32>
func.func @dynamic_width(%x: !image, %y: !image, %w: tensor<2x2x32x32xf32>, %d: tensor<3x3x32xf32>, %m: tensor<32x32xf32>)
    -> (!image, !image, !image) {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : !image, tensor<2x2x32x32xf32>) outs(%y : !image) -> !image
  %1 = linalg.depthwise_conv_2d_nhwc_hwc {strides = dense<1> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%x, %d : !image, tensor<3x3x32xf32>) outs(%y : !image) -> !image
  %2 = linalg.contract indexing_maps = [affine_map<(n, y, x, f, c) -> (n, y, x, c)>, affine_map<(n, y, x, f, c) -> (c, f)>,
      affine_map<(n, y, x, f, c) -> (n, y, x, f)>] ins(%x, %m : !image, tensor<32x32xf32>) outs(%y : !image) -> !image
  func.return %0, %1, %2 : !image, !image, !image
}
