// RUN: not glow-opt %s -split-input-file -verify-diagnostics --load-pass-plugin=%S/Inputs/passes.py -say=warn \
// RUN:   2>&1 >/dev/null | filecheck %s

// CHECK: mismatch.mlir:5:4: error: expected error "never" was not produced
// expected-error @below {{never}}
func.func private @unmet()

// -----

// The text matches and the severity does not.
// CHECK: mismatch.mlir:14:3: error: unexpected warning: 'arith.addf' says hello
// CHECK: mismatch.mlir:14:35: error: expected error "says hello" was not produced
func.func @severity(%x: f32) {
  %0 = arith.addf %x, %x : f32 // expected-error {{says hello}}
  return
}

// -----

// The text matches and the line does not.
// CHECK: mismatch.mlir:24:3: error: unexpected warning
// CHECK: mismatch.mlir:25:13: error: expected warning "says hello" was not produced
func.func @line(%x: f32) {
  %0 = arith.addf %x, %x : f32
  return // expected-warning {{says hello}}
}

// -----

// CHECK-NOT: error:
func.func @met(%x: f32) {
  %0 = arith.addf %x, %x : f32 // expected-warning {{says hello}}
  return
}
