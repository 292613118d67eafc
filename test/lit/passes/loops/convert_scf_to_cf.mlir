// RUN: glow-opt %s --convert-scf-to-cf | filecheck %s
// RUN: glow-opt %s --convert-scf-to-cf --remarks -o /dev/null 2>&1 | filecheck %s --check-prefix=REMARK

// CHECK-LABEL: @loop(
// CHECK-NEXT: cf.br ^[[TEST:\w+]](%a, %x : index, f32)
// CHECK-NEXT: ^[[TEST]](%i: index, %sum: f32):
// CHECK-NEXT: %[[GOES_ON:\w+]] = arith.cmpi slt, %i, %n
// CHECK-NEXT: cf.cond_br %[[GOES_ON]], ^[[BODY:\w+]], ^[[AFTER:\w+]](%sum : f32)
// CHECK-NEXT: ^[[BODY]]:
// CHECK-NEXT: %more = arith.addf
// CHECK-NEXT: %[[NEXT:\w+]] = arith.addi %i, %a
// CHECK-NEXT: cf.br ^[[TEST]](%[[NEXT]], %more : index, f32)
// CHECK-NEXT: ^[[AFTER]](
func.func @loop(%a: index, %n: index, %x: f32) -> f32 {
  %0 = scf.for %i = %a to %n step %a iter_args(%sum = %x) -> (f32) {
    %more = arith.addf %sum, %x : f32
    scf.yield %more : f32
  }
  return %0 : f32
}

// CHECK-LABEL: @all_others(
// CHECK-NOT: scf.
// CHECK: return
func.func @all_others(%c: i1, %n: index) -> index {
  %0 = scf.while (%i = %n) : (index) -> index {
    scf.condition(%c) %i : index
  } do {
  ^bb0(%j: index):
    scf.if %c { scf.execute_region { scf.yield } }
    scf.forall (%k) in (%n) { scf.index_switch %k case 1 { scf.yield } default { scf.yield } }
    scf.yield %j : index
  }
  %1 = scf.parallel (%i) = (%0) to (%n) step (%n) init (%n) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %sum = arith.addi %a, %b : index
      scf.reduce.return %sum : index
    }
  }
  return %1 : index
}

// CHECK-LABEL: @declined(
// CHECK: scf.if
// CHECK: scf.forall
// REMARK: 'scf.if' stays: the region around it can have only one block
// REMARK: 'scf.forall' stays: it has tensors
// REMARK-NOT: remark
func.func @declined(%c: i1, %t: tensor<4xf32>) -> tensor<4xf32> {
  affine.for %i = 0 to 4 { scf.if %c { } }
  %0 = scf.forall (%i) in (4) shared_outs(%shared = %t) -> (tensor<4xf32>) { scf.forall.in_parallel { } }
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @no_loops(
// CHECK-NEXT: memref.store
func.func @no_loops(%m: memref<f32>, %x: f32) {
  scf.forall () in () { memref.store %x, %m[] : memref<f32> }
  return
}
