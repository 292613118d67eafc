// RUN: glow-opt %s --split-input-file --allow-unregistered-dialect --inline | filecheck %s
// RUN: glow-opt %s --split-input-file --allow-unregistered-dialect --pass-pipeline='builtin.module(inline{default-pipeline=""})' | filecheck %s --check-prefix=PLAIN

// CHECK-NOT: @twice
// CHECK-LABEL: @nested_calls(
// CHECK-NEXT: %[[A:\w+]] = arith.addf %y, %y
// CHECK-NEXT: %[[B:\w+]] = arith.addf %[[A]], %[[A]]
// CHECK-NEXT: return %[[B]]
// CHECK: func.func @public_stays(
func.func private @twice(%x: f32) -> f32 {
  %0 = arith.addf %x, %x : f32
  return %0 : f32
}
func.func @nested_calls(%y: f32) -> f32 {
  %0 = func.call @public_stays(%y) : (f32) -> f32
  return %0 : f32
}
func.func @public_stays(%x: f32) -> f32 {
  %0 = func.call @twice(%x) : (f32) -> f32
  %1 = func.call @twice(%0) : (f32) -> f32
  return %1 : f32
}

// -----

// CHECK-LABEL: @declined(
// CHECK-NEXT: call @recursive
// CHECK-NEXT: call @marked
// CHECK-NEXT: call @kernel
// CHECK-NEXT: call @declared
func.func @declined() {
  func.call @recursive() : () -> ()
  func.call @marked() : () -> ()
  func.call @kernel() : () -> ()
  func.call @declared() : () -> ()
  return
}
func.func private @recursive() {
  func.call @recursive() : () -> ()
  return
}
func.func private @marked() attributes {no_inline} { return }
func.func private @kernel() attributes {glow.kernel} { return }
func.func private @declared()

// -----

// CHECK-LABEL: @inside_a_branch(
// CHECK-NOT: call
// CHECK: cf.cond_br
// CHECK: affine.for
// CHECK: scf.if
// CHECK-NEXT: call @blocks
// CHECK-NEXT: call @affine
func.func @inside_a_branch(%c: i1, %m: memref<?xi1>, %n: index) {
  func.call @blocks(%c, %m, %n) : (i1, memref<?xi1>, index) -> ()
  func.call @affine(%c, %m, %n) : (i1, memref<?xi1>, index) -> ()
  scf.if %c {
    func.call @blocks(%c, %m, %n) : (i1, memref<?xi1>, index) -> ()
    func.call @affine(%c, %m, %n) : (i1, memref<?xi1>, index) -> ()
  }
  return
}
func.func private @blocks(%c: i1, %m: memref<?xi1>, %n: index) {
  cf.cond_br %c, ^store, ^end
^store:
  memref.store %c, %m[%n] : memref<?xi1>
  return
^end:
  return
}
func.func private @affine(%c: i1, %m: memref<?xi1>, %n: index) {
  affine.for %i = 0 to %n { affine.store %c, %m[%i] : memref<?xi1> }
  return
}

// -----

// CHECK-LABEL: @tidied(
// CHECK-NEXT: return %x
// PLAIN-LABEL: @tidied(
// PLAIN: arith.addi
func.func @tidied(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %0 = arith.addi %x, %zero : i32
  return %0 : i32
}

// -----

// Its only block does not return, so it cannot go into a branch.
// CHECK-LABEL: @never_returns(
// CHECK: call @stop
func.func @never_returns(%c: i1) {
  scf.if %c { func.call @stop() : () -> () }
  return
}
func.func private @stop() {
  llvm.unreachable
}

// -----

// The first op is no call. The function of the second has a block that is never reached.
// CHECK-LABEL: @not_straight(
// CHECK-NEXT: "my.schedule"
// CHECK-NEXT: return
func.func @not_straight() {
  "my.schedule"() {callee = @early} : () -> ()
  func.call @early() : () -> ()
  return
}
func.func private @early() {
  return
^unreached:
  return
}
