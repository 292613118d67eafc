// RUN: glow-opt %s --allow-unregistered-dialect --canonicalize | filecheck %s
// GUARDS: passes/canonical/func.py

// CHECK-LABEL: @blocks(
// CHECK-NEXT: cf.assert %c
// CHECK-NEXT: return %y
// CHECK-NEXT: }
func.func @blocks(%c: i1, %x: f32, %y: f32) -> f32 {
  %true = arith.constant true
  %two = arith.constant 2 : i32
  cf.assert %true, "holds"
  cf.assert %c, "may fail"
  cf.cond_br %true, ^choose, ^end(%x : f32)
^choose:
  cf.switch %two : i32, [default: ^end(%x : f32), 2: ^end(%y : f32)]
^end(%result: f32):
  return %result : f32
}

// CHECK-LABEL: @endless_jumps(
// CHECK: cf.br
func.func @endless_jumps(%c: i1) {
  cf.cond_br %c, ^one, ^other
^one:
  cf.br ^other
^other:
  cf.br ^one
}

// CHECK-LABEL: @indirect(
// CHECK-NEXT: call @endless_jumps(%c)
func.func @indirect(%c: i1) {
  %f = func.constant @endless_jumps : (i1) -> ()
  func.call_indirect %f(%c) : (i1) -> ()
  return
}

// CHECK-LABEL: @unknown_callee(
// CHECK-NEXT: call_indirect
func.func @unknown_callee(%f: () -> ()) {
  func.call_indirect %f() : () -> ()
  return
}

// CHECK-LABEL: @one_way(
// CHECK-NEXT: return %x
func.func @one_way(%c: i1, %flag: i32, %x: f32) -> f32 {
  cf.cond_br %c, ^choose, ^choose
^choose:
  cf.switch %flag : i32, [default: ^end(%x : f32)]
^end(%result: f32):
  return %result : f32
}

// The first branch passes an empty block. The block of the second has work in it.
// CHECK-LABEL: @empty_block(
// CHECK-NEXT: cf.cond_br %c, ^end(%x : f32), ^work
// CHECK: "my.tick"
func.func @empty_block(%c: i1, %x: f32, %y: f32) -> f32 {
  cf.cond_br %c, ^empty(%x : f32), ^work
^empty(%passed: f32):
  cf.br ^end(%passed : f32)
^work:
  "my.tick"() : () -> ()
  cf.br ^end(%y : f32)
^end(%result: f32):
  return %result : f32
}

// A later block uses the argument of the empty one.
// CHECK-LABEL: @needed_argument(
// CHECK-NEXT: cf.cond_br %c, ^empty(%x : f32), ^empty(%y : f32)
func.func @needed_argument(%c: i1, %x: f32, %y: f32) -> f32 {
  cf.cond_br %c, ^empty(%x : f32), ^empty(%y : f32)
^empty(%chosen: f32):
  cf.br ^again
^again:
  %more = "my.read"() : () -> i1
  cf.cond_br %more, ^again, ^end
^end:
  return %chosen : f32
}

// CHECK-LABEL: @jump_to_itself(
// CHECK: ^again:
// CHECK-NEXT: "my.tick"
// CHECK-NEXT: cf.br ^again
func.func @jump_to_itself() {
  cf.br ^again
^again:
  "my.tick"() : () -> ()
  cf.br ^again
}

// For a moment, the loop is a block that only its own jump leads to.
// CHECK-LABEL: @loop_cut_off(
// CHECK-NEXT: return
func.func @loop_cut_off() {
  %true = arith.constant true
  cf.cond_br %true, ^end, ^again
^again:
  "my.tick"() : () -> ()
  cf.br ^again
^end:
  return
}
