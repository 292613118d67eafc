// RUN: glow-opt %s --pass-pipeline='builtin.module(fuse-epilogues,fuse-epilogues)' | filecheck %s
// RUN: glow-opt %s --pass-pipeline='builtin.module(fuse-epilogues)' --remarks --verify-diagnostics
// RUN: glow-opt %s --pass-pipeline='builtin.module(fuse-epilogues{inits-only=true})' | filecheck %s --check-prefix=INITS

!square = tensor<8x8xf32>

// CHECK-LABEL: @activation
// CHECK-NEXT: call @contraction(
// CHECK-NEXT: return
// INITS-LABEL: @activation
// INITS-NEXT: call @contraction(
// INITS-NEXT: linalg.tanh
func.func @activation(%x: !square, %zero: f32) -> !square {
  %0 = linalg.fill ins(%zero : f32) outs(%x : !square) -> !square
  %1 = linalg.matmul ins(%x, %x : !square, !square) outs(%0 : !square) -> !square
  %2 = linalg.tanh ins(%1 : !square) outs(%x : !square) -> !square
  func.return %2 : !square
}

// CHECK-LABEL: @second_user
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: linalg.tanh
func.func @second_user(%x: !square) -> (!square, !square) {
  // expected-remark@+1 {{its result has more than one user}}
  %0 = linalg.matmul ins(%x, %x : !square, !square) outs(%x : !square) -> !square
  %1 = linalg.tanh ins(%0 : !square) outs(%x : !square) -> !square
  func.return %0, %1 : !square, !square
}

// A tile's rows could not be stored as vectors.
// CHECK-LABEL: @transposed
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: linalg.transpose
func.func @transposed(%x: !square) -> !square {
  // expected-remark@+1 {{moves its last axis}}
  %0 = linalg.matmul ins(%x, %x : !square, !square) outs(%x : !square) -> !square
  %1 = linalg.transpose ins(%0 : !square) outs(%x : !square) permutation = [1, 0]
  func.return %1 : !square
}

// CHECK-LABEL: @read_twice
// CHECK-NOT: call
func.func @read_twice(%x: !square) -> !square {
  // expected-remark@+1 {{no epilogue is fused: its user}}
  %0 = linalg.matmul ins(%x, %x : !square, !square) outs(%x : !square) -> !square
  %1 = linalg.add ins(%0, %0 : !square, !square) outs(%x : !square) -> !square
  func.return %1 : !square
}

// The user has a schedule of its own, so it was never meant to be an epilogue.
// CHECK-LABEL: @scheduled_user
// CHECK-NOT: call
func.func @scheduled_user(%x: !square) -> !square {
  %0 = linalg.matmul ins(%x, %x : !square, !square) outs(%x : !square) -> !square
  %1 = linalg.tanh {glow.schedule = {}} ins(%0 : !square) outs(%x : !square) -> !square
  func.return %1 : !square
}

// Neither a reduction nor a return could have been an epilogue, so there is no remark.
// CHECK-LABEL: @no_elementwise_user
// CHECK-NOT: call
func.func @no_elementwise_user(%x: !square) -> !square {
  %0 = linalg.matmul ins(%x, %x : !square, !square) outs(%x : !square) -> !square
  %1 = linalg.matmul ins(%0, %x : !square, !square) outs(%x : !square) -> !square
  func.return %1 : !square
}

// CHECK-LABEL: @unused
func.func @unused(%x: !square) {
  %0 = linalg.matmul ins(%x, %x : !square, !square) outs(%x : !square) -> !square
  func.return
}

// The second run of the pass leaves the kernel as it is.
// CHECK-LABEL: private @contraction(
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: linalg.tanh


