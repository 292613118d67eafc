// RUN: glow-opt %s --fuse-elementwise | filecheck %s

!t = tensor<8xf32>

// CHECK-LABEL: @fused
// CHECK: math.exp
// CHECK-NEXT: math.log
func.func @fused(%x: !t) -> !t {
  %0 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  %1 = linalg.log ins(%0 : !t) outs(%x : !t) -> !t
  return %1 : !t
}

// CHECK-LABEL: @scheduled
// CHECK-NEXT: linalg.exp
// CHECK-NEXT: linalg.log
func.func @scheduled(%x: !t) -> !t {
  %0 = linalg.exp {glow.schedule = {}} ins(%x : !t) outs(%x : !t) -> !t
  %1 = linalg.log ins(%0 : !t) outs(%x : !t) -> !t
  return %1 : !t
}

// CHECK-LABEL: @in_a_kernel
// CHECK-NEXT: linalg.exp
// CHECK-NEXT: linalg.log
func.func private @in_a_kernel(%x: !t) -> !t attributes {glow.kernel} {
  %0 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  %1 = linalg.log ins(%0 : !t) outs(%x : !t) -> !t
  return %1 : !t
}

// CHECK-LABEL: @reads_memory
// CHECK: memref.load
// CHECK: memref.store
// CHECK-NEXT: linalg.log
func.func @reads_memory(%x: !t, %m: memref<f32>, %new: f32) -> !t {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%x : !t) {
  ^bb0(%old: f32):
    %v = memref.load %m[] : memref<f32>
    linalg.yield %v : f32
  } -> !t
  memref.store %new, %m[] : memref<f32>
  %1 = linalg.log ins(%0 : !t) outs(%x : !t) -> !t
  return %1 : !t
}

// CHECK-LABEL: @two_outputs
// CHECK: linalg.log
func.func @two_outputs(%x: !t) -> !t {
  %0:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : !t) outs(%x, %x : !t, !t) {
  ^bb0(%e: f32, %old: f32, %old2: f32):
    linalg.yield %e, %e : f32, f32
  } -> (!t, !t)
  %1 = linalg.log ins(%0#0 : !t) outs(%x : !t) -> !t
  return %1 : !t
}

// CHECK-LABEL: @consumer_has_two_outputs
// CHECK-NEXT: linalg.exp
func.func @consumer_has_two_outputs(%x: !t) -> tensor<8xf32> {
  %1 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  %0:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%1 : !t) outs(%x, %x : !t, !t) {
  ^bb0(%e: f32, %old: f32, %old2: f32):
    linalg.yield %e, %e : f32, f32
  } -> (!t, !t)
  return %0#0 : tensor<8xf32>
}

// These ops keep their destination, and the one after them does not need its own.
// CHECK-LABEL: @destinations
// CHECK: outs(%x
// CHECK: outs(%x
// CHECK-NOT: outs(%x
// CHECK: return
func.func @destinations(%x: !t, %rows: tensor<8x?xf32>) -> (!t, !t, !t) {
  %1 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  %2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%1 : !t) outs(%x : !t) {
  ^bb0(%e: f32, %old: f32):
    %s = arith.addf %e, %old : f32
    linalg.yield %s : f32
  } -> !t
  %3 = linalg.log ins(%rows : tensor<8x?xf32>) outs(%rows : tensor<8x?xf32>) -> tensor<8x?xf32>
  %4 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%3 : tensor<8x?xf32>) outs(%x : !t) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  } -> !t
  %5 = linalg.abs ins(%x : !t) outs(%x : !t) -> !t
  %6 = linalg.tanh ins(%5 : !t) outs(%x : !t) -> !t
  return %2, %4, %6 : !t, !t, !t
}

// CHECK-LABEL: @on_buffers
// CHECK-NEXT: linalg.exp
// CHECK-NEXT: linalg.log
func.func @on_buffers(%m: memref<8xf32>) {
  linalg.exp ins(%m : memref<8xf32>) outs(%m : memref<8xf32>)
  linalg.log ins(%m : memref<8xf32>) outs(%m : memref<8xf32>)
  return
}
