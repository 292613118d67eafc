// RUN: glow-opt %s --schedules=%S/Inputs/schedules.mlir --glow-to-linalg --emit-schedules=- | filecheck %s
// RUN: glow-opt %s --schedules=%S/Inputs/schedules.mlir --glow-to-memref --stop-after=apply-schedules | filecheck %s --check-prefix=APPLIED
// RUN: not glow-opt %s --schedules=%S/Inputs/unknown_kernel.mlir --glow-to-memref 2>&1 | filecheck %s --check-prefix=UNKNOWN
// RUN: glow-opt %s --glow-to-linalg --emit-schedules=- | filecheck %s --check-prefix=DEFAULT
// RUN: not glow-opt %s --schedules=%s --glow-to-memref 2>&1 | filecheck %s --check-prefix=NO-SCRIPTS

!t = tensor<8xf32>

// The two equal kernels were merged. Each has a script, so the second gets its own function again.
// APPLIED: call @first(
// APPLIED-NEXT: call @second(
// APPLIED: private @second(
// APPLIED: step %c4
// APPLIED: private @first(
// APPLIED: step %c2
// APPLIED-NOT: transform.

// The scripts that were given come out again with their helper, and the third kernel's comes from a strategy.
// CHECK: named_sequence @halves(
// CHECK-NOT: @unused
// CHECK: named_sequence @second(
// CHECK: named_sequence @first(
// CHECK: named_sequence @third(
// CHECK: glow.label = "elementwise"

// DEFAULT: named_sequence @first(
// DEFAULT-NOT: @second(
// UNKNOWN: unknown_kernel.mlir:1:1: error: {{.*}} is for the kernel 'frist', which the model lacks; the nearest names are 'first'
// NO-SCRIPTS: 'func.func' does not belong in a file of schedules
func.func @main_graph(%x: !t, %y: !t) -> (!t, !t, !t) {
  %0 = "onnx.Exp"(%x) : (!t) -> !t loc("first")
  %1 = "onnx.Exp"(%y) : (!t) -> !t loc("second")
  %2 = "onnx.Log"(%y) : (!t) -> !t loc("third")
  return %0, %1, %2 : !t, !t, !t
}
