// RUN: glow-opt %s --allow-unregistered-dialect --canonicalize | filecheck %s
// GUARDS: passes/canonical/dead_values.py passes/common/canonicalize.py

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

// CHECK-LABEL: @idle(
// CHECK-NEXT: return
func.func @idle(%c: i1, %n: index) {
  %false = arith.constant false
  scf.for %i = %n to %n step %n {}
  scf.if %c {}
  scf.if %false { "my.tick"() : () -> () }
  return
}

// The start or the step is unknown, or there are two steps.
// CHECK-LABEL: @longer_loops(
// CHECK-COUNT-3: scf.for
func.func @longer_loops(%x: f32, %y: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %0 = scf.for %i = %n to %c2 step %c1 iter_args(%a = %x) -> (f32) { scf.yield %y : f32 }
  scf.for %i = %c0 to %c2 step %n { "my.tick"() : () -> () }
  scf.for %i = %c0 to %c2 step %c1 { "my.tick"() : () -> () }
  return %0 : f32
}

// The first result is a buffer, and the second is computed in a branch.
// CHECK-LABEL: @no_selection(
// CHECK-NEXT: scf.if %c -> (memref<f32>, f32)
func.func @no_selection(%c: i1, %a: memref<f32>, %b: memref<f32>, %x: f32) -> (memref<f32>, f32) {
  %0:2 = scf.if %c -> (memref<f32>, f32) {
    scf.yield %a, %x : memref<f32>, f32
  } else {
    %read = "my.read"() : () -> f32
    scf.yield %b, %read : memref<f32>, f32
  }
  return %0#0, %0#1 : memref<f32>, f32
}

// CHECK-LABEL: @switches(
// CHECK-NEXT: %[[UNKNOWN:\w+]] = scf.index_switch %n
// CHECK: return %y, %[[UNKNOWN]]
func.func @switches(%n: index, %x: f32, %y: f32) -> (f32, f32) {
  %c2 = arith.constant 2 : index
  %0 = scf.index_switch %c2 -> f32 case 2 { scf.yield %y : f32 } default { scf.yield %x : f32 }
  %1 = scf.index_switch %n -> f32 case 2 { scf.yield %y : f32 } default { scf.yield %x : f32 }
  return %0, %1 : f32, f32
}

// Only the first is a single block that may be inlined.
// CHECK-LABEL: @regions(
// CHECK-NEXT: "my.tick"
// CHECK-COUNT-3: scf.execute_region
func.func @regions(%c: i1) {
  scf.execute_region {
    "my.tick"() : () -> ()
    scf.yield
  }
  scf.execute_region no_inline {
    "my.tick"() : () -> ()
    scf.yield
  }
  scf.execute_region {
    cf.cond_br %c, ^work, ^end
  ^work:
    "my.tick"() : () -> ()
    cf.br ^end
  ^end:
    scf.yield
  }
  scf.execute_region {
    "my.stop"() : () -> ()
  }
  return
}

// No result is used, but an op with an effect takes the first value.
// CHECK-LABEL: @effect_in_a_loop(
// CHECK: scf.for {{.*}} iter_args(%a = %x) -> (f32)
// CHECK-NEXT: "my.show"(%a)
func.func @effect_in_a_loop(%x: f32, %m: index, %n: index) {
  %0:2 = scf.for %i = %m to %n step %n iter_args(%a = %x, %b = %x) -> (f32, f32) {
    %next = "my.show"(%a) : (f32) -> f32
    %twice = arith.addf %b, %b : f32
    scf.yield %next, %twice : f32, f32
  }
  return
}
