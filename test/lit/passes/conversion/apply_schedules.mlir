// RUN: glow-opt %s --pass-pipeline='builtin.module(declare-interface{cpu=haswell},apply-schedules)' | filecheck %s

!data = memref<4x8xf32>
!weights = memref<8x16xf32>
!sums = memref<4x16xf32>

// Two rows share each vector of weights. The sums start in registers, and are stored once, after the epilogue.
// CHECK-LABEL: @tile
// CHECK: scf.parallel
// CHECK: scf.for {{.*}} -> (vector<16xf32>, vector<16xf32>)
// CHECK: vector.load %b
// CHECK-NOT: vector.load
// CHECK: scf.yield
// CHECK-COUNT-2: math.exp
// CHECK-COUNT-2: vector.store
// CHECK-NOT: linalg
func.func @tile(%a: !data, %b: !weights, %c: !sums, %zero: f32) {
  linalg.fill {glow.fused = "init"} ins(%zero : f32) outs(%c : !sums)
  linalg.matmul {glow.schedule = {column_loop = 1, columns = 16, row_loops = [0], rows = 2, task_rows = 1, parallel = true}}
      ins(%a, %b : !data, !weights) outs(%c : !sums)
  linalg.exp {glow.fused = "epilogue"} ins(%c : !sums) outs(%c : !sums)
  func.return
}

// CHECK-LABEL: @ragged_end
// CHECK: vector.store {{.*}} vector<8xf32>
// CHECK: vector.maskedstore {{.*}} vector<4xf32>
func.func @ragged_end(%m: memref<11xf32>, %zero: f32) {
  linalg.fill {glow.schedule = {column_loop = 0, columns = 8}} ins(%zero : f32) outs(%m : memref<11xf32>)
  func.return
}

// The marked op overwrites the weights, which other tiles still need, so it stays outside.
// CHECK-LABEL: @unsafe_epilogue
// CHECK: vector.store
// CHECK: linalg.exp
func.func @unsafe_epilogue(%b: memref<16x16xf32>, %c: memref<16x16xf32>) {
  linalg.matmul {glow.schedule = {column_loop = 1, columns = 16}}
      ins(%b, %b : memref<16x16xf32>, memref<16x16xf32>) outs(%c : memref<16x16xf32>)
  linalg.exp {glow.fused = "epilogue"} ins(%c : memref<16x16xf32>) outs(%b : memref<16x16xf32>)
  func.return
}

// CHECK-LABEL: @no_schedule
// CHECK-NEXT: linalg.fill
func.func @no_schedule(%m: memref<11xf32>, %zero: f32) {
  linalg.fill ins(%zero : f32) outs(%m : memref<11xf32>)
  func.return
}
