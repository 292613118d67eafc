// RUN: glow-opt %s --split-input-file --transform-interpreter --merge-kernels | filecheck %s

!t = tensor<8xf32>
!op = !transform.any_op

// Only the first op can neither fail nor see another value in a later iteration.
// CHECK-LABEL: @speculation
// CHECK-NEXT: %sum = arith.addi
// CHECK-NEXT: scf.for
// CHECK-NEXT: memref.load
// CHECK-NEXT: tensor.extract
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: scf.if
// CHECK: %moving = arith.addi
// CHECK-NEXT: %behind = arith.addi
func.func @speculation(%n: index, %m: memref<f32>, %x: !t, %c: i1) {
  scf.for %i = %n to %n step %n {
    %sum = arith.addi %n, %n : index
    %loaded = memref.load %m[] : memref<f32>
    %element = tensor.extract %x[%n] : !t
    %quotient = arith.divsi %n, %n : index
    %chosen = scf.if %c -> index {
      scf.yield %i : index
    } else {
      scf.yield %n : index
    }
    %moving = arith.addi %i, %n : index
    %behind = arith.addi %moving, %n : index
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.apply_licm to %loop : !op
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

// What only the old op needed goes with it, and what has another user stays.
// CHECK-LABEL: @discarded
// CHECK-NEXT: %shared = tensor.empty
// CHECK-NOT: tensor.empty() : tensor<8xf32>
// CHECK: scf.for
func.func @discarded(%y: !t) -> (!t, !t) {
  %shared = tensor.empty() : !t
  %own = tensor.empty() : !t
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%shared, %own : !t, !t) outs(%y : !t) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    linalg.yield %old : f32
  } -> !t
  return %0, %shared : !t, !t
}

// CHECK-LABEL: @no_loops
// CHECK-NEXT: tensor.extract
// CHECK: %[[NEW:.*]] = tensor.insert
// CHECK-NEXT: return %[[NEW]]
func.func @no_loops(%y: tensor<f32>) -> tensor<f32> {
  %0 = linalg.generic {indexing_maps = [affine_map<() -> ()>],
      iterator_types = []} outs(%y : tensor<f32>) {
  ^bb0(%old: f32):
    linalg.yield %old : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %loops = transform.structured.convert_to_loops %g : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @copy_of_a_buffer
// CHECK: memref.copy %a
func.func @copy_of_a_buffer(%a: memref<10x7xf32>, %b: memref<7x12xf32>, %c: memref<10x12xf32>) {
  linalg.matmul ins(%a, %b : memref<10x7xf32>, memref<7x12xf32>) outs(%c : memref<10x12xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %new = transform.structured.promote %m : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

// One operand of the write moves with the loop, so neither leaves it.
// CHECK-LABEL: @partly_invariant
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.addi
// CHECK-NEXT: vector.transfer_read
func.func @partly_invariant(%m: memref<8xf32>, %first: index, %n: index, %pad: f32) {
  scf.for %i = %first to %n step %n {
    %place = arith.addi %i, %n : index
    %v = vector.transfer_read %m[%place], %pad {in_bounds = [true]} : memref<8xf32>, vector<4xf32>
    vector.transfer_write %v, %m[%place] {in_bounds = [true]} : vector<4xf32>, memref<8xf32>
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.loop.hoist_loop_invariant_subsets %loop : !op
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

// The branch loses its tensor, and has no argument to lose.
// CHECK-LABEL: @dropped_result
// CHECK: scf.if %c -> (vector<4xf32>)
func.func @dropped_result(%c: i1, %x: !t, %v: vector<4xf32>, %i: index, %pad: f32) -> vector<4xf32> {
  %1 = scf.if %c -> !t {
    %then = vector.transfer_write %v, %x[%i] {in_bounds = [true]} : vector<4xf32>, !t
    scf.yield %then : !t
  } else {
    %else = vector.transfer_write %v, %x[%i] {in_bounds = [true]} : vector<4xf32>, !t
    scf.yield %else : !t
  }
  %0 = vector.transfer_read %1[%i], %pad {in_bounds = [true]} : !t, vector<4xf32>
  return %0 : vector<4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.apply_patterns to %root { transform.apply_patterns.canonicalization } : !op
  }
}

// -----

!op = !transform.any_op

// The ops of a kernel are sorted by the dataflow, unless one has an effect.
// CHECK-LABEL: @pure
// CHECK-NEXT: arith.negf
// CHECK-LABEL: @effect
// CHECK-NEXT: memref.load
// CHECK-NEXT: memref.store
func.func private @pure(%x: f32) -> (f32, f32) attributes {glow.kernel} {
  %b = math.exp %x : f32
  %a = arith.negf %x : f32
  return %a, %b : f32, f32
}
func.func private @effect(%x: f32, %m: memref<f32>) -> f32 attributes {glow.kernel} {
  %old = memref.load %m[] : memref<f32>
  memref.store %x, %m[] : memref<f32>
  return %old : f32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.apply_dce to %root : !op
  }
}

// -----

!op = !transform.any_op

// An unused op would come after the terminator.
// CHECK-LABEL: @unused_op
// CHECK-NEXT: scf.for
// CHECK-NEXT: math.exp
func.func private @unused_op(%x: f32, %n: index) -> f32 attributes {glow.kernel} {
  %0 = scf.for %i = %n to %n step %n iter_args(%same = %x) -> f32 {
    %unused = math.exp %x : f32
    scf.yield %same : f32
  }
  return %0 : f32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
  }
}
