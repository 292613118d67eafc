// RUN: glow-opt %s --fuse-epilogues --outline-kernels | filecheck %s

!t = tensor<8x8xf32>

// Each product gets its own copy of the shared fill.
// CHECK-LABEL: @shared_fill
// CHECK-NOT: linalg
// CHECK-NOT: @elementwise
// CHECK-NOT: @copy
// CHECK: return
func.func @shared_fill(%x: !t, %zero: f32) -> (!t, !t) {
  %0 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %1 = linalg.matmul ins(%x, %x : !t, !t) outs(%0 : !t) -> !t
  %2 = linalg.matmul ins(%x, %x : !t, !t) outs(%0 : !t) -> !t
  return %1, %2 : !t, !t
}

// An init that computes is not repeated. A kernel is named after its node, if it has one.
// CHECK-LABEL: @shared_exponential
// CHECK-NEXT: call @powers(
// CHECK-NEXT: call @contraction
// CHECK-NEXT: call @contraction
func.func @shared_exponential(%x: !t) -> (!t, !t) {
  %0 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t loc("powers")
  %1 = linalg.matmul ins(%x, %x : !t, !t) outs(%0 : !t) -> !t
  %2 = linalg.matmul ins(%x, %x : !t, !t) outs(%0 : !t) -> !t
  return %1, %2 : !t, !t
}

// A fill outside the branch is repeated inside it.
// CHECK-LABEL: @fill_outside
// CHECK-NEXT: scf.if
// CHECK-NEXT: call @contraction
func.func @fill_outside(%c: i1, %x: !t, %zero: f32) -> !t {
  %0 = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %1 = scf.if %c -> !t {
    %2 = linalg.matmul ins(%x, %x : !t, !t) outs(%0 : !t) -> !t
    scf.yield %2 : !t
  } else {
    scf.yield %x : !t
  }
  return %1 : !t
}

// Only the first loop is one over tiles. The others can be interrupted, have an effect, do not update their tensor,
// carry a number, and hold no structured op.
// CHECK-LABEL: @loops
// CHECK-NEXT: call @chain
// CHECK-COUNT-5: scf.for
func.func @loops(%x: !t, %n: index, %fine: i1, %e: f32) -> (!t, !t, !t, !t, !t, !t) {
  %0 = scf.for %i = %n to %n step %n iter_args(%t = %x) -> !t {
    %new = linalg.exp ins(%x : !t) outs(%t : !t) -> !t
    scf.yield %new : !t
  }
  %1 = scf.for %i = %n to %n step %n iter_args(%t = %x) -> !t {
    %new = linalg.exp ins(%x : !t) outs(%t : !t) -> !t
    scf.yield %new : !t
  } {glow.interruptible}
  %2 = scf.for %i = %n to %n step %n iter_args(%t = %x) -> !t {
    cf.assert %fine, "not fine"
    %new = linalg.exp ins(%x : !t) outs(%t : !t) -> !t
    scf.yield %new : !t
  }
  %3 = scf.for %i = %n to %n step %n iter_args(%t = %x) -> !t {
    %new = linalg.exp ins(%t : !t) outs(%x : !t) -> !t
    scf.yield %new : !t
  }
  %4:2 = scf.for %i = %n to %n step %n iter_args(%t = %x, %same = %e) -> (!t, f32) {
    %new = linalg.exp ins(%x : !t) outs(%t : !t) -> !t
    scf.yield %new, %same : !t, f32
  }
  %5 = scf.for %i = %n to %n step %n iter_args(%t = %x) -> !t {
    %new = tensor.insert %e into %t[%i, %i] : !t
    scf.yield %new : !t
  }
  return %0, %1, %2, %3, %4#0, %5 : !t, !t, !t, !t, !t, !t
}

// A kernel would start threads of its own.
// CHECK-LABEL: @in_a_parallel_loop
// CHECK-NOT: call @elementwise
// CHECK: linalg.exp
func.func @in_a_parallel_loop(%x: !t, %m: memref<f32>) {
  scf.forall (%i) in (8) {
    %0 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
    %e = tensor.extract %0[%i, %i] : !t
    memref.store %e, %m[] : memref<f32>
  }
  return
}

// The body of a tensor op takes no call.
// CHECK-LABEL: @in_a_body
// CHECK-NEXT: tensor.generate
// CHECK-NOT: call
// CHECK: tensor.yield
func.func @in_a_body(%x: !t) -> tensor<8xf32> {
  %0 = tensor.generate {
  ^bb0(%i: index):
    %1 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
    %e = tensor.extract %1[%i, %i] : !t
    tensor.yield %e : f32
  } : tensor<8xf32>
  return %0 : tensor<8xf32>
}

// Scalar constants, slices and empty tensors are copied in, and weights are passed. Only a size is marked as one.
// CHECK-LABEL: @arguments
// CHECK-NEXT: arith.constant dense
// CHECK-NEXT: call @elementwise{{.*}}(%x, %offset, %size, %w, %count)
// The loop over tiles is one kernel, with its op inside.
// CHECK: private @chain(
// CHECK-NEXT: scf.for
// CHECK-NEXT: linalg.exp
// CHECK: private @elementwise{{.*}}: tensor<8x8xf32>, %{{[^ ]*}}: index, %{{[^ ]*}}: index {glow.size}, %{{[^ ]*}}: tensor<8xf32>, %{{[^ ]*}}: i32)
func.func @arguments(%x: !t, %offset: index, %size: index, %count: i32) -> tensor<?xf32> {
  %w = arith.constant dense<1.0> : tensor<8xf32>
  %two = arith.constant 2.0 : f32
  %row = tensor.extract_slice %x[%offset, 0] [1, 8] [1, 1] : !t to tensor<8xf32>
  %empty = tensor.empty(%size) : tensor<?xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%row, %w, %count : tensor<8xf32>, tensor<8xf32>, i32) outs(%empty : tensor<?xf32>) {
  ^bb0(%e: f32, %f: f32, %g: i32, %old: f32):
    %p = arith.mulf %e, %two : f32
    linalg.yield %p : f32
  } -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
