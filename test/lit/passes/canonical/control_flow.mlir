// RUN: glow-opt %s --allow-unregistered-dialect --canonicalize | filecheck %s

// CHECK-LABEL: @unknown_op(
// CHECK: scf.for
// CHECK-NEXT: "my.tick"
// CHECK-NEXT: "my.read"
// CHECK-NEXT: "my.read"
func.func @unknown_op(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    "my.tick"() : () -> ()
    %0 = "my.read"() : () -> f32
    %1 = "my.read"() : () -> f32
  }
  return
}

// The loops take one step, take none, change nothing, and compute what nothing needs.
// CHECK-LABEL: @loops(
// CHECK-NEXT: %[[ONCE:\w+]] = arith.addf %x, %x
// CHECK-NEXT: return %[[ONCE]], %x, %x
func.func @loops(%x: f32, %n: index) -> (f32, f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c0 to %c1 step %c1 iter_args(%a = %x) -> (f32) {
    %twice = arith.addf %a, %a : f32
    scf.yield %twice : f32
  }
  %1 = scf.for %i = %c1 to %c0 step %c1 iter_args(%a = %x) -> (f32) {
    scf.yield %0 : f32
  }
  %2:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %x) -> (f32, f32) {
    %twice = arith.addf %b, %b : f32
    scf.yield %a, %twice : f32, f32
  }
  return %0, %1, %2#0 : f32, f32, f32
}

// As unsigned, the stop is 200 and not -56.
// CHECK-LABEL: @unsigned_loop(
// CHECK: scf.for unsigned
func.func @unsigned_loop(%a: i32, %b: i32) -> i32 {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c200 = arith.constant 200 : i8
  %0 = scf.for unsigned %i = %c0 to %c200 step %c1 iter_args(%x = %a) -> (i32) : i8 {
    scf.yield %b : i32
  }
  return %0 : i32
}

// CHECK-LABEL: @endless_loop(
// CHECK: scf.while
func.func @endless_loop(%c: i1) {
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  return
}

// CHECK-LABEL: @branches(
// CHECK-NEXT: %[[CHOSEN:\w+]] = arith.select %c, %x, %y
// CHECK-NEXT: scf.if %c -> (i32)
// CHECK-NEXT: arith.remsi
// CHECK: return %x, %[[CHOSEN]],
func.func @branches(%c: i1, %x: i32, %y: i32) -> (i32, i32, i32) {
  %true = arith.constant true
  %0 = scf.if %true -> (i32) { scf.yield %x : i32 } else { scf.yield %y : i32 }
  %1:2 = scf.if %c -> (i32, i32) {
    %may_trap = arith.remsi %x, %y : i32
    scf.yield %x, %may_trap : i32, i32
  } else {
    scf.yield %y, %y : i32, i32
  }
  return %0, %1#0, %1#1 : i32, i32, i32
}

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

// CHECK-LABEL: @affine(
// CHECK-NEXT: affine.for %i = 0 to 8 {
// CHECK-NEXT: affine.store %x, %m[%i * 2 + 3]
// CHECK-NEXT: }
// CHECK-NEXT: return %n
func.func @affine(%m: memref<32xf32>, %x: f32, %n: index) -> index {
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  affine.for %i = 0 to %c8 {
    %twice = affine.apply affine_map<(d0) -> (d0 * 2)>(%i)
    affine.if affine_set<()[s0] : (s0 - 2 >= 0)>()[%c3] {
      affine.store %x, %m[%twice + symbol(%c3)] : memref<32xf32>
    }
  }
  %0 = affine.min affine_map<(d0) -> (d0 + 1, d0)>(%n)
  return %0 : index
}

// The second loop may take no step.
// CHECK-LABEL: @outer_value(
// CHECK: %[[EITHER:\w+]] = scf.for
// CHECK: return %y, %[[EITHER]]
func.func @outer_value(%x: f32, %y: f32, %n: index) -> (f32, f32) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %0 = scf.for %i = %c1 to %c8 step %c1 iter_args(%a = %x) -> (f32) { scf.yield %y : f32 }
  %1 = scf.for %i = %c1 to %n step %c1 iter_args(%a = %x) -> (f32) { scf.yield %y : f32 }
  return %0, %1 : f32, f32
}
