// RUN: glow-opt %s --transform-interpreter | filecheck %s

!t = tensor<4xf32>
!op = !transform.any_op

// CHECK-LABEL: @equal
// CHECK-NEXT: %a = arith.addf
// CHECK-NEXT: return %a, %a
func.func @equal(%x: f32) -> (f32, f32) {
  %a = arith.addf %x, %x : f32
  %b = arith.addf %x, %x : f32
  return %a, %b : f32, f32
}

// CHECK-LABEL: @loads_and_empty_tensors
// CHECK: return %a, %b, %c, %d
func.func @loads_and_empty_tensors(%m: memref<f32>, %x: f32) -> (f32, f32, !t, !t) {
  %a = memref.load %m[] : memref<f32>
  memref.store %x, %m[] : memref<f32>
  %b = memref.load %m[] : memref<f32>
  %c = tensor.empty() : !t
  %d = tensor.empty() : !t
  return %a, %b, %c, %d : f32, f32, !t, !t
}

// CHECK-LABEL: @returns
// CHECK-COUNT-2: linalg.yield
func.func @returns(%x: !t) -> !t {
  %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%x : !t) {
  ^bb0(%old: f32):
    linalg.yield %old : f32
  } -> !t
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%1 : !t) {
  ^bb0(%old: f32):
    linalg.yield %old : f32
  } -> !t
  return %0 : !t
}

// CHECK-LABEL: @branches
// CHECK-COUNT-2: scf.yield %x
func.func @branches(%c: i1, %x: f32) -> f32 {
  %0 = scf.if %c -> f32 {
    scf.yield %x : f32
  } else {
    scf.yield %x : f32
  }
  return %0 : f32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.apply_cse to %root : !op
  }
}
