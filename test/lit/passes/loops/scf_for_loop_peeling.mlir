// RUN: glow-opt %s --scf-for-loop-peeling --canonicalize | filecheck %s
// RUN: glow-opt %s --scf-for-loop-peeling=skip-partial=false | filecheck %s --check-prefix=PARTIAL
// RUN: glow-opt %s --scf-for-loop-peeling=peel-front --canonicalize | filecheck %s --check-prefix=FRONT

func.func private @use(index)

// CHECK-LABEL: @tiles(
// CHECK-DAG: %[[REST:\w+]] = arith.constant 4 : index
// CHECK-DAG: %[[SPLIT:\w+]] = arith.constant 96 : index
// CHECK: scf.for {{.*}} to %[[SPLIT]] step %[[WHOLE:\w+]]
// CHECK-NEXT: call @use(%[[WHOLE]])
// CHECK-NEXT: }
// CHECK-NEXT: call @use(%[[REST]])
// FRONT-LABEL: @tiles(
// FRONT: call @use(%[[WHOLE:\w+]])
// FRONT-NEXT: scf.for %i = %[[WHOLE]] to %c100
func.func @tiles() {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c100 = arith.constant 100 : index
  scf.for %i = %c0 to %c100 step %c32 {
    %size = affine.min affine_map<(d0) -> (32, 100 - d0)>(%i)
    func.call @use(%size) : (index) -> ()
  }
  return
}

// CHECK-LABEL: @nest(
// CHECK-COUNT-3: call @use
// CHECK-NOT: call @use
// PARTIAL-LABEL: @nest(
// PARTIAL-COUNT-4: call @use
// PARTIAL-LABEL: @declined(
func.func @nest(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %n step %c4 {
    scf.for %j = %c0 to %n step %c4 { func.call @use(%j) : (index) -> () }
  }
  return
}

// The steps are whole, the step is dynamic, and the comparison is unsigned.
// CHECK-LABEL: @declined(
// CHECK-COUNT-3: call @use
// CHECK-NOT: call @use
func.func @declined(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c4 { func.call @use(%i) : (index) -> () }
  scf.for %i = %c0 to %c8 step %n { func.call @use(%i) : (index) -> () }
  scf.for unsigned %i = %c0 to %n step %c4 { func.call @use(%i) : (index) -> () }
  return
}
