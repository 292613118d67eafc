// RUN: glow-opt %s --split-input-file --sccp | filecheck %s
// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(func.func(sccp))' | filecheck %s --check-prefix=ALONE

// On one function, it knows nothing of the callers.
// ALONE: return %one,
// ALONE-LABEL: func.func private @private(
// ALONE-NEXT: arith.addi

// The first value stays 1 in every iteration, and the second does not.
// CHECK-LABEL: @through_a_loop(
// CHECK: %[[LOOP:\w+]], %[[GROWN:\w+]] = scf.for
// CHECK: return %one, %[[GROWN]]
func.func @through_a_loop(%n: index, %step: index) -> (i32, i32) {
  %one = arith.constant 1 : i32
  %0:2 = scf.for %i = %step to %n step %step iter_args(%a = %one, %b = %one) -> (i32, i32) {
    %same = arith.muli %a, %a : i32
    %more = arith.addi %b, %a : i32
    scf.yield %same, %more : i32, i32
  }
  return %0#0, %0#1 : i32, i32
}

// -----

// The edge with the unknown value is never taken.
// CHECK-LABEL: @through_a_branch(
// CHECK: return %one
func.func @through_a_branch(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %holds = arith.cmpi eq, %one, %one : i32
  cf.cond_br %holds, ^end(%one : i32), ^end(%x : i32)
^end(%result: i32):
  return %result : i32
}

// -----

// CHECK-LABEL: func.func private @private(
// CHECK-NEXT: arith.constant 4 : i32
// CHECK-LABEL: func.func @public(
// CHECK-NEXT: arith.addi
// CHECK-LABEL: func.func private @two_callers(
// CHECK-NEXT: arith.addi
func.func private @private(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  return %0 : i32
}
func.func @public(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  return %0 : i32
}
func.func private @two_callers(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  return %0 : i32
}
func.func @main() -> (i32, i32, i32) {
  %two = arith.constant 2 : i32
  %four = func.call @private(%two) : (i32) -> i32
  %0 = func.call @public(%two) : (i32) -> i32
  %1 = func.call @two_callers(%two) : (i32) -> i32
  %2 = func.call @two_callers(%four) : (i32) -> i32
  return %0, %1, %2 : i32, i32, i32
}

// -----

// The body of a named op keeps its form.
// CHECK-LABEL: @named_op(
// CHECK: linalg.map
// CHECK: arith.addi %one, %one
func.func @named_op(%y: tensor<2xi32>) -> tensor<2xi32> {
  %one = arith.constant 1 : i32
  %0 = linalg.map ins(%y : tensor<2xi32>) outs(%y : tensor<2xi32>) (%a: i32, %unused: i32) {
    %two = arith.addi %one, %one : i32
    %product = arith.muli %a, %two : i32
    linalg.yield %product : i32
  }
  return %0 : tensor<2xi32>
}
