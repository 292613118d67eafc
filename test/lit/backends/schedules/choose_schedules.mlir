// RUN: glow-opt %s --pass-pipeline='builtin.module(choose-schedules{cpu=icelake-server})' | filecheck %s --check-prefixes=CHECK,AVX512
// RUN: glow-opt %s --pass-pipeline='builtin.module(choose-schedules{cpu=haswell})' | filecheck %s --check-prefixes=CHECK,AVX2
// RUN: not glow-opt %s --pass-pipeline='builtin.module(choose-schedules{cpu=haswell},choose-schedules{cpu=znver4})' 2>&1 | filecheck %s --check-prefix=CONFLICT

// CONFLICT: cpu=znver4 conflicts with the module, which is already compiled for haswell

!big = tensor<192x64xf32>
!weights = tensor<64x64xf32>

// The tile fills the registers: 24 of 32, or 12 of 16.
// CHECK-LABEL: @matmul
// AVX512: column_loop = 1 : i64, columns = 64 : i64, row_loops = [0 : i64], rows = 6 : i64
// AVX2: column_loop = 1 : i64, columns = 16 : i64, row_loops = [0 : i64], rows = 6 : i64
// CHECK-SAME: parallel = true
func.func @matmul(%a: !big, %b: !weights, %c: !big) -> !big {
  %0 = linalg.matmul ins(%a, %b : !big, !weights) outs(%c : !big) -> !big
  func.return %0 : !big
}

// CHECK-LABEL: @has_a_schedule
// CHECK: glow.schedule = {column_loop = 0 : i64, columns = 4 : i64}}
func.func @has_a_schedule(%x: f32, %c: !big) -> !big {
  %0 = linalg.fill {glow.schedule = {column_loop = 0, columns = 4}} ins(%x : f32) outs(%c : !big) -> !big
  func.return %0 : !big
}
