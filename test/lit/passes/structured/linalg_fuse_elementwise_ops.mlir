// RUN: glow-opt %s --linalg-generalize-named-ops --linalg-fuse-elementwise-ops | filecheck %s
// RUN: glow-opt %s --linalg-fuse-elementwise-ops | filecheck %s --check-prefix=NAMED

!t = tensor<4x4xf32>

// CHECK-LABEL: @chain(
// CHECK-NEXT: linalg.generic {{.*}} ins(%a : tensor<4x4xf32>)
// CHECK: math.exp
// CHECK: arith.addf
// CHECK-NOT: linalg.generic
// NAMED: linalg.exp
// NAMED: linalg.add
func.func @chain(%a: !t, %out: !t) -> !t {
  %ones = arith.constant dense<1.0> : !t
  %0 = linalg.exp ins(%a : !t) outs(%out : !t) -> !t
  %1 = linalg.add ins(%0, %ones : !t, !t) outs(%out : !t) -> !t
  return %1 : !t
}

// CHECK-LABEL: @another_user(
// CHECK-COUNT-2: linalg.generic
func.func @another_user(%a: !t) -> (!t, !t) {
  %0 = linalg.exp ins(%a : !t) outs(%a : !t) -> !t
  %1 = linalg.exp ins(%0 : !t) outs(%a : !t) -> !t
  return %0, %1 : !t, !t
}

// CHECK-LABEL: @reduction(
// CHECK-COUNT-2: linalg.generic
func.func @reduction(%a: !t) -> !t {
  %0 = linalg.matmul ins(%a, %a : !t, !t) outs(%a : !t) -> !t
  %1 = linalg.exp ins(%0 : !t) outs(%a : !t) -> !t
  return %1 : !t
}

// The buffer changes between the two.
// CHECK-LABEL: @reads_memory(
// CHECK-COUNT-2: linalg.generic
func.func @reads_memory(%a: !t, %m: memref<f32>, %x: f32) -> !t {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%a : !t) {
  ^bb0(%unused: f32):
    %read = memref.load %m[] : memref<f32>
    linalg.yield %read : f32
  } -> !t
  memref.store %x, %m[] : memref<f32>
  %1 = linalg.exp ins(%0 : !t) outs(%a : !t) -> !t
  return %1 : !t
}
