// RUN: not glow-opt --split-input-file < %s 2>%t | filecheck %s --check-prefix=OUT
// RUN: filecheck %s --strict-whitespace < %t

func.func @parse(%x: f32) {
  %0 = arith.addf %x %x : f32
  return
}
// CHECK:<stdin>:5:22: error: {{.*}}','
// CHECK-NEXT:{{^}}  %0 = arith.addf %x %x : f32
// CHECK-NEXT:{{^ {21}\^$}}

// -----

func.func @verify(%x: f32) -> i32 {
  return %x : f32
}
// CHECK-NEXT:<stdin>:15:3: error: 'func.return' is invalid
// CHECK-NEXT:{{^}}  return %x : f32
// CHECK-NEXT:{{^  \^$}}

// -----

// The parts after a faulty one still run.
// OUT: @fine
func.func private @fine()
