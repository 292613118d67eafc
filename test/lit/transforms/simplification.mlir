// RUN: glow-opt %s --split-input-file --transform-interpreter | filecheck %s

!t = tensor<8xf32>
!v = vector<4xf32>
!op = !transform.any_op

// CHECK-LABEL: @forwarded
// CHECK-NEXT: return %v
func.func @forwarded(%x: !t, %v: !v, %i: index, %pad: f32) -> !v {
  %0 = vector.transfer_write %v, %x[%i] {in_bounds = [true]} : !v, !t
  %1 = vector.transfer_read %0[%i], %pad {in_bounds = [true]} : !t, !v
  return %1 : !v
}

// CHECK-LABEL: @transposed
// CHECK-NEXT: vector.transpose %v, [1, 0]
// CHECK-NEXT: return
func.func @transposed(%x: tensor<4x4xf32>, %v: vector<2x4xf32>, %i: index, %pad: f32) -> vector<4x2xf32> {
  %0 = vector.transfer_write %v, %x[%i, %i] {in_bounds = [true, true]} : vector<2x4xf32>, tensor<4x4xf32>
  %1 = vector.transfer_read %0[%i, %i], %pad {in_bounds = [true, true], permutation_map = affine_map<(a, b) -> (b, a)>}
      : tensor<4x4xf32>, vector<4x2xf32>
  return %1 : vector<4x2xf32>
}

// One read is of other elements, and the other gives its padding past the end.
// CHECK-LABEL: @not_forwarded
// CHECK-COUNT-2: vector.transfer_read
func.func @not_forwarded(%x: !t, %v: !v, %i: index, %j: index, %pad: f32) -> (!v, !v) {
  %0 = vector.transfer_write %v, %x[%i] {in_bounds = [true]} : !v, !t
  %1 = vector.transfer_read %0[%j], %pad {in_bounds = [true]} : !t, !v
  %2 = vector.transfer_write %v, %x[%i] : !v, !t
  %3 = vector.transfer_read %2[%i], %pad : !t, !v
  return %1, %3 : !v, !v
}

// CHECK-LABEL: @overwritten
// CHECK-NEXT: vector.transfer_write %w, %x
// CHECK-NEXT: %kept = vector.transfer_write
// CHECK-NEXT: vector.transfer_write %w, %kept
func.func @overwritten(%x: !t, %v: !v, %w: !v, %i: index) -> (!t, !t, !t) {
  %0 = vector.transfer_write %v, %x[%i] {in_bounds = [true]} : !v, !t
  %1 = vector.transfer_write %w, %0[%i] {in_bounds = [true]} : !v, !t
  %kept = vector.transfer_write %v, %x[%i] {in_bounds = [true]} : !v, !t
  %2 = vector.transfer_write %w, %kept[%i] {in_bounds = [true]} : !v, !t
  return %1, %2, %kept : !t, !t, !t
}

// CHECK-LABEL: @branches
// CHECK: scf.if %c -> (vector<4xf32>)
// CHECK-NEXT: scf.yield %v
func.func @branches(%c: i1, %x: !t, %v: !v, %w: !v, %i: index) -> !v {
  %0 = scf.if %c -> !t {
    %then = vector.transfer_write %v, %x[%i] {in_bounds = [true]} : !v, !t
    scf.yield %then : !t
  } else {
    %else = vector.transfer_write %w, %x[%i] {in_bounds = [true]} : !v, !t
    scf.yield %else : !t
  }
  %pad = arith.constant 0.0 : f32
  %1 = vector.transfer_read %0[%i], %pad {in_bounds = [true]} : !t, !v
  return %1 : !v
}

// The tensor is needed too.
// CHECK-LABEL: @branches_keep_their_tensor
// CHECK: scf.if %c -> (tensor<8xf32>, vector<4xf32>)
func.func @branches_keep_their_tensor(%c: i1, %x: !t, %v: !v, %w: !v, %i: index, %pad: f32) -> (!t, !v) {
  %0 = scf.if %c -> !t {
    %then = vector.transfer_write %v, %x[%i] {in_bounds = [true]} : !v, !t
    scf.yield %then : !t
  } else {
    %else = vector.transfer_write %w, %x[%i] {in_bounds = [true]} : !v, !t
    scf.yield %else : !t
  }
  %1 = vector.transfer_read %0[%i], %pad {in_bounds = [true]} : !t, !v
  return %0, %1 : !t, !v
}

// The paddings come too late to move into the branches, the third read is of other elements, and the last is conditional.
// CHECK-LABEL: @reads_stay_outside
// CHECK: scf.if %c -> (tensor<8xf32>)
// CHECK-COUNT-4: vector.transfer_read %0
func.func @reads_stay_outside(%c: i1, %x: !t, %v: !v, %w: !v, %i: index, %j: index, %early: f32) -> (!v, !v, !v, !v) {
  %0 = scf.if %c -> !t {
    %then = vector.transfer_write %v, %x[%i] {in_bounds = [true]} : !v, !t
    scf.yield %then : !t
  } else {
    %else = vector.transfer_write %w, %x[%i] {in_bounds = [true]} : !v, !t
    scf.yield %else : !t
  }
  %pad = tensor.extract %0[%i] : !t
  %1 = vector.transfer_read %0[%i], %pad {in_bounds = [true]} : !t, !v
  %2 = vector.transfer_read %0[%j], %early {in_bounds = [true]} : !t, !v
  %count = arith.constant 4 : index
  %late = arith.addi %count, %count : index
  %mask = vector.create_mask %late : vector<4xi1>
  %3 = vector.transfer_read %0[%i], %early, %mask {in_bounds = [true]} : !t, !v
  %4 = scf.if %c -> !v {
    %5 = vector.transfer_read %0[%i], %early {in_bounds = [true]} : !t, !v
    scf.yield %5 : !v
  } else {
    scf.yield %v : !v
  }
  return %1, %2, %3, %4 : !v, !v, !v, !v
}

// CHECK-LABEL: @slices
// CHECK: return %x, %shifted, %strided, %flat
func.func @slices(%x: !t, %y: tensor<?xf32>, %z: tensor<1x8xf32>, %i: index) -> (!t, tensor<?xf32>, tensor<?xf32>, !t) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %y, %c0 : tensor<?xf32>
  %whole = tensor.extract_slice %x[0] [8] [1] : !t to !t
  %shifted = tensor.extract_slice %y[0] [%i] [1] : tensor<?xf32> to tensor<?xf32>
  %strided = tensor.extract_slice %y[0] [%n] [%i] : tensor<?xf32> to tensor<?xf32>
  %flat = tensor.extract_slice %z[0, 0] [1, 8] [1, 1] : tensor<1x8xf32> to !t
  return %whole, %shifted, %strided, %flat : !t, tensor<?xf32>, tensor<?xf32>, !t
}

// Only loops that are known to take no step, or one, go.
// CHECK-LABEL: @loops
// CHECK: return %x, %once, %twice, %unknown, %unknown_step, %narrow
func.func @loops(%x: f32, %n: index, %bound: i32) -> (f32, f32, f32, f32, f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %never = scf.for %i = %c0 to %c0 step %c1 iter_args(%s = %x) -> f32 {
    %sum = arith.addf %s, %x : f32
    scf.yield %sum : f32
  }
  %single = scf.for %i = %c0 to %c2 step %c2 iter_args(%s = %x) -> f32 {
    %once = arith.addf %s, %x : f32
    scf.yield %once : f32
  }
  %twice = scf.for %i = %c0 to %c2 step %c1 iter_args(%s = %x) -> f32 {
    %sum = arith.addf %s, %x : f32
    scf.yield %sum : f32
  }
  %unknown = scf.for %i = %c0 to %n step %c1 iter_args(%s = %x) -> f32 {
    %sum = arith.addf %s, %x : f32
    scf.yield %sum : f32
  }
  %unknown_step = scf.for %i = %c0 to %c2 step %n iter_args(%s = %x) -> f32 {
    %sum = arith.addf %s, %x : f32
    scf.yield %sum : f32
  }
  %narrow = scf.for %i = %bound to %bound step %bound iter_args(%s = %x) -> f32 : i32 {
    %sum = arith.addf %s, %x : f32
    scf.yield %sum : f32
  }
  return %never, %single, %twice, %unknown, %unknown_step, %narrow : f32, f32, f32, f32, f32, f32
}

// CHECK-LABEL: @unchanged
// CHECK-NOT: iter_args
// CHECK: return %x
func.func @unchanged(%x: f32, %n: index) -> f32 {
  %0 = scf.for %i = %n to %n step %n iter_args(%s = %x) -> f32 {
    scf.yield %s : f32
  }
  return %0 : f32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.apply_patterns to %root { transform.apply_patterns.canonicalization } : !op
  }
}

// -----

!t = tensor<8xf32>
!v = vector<4xf32>
!op = !transform.any_op

// Only the first element is known to be the one that was written.
// CHECK-LABEL: @elements
// CHECK: vector.extract %one[0]
// CHECK-COUNT-4: tensor.extract
func.func @elements(%x: !t, %one: vector<1xf32>, %v: !v, %mask: vector<1xi1>, %i: index, %j: index) -> (f32, f32, f32, f32, f32) {
  %t0 = vector.transfer_write %one, %x[%i] {in_bounds = [true]} : vector<1xf32>, !t
  %e0 = tensor.extract %t0[%i] : !t
  %t1 = vector.transfer_write %one, %x[%i] {in_bounds = [true]} : vector<1xf32>, !t
  %e1 = tensor.extract %t1[%j] : !t
  %t2 = vector.transfer_write %one, %x[%i], %mask {in_bounds = [true]} : vector<1xf32>, !t
  %e2 = tensor.extract %t2[%i] : !t
  %t3 = vector.transfer_write %one, %x[%i] : vector<1xf32>, !t
  %e3 = tensor.extract %t3[%i] : !t
  %t4 = vector.transfer_write %v, %x[%i] {in_bounds = [true]} : !v, !t
  %e4 = tensor.extract %t4[%i] : !t
  return %e0, %e1, %e2, %e3, %e4 : f32, f32, f32, f32, f32
}

// What comes before the branch, in its block or in an outer one, need not move.
// CHECK-LABEL: @early_operands
// CHECK: scf.if %c -> (vector<4xf32>)
func.func @early_operands(%c: i1, %x: !t, %v: !v, %n: index, %e: f32) {
  %pad = arith.negf %e : f32
  scf.for %j = %n to %n step %n {
    %i = arith.addi %j, %n : index
    %0 = scf.if %c -> !t {
      %then = vector.transfer_write %v, %x[%i] {in_bounds = [true]} : !v, !t
      scf.yield %then : !t
    } else {
      %else = vector.transfer_write %v, %x[%i] {in_bounds = [true]} : !v, !t
      scf.yield %else : !t
    }
    %1 = vector.transfer_read %0[%i], %pad {in_bounds = [true]} : !t, !v
    vector.print %1 : !v
  }
  return
}

// These bounds wrap around, which an index would not.
// CHECK-LABEL: @wrapping_counter
// CHECK: scf.for
func.func @wrapping_counter(%x: f32) {
  %most = arith.constant 127 : i8
  %one = arith.constant 1 : i8
  %start = arith.addi %most, %one : i8
  scf.for %i = %start to %most step %one : i8 {
    vector.print %x : f32
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.apply_patterns to %root { transform.apply_patterns.canonicalization } : !op
  }
}
