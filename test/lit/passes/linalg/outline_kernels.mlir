// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(convert-onnx-to-linalg,fuse-epilogues,outline-kernels)' | filecheck %s

// CHECK-LABEL: @main_graph
// CHECK-NEXT: %[[Y:.*]] = func.call @contraction(%x)
// CHECK-NEXT: return %[[Y]]
// CHECK: func.func private @contraction({{.*}} attributes {glow.kernel}
// CHECK: linalg.fill
// CHECK: arith.mulf
// CHECK: math.tanh
func.func @main_graph(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = "onnx.MatMul"(%x, %x) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = "onnx.Tanh"(%0) : (tensor<8x8xf32>) -> tensor<8x8xf32>
  func.return %1 : tensor<8x8xf32>
}

// -----

!t = tensor<4xf32>

// The join takes along what only it uses: not the shared op, the one outside its branch, or the one with two results.
// CHECK-LABEL: @join
// CHECK-NEXT: %[[OUTSIDE:.*]] = func.call
// CHECK-NEXT: scf.if
// CHECK-NEXT: %[[SHARED:.*]] = func.call
// CHECK-NEXT: %[[FIRST:[^ ]*]], %{{.*}} = func.call
// CHECK-NEXT: %cast = tensor.cast
// CHECK-NEXT: func.call {{.*}}(%x, %[[OUTSIDE]], %[[SHARED]], %[[FIRST]], %cast)
// CHECK-NEXT: scf.yield
#each = affine_map<(i) -> (i)>
func.func @join(%c: i1, %x: !t, %y: tensor<20xf32>) -> (tensor<20xf32>, !t, !t) {
  %outside = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  %0:3 = scf.if %c -> (tensor<20xf32>, !t, !t) {
    %shared = linalg.log ins(%x : !t) outs(%x : !t) -> !t
    %two:2 = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]} outs(%x, %x : !t, !t) {
    ^bb0(%a: f32, %b: f32):
      linalg.yield %b, %a : f32, f32
    } -> (!t, !t)
    %own = linalg.abs ins(%x : !t) outs(%x : !t) -> !t
    %cast = tensor.cast %x : !t to tensor<?xf32>
    %all = tensor.concat dim(0) %own, %outside, %shared, %two#0, %cast : (!t, !t, !t, !t, tensor<?xf32>) -> tensor<20xf32>
    scf.yield %all, %shared, %two#1 : tensor<20xf32>, !t, !t
  } else {
    scf.yield %y, %x, %x : tensor<20xf32>, !t, !t
  }
  func.return %0#0, %0#1, %0#2 : tensor<20xf32>, !t, !t
}

// Only a join takes its producers along.
// CHECK-LABEL: @two_ops
// CHECK-COUNT-2: func.call
func.func @two_ops(%x: !t) -> !t {
  %0 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  %1 = linalg.log ins(%0 : !t) outs(%x : !t) -> !t
  func.return %1 : !t
}

// -----

// One operand is an argument, and the exponential lies outside the branch.
// CHECK-LABEL: @join_in_a_branch
// CHECK-NEXT: %[[OUTSIDE:.*]] = func.call
// CHECK-NEXT: scf.if
// CHECK-NEXT: func.call {{.*}}(%[[OUTSIDE]], %y)
func.func @join_in_a_branch(%c: i1, %x: tensor<4xf32>, %y: tensor<4xf32>, %z: tensor<8xf32>) -> tensor<8xf32> {
  %outside = linalg.exp ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %0 = scf.if %c -> tensor<8xf32> {
    %all = tensor.concat dim(0) %outside, %y : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
    scf.yield %all : tensor<8xf32>
  } else {
    scf.yield %z : tensor<8xf32>
  }
  func.return %0 : tensor<8xf32>
}

// -----

// CHECK-LABEL: @is_a_kernel
// CHECK-NEXT: linalg.exp
func.func private @is_a_kernel(%x: tensor<4xf32>) -> tensor<4xf32> attributes {glow.kernel} {
  %0 = linalg.exp ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  func.return %0 : tensor<4xf32>
}

// -----

// CHECK-LABEL: @on_memrefs
// CHECK-NEXT: linalg.fill
// CHECK-NOT: glow.kernel
func.func @on_memrefs(%zero: f32, %m: memref<8xf32>) {
  linalg.fill ins(%zero : f32) outs(%m : memref<8xf32>)
  func.return
}
