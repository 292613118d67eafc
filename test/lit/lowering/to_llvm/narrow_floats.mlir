// RUN: glow-opt %s --pass-pipeline='builtin.module(glow-to-llvm{cpu=x86-64})' | filecheck %s --check-prefixes=CHECK,SSE
// RUN: glow-opt %s --pass-pipeline='builtin.module(glow-to-llvm{cpu=haswell})' | filecheck %s --check-prefixes=CHECK,F16C

// A bf16 is the top half of an f32. The sum is rounded with integer arithmetic.
// CHECK-LABEL: llvm.func @main_graph(
// CHECK-SAME: i16) -> i16
// CHECK: llvm.shl
// CHECK: llvm.fadd {{.*}} : f32
// CHECK-NOT: llvm.fptrunc
// CHECK: llvm.trunc {{.*}} : i32 to i16
func.func @main_graph(%x: bf16) -> bf16 {
  %0 = arith.addf %x, %x : bf16
  func.return %0 : bf16
}

// CHECK-LABEL: llvm.func @widen(
// F16C: llvm.fpext {{.*}} : f16 to f32
// SSE-NOT: llvm.fpext
// CHECK: llvm.return
func.func @widen(%x: f16) -> f32 {
  %0 = arith.extf %x : f16 to f32
  func.return %0 : f32
}

// Choosing between values needs no conversion.
// CHECK-LABEL: llvm.func @choose(
// CHECK-NEXT: llvm.mlir.constant(56 : i8)
// CHECK-NEXT: llvm.select {{.*}} : i1, i8
// CHECK-NEXT: llvm.return
func.func @choose(%condition: i1, %x: f8E4M3FN) -> f8E4M3FN {
  %one = arith.constant 1.0 : f8E4M3FN
  %0 = arith.select %condition, %x, %one : f8E4M3FN
  func.return %0 : f8E4M3FN
}
