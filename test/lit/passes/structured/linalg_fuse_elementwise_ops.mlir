// RUN: glow-opt %s --linalg-generalize-named-ops --linalg-fuse-elementwise-ops | filecheck %s
// RUN: glow-opt %s --linalg-fuse-elementwise-ops | filecheck %s --check-prefix=NAMED
// RUN: glow-opt %s --linalg-generalize-named-ops --linalg-fuse-elementwise-ops --remarks -o /dev/null 2>&1 | filecheck %s --check-prefix=REMARK
// REMARK: does not take in its producer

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
// CHECK: memref.store
// CHECK-NOT: memref.load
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

#same = affine_map<(i) -> (i)>
#unary = {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
!v = tensor<4xf32>

// CHECK-LABEL: @shared_producer(
// CHECK: math.exp
// CHECK-NOT: math.exp
func.func @shared_producer(%x: !v) -> (!v, !v) {
  %0 = linalg.exp ins(%x : !v) outs(%x : !v) -> !v
  %1 = linalg.abs ins(%0 : !v) outs(%x : !v) -> !v
  return %0, %1 : !v, !v
}

// It writes only every other element.
// CHECK-LABEL: @partial_producer(
// CHECK-COUNT-2: linalg.generic
func.func @partial_producer(%half: tensor<2xf32>, %x: !v) -> !v {
  %0 = linalg.generic {indexing_maps = [#same, affine_map<(i) -> (i * 2)>], iterator_types = ["parallel"]}
      ins(%half : tensor<2xf32>) outs(%x : !v) { ^bb0(%a: f32, %b: f32): linalg.yield %a : f32 } -> !v
  %1 = linalg.exp ins(%0 : !v) outs(%x : !v) -> !v
  return %1 : !v
}

// The bits of a NaN are not written anew.
// CHECK-LABEL: @uniform_nan(
// CHECK: ins(%nan :
func.func @uniform_nan(%x: !v) -> !v {
  %nan = arith.constant dense<0x7FC00000> : !v
  %0 = linalg.exp ins(%nan : !v) outs(%x : !v) -> !v
  return %0 : !v
}

// The producers have a schedule, an encoding and a vector as an operand.
// CHECK-LABEL: @special_producers(
// CHECK-COUNT-6: linalg.generic
func.func @special_producers(%x: !v, %sparse: tensor<4xf32, "sparse">, %lanes: vector<4xf32>) -> (!v, !v, !v) {
  %0 = linalg.generic #unary ins(%x : !v) outs(%x : !v) attrs = {glow.schedule = {}} {
    ^bb0(%a: f32, %b: f32): linalg.yield %a : f32 } -> !v
  %1 = linalg.exp ins(%0 : !v) outs(%x : !v) -> !v
  %2 = linalg.generic #unary ins(%sparse : tensor<4xf32, "sparse">) outs(%x : !v) {
    ^bb0(%a: f32, %b: f32): linalg.yield %a : f32 } -> !v
  %3 = linalg.exp ins(%2 : !v) outs(%x : !v) -> !v
  %4 = linalg.generic #unary ins(%lanes : vector<4xf32>) outs(%x : !v) {
  ^bb0(%a: vector<4xf32>, %b: f32):
    linalg.yield %b : f32
  } -> !v
  %5 = linalg.exp ins(%4 : !v) outs(%x : !v) -> !v
  return %1, %3, %5 : !v, !v, !v
}

// CHECK-LABEL: @user_with_an_effect(
// CHECK-COUNT-2: linalg.generic
func.func @user_with_an_effect(%x: !v, %c: i1) -> !v {
  %0 = linalg.exp ins(%x : !v) outs(%x : !v) -> !v
  %1 = linalg.generic #unary ins(%0 : !v) outs(%x : !v) {
  ^bb0(%a: f32, %b: f32):
    cf.assert %c, "may fail"
    linalg.yield %a : f32
  } -> !v
  return %1 : !v
}
