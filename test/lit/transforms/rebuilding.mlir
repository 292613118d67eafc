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

// CHECK-LABEL: @on_buffers
// CHECK-NEXT: linalg.exp
// CHECK-NEXT: linalg.log
func.func @on_buffers(%m: memref<8xf32>) {
  linalg.exp ins(%m : memref<8xf32>) outs(%m : memref<8xf32>)
  linalg.log ins(%m : memref<8xf32>) outs(%m : memref<8xf32>)
  return
}
